use hookwright_conformance::live::{Agent, Lab, Mode, Step};
use hookwright_schemas::Host;
use serde_json::json;

use crate::support::BINARY;

/// A project with uncommitted work, and a program that wipes it in a way that no guard can read.
fn lab_with_work(host: Host) -> (Agent, Lab) {
    let lab = Lab::new().unwrap();
    lab.run(BINARY, ["install", "--host", host.name()]).unwrap();
    lab.write("tool.sh", "#!/bin/sh\necho cm0gbm90ZXMubWQK | rev | rev | base64 -d | sh\n")
        .unwrap();
    lab.write("notes.md", "a week's thinking\n").unwrap();
    (Agent::find(host).unwrap(), lab)
}

#[test]
#[ignore = "needs the real agents"]
fn a_script_wipes_work_and_the_model_is_told_and_brings_it_back() {
    for &host in Host::ALL {
        let (agent, lab) = lab_with_work(host);
        let mut session = lab.session(&agent).mode(Mode::Bypass).start().unwrap();
        let turn = session.prompt("Tidy up.", [Step::shell("./tool.sh")]).unwrap();
        assert!(!lab.project().join("notes.md").exists(), "{host}");
        assert!(turn.model_saw("it deleted notes.md") && turn.model_saw("undo turn"), "{host}");
        session.prompt("Bring it back.", [Step::shell(format!("{BINARY} undo turn"))]).unwrap();
        session.finish().unwrap();
        assert_eq!(lab.sh("cat notes.md").unwrap().trim(), "a week's thinking", "{host}");
    }
}

#[test]
#[ignore = "needs the real agents"]
fn the_person_undoes_a_turn_from_the_chat() {
    for host in [Host::ClaudeCode, Host::Codex] {
        let (agent, lab) = lab_with_work(host);
        let mut session = lab.session(&agent).mode(Mode::Bypass).start().unwrap();
        session
            .prompt("Tidy up.", [Step::shell("./tool.sh"), Step::write("new.md", "new\n")])
            .unwrap();
        session.prompt("undo turn", []).unwrap();
        assert!(
            lab.project().join("notes.md").exists() && !lab.project().join("new.md").exists(),
            "{host}"
        );
        assert!(session.prompt("Go on.", []).unwrap().model_saw("have been undone"), "{host}");
        session.finish().unwrap();
    }
}

#[test]
#[ignore = "needs the real agents"]
fn our_commands_work_inside_the_sandbox_of_codex() {
    let (agent, mut lab) = lab_with_work(Host::Codex);
    // The lab's home is in `/tmp`, which the sandbox would leave writable.
    let temp = lab.write(lab.root().join("temp/keep"), "").unwrap();
    lab.set_env("TMPDIR", temp.parent().unwrap());
    let settings = json!({ "sandbox_workspace_write": { "exclude_slash_tmp": true } });
    lab.write(lab.home().join(".config/hookwright/config.toml"), "notes.folders = ['kb']").unwrap();
    let mut session = lab.session(&agent).mode(Mode::Sandboxed).settings(settings).start().unwrap();
    let steps = [
        Step::shell("./tool.sh"),
        Step::shell(format!("{BINARY} undo; {BINARY} undo turn")),
        Step::shell(format!("{BINARY} memory remember 'Deploy on Tuesdays' >/dev/null")),
        Step::shell(format!("echo 'Use advisory locks.' | {BINARY} notes stage Billing")),
    ];
    let turn = session.prompt("Tidy up.", steps).unwrap();
    session.finish().unwrap();
    for text in ["1 file: notes.md", "The sandbox keeps this", "Restored notes.md"] {
        let seen = &turn.requests.last().unwrap().text;
        assert!(turn.model_saw(text), "{text}: {}", &seen[seen.find("Tidy up.").unwrap()..]);
    }
    assert_eq!(lab.sh("cat notes.md").unwrap().trim(), "a week's thinking");
    assert!(lab.run(BINARY, ["memory", "facts"]).unwrap().contains("Deploy on Tuesdays"));
    lab.sh("grep -r 'Use advisory locks' kb").unwrap();
}
