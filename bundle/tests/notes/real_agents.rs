use hookwright_conformance::live::{Agent, Lab, Mode, Step};
use hookwright_schemas::Host;

use crate::eventually;
use crate::support::BINARY;

const CONFIG: &str = r#"
[notes]
folders = "notes"
redirect = { path = "SCRATCH.md" }
rule = [{ path = "*.md", schema = { required = ["owner"] } }]

[[job]]
when = { path = "notes/*.md" }
debounce = "0s"
run = ["sh", "-c", "echo it has $(grep -c . {path}) lines"]
"#;

#[test]
#[ignore = "needs the real agents"]
fn a_front_matter_warning_and_a_jobs_result_reach_the_model() {
    for host in [Host::ClaudeCode, Host::Codex] {
        let (agent, lab) = (Agent::find(host).unwrap(), Lab::new().unwrap());
        lab.write(".hookwright.toml", CONFIG).unwrap();
        lab.run(BINARY, ["trust"]).unwrap();
        lab.run(BINARY, ["install", "--host", host.name()]).unwrap();
        let mut session = lab.session(&agent).mode(Mode::Bypass).start().unwrap();
        let work = [
            Step::write("notes/a.md", "---\ntitle: A\n---\n"),
            Step::write("SCRATCH.md", "Kept\n"),
        ];
        let turn = session.prompt("Write it down", work).unwrap();
        assert!(turn.model_saw("is a required property"), "{host}");
        assert!(
            turn.model_saw("notes/drafts/SCRATCH.md") && !lab.project().join("SCRATCH.md").exists(),
            "{host}"
        );
        assert_eq!(
            lab.project().join("notes/drafts/SCRATCH.md").exists(),
            host == Host::ClaudeCode
        );
        eventually(|| lab.run(BINARY, ["inbox"]).unwrap().contains("it has"));
        assert!(session.prompt("Go on", []).unwrap().model_saw("it has 3 lines"), "{host}");
        session.finish().unwrap();
    }
}
