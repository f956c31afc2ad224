//! The parts of the protocol that the other agents took over from Claude Code.

use anyhow::Result;
use hookwright_base::json;
use serde_json::{Map, Value, json};

use super::Wiring;
use super::payload::{Input, Payload};
use crate::event::{Accepts, Action, Kind, Moment, StartSource, ToolResult, typed_by_person};
use crate::reply::Reply;

pub const SILENT: Accepts = Accepts::NOTHING;
pub const NOTICE: Accepts = Accepts { notice: true, ..SILENT };
pub const CONTEXT: Accepts = Accepts { context: true, ..NOTICE };
pub const REFUSAL: Accepts = Accepts { deny: true, ..NOTICE };
pub const CONTEXT_OR_REFUSAL: Accepts = Accepts { deny: true, ..CONTEXT };

pub fn kind(
    moment: Moment,
    payload: &mut Payload,
    classify: impl FnOnce(&str, &Input) -> Result<Action>,
) -> Result<Kind> {
    let reply = || payload.text("last_assistant_message").map(str::to_owned);
    let continued = payload.flag("stop_hook_active");
    Ok(match moment {
        Moment::SessionStart => {
            Kind::SessionStart(payload.string("source").parse().unwrap_or(StartSource::Startup))
        }
        Moment::Prompt => prompt(payload.string("prompt"), payload),
        Moment::SlashCommand => Kind::SlashCommand {
            name: payload.string("command_name"),
            arguments: payload.string("command_args"),
        },
        Moment::BeforeTool => Kind::BeforeTool(payload.tool_call(classify)?),
        Moment::AfterTool => {
            let error = payload.text("error").map(str::to_owned);
            let result = ToolResult { output: payload.take("tool_response"), error };
            Kind::AfterTool(payload.tool_call(classify)?, result)
        }
        Moment::Stop => Kind::Stop { reply: reply(), continued },
        Moment::SubagentStop => Kind::SubagentStop { reply: reply() },
        Moment::TaskCompleted => Kind::TaskCompleted { subject: payload.string("task_subject") },
        Moment::BeforeCompact => {
            Kind::BeforeCompact { automatic: payload.get("trigger") == "auto" }
        }
        Moment::SessionEnd => Kind::SessionEnd { reason: payload.string("reason") },
        Moment::Notification => Kind::Notification { message: payload.string("message") },
        Moment::ConfigChanged => Kind::ConfigChanged(payload.path("file_path")),
        Moment::FileChanged => payload.path("file_path").map_or(Kind::Other, Kind::FileChanged),
        Moment::CwdChanged => Kind::CwdChanged,
        Moment::DirectoryAdded => {
            payload.path("directory").map_or(Kind::Other, Kind::DirectoryAdded)
        }
        Moment::Other => Kind::Other,
    })
}

/// A subagent's prompt was written by the agent above it.
pub fn prompt(text: String, payload: &Payload) -> Kind {
    Kind::Prompt { typed: payload.text("agent_id").is_none() && typed_by_person(&text), text }
}

/// For an agent that reports a permission prompt, and words no notification of it.
pub fn permission_needed(agent: &str, tool: &str, detail: &str) -> Kind {
    let separator = if detail.is_empty() { "" } else { ": " };
    let message = format!("{agent} needs your permission to use {tool}{separator}{detail}");
    Kind::Notification { message }
}

/// `mcp__<server>__<tool>`.
pub fn mcp_or_other(tool_name: &str) -> Action {
    let parts =
        tool_name.strip_prefix("mcp__").map(|rest| rest.split_once("__").unwrap_or((rest, "")));
    parts.map_or(Action::Other, mcp)
}

pub fn mcp((server, tool): (&str, &str)) -> Action {
    Action::Mcp { server: server.to_owned(), tool: tool.to_owned() }
}

/// A verdict and context, as Claude Code and Codex both take them. Nulls are dropped later.
pub fn answer(wiring: Wiring, reply: &Reply) -> Value {
    let reason = reply.verdict().map(|_| reply.reason());
    let specific =
        json!({ "hookEventName": wiring.name, "additionalContext": reply.full_context() });
    let mut answer = json!({ "systemMessage": reply.notice(), "hookSpecificOutput": specific });
    if wiring.moment == Moment::BeforeTool {
        answer["hookSpecificOutput"]["permissionDecision"] = json!(reply.verdict());
        answer["hookSpecificOutput"]["permissionDecisionReason"] = reason.into();
    } else if let Some(reason) = reason {
        block(&mut answer, reason);
    }
    answer
}

/// The same, with a call's new input or result.
pub fn answer_with_rewrites(wiring: Wiring, reply: &Reply) -> Value {
    let mut answer = answer(wiring, reply);
    answer["hookSpecificOutput"]["updatedInput"] = json!(reply.input);
    answer["hookSpecificOutput"]["updatedToolOutput"] = json!(reply.output);
    answer
}

pub fn block(answer: &mut Value, reason: String) {
    answer["decision"] = "block".into();
    answer["reason"] = reason.into();
}

/// The text of a structured tool result, without the labels of its content blocks.
pub fn as_text(output: &Value) -> String {
    match output.get("content").unwrap_or(output) {
        Value::Array(blocks) => {
            blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
        }
        other => json::strings(other).join("\n"),
    }
}

/// Drops absent fields, since one `null` makes an agent discard the whole answer.
pub fn without_blanks(answer: Value) -> Option<Value> {
    let Value::Object(mut answer) = answer else {
        return None;
    };
    if let Some(Value::Object(specific)) = answer.get_mut("hookSpecificOutput") {
        drop_nulls(specific);
        if specific.keys().all(|key| key == "hookEventName") {
            answer.shift_remove("hookSpecificOutput");
        }
    }
    drop_nulls(&mut answer);
    (!answer.is_empty()).then_some(answer.into())
}

fn drop_nulls(fields: &mut Map<String, Value>) {
    fields.retain(|_, value| !value.is_null());
}
