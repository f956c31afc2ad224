//! Each agent's model API and tool names.

pub mod anthropic;
pub mod chat;
pub mod gemini;
pub mod responses;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::http::{Post, Response};
use super::{Lane, Step};
use crate::json::strings;

/// The task given to a subagent, by which its requests are told from its parent's.
pub const SUBTASK: &str = "Scripted subtask.";

pub enum Reply {
    Text(String),
    Call { name: String, input: Value },
}

pub struct Stage {
    pub project: PathBuf,
    /// Whether calls should need the person's approval.
    pub needs_approval: bool,
}

pub trait Wire: Sync {
    /// `None` for a request that wants no completion, such as counting tokens.
    fn lane(&self, post: &Post) -> Option<Lane>;

    /// A shell, file or MCP step as a call of the agent's own tool.
    fn native(&self, step: Step, stage: &Stage) -> Option<Step>;

    /// The calls that start a subagent and wait for it.
    fn delegate(&self) -> Vec<Step>;

    fn subagent_closing(&self) -> Step {
        Step::say("Subtask done.")
    }

    fn respond(&self, post: &Post, reply: &Reply, serial: usize, tokens: u32) -> Response;
}

/// The names of an agent's tools, each followed by those of its arguments.
pub struct Tools {
    pub shell: &'static str,
    pub read: &'static str,
    pub write: [&'static str; 2],
    pub edit: [&'static str; 3],
    /// The argument of every file tool that names the file.
    pub path: &'static str,
    /// An argument in which the model must say what an edit is for.
    pub edit_purpose: Option<&'static str>,
    pub mcp_prefix: &'static str,
}

impl Tools {
    fn call(&self, step: Step, stage: &Stage) -> Option<Step> {
        let on_file = |tool, path: PathBuf, mut input: Value| {
            input[self.path] = json!(stage.project.join(path));
            Step::tool(tool, input)
        };
        Some(match step {
            Step::Shell(command) => {
                Step::tool(self.shell, json!({ "command": command, "description": "Scripted" }))
            }
            Step::Read(path) => on_file(self.read, path, json!({})),
            Step::Write { path, content } => {
                on_file(self.write[0], path, json!({ self.write[1]: content }))
            }
            Step::Edit { path, old, new } => {
                let mut input = json!({ self.edit[1]: old, self.edit[2]: new });
                if let Some(purpose) = self.edit_purpose {
                    input[purpose] = "Scripted".into();
                }
                on_file(self.edit[0], path, input)
            }
            Step::Mcp { tool, input } => Step::tool(format!("{}{tool}", self.mcp_prefix), input),
            _ => return None,
        })
    }
}

fn list<'a>(body: &'a Value, key: &str) -> &'a [Value] {
    body[key].as_array().map_or(&[], Vec::as_slice)
}

fn mentions(value: &Value, text: &str) -> bool {
    strings(value).iter().any(|string| string.contains(text))
}
