use hookwright_schemas::Event;
use serde_json::{Value, json};

use crate::agents::payloads::{Payloads, TIME, added_lines};
use crate::inputs::seeds::{Action, absolute};
use crate::run::{PROJECT, SESSION};

pub static PAYLOADS: Payloads = Payloads {
    call,
    is_uniform: |_| false,
    transcript_path: ".codex/sessions/rollout-SESSION.jsonl",
    transcript,
    has_transcript: |_, _| true,
};

fn call(_event: &Event, action: &Action) -> Option<(&'static str, Value)> {
    Some(match action {
        Action::Shell { command, .. } => ("Bash", json!({"command": command})),
        Action::Write { path, content } => patch("Add", path, &added_lines(content)),
        Action::Edit { path, old, new } => {
            patch("Update", path, &format!("@@\n-{old}\n{}", added_lines(new)))
        }
        Action::Read { .. } | Action::Prompt(_) | Action::Reply(_) => return None,
    })
}

fn patch(verb: &str, path: &str, body: &str) -> (&'static str, Value) {
    let patch =
        format!("*** Begin Patch\n*** {verb} File: {}\n{body}*** End Patch\n", absolute(path));
    ("apply_patch", json!({"command": patch}))
}

fn transcript(prompt: &str, reply: &str) -> Vec<Value> {
    let line = |ordinal: u8, role: &str, kind: &str, text: &str| {
        let message =
            json!({"type": "message", "role": role, "content": [{"type": kind, "text": text}]});
        json!({"timestamp": TIME, "ordinal": ordinal, "type": "response_item", "payload": message})
    };
    vec![
        json!({"timestamp": TIME, "ordinal": 0, "type": "session_meta", "payload": {"id": SESSION, "cwd": PROJECT}}),
        line(1, "user", "input_text", prompt),
        line(2, "assistant", "output_text", reply),
    ]
}
