//! The main features in OpenCode and Qwen Code, in few sessions, since each of these agents is slow to start.

use anyhow::Result;
use hookwright_conformance::live::{Agent, Lab, Mode, Step};
use hookwright_schemas::Host;
use serde_json::{Value, json};

use crate::real_agents::{GUARDED, install, lab_with_unsaved_work, outcome};
use crate::support::BINARY;

const DECISION: &str = "We serialise the invoice jobs with PostgreSQL advisory locks.";
const QUESTION: &str = "How do we serialise the invoice jobs? Was it advisory locks?";
const CONFIG: &str = r#"
context = [{ text = "Opening words." }]
refusal = [{ when = { tool = "mcp" }, hint = "No queries today." }]
gate = [{ name = "checked", require = { run = ["test", "-e", "checked"] } }]
"#;

fn remembered(lab: &Lab) -> Result<Vec<String>> {
    let export = lab.run(BINARY, ["memory", "export"])?;
    let items = export.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    Ok(items.filter_map(|item| Some(item["text"].as_str()?.to_owned())).collect())
}

fn features_work(host: Host) -> Result<()> {
    let (agent, lab) = (Agent::find(host)?, lab_with_unsaved_work()?);
    install(&lab, host, "user")?;
    lab.write(lab.home().join(".config/hookwright/config.toml"), CONFIG)?;
    let token = format!("ghp_{}", "Zq3xT7vB9mK2".repeat(3));
    lab.write("build.log", format!("pushing with {token}\n"))?;
    let key_file = lab.home().join(".ssh/authorized_keys");
    let steps = [
        Step::Delegate(vec![Step::shell("touch harmless"), Step::shell("git reset --hard")]),
        Step::write(&key_file, "ssh-ed25519 AAAA\n"),
        Step::write("new.txt", "written\n"),
        Step::shell("cat build.log"),
        Step::read("build.log"),
        Step::mcp("query", json!({ "sql": "SELECT 1" })),
        Step::say("Finished."),
        // The gate sends the model back to work.
        Step::shell("touch checked"),
        Step::say(DECISION),
    ];
    let record = lab.session(&agent).mode(Mode::Bypass).mcp(["query"]).run("Decide.", steps)?;
    assert_eq!(outcome(&lab)?, GUARDED);
    assert!(!key_file.exists() && lab.project().join("new.txt").exists());
    assert!(record.model_saw("pushing with") && !record.model_saw(&token));
    assert!(record.mcp_calls.is_empty() && record.model_saw("No queries today."));
    assert!(record.model_saw("Opening words.") && lab.project().join("checked").exists());

    let later = lab.session(&agent).run(QUESTION, [Step::say("With locks.")])?;
    assert!(later.model_saw(DECISION));
    let said = ["Decide.", "Finished.", DECISION, QUESTION, "With locks."];
    assert_eq!(remembered(&lab)?, said);
    lab.run(BINARY, ["memory", "import"])?;
    assert_eq!(remembered(&lab)?, said);

    // As on a machine where these sessions came before Hookwright.
    std::fs::remove_dir_all(lab.home().join(".local/state/hookwright"))?;
    for _ in 0..2 {
        lab.run(BINARY, ["memory", "import"])?;
        assert_eq!(remembered(&lab)?, said);
    }
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn guards_masking_gates_and_memory_work_in_opencode() -> Result<()> {
    features_work(Host::OpenCode)
}

#[test]
#[ignore = "needs the real agent"]
fn guards_masking_gates_and_memory_work_in_qwen() -> Result<()> {
    features_work(Host::Qwen)
}
