use hookwright_schemas::Event;
use serde_json::{Value, json};

use crate::agents::payloads::{Payloads, TIME};
use crate::inputs::seeds::{Action, absolute};
use crate::run::{PROJECT, SESSION};

pub static PAYLOADS: Payloads = Payloads {
    call,
    is_uniform: |event| event.name == "PermissionRequest",
    tidies_paths: true,
    transcript_path: ".claude/projects/-scratch-project/SESSION.jsonl",
    transcript,
    // A new session gets its transcript only after the first prompt.
    has_transcript: |event, payload| event.name != "SessionStart" || payload["source"] != "startup",
};

fn call(_event: &Event, action: &Action) -> Option<(&'static str, Value)> {
    Some(match action {
        Action::Shell { command, .. } => {
            ("Bash", json!({"command": command, "description": "Run a command"}))
        }
        Action::Write { path, content } => {
            ("Write", json!({"file_path": absolute(path), "content": content}))
        }
        Action::Edit { path, old, new } => (
            "Edit",
            json!({"file_path": absolute(path), "old_string": old, "new_string": new, "replace_all": false}),
        ),
        Action::Read { path } => ("Read", json!({"file_path": absolute(path)})),
        Action::Prompt(_) | Action::Reply(_) => return None,
    })
}

fn transcript(prompt: &str, reply: &str) -> Vec<Value> {
    let line = |id: u8, role: &str, content: Value| {
        let usage = json!({"input_tokens": 100, "output_tokens": 10});
        let message =
            json!({"id": format!("msg_{id}"), "role": role, "content": content, "usage": usage});
        json!({"type": role, "message": message, "uuid": format!("line-{id}"), "timestamp": TIME,
                    "sessionId": SESSION, "cwd": PROJECT, "isSidechain": false})
    };
    let edit = json!({"file_path": absolute("src/app.py"), "old_string": "hello", "new_string": "hello there"});
    vec![
        line(1, "user", json!(prompt)),
        line(
            2,
            "assistant",
            json!([{"type": "tool_use", "id": "toolu_1", "name": "Edit", "input": edit}]),
        ),
        line(
            3,
            "user",
            json!([{"type": "tool_result", "tool_use_id": "toolu_1", "content": "Updated."}]),
        ),
        line(4, "assistant", json!([{"type": "text", "text": reply}])),
    ]
}
