use hookwright_schemas::{Host, files};
use serde_json::{Value, json};

use crate::journal::entries;
use crate::support::{Answer, BINARY, World};

#[test]
fn every_recording_is_read_without_complaint() {
    let world = World::new();
    for &host in Host::ALL {
        for event in host.events() {
            for recording in files::captures(event) {
                let payload: Value = serde_json::from_str(recording.text).unwrap();
                let recorded_home =
                    payload["cwd"].as_str().and_then(|cwd| cwd.split("/project").next()).unwrap();
                let moved = recording.text.replace(recorded_home, world.home.to_str().unwrap());
                let mut hook = world.cli(&["hook", "--host", host.name(), "--event", event.name]);
                let answer = Answer::of(hook.write_stdin(moved));
                assert_eq!(
                    (answer.verdict(), answer.notice()),
                    ("", ""),
                    "{}: {answer:?}",
                    recording.path.display()
                );
            }
        }
    }
    assert!(entries(&world, &["--all"]).len() > 100);
}

#[test]
fn a_loss_is_asked_about_only_where_asking_works() {
    let world = World::new();
    world.write("README.md", "Uncommitted.");
    for (host, event, tool, verdict) in [
        ("claude-code", "PreToolUse", "Bash", "ask"),
        ("claude-code", "PreToolUse", "Monitor", "ask"),
        ("claude-code", "PreSkillShellCommand", "Bash", "deny"),
        ("codex", "PreToolUse", "Bash", "deny"),
        ("gemini", "BeforeTool", "run_shell_command", "block"),
        ("copilot", "PreToolUse", "Bash", "ask"),
        ("copilot", "preToolUse", "bash", "deny"),
    ] {
        let call = json!({ "tool_name": tool, "tool_input": { "command": "git reset --hard" } });
        assert_eq!(world.send_as(host, event, call).verdict(), verdict, "{host} {event} {tool}");
    }
}

#[test]
fn unknown_events_fields_tools_and_values_pass() {
    let world = World::new();
    assert!(world.send("Invented", json!({})).0.is_null());
    assert!(world.send("SessionStart", json!({ "source": "teleport", "extra": [1] })).0.is_null());
    assert!(world.before("Invented", json!(null)).0.is_null());
}

#[test]
fn copilot_running_the_projects_claude_hooks_gets_its_own_dialect_once() {
    let world = World::new();
    for (host, scope, timestamp) in
        [("copilot", "project", "12:00:00"), ("claude-code", "project", "12:00:01")]
    {
        let call = json!({ "tool_name": "Bash", "tool_input": { "command": "rm -rf /" }, "timestamp": timestamp });
        let mut hook =
            world.cli(&["hook", "--host", host, "--event", "PreToolUse", "--scope", scope]);
        hook.env("COPILOT_CLI", "1").write_stdin(world.payload("PreToolUse", call).to_string());
        assert_eq!(Answer::of(&mut hook).0["permissionDecision"], "deny");
    }
    assert_eq!((entries(&world, &[]).len(), entries(&world, &["--host", "copilot"]).len()), (1, 1));
}

#[test]
fn a_usage_error_does_not_look_like_a_block() {
    let world = World::new();
    for args in [&["hook"][..], &["hook", "--host", "nobody"], &["hook", "--host=codex", "--new"]] {
        world.cli(args).assert().code(1).stdout("");
    }
}

#[test]
fn an_error_on_a_closed_stderr_is_still_exit_1() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = World::without_git().command(BINARY).arg("trust").stderr(writer).status();
    assert_eq!(status.unwrap().code(), Some(1));
}

#[test]
fn gemini_gets_the_opening_context_once_with_the_first_prompt_that_goes_through() {
    let world = World::new();
    world.user_config(
        "context = [{ text = 'Opening.' }, { on = 'prompt', text = 'Each.' }]\n\
         label = [{ words = 'forbidden', refuse = 'No.' }]",
    );
    let prompt = |text: &str| world.send_as("gemini", "BeforeAgent", json!({ "prompt": text }));
    assert!(world.send_as("gemini", "SessionStart", json!({ "source": "startup" })).0.is_null());
    assert_eq!(prompt("forbidden").reason(), "[hookwright] No.");
    assert_eq!(prompt("Hello").context(), "[hookwright] Opening.\n\n[hookwright] Each.");
    assert_eq!(prompt("Again").context(), "[hookwright] Each.");
}
