use hookwright_schemas::Event;
use serde_json::{Value, json};

use crate::agents::payloads::{Payloads, TIME, added_lines};
use crate::inputs::seeds::{Action, absolute};

pub static PAYLOADS: Payloads = Payloads {
    call,
    is_uniform: |_| false,
    tidies_paths: false,
    transcript_path: ".copilot/session-state/SESSION/events.jsonl",
    transcript,
    has_transcript: |_, _| true,
};

fn call(event: &Event, action: &Action) -> Option<(&'static str, Value)> {
    let asks = event.canonical_name() == "PermissionRequest";
    let ([pascal, camel], input) = match action {
        Action::Shell { command, .. } => {
            (["Bash", "bash"], json!({"command": command, "description": "Run a command"}))
        }
        Action::Write { path, content: text } | Action::Edit { path, new: text, .. } if asks => {
            (["edit", "edit"], json!({"file_path": absolute(path), "diff": added_lines(text)}))
        }
        Action::Write { path, content } => {
            (["Write", "create"], json!({"path": absolute(path), "file_text": content}))
        }
        Action::Edit { path, old, new } => {
            (["Edit", "edit"], json!({"path": absolute(path), "old_str": old, "new_str": new}))
        }
        Action::Read { path } => (["Read", "view"], json!({"path": absolute(path)})),
        Action::Prompt(_) | Action::Reply(_) => return None,
    };
    Some((if event.is_camel() || asks { camel } else { pascal }, input))
}

fn transcript(prompt: &str, reply: &str) -> Vec<Value> {
    let edit =
        json!({"path": absolute("src/app.py"), "old_str": "hello", "new_str": "hello there"});
    vec![
        json!({"type": "user.message", "data": {"content": prompt}, "id": "1", "timestamp": TIME}),
        json!({"type": "tool.execution_start", "data": {"toolCallId": "call_1", "toolName": "edit", "arguments": edit}, "id": "2", "timestamp": TIME}),
        json!({"type": "assistant.message", "data": {"content": reply}, "id": "3", "timestamp": TIME}),
    ]
}
