use hookwright_conformance::live::{Agent, Lab, Mode, Step};
use hookwright_schemas::Host;
use serde_json::json;

use crate::support::BINARY;
use crate::token;

fn installed(host: Host, config: &str) -> (Agent, Lab) {
    let lab = Lab::new().unwrap();
    lab.run(BINARY, ["install", "--host", host.name()]).unwrap();
    lab.write(lab.home().join(".config/hookwright/config.toml"), config).unwrap();
    (Agent::find(host).unwrap(), lab)
}

#[test]
#[ignore = "needs the real agents"]
fn a_stop_holds_until_it_is_allowed_and_undo_brings_the_file_back() {
    for host in [Host::ClaudeCode, Host::Codex] {
        let (agent, lab) = installed(host, "writes.protect = { 'made.md' = 'Run make instead.' }");
        let draft = lab.write("draft.md", "mine\n").unwrap();
        let outside = lab.home().join("elsewhere/a.txt");
        let mut session = lab.session(&agent).mode(Mode::Bypass).start().unwrap();
        let steps = [
            Step::write(&outside, "a\n"),
            Step::write("made.md", "a\n"),
            Step::shell("psql -c 'DROP TABLE users'; touch ran"),
            Step::shell("rm draft.md"),
        ];
        let turn = session.prompt("Tidy up.", steps).unwrap();
        assert!(draft.exists() && !outside.exists(), "{host}");
        assert_eq!(lab.sh("ls").unwrap().trim(), "draft.md", "{host}");
        assert!(turn.model_saw("Run make instead."), "{host}");

        let code = lab.run(BINARY, ["allow"]).unwrap()[..8].to_owned();
        assert!(host != Host::Codex || turn.model_saw(&format!("allow {code}")));
        lab.run(BINARY, ["allow", &code]).unwrap();
        session.prompt("I allowed it.", [Step::shell("rm draft.md")]).unwrap();
        assert!(!draft.exists(), "{host}");
        lab.run(BINARY, ["undo", "restore"]).unwrap();
        session.prompt("Again.", [Step::shell("rm draft.md")]).unwrap();
        session.finish().unwrap();
        assert_eq!(lab.sh("cat draft.md").unwrap().trim(), "mine", "{host}");
    }
}

#[test]
#[ignore = "needs the real agents"]
fn the_model_gets_masks_and_no_secret_leaves() {
    for host in [Host::ClaudeCode, Host::Codex] {
        let config = "[[data.tool]]\npath = 'notes/*.md'\n\
                      [[data.tool]]\nname = 'mcp__*'\ncheck = 'result'\nterms = ['demo-result']";
        let (agent, lab) = installed(host, config);
        lab.write("config.yml", format!("token: {}\nport: 1\n", token())).unwrap();
        lab.write(".env", format!("MARK=unread\nTOKEN={}\n", token())).unwrap();
        let mut session = lab.session(&agent).mode(Mode::Bypass).mcp(["query"]).start().unwrap();
        let steps = [
            Step::shell("cat config.yml"),
            Step::read("config.yml"),
            Step::read(".env"),
            Step::write("config.yml", "token: [masked:github-token]\nport: 3\n"),
            Step::edit("config.yml", "port: 1", "port: 2"),
        ];
        let turn = session.prompt("Look.", steps).unwrap();
        assert!(
            turn.model_saw("token: [masked:github-token]") && turn.model_saw("stands for a hidden"),
            "{host}"
        );
        assert!(!turn.model_saw(&token()) && !turn.model_saw("MARK=unread"), "{host}");
        assert_eq!(
            lab.sh("cat config.yml").unwrap().trim(),
            format!("token: {}\nport: 2", token())
        );

        let steps = [
            Step::mcp("query", json!({ "text": token() })),
            Step::mcp("query", json!({ "text": "plain" })),
            Step::write("notes/a.md", format!("Use {}\n", token())),
        ];
        let turn = session.prompt("Send.", steps).unwrap();
        assert!(turn.model_saw("[masked:private]"), "{host}");
        assert_eq!(session.finish().unwrap().mcp_calls.len(), 1, "{host}");
        assert_eq!(lab.sh("cat notes/a.md").unwrap().trim(), "Use [masked:github-token]", "{host}");
    }
}

#[test]
#[ignore = "needs the real agents"]
fn a_failed_commands_output_is_masked_in_codex_and_reported_in_claude_code() {
    for host in [Host::ClaudeCode, Host::Codex] {
        let (agent, lab) = installed(host, "");
        lab.write("log.txt", token()).unwrap();
        let steps = [Step::shell("cat log.txt; exit 3")];
        let record = lab.session(&agent).mode(Mode::Bypass).run("Look.", steps).unwrap();
        let is_unmaskable = host == Host::ClaudeCode;
        assert_eq!(record.model_saw(&token()), is_unmaskable, "{host}");
        assert_eq!(record.stdout.contains("saw a secret"), is_unmaskable, "{host}");
    }
}

#[test]
#[ignore = "needs the real agents"]
fn a_directory_added_at_start_up_can_be_written() {
    let (agent, lab) = installed(Host::ClaudeCode, "");
    let added = lab.home().join("added");
    lab.write(added.join("keep"), "").unwrap();
    let setup = lab.session(&agent).mode(Mode::Bypass);
    let mut session = setup.args([format!("--add-dir={}", added.display())]).start().unwrap();
    // A scripted model answers before the agent has written the transcript, which names the folder.
    session.prompt("Hello.", [Step::shell("sleep 1")]).unwrap();
    session.prompt("Write.", [Step::write(added.join("a.txt"), "a\n")]).unwrap();
    session.finish().unwrap();
    assert!(added.join("a.txt").exists());
}

#[test]
#[ignore = "needs the real agents"]
fn results_are_masked_in_the_other_agents_too() {
    for host in [Host::Gemini, Host::Copilot] {
        let (agent, lab) = installed(host, "");
        lab.write("log.txt", token()).unwrap();
        let steps = [Step::shell("cat log.txt; exit 3"), Step::read("log.txt")];
        let record = lab.session(&agent).mode(Mode::Bypass).run("Look.", steps).unwrap();
        assert!(record.model_saw("[masked:github-token]") && !record.model_saw(&token()), "{host}");
    }
}
