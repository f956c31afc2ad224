//! What Qwen Code sends and accepts: Claude Code's events and answers, with tools of its own.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::Qwen;
use crate::event::{Accepts, Action, Kind, Moment};
use crate::payload::{Input, Payload};
use crate::reply::Reply;
use crate::wire::{self, CONTEXT, CONTEXT_OR_REFUSAL, REFUSAL, SILENT};
use crate::{Protocol, Wiring, wired};

const WIRINGS: &[Wiring] = &[
    wired("SessionStart", Moment::SessionStart, CONTEXT),
    wired("UserPromptSubmit", Moment::Prompt, Accepts { terminal: true, ..CONTEXT_OR_REFUSAL }),
    wired("UserPromptExpansion", Moment::SlashCommand, CONTEXT_OR_REFUSAL),
    // With nobody to answer, an `ask` refuses.
    wired(
        "PreToolUse",
        Moment::BeforeTool,
        Accepts { ask: true, input: true, ..CONTEXT_OR_REFUSAL },
    ),
    wired("PostToolUse", Moment::AfterTool, Accepts { output: true, terminal: true, ..CONTEXT }),
    wired("PostToolUseFailure", Moment::AfterTool, CONTEXT),
    // Context at Stop would make the turn go on.
    wired("Stop", Moment::Stop, Accepts { terminal: true, ..REFUSAL }),
    wired("SubagentStop", Moment::SubagentStop, REFUSAL),
    wired("PreCompact", Moment::BeforeCompact, SILENT),
    wired("SessionEnd", Moment::SessionEnd, SILENT),
    wired("Notification", Moment::Notification, Accepts { terminal: true, ..SILENT }),
];

impl Protocol for Qwen {
    fn wirings(&self) -> &'static [Wiring] {
        WIRINGS
    }

    fn recognises(&self, payload: &Payload) -> bool {
        payload.has("timestamp") && std::env::var_os("QWEN_PROJECT_DIR").is_some()
    }

    fn normalise(&self, payload: &mut Payload) {
        // In the terminal, `prompt` is what a slash command expands to.
        if payload.text("submitted_prompt").is_some_and(|typed| typed.starts_with('/')) {
            payload.rename("submitted_prompt", "prompt");
        }
    }

    fn kind(&self, wiring: Wiring, payload: &mut Payload) -> Result<Kind> {
        Ok(match wire::kind(wiring.moment, payload, classify)? {
            // Another session sent it.
            Kind::Prompt { text, .. } if payload.has("source") => {
                Kind::Prompt { text, typed: false }
            }
            // It fires at every start, and needs nothing of the person.
            Kind::Notification { .. } if payload.get("notification_type") == "auth_success" => {
                Kind::Other
            }
            Kind::AfterTool(call, mut result) => {
                result.output =
                    result.output.get_mut("llmContent").map(Value::take).unwrap_or_default();
                Kind::AfterTool(call, result)
            }
            other => other,
        })
    }

    fn shell(&self) -> Option<PathBuf> {
        None
    }

    fn encode(&self, wiring: Wiring, reply: &Reply) -> Value {
        let mut answer = wire::answer_with_rewrites(wiring, reply);
        answer["terminalSequence"] = json!(reply.terminal);
        if let Some(output) = &reply.output {
            answer["hookSpecificOutput"]["updatedToolOutput"] = json!({ "llmContent": output });
        }
        answer
    }
}

fn classify(tool: &str, input: &Input) -> Result<Action> {
    match tool {
        "run_shell_command" => input.shell(input.folder("directory")),
        "write_file" => input.write("file_path", "content"),
        "edit" => input.replace("file_path", "old_string", "new_string"),
        "notebook_edit" => input.replace("notebook_path", "old_source", "new_source"),
        "read_file" => input.path("file_path").map(Action::Read),
        "glob" | "grep_search" | "list_directory" => Ok(Action::Search(input.folder("path"))),
        "web_fetch" | "web_search" => Ok(Action::Web),
        "skill" => Ok(Action::Skill(input.string("skill"))),
        "ask_user_question" => Ok(Action::Question),
        _ => Ok(wire::mcp_or_other(tool)),
    }
}
