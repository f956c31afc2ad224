use hookwright_schemas::Event;
use serde_json::{Value, json};

use crate::agents::payloads::Payloads;
use crate::inputs::seeds::{Action, absolute};

/// OpenCode keeps its sessions in a database, and no payload names a transcript.
pub static PAYLOADS: Payloads = Payloads {
    call,
    is_uniform: |event| event.name == "tool.execute.before",
    tidies_paths: false,
    transcript_path: "",
    transcript: |_, _| Vec::new(),
    has_transcript: |_, _| false,
};

fn call(_event: &Event, action: &Action) -> Option<(&'static str, Value)> {
    Some(match action {
        Action::Shell { command, .. } => {
            ("bash", json!({"command": command, "description": "Run a command"}))
        }
        Action::Write { path, content } => {
            ("write", json!({"filePath": absolute(path), "content": content}))
        }
        Action::Edit { path, old, new } => {
            ("edit", json!({"filePath": absolute(path), "oldString": old, "newString": new}))
        }
        Action::Read { path } => ("read", json!({"filePath": absolute(path)})),
        Action::Prompt(_) | Action::Reply(_) => return None,
    })
}
