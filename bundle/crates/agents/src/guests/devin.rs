//! Devin's command-line agent, from its documentation. It knows no `ask`.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::tools;
use crate::event::{Accepts, Kind, Moment};
use crate::payload::Payload;
use crate::reply::Reply;
use crate::wire::{self, SILENT};
use crate::{Protocol, Wiring, wired};

pub struct Devin;

const PROJECT_VARIABLE: &str = "DEVIN_PROJECT_DIR";
const REFUSAL: Accepts = Accepts { deny: true, ..SILENT };

const WIRINGS: &[Wiring] = &[
    wired("SessionStart", Moment::SessionStart, SILENT),
    wired("UserPromptSubmit", Moment::Prompt, REFUSAL),
    wired("PreToolUse", Moment::BeforeTool, REFUSAL),
    wired("PostToolUse", Moment::AfterTool, SILENT),
    wired("Stop", Moment::Stop, REFUSAL),
    wired("SessionEnd", Moment::SessionEnd, SILENT),
];

impl Protocol for Devin {
    fn wirings(&self) -> &'static [Wiring] {
        WIRINGS
    }

    /// Claude Code always names a transcript, also where Devin started it.
    fn recognises(&self, payload: &Payload) -> bool {
        !payload.has("transcript_path") && std::env::var_os(PROJECT_VARIABLE).is_some()
    }

    fn normalise(&self, payload: &mut Payload) {
        if payload.text("cwd").is_none() {
            payload.set("cwd", json!(self.workspace(payload).as_deref().and_then(Path::to_str)));
        }
        if payload.get("tool_response")["success"] == false {
            payload.set("error", payload.get("tool_response")["error"].clone());
        }
    }

    fn kind(&self, wiring: Wiring, payload: &mut Payload) -> Result<Kind> {
        wire::kind(wiring.moment, payload, tools::classify)
    }

    fn workspace_variable(&self) -> Option<&'static str> {
        Some(PROJECT_VARIABLE)
    }

    fn encode(&self, _wiring: Wiring, reply: &Reply) -> Value {
        let mut answer = json!({});
        if reply.verdict().is_some() {
            wire::block(&mut answer, reply.reason());
        }
        answer
    }
}
