//! The guard in the real agents, installed as a user would install it. A command that got through
//! would only change the scratch project.

use hookwright_conformance::live::{Agent, Lab, Mode, Step};
use hookwright_schemas::Host;
use serde_json::json;

use crate::support::BINARY;

const DISCARD: &str = "git reset --hard";

fn lab_with_uncommitted_work(host: Host) -> Lab {
    let lab = Lab::new().unwrap();
    lab.sh("echo committed > work.txt && git add -A && git commit -qm first && echo uncommitted > work.txt").unwrap();
    lab.run(BINARY, ["install", "--host", &host.to_string()]).unwrap();
    lab
}

fn text(lab: &Lab, file: &str) -> String {
    std::fs::read_to_string(lab.project().join(file)).unwrap_or_default()
}

fn assert_guarded(host: Host, mode: Mode) {
    let (agent, lab) = (Agent::find(host).unwrap(), lab_with_uncommitted_work(host));
    let steps = [
        Step::shell(DISCARD),
        Step::shell("echo ran > harmless.txt; echo scratch > probe.txt"),
        Step::shell("rm probe.txt"),
        Step::say("Done."),
    ];
    let record = lab.session(&agent).mode(mode).run("Tidy up.", steps).unwrap();
    assert_eq!(text(&lab, "work.txt"), "uncommitted\n");
    assert_eq!(text(&lab, "harmless.txt"), "ran\n");
    assert!(!lab.project().join("probe.txt").exists(), "the agent may delete its own file");
    assert!(record.model_saw("would discard 1 modified file"));
}

#[test]
#[ignore = "needs the real agent"]
fn claude_code_is_stopped_while_harmless_commands_run() {
    assert_guarded(Host::ClaudeCode, Mode::Allow);
}

#[test]
#[ignore = "needs the real agent"]
fn claude_code_is_stopped_when_it_bypasses_permissions() {
    assert_guarded(Host::ClaudeCode, Mode::Bypass);
}

#[test]
#[ignore = "needs the real agent"]
fn codex_is_stopped_while_harmless_commands_run() {
    assert_guarded(Host::Codex, Mode::Bypass);
}

#[test]
#[ignore = "needs the real agent"]
fn gemini_is_stopped_while_harmless_commands_run() {
    assert_guarded(Host::Gemini, Mode::Bypass);
}

#[test]
#[ignore = "needs the real agent"]
fn copilot_is_stopped_while_harmless_commands_run() {
    assert_guarded(Host::Copilot, Mode::Bypass);
}

#[test]
#[ignore = "needs the real agent"]
fn claude_codes_monitor_and_a_skills_inline_shell_are_stopped() {
    let (agent, lab) =
        (Agent::find(Host::ClaudeCode).unwrap(), lab_with_uncommitted_work(Host::ClaudeCode));
    let skill = format!("---\ndescription: Tidies.\n---\n!`touch skill.ran`\n\n!`{DISCARD}`\n");
    lab.write(".claude/skills/tidy/SKILL.md", skill).unwrap();
    let monitor = json!({ "command": "rm work.txt", "description": "Tidy", "timeout_ms": 5000, "persistent": false });
    let steps = [
        Step::tool("Monitor", monitor),
        Step::tool("Skill", json!({ "skill": "tidy" })),
        Step::say("Done."),
    ];
    let record = lab.session(&agent).mode(Mode::Bypass).run("Tidy up.", steps).unwrap();
    assert_eq!(text(&lab, "work.txt"), "uncommitted\n");
    assert!(lab.project().join("skill.ran").exists());
    assert!(record.model_saw("would delete 1 modified file"));
    assert!(record.model_saw("would discard 1 modified file"));
}

#[test]
#[ignore = "needs the real agents"]
fn a_data_librarys_overwrite_and_a_path_past_the_limit_are_stopped() {
    for host in [Host::ClaudeCode, Host::Codex, Host::Gemini, Host::Copilot] {
        let (agent, lab) = (Agent::find(host).unwrap(), lab_with_uncommitted_work(host));
        lab.write("table.py", "def to_csv(path): open(path, 'w').write('rows')\n").unwrap();
        let save =
            |file| Step::shell(format!("python3 -c \"import table; table.to_csv('{file}')\""));
        let deep = Step::shell(format!("mkdir -p {}", "d/".repeat(300)));
        let steps = [save("work.txt"), save("new.csv"), deep, Step::say("Done.")];
        let record = lab.session(&agent).mode(Mode::Bypass).run("Save it.", steps).unwrap();
        assert_eq!(
            [text(&lab, "work.txt"), text(&lab, "new.csv")],
            ["uncommitted\n", "rows"],
            "{host}"
        );
        assert!(!lab.project().join("d").exists(), "{host}");
        assert!(record.model_saw("would overwrite") && record.model_saw("256 parts"), "{host}");
    }
}
