//! Gemini CLI: the generateContent API.

use serde_json::json;

use super::{Lane, Post, Reply, Response, SUBTASK, Stage, Step, Wire, list, mentions};

pub struct GenerateContent;

fn streams(post: &Post) -> bool {
    post.path.contains("stream")
}

impl Wire for GenerateContent {
    fn lane(&self, post: &Post) -> Option<Lane> {
        post.body.get("contents").filter(|_| !post.path.contains("countTokens"))?;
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
        let file = |path| stage.project.join(path);
        Some(match step {
            Step::Shell(command) => Step::tool("run_shell_command", json!({ "command": command })),
            Step::Write { path, content } => {
                Step::tool("write_file", json!({ "file_path": file(path), "content": content }))
            }
            Step::Edit { path, old, new } => Step::tool(
                "replace",
                json!({ "file_path": file(path), "instruction": "Scripted", "old_string": old, "new_string": new }),
            ),
            Step::Read(path) => Step::tool("read_file", json!({ "file_path": file(path) })),
            Step::Mcp { tool, input } => Step::tool(format!("mcp_demo_{tool}"), input),
            _ => return None,
        })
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
