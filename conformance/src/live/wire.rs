//! Each agent's model API and tool names.

mod anthropic;
mod chat;
mod gemini;
mod responses;

use std::path::PathBuf;

use hookwright_schemas::Host;
use serde_json::Value;

use super::http::{Post, Response};
use super::{Lane, Step};

/// The task given to a subagent, by which its requests are told from its parent's.
const SUBTASK: &str = "Scripted subtask.";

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

pub fn of(host: Host) -> &'static dyn Wire {
    match host {
        Host::ClaudeCode => &anthropic::Messages,
        Host::Codex => &responses::Responses,
        Host::Gemini => &gemini::GenerateContent,
        Host::Copilot => &chat::Completions,
    }
}

fn list<'a>(body: &'a Value, key: &str) -> &'a [Value] {
    body[key].as_array().map_or(&[], Vec::as_slice)
}

fn mentions(value: &Value, text: &str) -> bool {
    match value {
        Value::String(string) => string.contains(text),
        Value::Array(items) => items.iter().any(|item| mentions(item, text)),
        Value::Object(members) => members.values().any(|member| mentions(member, text)),
        _ => false,
    }
}
