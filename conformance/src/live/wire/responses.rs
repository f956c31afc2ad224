//! Codex: the Responses API. A tool in a namespace is written `namespace.tool`, and a string input is free-form.

use serde_json::{Value, json};

use super::{Lane, Post, Reply, Response, SUBTASK, Stage, Step, Wire};

pub struct Responses;

impl Wire for Responses {
    fn lane(&self, post: &Post) -> Option<Lane> {
        post.body.get("input")?;
        Some(if post.headers.contains("\"compaction\"") {
            Lane::Compaction
        } else if post.body["text"]["format"].is_object() {
            Lane::Side
        } else if post.headers.contains("x-openai-subagent") {
            Lane::Subagent
        } else {
            Lane::Main
        })
    }

    fn native(&self, step: Step, stage: &Stage) -> Option<Step> {
        let marked = |mark: char, text: &str| {
            text.lines().map(|line| format!("{mark}{line}\n")).collect::<String>()
        };
        let patch = |body: String| {
            Step::tool("apply_patch", format!("*** Begin Patch\n{body}*** End Patch\n").into())
        };
        Some(match step {
            Step::Shell(command) => {
                let mut input = json!({ "cmd": command, "login": false, "yield_time_ms": 30_000 });
                if stage.needs_approval {
                    input["sandbox_permissions"] = "require_escalated".into();
                    input["justification"] = "Scripted".into();
                }
                Step::tool("exec_command", input)
            }
            Step::Write { path, content } => {
                patch(format!("*** Add File: {}\n{}", path.display(), marked('+', &content)))
            }
            Step::Edit { path, old, new } => patch(format!(
                "*** Update File: {}\n@@\n{}{}",
                path.display(),
                marked('-', &old),
                marked('+', &new)
            )),
            Step::Read(path) => Step::shell(shlex::try_join(["cat", path.to_str()?]).ok()?),
            Step::Mcp { tool, input } => Step::tool(format!("mcp__demo.{tool}"), input),
            _ => return None,
        })
    }

    fn delegate(&self) -> Vec<Step> {
        // Codex refuses a name that the session has used before.
        let name =
            format!("task_{}", std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros());
        vec![
            Step::tool(
                "collaboration.spawn_agent",
                json!({ "task_name": name, "message": SUBTASK, "fork_turns": "none" }),
            ),
            Step::tool("collaboration.wait_agent", json!({ "timeout_ms": 60_000 })),
        ]
    }

    fn respond(&self, _post: &Post, reply: &Reply, serial: usize, tokens: u32) -> Response {
        let call_id = format!("call_{serial}");
        let item = match reply {
            Reply::Text(text) => json!({
                "type": "message", "id": format!("msg_{serial}"), "role": "assistant",
                "content": [{ "type": "output_text", "text": text }],
            }),
            Reply::Call { name, input: Value::String(text) } => {
                json!({ "type": "custom_tool_call", "call_id": call_id, "name": name, "input": text })
            }
            Reply::Call { name, input } => {
                let (namespace, name) = name
                    .split_once('.')
                    .map_or((None, name.as_str()), |(space, name)| (Some(space), name));
                json!({ "type": "function_call", "call_id": call_id, "namespace": namespace, "name": name, "arguments": input.to_string() })
            }
        };
        let id = format!("resp_{serial}");
        let usage =
            json!({ "input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10 });
        Response::events(&[
            json!({ "type": "response.created", "response": { "id": id } }),
            json!({ "type": "response.output_item.done", "item": item }),
            json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
        ])
    }
}
