//! Grok Build 1.0.41, as observed. It shows no notice, and drops context at a session's start and at a prompt.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::tools;
use crate::event::{Accepts, Kind, Moment};
use crate::payload::Payload;
use crate::reply::Reply;
use crate::wire::{self, SILENT};
use crate::{Protocol, Wiring, wired};

pub struct Grok;

const REFUSAL: Accepts = Accepts { deny: true, ..SILENT };

const WIRINGS: &[Wiring] = &[
    wired("SessionStart", Moment::SessionStart, SILENT),
    wired("UserPromptSubmit", Moment::Prompt, REFUSAL),
    // Under `--yolo` it runs a command that it was told to ask about.
    wired("PreToolUse", Moment::BeforeTool, Accepts { context: true, input: true, ..REFUSAL }),
    wired("PostToolUse", Moment::AfterTool, Accepts { context: true, output: true, ..SILENT }),
    wired("PostToolUseFailure", Moment::AfterTool, Accepts { context: true, ..SILENT }),
    wired("Stop", Moment::Stop, REFUSAL),
    wired("SubagentStop", Moment::SubagentStop, REFUSAL),
    wired("PreCompact", Moment::BeforeCompact, SILENT),
    wired("SessionEnd", Moment::SessionEnd, SILENT),
    wired("Notification", Moment::Notification, SILENT),
];

impl Protocol for Grok {
    fn wirings(&self) -> &'static [Wiring] {
        WIRINGS
    }

    fn recognises(&self, payload: &Payload) -> bool {
        payload.has("workspaceRoot") && payload.has("hookEventName")
    }

    fn normalise(&self, payload: &mut Payload) {
        payload.rename("stopHookActive", "stop_hook_active");
        payload.rename("lastAssistantMessage", "last_assistant_message");
        payload.rename("subagentType", "agent_id");
    }

    fn kind(&self, wiring: Wiring, payload: &mut Payload) -> Result<Kind> {
        // Stop fires once more after the session has ended.
        if wiring.moment == Moment::Stop && payload.get("reason") == "shutdown" {
            return Ok(Kind::Other);
        }
        ensure!(
            !payload.flag("toolInputTruncated"),
            "Grok Build cuts short what it tells a hook of so large a call, so make several smaller ones"
        );
        let mut kind = wire::kind(wiring.moment, payload, |tool, input| {
            let inner = if tool == "use_tool" { input.required("tool_name")? } else { tool };
            match inner.trim_start_matches("mcp__").split_once("__") {
                Some(server_and_tool) => Ok(wire::mcp(server_and_tool)),
                None => tools::classify(tool, input),
            }
        })?;
        if let Kind::AfterTool(_, result) = &mut kind
            && result.output["exit_code"].as_i64().is_some_and(|code| code != 0)
        {
            result.error = result.output["output_for_prompt"].as_str().map(str::to_owned);
        }
        Ok(kind)
    }

    fn workspace(&self, payload: &Payload) -> Option<PathBuf> {
        Some(payload.path("workspaceRoot")?.components().collect())
    }

    fn encode(&self, wiring: Wiring, reply: &Reply) -> Value {
        wire::answer_with_rewrites(wiring, reply)
    }
}
