//! Lets a script that was written for Claude Code run in any agent. It gets the payload that Claude
//! Code would have sent, and its answer is read as Claude Code would read it.

mod answer;
mod tool;

use serde_json::{Value, json};

use crate::event::{Event, Kind, Moment};
pub use answer::Answer;
pub use tool::{Call, calls};

/// Holds the project's root, by which scripts find their own files.
pub const ROOT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
/// Names a file whose `export` lines reach the agent's later commands.
pub const EXPORTS_VARIABLE: &str = "CLAUDE_ENV_FILE";

/// What a script is told beyond what an event holds.
pub struct Circumstances<'a> {
    /// The bytes that the agent sent. Claude Code's own are passed on unchanged.
    pub sent: &'a [u8],
    /// The last reply, when a turn or subagent ends.
    pub reply: &'a str,
    /// Whether a script has kept this turn from ending already.
    pub has_blocked: bool,
}

/// One line of JSON for the script's stdin. A tool event is about one of its [`calls`].
pub fn payload(event: &Event, call: Option<&Call>, known: &Circumstances) -> Vec<u8> {
    let (name, own_fields) = own_fields(event, call, known);
    if event.sender() == hookwright_schemas::Host::ClaudeCode.into()
        && event.name == name
        && call.is_none_or(|call| call.is_as_sent)
        && !known.sent.is_empty()
    {
        return [known.sent.trim_ascii_end(), b"\n"].concat();
    }
    let transcript = event.transcript.as_ref().map(|path| path.to_string_lossy());
    let mut payload = json!({
        "session_id": event.session,
        // A script may open it without looking, so an agent that keeps none has an empty one.
        "transcript_path": transcript.unwrap_or("/dev/null".into()),
        "cwd": call.map_or(&*event.cwd, |call| call.cwd).to_string_lossy(),
        "permission_mode": "default",
        "hook_event_name": name,
    });
    if let Some(subagent) = &event.subagent {
        payload["agent_id"] = json!(subagent);
    }
    if let Value::Object(fields) = own_fields {
        for (key, value) in fields {
            payload[key] = value;
        }
    }
    format!("{payload}\n").into()
}

/// Claude Code's name for the event, and the fields that only this event has.
fn own_fields(event: &Event, call: Option<&Call>, known: &Circumstances) -> (&'static str, Value) {
    let mut of_call = call.map(Call::fields).unwrap_or_default();
    let stop = |continued: bool| json!({ "stop_hook_active": continued || known.has_blocked, "last_assistant_message": known.reply });
    match &event.kind {
        Kind::SessionStart(source) => ("SessionStart", json!({ "source": source })),
        Kind::Prompt { text, .. } => ("UserPromptSubmit", json!({ "prompt": text })),
        Kind::SlashCommand { name, arguments } => {
            ("UserPromptExpansion", json!({ "command_name": name, "command_args": arguments }))
        }
        Kind::BeforeTool(_) => ("PreToolUse", of_call),
        Kind::AfterTool(_, result) => {
            if let Some(error) = &result.error {
                of_call["error"] = json!(error);
                of_call["is_interrupt"] = json!(false);
                return ("PostToolUseFailure", of_call);
            }
            of_call["tool_response"] = json!(call.map(|call| call.response(&result.output)));
            ("PostToolUse", of_call)
        }
        Kind::Stop { continued, .. } => ("Stop", stop(*continued)),
        Kind::SubagentStop { .. } => ("SubagentStop", stop(false)),
        Kind::TaskCompleted { subject } => ("TaskCompleted", json!({ "task_subject": subject })),
        Kind::BeforeCompact { automatic } => {
            let trigger = if *automatic { "auto" } else { "manual" };
            ("PreCompact", json!({ "trigger": trigger, "custom_instructions": null }))
        }
        Kind::SessionEnd { reason } => {
            let is_known = ["clear", "logout", "resume"].contains(&reason.as_str());
            ("SessionEnd", json!({ "reason": if is_known { reason } else { "other" } }))
        }
        Kind::Notification { message } => {
            let is_permission = message.to_lowercase().contains("permission");
            let kind = if is_permission { "permission_prompt" } else { "idle_prompt" };
            ("Notification", json!({ "message": message, "notification_type": kind }))
        }
        Kind::ConfigChanged(path) => (
            "ConfigChange",
            json!({ "file_path": path.as_ref().map(|path| path.to_string_lossy()) }),
        ),
        Kind::FileChanged(path) => ("FileChanged", json!({ "file_path": path.to_string_lossy() })),
        Kind::CwdChanged => ("CwdChanged", json!({ "new_cwd": event.cwd.to_string_lossy() })),
        _ => ("", Value::Null),
    }
}

/// Whether Claude Code would give a script [`EXPORTS_VARIABLE`] at this moment.
pub fn takes_exports(moment: Moment) -> bool {
    matches!(moment, Moment::SessionStart | Moment::CwdChanged)
}
