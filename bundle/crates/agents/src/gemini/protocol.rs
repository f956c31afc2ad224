//! What Gemini CLI sends and accepts. It ignores a deny in Claude Code's shape.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::Gemini;
use crate::event::{Accepts, Action, Kind, Moment};
use crate::payload::{Input, Payload};
use crate::reply::Reply;
use crate::wire::{self, CONTEXT, CONTEXT_OR_REFUSAL, REFUSAL, SILENT};
use crate::{Protocol, Wiring, wired};

const WIRINGS: &[Wiring] = &[
    wired("SessionStart", Moment::SessionStart, CONTEXT),
    wired("BeforeAgent", Moment::Prompt, CONTEXT_OR_REFUSAL),
    // A headless run hangs on `ask`, and no field says that a run is headless.
    wired("BeforeTool", Moment::BeforeTool, Accepts { input: true, ..REFUSAL }),
    wired("AfterTool", Moment::AfterTool, Accepts { output: true, ..CONTEXT }),
    wired("AfterAgent", Moment::Stop, REFUSAL),
    wired("PreCompress", Moment::BeforeCompact, SILENT),
    wired("SessionEnd", Moment::SessionEnd, SILENT),
    wired("Notification", Moment::Notification, SILENT),
];

impl Protocol for Gemini {
    fn wirings(&self) -> &'static [Wiring] {
        WIRINGS
    }

    fn normalise(&self, payload: &mut Payload) {
        payload.rename("prompt_response", "last_assistant_message");
    }

    fn kind(&self, wiring: Wiring, payload: &mut Payload) -> Result<Kind> {
        let mcp = payload.take("mcp_context");
        let mcp = mcp["server_name"].as_str().zip(mcp["tool_name"].as_str());
        let kind = wire::kind(wiring.moment, payload, |tool, input| match mcp {
            Some(server_and_tool) => Ok(wire::mcp(server_and_tool)),
            None => classify(tool, input),
        })?;
        Ok(match kind {
            // It fires before every model request, whether or not anything is compressed.
            Kind::BeforeCompact { automatic: true } => Kind::Other,
            Kind::Prompt { text, .. } => {
                wire::prompt(without_hook_context(&text).to_owned(), payload)
            }
            Kind::AfterTool(call, mut result) => {
                result.error = result.output["error"]["message"].as_str().map(str::to_owned);
                result.output =
                    result.output.get_mut("llmContent").map(Value::take).unwrap_or_default();
                let exited = |text: &&str| call.is_shell() && text.contains("\nExit Code: ");
                result.error =
                    result.error.or(result.output.as_str().filter(exited).map(str::to_owned));
                Kind::AfterTool(call, result)
            }
            other => other,
        })
    }

    fn announces_compaction(&self) -> bool {
        false
    }

    // A headless prompt is put behind that context, and resume skips a message that starts with it.
    fn start_context_costs_the_prompt(&self) -> bool {
        true
    }

    fn shell(&self) -> Option<PathBuf> {
        None
    }

    fn encode(&self, wiring: Wiring, reply: &Reply) -> Value {
        let mut answer = json!({
            "systemMessage": reply.notice(),
            "hookSpecificOutput": {
                "hookEventName": wiring.name,
                "additionalContext": reply.full_context(),
                "tool_input": reply.input,
            },
        });
        // After a tool, a block's reason replaces the result. Context beside a block is dropped.
        let refusal = reply.verdict().map(|_| reply.reason());
        if let Some(mut reason) = refusal.or_else(|| reply.output.as_ref().map(wire::as_text)) {
            let context = answer["hookSpecificOutput"]["additionalContext"].take();
            reason.extend(context.as_str().into_iter().flat_map(|context| ["\n\n", context]));
            wire::block(&mut answer, reason);
        }
        answer
    }
}

/// A headless prompt starts with what the SessionStart hooks injected.
fn without_hook_context(prompt: &str) -> &str {
    let injected =
        prompt.strip_prefix("<hook_context>").and_then(|rest| rest.split_once("</hook_context>"));
    injected.map_or(prompt, |(_, typed)| typed.trim_start())
}

fn classify(tool: &str, input: &Input) -> Result<Action> {
    match tool {
        "run_shell_command" => input.shell(input.folder("dir_path")),
        "write_file" => input.write("file_path", "content"),
        "replace" => input.replace("file_path", "old_string", "new_string"),
        "read_file" => input.path("file_path").map(Action::Read),
        "glob" | "grep_search" | "list_directory" => Ok(Action::Search(input.folder("dir_path"))),
        "web_fetch" | "google_web_search" => Ok(Action::Web),
        "activate_skill" => Ok(Action::Skill(input.string("name"))),
        "ask_user" => Ok(Action::Question),
        _ => Ok(tool
            .strip_prefix("mcp_")
            .and_then(|rest| rest.split_once('_'))
            .map_or(Action::Other, wire::mcp)),
    }
}
