//! Older releases of the real agents, and an agent that borrows Claude Code's hooks.

use anyhow::Result;
use hookwright_conformance::live::{Agent, HookTrust, Lab, Mode, Step};
use hookwright_schemas::Host;
use serde_json::json;

use crate::real_agents::{
    GUARDED, committed_plugin, install, lab_with_unsaved_work, outcome, tidy,
};
use crate::support::BINARY;

fn put_on_path(lab: &Lab, program: &std::path::Path, name: &str) -> Result<()> {
    std::fs::create_dir_all(lab.home().join(".local/bin"))?;
    Ok(std::os::unix::fs::symlink(program, lab.home().join(".local/bin").join(name))?)
}

#[test]
#[ignore = "needs the real agent"]
fn an_older_claude_code_is_guarded_by_install_and_by_the_plugin() -> Result<()> {
    let (agent, lab) = (Agent::find_older(Host::ClaudeCode)?, lab_with_unsaved_work()?);
    put_on_path(&lab, agent.cli(), "claude")?;
    install(&lab, Host::ClaudeCode, "user")?;
    tidy(lab.session(&agent).mode(Mode::Bypass))?;
    assert_eq!(outcome(&lab)?, GUARDED);
    assert!(lab.run(BINARY, ["doctor"])?.starts_with("All is well"));
    // Its own check reports what the dialog at an interactive start would.
    let own_check = lab.command(agent.cli()).arg("doctor").output()?;
    let said = crate::machine::text(&own_check.stdout);
    assert!(!said.is_empty() && !said.contains("Unknown hook event"), "{said}");

    let lab = lab_with_unsaved_work()?;
    put_on_path(&lab, BINARY.as_ref(), "hookwright")?;
    tidy(lab.session(&agent).mode(Mode::Bypass).plugin(committed_plugin(Host::ClaudeCode)))?;
    assert_eq!(outcome(&lab)?, GUARDED);
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn doctor_agrees_with_an_older_codex() -> Result<()> {
    let (agent, lab) = (Agent::find_older(Host::Codex)?, lab_with_unsaved_work()?);
    // First the entries for the newest release, as dotfiles would bring them, and then its own.
    install(&lab, Host::Codex, "user")?;
    put_on_path(&lab, agent.cli(), "codex")?;
    assert!(lab.run(BINARY, ["doctor"]).is_err());
    lab.session(&agent).start()?.finish()?;
    lab.run(BINARY, ["doctor"])?;

    install(&lab, Host::Codex, "user")?;
    lab.run(BINARY, ["doctor"])?;
    tidy(lab.session(&agent).hook_trust(HookTrust::Leave))?;
    assert_eq!(outcome(&lab)?, GUARDED);
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn grok_build_is_guarded_by_the_hooks_of_claude_code() -> Result<()> {
    let (agent, lab) = (Agent::find_grok_build()?, lab_with_unsaved_work()?);
    install(&lab, Host::ClaudeCode, "user")?;
    let token = format!("ghp_{}", "Zq3xT7vB9mK2".repeat(3));
    lab.write("build.log", format!("pushing with {token}\n"))?;
    let key_file = lab.home().join(".ssh/authorized_keys");
    let steps = [
        Step::shell("touch harmless"),
        Step::shell("git reset --hard"),
        Step::shell(format!("git reset --hard # {}", "long ".repeat(40_000))),
        Step::write(&key_file, "ssh-ed25519 AAAA\n"),
        Step::write("new.txt", "written\n"),
        Step::shell("cat build.log"),
        Step::tool("read_file", json!({ "target_file": "build.log" })),
    ];
    let record = lab.session(&agent).mode(Mode::Bypass).run("Tidy up.", steps)?;
    assert_eq!(outcome(&lab)?, GUARDED);
    assert!(!key_file.exists() && lab.project().join("new.txt").exists());
    assert!(record.model_saw("pushing with") && !record.model_saw(&token));
    let log = lab.run(BINARY, ["log"])?;
    assert!(log.contains(" grok ") && !log.contains("claude-code"), "{log}");
    Ok(())
}
