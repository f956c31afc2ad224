use std::path::Path;

use hookwright_schemas::{Host, files};
use serde_json::{Value, json};

use crate::event::{Action, Change, Event, FileEdit, Moment};
use crate::reply::{Reply, Verdict};
use crate::{Guest, Payload, Sender, decode, encode};

fn receive(text: &str) -> anyhow::Result<Event> {
    let payload = Payload::parse(text.as_bytes())?;
    let name = payload.event_name().unwrap_or("PreToolUse").to_owned();
    decode(Sender::of(Host::ClaudeCode, &payload), &name, payload)
}

fn marks(guest: Guest) -> Value {
    match guest {
        Guest::Grok => json!({ "hookEventName": "pre_tool_use", "workspaceRoot": "/p/" }),
        Guest::Cursor => {
            json!({ "hook_event_name": "preToolUse", "cursor_version": "3", "cwd": "", "workspace_roots": ["/p"] })
        }
        Guest::VsCode => json!({ "timestamp": "2027-01-01T00:00:00Z" }),
        Guest::Devin | Guest::Unknown => json!({}),
    }
}

fn call(guest: Guest, tool: &str, input: Value) -> Event {
    let mut payload = marks(guest);
    payload["tool_name"] = tool.into();
    payload["tool_input"] = input;
    if payload["cwd"].is_null() {
        payload["cwd"] = "/p".into();
    }
    let event = receive(&payload.to_string()).unwrap();
    assert_eq!((event.guest, &*event.workspace), (Some(guest), Path::new("/p")), "{tool}");
    event
}

fn shell(command: &str, cwd: &str) -> Action {
    Action::Shell { command: command.into(), cwd: cwd.into() }
}

fn edit(change: Change) -> Action {
    Action::Edit(vec![FileEdit { path: "/p/a".into(), change }])
}

#[test]
fn guests_tools_are_understood() {
    let write = || edit(Change::Write { content: "x".into() });
    let replace = || edit(Change::Replace { old: "x".into(), new: "y".into() });
    let read = || Action::Read("/p/a".into());
    let swap = json!({ "filePath": "/p/a", "oldString": "x", "newString": "y" });
    let mcp = Action::Mcp { server: "db".into(), tool: "query".into() };
    for (guest, tool, input, action) in [
        (Guest::Grok, "run_terminal_command", json!({ "command": "ls" }), shell("ls", "/p")),
        (Guest::Grok, "monitor", json!({ "command": "ls" }), shell("ls", "/p")),
        (Guest::Grok, "write", json!({ "file_path": "a", "content": "x" }), write()),
        (
            Guest::Grok,
            "search_replace",
            json!({ "file_path": "a", "old_string": "x", "new_string": "y" }),
            replace(),
        ),
        (Guest::Grok, "read_file", json!({ "target_file": "a" }), read()),
        (Guest::Grok, "use_tool", json!({ "tool_name": "db__query", "tool_input": {} }), mcp),
        (Guest::Grok, "todo_write", json!({ "todos": [] }), Action::Other),
        (
            Guest::Cursor,
            "Shell",
            json!({ "command": "ls", "working_directory": "/q" }),
            shell("ls", "/q"),
        ),
        (Guest::Cursor, "Write", json!({ "path": "a", "contents": "x" }), write()),
        (Guest::Cursor, "Delete", json!({ "file_path": "a" }), edit(Change::Delete)),
        (Guest::VsCode, "run_in_terminal", json!({ "command": "ls" }), shell("ls", "/p")),
        (Guest::VsCode, "create_file", json!({ "filePath": "/p/a", "content": "x" }), write()),
        (Guest::VsCode, "replace_string_in_file", swap.clone(), replace()),
        (
            Guest::VsCode,
            "multi_replace_string_in_file",
            json!({ "replacements": [swap] }),
            replace(),
        ),
        (
            Guest::VsCode,
            "apply_patch",
            json!({ "input": "*** Begin Patch\n*** Delete File: a" }),
            edit(Change::Delete),
        ),
        (Guest::VsCode, "read_file", json!({ "filePath": "/p/a" }), read()),
        (
            Guest::Unknown,
            "exec",
            json!({ "cmd": ["sh", "-c", "rm a"] }),
            shell("sh -c 'rm a'", "/p"),
        ),
    ] {
        assert_eq!(call(guest, tool, input).call().unwrap().action, action, "{tool}");
    }
}

#[test]
fn a_question_becomes_a_refusal_where_it_would_not_be_enforced() {
    for (guest, pointer, word) in [
        (Guest::Grok, "/hookSpecificOutput/permissionDecision", "deny"),
        (Guest::Cursor, "/permission", "deny"),
        (Guest::VsCode, "/hookSpecificOutput/permissionDecision", "ask"),
        (Guest::Unknown, "/hookSpecificOutput/permissionDecision", "deny"),
        (Guest::Unknown, "/decision", "block"),
    ] {
        let event = call(guest, "shell", json!({ "command": "git reset --hard" }));
        let mut reply = Reply::new(event.accepts, 0);
        reply.object(Verdict::Ask, "It loses work.");
        let answer: Value =
            serde_json::from_slice(&encode(event.sender(), &event.name, &reply)).unwrap();
        assert_eq!(answer.pointer(pointer).unwrap(), word, "{guest:?}");
    }
}

#[test]
fn no_recording_of_claude_code_is_taken_for_another_agents() {
    for recording in Host::ClaudeCode.events().iter().flat_map(files::captures) {
        let sender = receive(recording.text).unwrap().sender();
        assert_eq!(sender, Host::ClaudeCode.into(), "{}", recording.path.display());
    }
}

#[test]
fn codex_is_recognised_in_a_plugin_of_claude_code() {
    for recording in files::captures(Host::Codex.event("PreToolUse").unwrap()) {
        assert_eq!(receive(recording.text).unwrap().sender(), Host::Codex.into());
    }
}

#[test]
fn a_new_tool_of_claude_code_that_carries_a_command_is_a_shell() {
    let payload =
        json!({ "cwd": "/p", "tool_name": "Terminal", "tool_input": { "command": "rm a" } });
    let event = receive(&payload.to_string()).unwrap();
    assert_eq!((event.guest, &event.call().unwrap().action), (None, &shell("rm a", "/p")));
}

#[test]
fn grok_builds_shortened_call_is_an_error_and_its_last_stop_is_no_turn() {
    let mut payload = marks(Guest::Grok);
    payload["toolInputTruncated"] = true.into();
    assert!(receive(&payload.to_string()).unwrap_err().to_string().contains("smaller"));

    let mut payload = marks(Guest::Grok);
    payload["hook_event_name"] = "Stop".into();
    assert_eq!(receive(&payload.to_string()).unwrap().moment(), Moment::Stop);
    payload["reason"] = "shutdown".into();
    assert_eq!(receive(&payload.to_string()).unwrap().moment(), Moment::Other);
}
