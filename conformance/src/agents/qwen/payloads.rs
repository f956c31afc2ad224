use hookwright_schemas::Event;
use serde_json::{Value, json};

use crate::agents::payloads::{Payloads, TIME};
use crate::inputs::seeds::{Action, absolute};
use crate::run::{PROJECT, SESSION};

pub static PAYLOADS: Payloads = Payloads {
    call,
    is_uniform: |event| matches!(event.name, "PreToolUse" | "PermissionRequest"),
    tidies_paths: false,
    transcript_path: ".qwen/projects/project/chats/SESSION.jsonl",
    transcript,
    has_transcript: |_, _| true,
};

fn call(_event: &Event, action: &Action) -> Option<(&'static str, Value)> {
    Some(match action {
        Action::Shell { command, .. } => {
            ("run_shell_command", json!({"command": command, "description": "Run a command"}))
        }
        Action::Write { path, content } => {
            ("write_file", json!({"file_path": absolute(path), "content": content}))
        }
        Action::Edit { path, old, new } => {
            ("edit", json!({"file_path": absolute(path), "old_string": old, "new_string": new}))
        }
        Action::Read { path } => ("read_file", json!({"file_path": absolute(path)})),
        Action::Prompt(_) | Action::Reply(_) => return None,
    })
}

fn transcript(prompt: &str, reply: &str) -> Vec<Value> {
    let edit = json!({"file_path": absolute("src/app.py"), "old_string": "hello", "new_string": "hello there"});
    let lines = [
        ("user", "real_user", "user", json!({"text": prompt})),
        (
            "assistant",
            "assistant_output",
            "model",
            json!({"functionCall": {"name": "edit", "args": edit}}),
        ),
        ("assistant", "assistant_output", "model", json!({"text": reply})),
    ];
    let lines = lines.map(|(kind, provenance, role, part)| {
        json!({"uuid": format!("line-{kind}"), "sessionId": SESSION, "timestamp": TIME, "type": kind,
               "provenance": provenance, "cwd": PROJECT, "message": {"role": role, "parts": [part]}})
    });
    lines.into()
}
