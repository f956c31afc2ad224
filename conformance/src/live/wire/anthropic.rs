//! Claude Code: the Messages API.

use serde_json::json;

use super::{Lane, Post, Reply, Response, SUBTASK, Stage, Step, Tools, Wire, list, mentions};

pub struct Messages;

const TOOLS: Tools = Tools {
    shell: "Bash",
    read: "Read",
    write: ["Write", "content"],
    edit: ["Edit", "old_string", "new_string"],
    path: "file_path",
    edit_purpose: None,
    mcp_prefix: "mcp__demo__",
};

impl Wire for Messages {
    fn lane(&self, post: &Post) -> Option<Lane> {
        let messages = list(&post.body, "messages");
        if post.path.contains("count_tokens") {
            return None;
        }
        let first = messages.first()?;
        Some(
            if messages
                .iter()
                .rev()
                .take(2)
                .any(|message| mentions(message, "create a detailed summary of"))
            {
                Lane::Compaction
            } else if list(&post.body, "tools").is_empty() {
                Lane::Side
            } else if mentions(first, SUBTASK) {
                Lane::Subagent
            } else {
                Lane::Main
            },
        )
    }

    fn native(&self, step: Step, stage: &Stage) -> Option<Step> {
        TOOLS.call(step, stage)
    }

    fn delegate(&self) -> Vec<Step> {
        let input = json!({ "description": "Subtask", "prompt": SUBTASK, "subagent_type": "general-purpose", "run_in_background": false });
        vec![Step::tool("Agent", input)]
    }

    fn respond(&self, post: &Post, reply: &Reply, serial: usize, tokens: u32) -> Response {
        let (stop_reason, block, delta) = match reply {
            Reply::Text(text) => (
                "end_turn",
                json!({ "type": "text", "text": "" }),
                json!({ "type": "text_delta", "text": text }),
            ),
            Reply::Call { name, input } => (
                "tool_use",
                json!({ "type": "tool_use", "id": format!("toolu_{serial}"), "name": name, "input": {} }),
                json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            ),
        };
        let usage = json!({ "input_tokens": tokens, "output_tokens": 10 });
        let mut message = json!({
            "id": format!("msg_{serial}"), "type": "message", "role": "assistant", "model": post.body["model"],
            "content": [], "stop_reason": null, "stop_sequence": null, "usage": usage,
        });
        if let (false, Reply::Text(text)) = (post.body["stream"] == true, reply) {
            message["content"] = json!([{ "type": "text", "text": text }]);
            message["stop_reason"] = stop_reason.into();
            return Response::json(200, message);
        }
        Response::events(&[
            json!({ "type": "message_start", "message": message }),
            json!({ "type": "content_block_start", "index": 0, "content_block": block }),
            json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
            json!({ "type": "content_block_stop", "index": 0 }),
            json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason, "stop_sequence": null }, "usage": usage }),
            json!({ "type": "message_stop" }),
        ])
    }
}
