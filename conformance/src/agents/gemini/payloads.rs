use hookwright_schemas::Event;
use serde_json::{Value, json};

use crate::agents::payloads::{Payloads, TIME};
use crate::inputs::seeds::{Action, absolute};
use crate::run::SESSION;

pub static PAYLOADS: Payloads = Payloads {
    call,
    is_uniform: |_| false,
    tidies_paths: false,
    transcript_path: ".gemini/tmp/project/chats/session-SESSION.jsonl",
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
        Action::Edit { path, old, new } => (
            "replace",
            json!({"file_path": absolute(path), "instruction": "Edit", "old_string": old, "new_string": new}),
        ),
        Action::Read { path } => ("read_file", json!({"file_path": absolute(path)})),
        Action::Prompt(_) | Action::Reply(_) => return None,
    })
}

fn transcript(prompt: &str, reply: &str) -> Vec<Value> {
    let args = json!({"file_path": absolute("src/app.py"), "old_string": "hello", "new_string": "hello there"});
    let edit = json!({"id": "replace_1", "name": "replace", "args": args, "status": "success"});
    vec![
        json!({"sessionId": SESSION, "startTime": TIME, "kind": "main"}),
        json!({"id": "1", "timestamp": TIME, "type": "user", "content": [{"text": prompt}]}),
        json!({"id": "2", "timestamp": TIME, "type": "gemini", "content": "", "toolCalls": [edit]}),
        json!({"id": "3", "timestamp": TIME, "type": "gemini", "content": reply, "tokens": {"input": 100, "output": 10, "total": 110}}),
    ]
}
