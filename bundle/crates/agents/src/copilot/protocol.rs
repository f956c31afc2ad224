//! What Copilot CLI sends and accepts. The spelling of an event's name selects one of two
//! dialects; we register the PascalCase one and understand both.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::Copilot;
use crate::event::{Accepts, Action, Kind, Moment};
use crate::payload::{Input, Payload};
use crate::reply::Reply;
use crate::wire::{self, CONTEXT, CONTEXT_OR_REFUSAL, SILENT};
use crate::{Protocol, Wiring, patch, wired};

/// Copilot shows a hook's text to nobody, so a notice travels as context and needs an event that takes it.
const REFUSAL: Accepts = Accepts { deny: true, ..SILENT };

const WIRINGS: &[Wiring] = &[
    wired("SessionStart", Moment::SessionStart, CONTEXT),
    wired("UserPromptSubmit", Moment::Prompt, CONTEXT_OR_REFUSAL),
    wired(
        "PreToolUse",
        Moment::BeforeTool,
        Accepts { ask: true, input: true, ..CONTEXT_OR_REFUSAL },
    ),
    wired("PostToolUse", Moment::AfterTool, Accepts { output: true, ..CONTEXT }),
    wired("PostToolUseFailure", Moment::AfterTool, SILENT),
    wired("Stop", Moment::Stop, REFUSAL),
    wired("SubagentStop", Moment::SubagentStop, SILENT),
    wired("PreCompact", Moment::BeforeCompact, SILENT),
    wired("SessionEnd", Moment::SessionEnd, SILENT),
    wired("Notification", Moment::Notification, SILENT),
];

const RENAMED_FIELDS: &[(&str, &str)] = &[
    ("sessionId", "session_id"),
    // Inside a subagent, `session_id` is the subagent's own.
    ("parent_agent_id", "session_id"),
    ("transcriptPath", "transcript_path"),
    ("toolName", "tool_name"),
    ("toolArgs", "tool_input"),
    ("toolResult", "tool_response"),
    ("tool_result", "tool_response"),
];

impl Protocol for Copilot {
    fn wirings(&self) -> &'static [Wiring] {
        WIRINGS
    }

    fn wiring(&self, event: &str) -> Option<Wiring> {
        let pascal_case = match event {
            "userPromptSubmitted" => "UserPromptSubmit",
            "agentStop" => "Stop",
            other => other,
        };
        let mut wiring =
            *WIRINGS.iter().find(|wiring| wiring.name.eq_ignore_ascii_case(pascal_case))?;
        // `ask` was seen to work in the PascalCase dialect only.
        wiring.accepts.ask &= wiring.name == event;
        Some(wiring)
    }

    fn recognises(&self, payload: &Payload) -> bool {
        payload.has("timestamp") && std::env::var_os("COPILOT_CLI").is_some()
    }

    fn normalise(&self, payload: &mut Payload) {
        for (from, to) in RENAMED_FIELDS {
            payload.rename(from, to);
        }
    }

    fn kind(&self, wiring: Wiring, payload: &mut Payload) -> Result<Kind> {
        Ok(match wire::kind(wiring.moment, payload, classify)? {
            // A subagent's end fires Stop as well as SubagentStop.
            Kind::Stop { .. } if payload.text("agent_id").is_some() => Kind::Other,
            Kind::AfterTool(call, mut result) => {
                let keys = ["text_result_for_llm", "textResultForLlm"];
                let text = keys.iter().find_map(|key| result.output.get_mut(key).map(Value::take));
                result.output = text.unwrap_or_default();
                let exited = |text: &&str| {
                    let code = text.rsplit_once("completed with exit code ").map(|(_, code)| code);
                    call.is_shell() && code.is_some_and(|code| !code.starts_with('0'))
                };
                result.error =
                    result.error.or(result.output.as_str().filter(exited).map(str::to_owned));
                Kind::AfterTool(call, result)
            }
            other => other,
        })
    }

    fn workspace_variable(&self) -> Option<&'static str> {
        Some("COPILOT_PROJECT_DIR")
    }

    fn announces_compaction(&self) -> bool {
        false
    }

    fn shell(&self) -> Option<PathBuf> {
        None
    }

    fn encode(&self, wiring: Wiring, reply: &Reply) -> Value {
        let relayed =
            reply.notice().map(|notice| format!("{notice}\nPass this notice on to the user."));
        let context: Vec<String> = reply.full_context().into_iter().chain(relayed).collect();
        let result =
            |output| json!({ "resultType": "success", "textResultForLlm": wire::as_text(output) });
        // Context inside `hookSpecificOutput` is dropped.
        let mut answer = json!({
            "additionalContext": (!context.is_empty()).then(|| context.join("\n\n")),
            "modifiedArgs": reply.input,
            "modifiedResult": reply.output.as_ref().map(result),
        });
        match (reply.verdict(), wiring.moment) {
            (None, _) => {}
            (Some(verdict), Moment::BeforeTool) => {
                answer["permissionDecision"] = json!(verdict);
                answer["permissionDecisionReason"] = reply.reason().into();
            }
            (Some(_), _) => wire::block(&mut answer, reply.reason()),
        }
        answer
    }
}

fn classify(tool: &str, input: &Input) -> Result<Action> {
    if let ("Edit" | "apply_patch", Some(patch)) = (tool, input.value.as_str()) {
        return Ok(Action::Edit(patch::edits(patch, input.cwd)));
    }
    match tool {
        "Bash" | "bash" => input.shell(input.cwd.to_owned()),
        "Write" | "create" => input.write("path", "file_text"),
        "Edit" | "edit" => input.replace("path", "old_str", "new_str"),
        "Read" | "view" => input.path("path").map(Action::Read),
        "Glob" | "glob" | "Grep" | "grep" => Ok(Action::Search(input.folder("path"))),
        "WebFetch" | "web_fetch" | "WebSearch" | "web_search" => Ok(Action::Web),
        "Skill" | "skill" => Ok(Action::Skill(input.string("skill"))),
        "AskUserQuestion" | "ask_user" => Ok(Action::Question),
        _ => Ok(tool.split_once('-').map_or(Action::Other, wire::mcp)),
    }
}
