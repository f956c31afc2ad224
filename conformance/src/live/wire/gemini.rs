//! Gemini CLI: the generateContent API.

use serde_json::json;

use super::{Lane, Post, Reply, Response, SUBTASK, Stage, Step, Tools, Wire, list, mentions};

pub struct GenerateContent;

const TOOLS: Tools = Tools {
    shell: "run_shell_command",
    read: "read_file",
    write: ["write_file", "content"],
    edit: ["replace", "old_string", "new_string"],
    path: "file_path",
    edit_purpose: Some("instruction"),
    mcp_prefix: "mcp_demo_",
};

fn streams(post: &Post) -> bool {
    post.path.contains("stream")
}

impl Wire for GenerateContent {
    fn lane(&self, post: &Post) -> Option<Lane> {
        if post.body.get("contents").is_none() || post.path.contains("countTokens") {
            return None;
        }
        let mut tools =
            list(&post.body, "tools").iter().flat_map(|group| list(group, "functionDeclarations"));
        Some(match streams(post) {
            true if tools.any(|tool| tool["name"] == "complete_task") => Lane::Subagent,
            true => Lane::Main,
            false if mentions(&post.body["systemInstruction"], "<state_snapshot>") => {
                Lane::Compaction
            }
            false => Lane::Side,
        })
    }

    fn native(&self, step: Step, stage: &Stage) -> Option<Step> {
        TOOLS.call(step, stage)
    }

    fn delegate(&self) -> Vec<Step> {
        vec![Step::tool("invoke_agent", json!({ "agent_name": "generalist", "prompt": SUBTASK }))]
    }

    fn subagent_closing(&self) -> Step {
        Step::tool("complete_task", json!({ "result": { "response": "Subtask done." } }))
    }

    fn respond(&self, post: &Post, reply: &Reply, _serial: usize, tokens: u32) -> Response {
        let part = match reply {
            Reply::Text(text) => json!({ "text": text }),
            Reply::Call { name, input } => {
                json!({ "functionCall": { "name": name, "args": input } })
            }
        };
        let body = json!({
            "candidates": [{ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP", "index": 0 }],
            "usageMetadata": { "promptTokenCount": tokens, "candidatesTokenCount": 10, "totalTokenCount": tokens + 10 },
        });
        if streams(post) { Response::events(&[body]) } else { Response::json(200, body) }
    }
}
