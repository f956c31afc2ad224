//! What Claude Code sends and accepts.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::ClaudeCode;
use crate::event::{Accepts, Action, Kind, Moment};
use crate::payload::{Input, Payload};
use crate::reply::Reply;
use crate::wire::{self, CONTEXT, CONTEXT_OR_REFUSAL, NOTICE, REFUSAL, SILENT};
use crate::{Protocol, Wiring, wired};

const WIRINGS: &[Wiring] = &[
    wired("SessionStart", Moment::SessionStart, Accepts { watch: true, terminal: true, ..CONTEXT }),
    wired("UserPromptSubmit", Moment::Prompt, Accepts { terminal: true, ..CONTEXT_OR_REFUSAL }),
    wired("UserPromptExpansion", Moment::SlashCommand, CONTEXT_OR_REFUSAL),
    wired(
        "PreToolUse",
        Moment::BeforeTool,
        Accepts { ask: true, input: true, ..CONTEXT_OR_REFUSAL },
    ),
    // A skill's inline shell fires no PreToolUse.
    wired("PreSkillShellCommand", Moment::BeforeTool, REFUSAL),
    wired("PostToolUse", Moment::AfterTool, Accepts { output: true, terminal: true, ..CONTEXT }),
    wired("PostToolUseFailure", Moment::AfterTool, CONTEXT),
    // Context at Stop would make the turn go on.
    wired("Stop", Moment::Stop, Accepts { terminal: true, ..REFUSAL }),
    wired("SubagentStop", Moment::SubagentStop, REFUSAL),
    wired("TaskCompleted", Moment::TaskCompleted, REFUSAL),
    // Whatever is printed here goes to the summariser.
    wired("PreCompact", Moment::BeforeCompact, SILENT),
    wired("SessionEnd", Moment::SessionEnd, SILENT),
    wired("Notification", Moment::Notification, Accepts { terminal: true, ..SILENT }),
    wired("ConfigChange", Moment::ConfigChanged, NOTICE),
    wired("FileChanged", Moment::FileChanged, SILENT),
    wired("CwdChanged", Moment::CwdChanged, SILENT),
    wired("DirectoryAdded", Moment::DirectoryAdded, SILENT),
];

impl Protocol for ClaudeCode {
    fn wirings(&self) -> &'static [Wiring] {
        WIRINGS
    }

    fn kind(&self, wiring: Wiring, payload: &mut Payload) -> Result<Kind> {
        // The summariser of a compaction ends as a subagent without a type.
        if wiring.moment == Moment::SubagentStop && payload.get("agent_type") == "" {
            return Ok(Kind::Other);
        }
        wire::kind(wiring.moment, payload, classify)
    }

    fn workspace_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_PROJECT_DIR")
    }

    fn shell(&self) -> Option<PathBuf> {
        ["CLAUDE_CODE_SHELL", "SHELL"].into_iter().find_map(std::env::var_os).map(PathBuf::from)
    }

    fn encode(&self, wiring: Wiring, reply: &Reply) -> Value {
        // A blocked prompt goes back into the input box, where one more Enter would repeat it.
        if reply.answers_prompt {
            return json!({ "continue": false, "stopReason": reply.reason(), "systemMessage": reply.notice() });
        }
        let mut answer = wire::answer_with_rewrites(wiring, reply);
        answer["terminalSequence"] = json!(reply.terminal);
        let watch: Vec<_> = reply.watch.iter().filter_map(|path| path.to_str()).collect();
        answer["hookSpecificOutput"]["watchPaths"] = json!((!watch.is_empty()).then_some(watch));
        answer
    }
}

fn classify(tool: &str, input: &Input) -> Result<Action> {
    match tool {
        "Monitor" if input.value["command"].is_null() => Ok(Action::Web),
        "Bash" | "Monitor" => input.shell(input.cwd.to_owned()),
        "Write" => input.write("file_path", "content"),
        "Edit" => input.replace("file_path", "old_string", "new_string"),
        "NotebookEdit" => input.replace("notebook_path", "old_source", "new_source"),
        "Read" => input.path("file_path").map(Action::Read),
        "Grep" | "Glob" => Ok(Action::Search(input.folder("path"))),
        "WebFetch" | "WebSearch" => Ok(Action::Web),
        "Skill" => Ok(Action::Skill(input.string("skill"))),
        "AskUserQuestion" => Ok(Action::Question),
        _ => Ok(wire::mcp_or_other(tool)),
    }
}
