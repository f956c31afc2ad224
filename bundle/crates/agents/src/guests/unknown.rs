//! An agent that nobody has described yet. A refusal is the one answer that all the known ones enforce.

use anyhow::Result;
use serde_json::Value;

use super::tools;
use crate::event::{Accepts, Kind, Moment};
use crate::payload::Payload;
use crate::reply::Reply;
use crate::wire::{self, SILENT};
use crate::{Protocol, Wiring, wired};

pub struct Unknown;

const WIRINGS: &[Wiring] = &[
    wired("PreToolUse", Moment::BeforeTool, Accepts { deny: true, ..SILENT }),
    wired("PostToolUse", Moment::AfterTool, SILENT),
    wired("PostToolUseFailure", Moment::AfterTool, SILENT),
];

impl Protocol for Unknown {
    fn wirings(&self) -> &'static [Wiring] {
        WIRINGS
    }

    /// The names of Claude Code's own tools start with a capital.
    fn recognises(&self, payload: &Payload) -> bool {
        let tool = payload.text("tool_name").unwrap_or_default();
        tool.starts_with(char::is_lowercase) && !tool.starts_with("mcp__")
    }

    fn kind(&self, wiring: Wiring, payload: &mut Payload) -> Result<Kind> {
        wire::kind(wiring.moment, payload, tools::classify)
    }

    fn workspace_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_PROJECT_DIR")
    }

    /// In both of the spellings that Claude Code takes, since either may be the one that was copied.
    fn encode(&self, wiring: Wiring, reply: &Reply) -> Value {
        let mut answer = wire::answer(wiring, reply);
        if reply.verdict().is_some() {
            wire::block(&mut answer, reply.reason());
        }
        answer
    }
}
