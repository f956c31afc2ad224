//! Cursor, from its documentation. It renames Claude Code's events, and parses an `ask` without enforcing it.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::tools;
use crate::event::{Accepts, Kind, Moment};
use crate::payload::Payload;
use crate::reply::Reply;
use crate::wire::{self, SILENT};
use crate::{Protocol, Wiring, wired};

pub struct Cursor;

const REFUSAL: Accepts = Accepts { deny: true, ..SILENT };
const CONTEXT: Accepts = Accepts { context: true, ..SILENT };

const WIRINGS: &[Wiring] = &[
    wired("sessionStart", Moment::SessionStart, CONTEXT),
    wired("beforeSubmitPrompt", Moment::Prompt, REFUSAL),
    wired("preToolUse", Moment::BeforeTool, REFUSAL),
    wired("postToolUse", Moment::AfterTool, CONTEXT),
    wired("stop", Moment::Stop, REFUSAL),
    wired("subagentStop", Moment::SubagentStop, REFUSAL),
    wired("preCompact", Moment::BeforeCompact, SILENT),
    wired("sessionEnd", Moment::SessionEnd, SILENT),
];

impl Protocol for Cursor {
    fn wirings(&self) -> &'static [Wiring] {
        WIRINGS
    }

    fn wiring(&self, event: &str) -> Option<Wiring> {
        let event = if event == "UserPromptSubmit" { "beforeSubmitPrompt" } else { event };
        WIRINGS.iter().find(|wiring| wiring.name.eq_ignore_ascii_case(event)).copied()
    }

    fn recognises(&self, payload: &Payload) -> bool {
        payload.has("cursor_version")
    }

    fn normalise(&self, payload: &mut Payload) {
        payload.rename("conversation_id", "session_id");
        payload.rename("tool_output", "tool_response");
        let continued = payload.get("loop_count").as_u64().is_some_and(|count| count > 0);
        payload.set("stop_hook_active", continued.into());
        // The hook's own folder may be that of the settings file.
        if payload.text("cwd").is_none() {
            payload.set("cwd", payload.get("workspace_roots")[0].clone());
        }
    }

    fn kind(&self, wiring: Wiring, payload: &mut Payload) -> Result<Kind> {
        wire::kind(wiring.moment, payload, |tool, input| match tool.strip_prefix("MCP:") {
            Some(tool) => Ok(wire::mcp(("", tool))),
            None => tools::classify(tool, input),
        })
    }

    /// Of several roots, the one that the call is made in.
    fn workspace(&self, payload: &Payload) -> Option<PathBuf> {
        let roots = hookwright_base::json::strings(payload.get("workspace_roots"));
        let holding = roots.iter().find(|root| payload.cwd().starts_with(root));
        holding.or(roots.first()).map(PathBuf::from)
    }

    fn encode(&self, wiring: Wiring, reply: &Reply) -> Value {
        if reply.verdict().is_none() {
            return json!({ "additional_context": reply.full_context() });
        }
        let reason = reply.reason();
        match wiring.moment {
            Moment::BeforeTool => {
                json!({ "permission": "deny", "user_message": reason, "agent_message": reason })
            }
            Moment::Prompt => json!({ "continue": false, "user_message": reason }),
            _ => json!({ "followup_message": reason }),
        }
    }
}
