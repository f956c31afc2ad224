use hookwright_schemas::Event;
use serde_json::{Value, json};

use crate::agents::payloads::{Payloads, TIME, added_lines};
use crate::inputs::seeds::{Action, absolute};
use crate::run::{PROJECT, SESSION};

pub static PAYLOADS: Payloads = Payloads {
    call,
    is_uniform: |_| false,
    tidies_paths: false,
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
    let (_, edit) = patch("Update", "src/app.py", "@@\n-hello\n+hello there\n");
    let changes = json!({absolute("src/app.py"): {"type": "update"}});
    let lines = [
        ("session_meta", json!({"id": SESSION, "cwd": PROJECT})),
        (
            "response_item",
            json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": prompt}]}),
        ),
        (
            "event_msg",
            json!({"type": "item_completed", "item": {"type": "UserMessage", "content": [{"type": "text", "text": prompt}]}}),
        ),
        (
            "response_item",
            json!({"type": "custom_tool_call", "call_id": "call_1", "name": "apply_patch", "input": edit["command"]}),
        ),
        (
            "event_msg",
            json!({"type": "item_completed", "item": {"type": "FileChange", "changes": changes}}),
        ),
        (
            "response_item",
            json!({"type": "custom_tool_call_output", "call_id": "call_1", "output": "Success."}),
        ),
        (
            "event_msg",
            json!({"type": "token_count", "info": {"total_token_usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}}}),
        ),
        (
            "event_msg",
            json!({"type": "item_completed", "item": {"type": "AgentMessage", "content": [{"type": "Text", "text": reply}]}}),
        ),
        (
            "response_item",
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}),
        ),
    ];
    let numbered = lines.into_iter().enumerate();
    numbered.map(|(ordinal, (kind, payload))| json!({"timestamp": TIME, "ordinal": ordinal, "type": kind, "payload": payload})).collect()
}
