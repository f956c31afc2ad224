//! Copilot CLI: the chat completions API. A string input is a free-form call.

use serde_json::{Value, json};

use super::{Lane, Post, Reply, Response, SUBTASK, Stage, Step, Tools, Wire, list, mentions};

pub struct Completions;

const TOOLS: Tools = Tools {
    shell: "bash",
    read: "view",
    write: ["create", "file_text"],
    edit: ["edit", "old_str", "new_str"],
    path: "path",
    edit_purpose: None,
    mcp_prefix: "demo-",
};

impl Wire for Completions {
    fn lane(&self, post: &Post) -> Option<Lane> {
        let messages = list(&post.body, "messages");
        Some(if mentions(messages.last()?, "detailed summary") {
            Lane::Compaction
        } else if list(&post.body, "tools").is_empty() {
            Lane::Side
        } else if messages
            .iter()
            .any(|message| message["role"] == "user" && mentions(message, SUBTASK))
        {
            Lane::Subagent
        } else {
            Lane::Main
        })
    }

    fn native(&self, step: Step, stage: &Stage) -> Option<Step> {
        TOOLS.call(step, stage)
    }

    fn delegate(&self) -> Vec<Step> {
        let input = json!({ "agent_type": "task", "name": "subtask", "description": "Subtask", "prompt": SUBTASK, "mode": "sync" });
        vec![Step::tool("task", input)]
    }

    fn respond(&self, post: &Post, reply: &Reply, serial: usize, tokens: u32) -> Response {
        let calling = |kind: &str, call: Value| {
            let call =
                json!({ "index": 0, "id": format!("call_{serial}"), "type": kind, kind: call });
            ("tool_calls", json!({ "role": "assistant", "tool_calls": [call] }))
        };
        let (finish_reason, message) = match reply {
            Reply::Text(text) => ("stop", json!({ "role": "assistant", "content": text })),
            Reply::Call { name, input: Value::String(text) } => {
                calling("custom", json!({ "name": name, "input": text }))
            }
            Reply::Call { name, input } => {
                calling("function", json!({ "name": name, "arguments": input.to_string() }))
            }
        };
        let streams = post.body["stream"] == true;
        let (object, key) = if streams {
            ("chat.completion.chunk", "delta")
        } else {
            ("chat.completion", "message")
        };
        let body = json!({
            "id": format!("chat_{serial}"), "object": object, "created": 1, "model": post.body["model"],
            "choices": [{ "index": 0, "finish_reason": finish_reason, key: message }],
            "usage": { "prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10 },
        });
        if !streams {
            return Response::json(200, body);
        }
        let mut response = Response::events(&[body]);
        response.body.push_str("data: [DONE]\n\n");
        response
    }
}
