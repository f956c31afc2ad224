//! VS Code's own agent, from its documentation.

use anyhow::Result;
use serde_json::Value;

use super::tools;
use crate::event::{Accepts, Kind, Moment};
use crate::payload::Payload;
use crate::reply::Reply;
use crate::wire::{self, CONTEXT, CONTEXT_OR_REFUSAL, NOTICE, REFUSAL, SILENT};
use crate::{Protocol, Wiring, wired};

pub struct VsCode;

const WIRINGS: &[Wiring] = &[
    wired("SessionStart", Moment::SessionStart, CONTEXT),
    wired("UserPromptSubmit", Moment::Prompt, NOTICE),
    wired("PreToolUse", Moment::BeforeTool, Accepts { ask: true, ..CONTEXT_OR_REFUSAL }),
    wired("PostToolUse", Moment::AfterTool, CONTEXT),
    wired("Stop", Moment::Stop, REFUSAL),
    wired("SubagentStop", Moment::SubagentStop, REFUSAL),
    wired("PreCompact", Moment::BeforeCompact, SILENT),
];

impl Protocol for VsCode {
    fn wirings(&self) -> &'static [Wiring] {
        WIRINGS
    }

    /// Claude Code sends no time, and VS Code no mode.
    fn recognises(&self, payload: &Payload) -> bool {
        payload.has("timestamp") && !payload.has("permission_mode")
    }

    fn normalise(&self, payload: &mut Payload) {
        payload.rename("sessionId", "session_id");
    }

    fn kind(&self, wiring: Wiring, payload: &mut Payload) -> Result<Kind> {
        wire::kind(wiring.moment, payload, |tool, input| {
            match tool.strip_prefix("mcp_").and_then(|rest| rest.split_once('_')) {
                Some(server_and_tool) => Ok(wire::mcp(server_and_tool)),
                None => tools::classify(tool, input),
            }
        })
    }

    fn encode(&self, wiring: Wiring, reply: &Reply) -> Value {
        let mut answer = wire::answer(wiring, reply);
        // At Stop alone, it looks for the block inside.
        if wiring.moment == Moment::Stop && reply.verdict().is_some() {
            wire::block(&mut answer["hookSpecificOutput"], reply.reason());
        }
        answer
    }
}
