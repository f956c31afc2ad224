//! What Codex sends and accepts. One field it does not support voids a whole answer.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::Codex;
use crate::event::{Accepts, Action, Kind, Moment};
use crate::payload::{Input, Payload};
use crate::reply::Reply;
use crate::wire::{self, CONTEXT, CONTEXT_OR_REFUSAL, REFUSAL, SILENT};
use crate::{Protocol, Wiring, patch, wired};

const WIRINGS: &[Wiring] = &[
    wired("SessionStart", Moment::SessionStart, CONTEXT),
    wired("UserPromptSubmit", Moment::Prompt, CONTEXT_OR_REFUSAL),
    // Codex runs a command that it was told to ask about.
    wired("PreToolUse", Moment::BeforeTool, Accepts { input: true, ..CONTEXT_OR_REFUSAL }),
    wired("PostToolUse", Moment::AfterTool, Accepts { output: true, ..CONTEXT }),
    wired("Stop", Moment::Stop, REFUSAL),
    wired("SubagentStop", Moment::SubagentStop, REFUSAL),
    wired("PreCompact", Moment::BeforeCompact, SILENT),
    wired("SessionEnd", Moment::SessionEnd, SILENT),
    wired("PermissionRequest", Moment::Notification, SILENT),
];

impl Protocol for Codex {
    fn wirings(&self) -> &'static [Wiring] {
        WIRINGS
    }

    fn recognises(&self, payload: &Payload) -> bool {
        payload.has("turn_id") && payload.has("model")
    }

    fn kind(&self, wiring: Wiring, payload: &mut Payload) -> Result<Kind> {
        if wiring.moment == Moment::Notification {
            let command = payload.get("tool_input")["command"].as_str().unwrap_or_default();
            return Ok(wire::permission_needed("Codex", &payload.string("tool_name"), command));
        }
        wire::kind(wiring.moment, payload, classify)
    }

    fn workspace(&self, payload: &Payload) -> Option<PathBuf> {
        payload.path("workspace_cwd")
    }

    fn reports_failures(&self) -> bool {
        false
    }

    // It does their work with `apply_patch` or the shell.
    fn missing_tools(&self) -> &'static [&'static str] {
        &[
            "Write",
            "Edit",
            "MultiEdit",
            "Read",
            "Grep",
            "Glob",
            "Skill",
            "AskUserQuestion",
            "search",
            "skill",
        ]
    }

    fn encode(&self, wiring: Wiring, reply: &Reply) -> Value {
        let mut answer = wire::answer(wiring, reply);
        if let (Some(input), None) = (&reply.input, reply.verdict()) {
            // A rewrite needs `allow`, which in Codex does not skip the approval prompt.
            answer["hookSpecificOutput"]["permissionDecision"] = "allow".into();
            answer["hookSpecificOutput"]["updatedInput"] = input.clone();
        }
        if let Some(output) = &reply.output {
            // Only a block's reason can replace a result.
            wire::block(&mut answer, wire::as_text(output));
        }
        answer
    }
}

fn classify(tool: &str, input: &Input) -> Result<Action> {
    match tool {
        "Bash" => input.shell(input.cwd.to_owned()),
        "apply_patch" => Ok(Action::Edit(patch::edits(input.required("command")?, input.cwd))),
        "view_image" => input.path("path").map(Action::Read),
        "request_user_input" => Ok(Action::Question),
        _ => Ok(wire::mcp_or_other(tool)),
    }
}
