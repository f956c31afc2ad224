//! Every verified event of every agent.

use crate::Host::{ClaudeCode, Codex, Copilot, Gemini};
use crate::MatcherTarget::{Field, Ignored, Tool, Unverified, WatchedFiles};
use crate::{Dialect, Event, Host, MatcherTarget};

const fn event(host: Host, name: &'static str, matcher: MatcherTarget) -> Event {
    Event { host, name, matcher, dialect: Dialect::Pascal }
}

const fn camel(name: &'static str, pascal: Option<&'static str>, matcher: MatcherTarget) -> Event {
    Event { host: Copilot, name, matcher, dialect: Dialect::Camel { pascal } }
}

pub(crate) const CLAUDE_CODE: &[Event] = &[
    event(ClaudeCode, "SessionStart", Field("source")),
    event(ClaudeCode, "SessionEnd", Field("reason")),
    event(ClaudeCode, "Setup", Field("trigger")),
    event(ClaudeCode, "InstructionsLoaded", Field("load_reason")),
    event(ClaudeCode, "UserPromptSubmit", Ignored),
    event(ClaudeCode, "UserPromptExpansion", Field("command_name")),
    event(ClaudeCode, "PreSkillShellCommand", Tool("tool_name")),
    event(ClaudeCode, "PreToolUse", Tool("tool_name")),
    event(ClaudeCode, "PermissionRequest", Tool("tool_name")),
    event(ClaudeCode, "PermissionDenied", Tool("tool_name")),
    event(ClaudeCode, "PostToolUse", Tool("tool_name")),
    event(ClaudeCode, "PostToolUseFailure", Tool("tool_name")),
    event(ClaudeCode, "PostToolBatch", Ignored),
    event(ClaudeCode, "MessageDisplay", Ignored),
    event(ClaudeCode, "Notification", Field("notification_type")),
    event(ClaudeCode, "Stop", Ignored),
    event(ClaudeCode, "StopFailure", Field("error")),
    event(ClaudeCode, "Interrupt", Field("source")),
    event(ClaudeCode, "SubagentStart", Field("agent_type")),
    event(ClaudeCode, "SubagentStop", Field("agent_type")),
    event(ClaudeCode, "TaskCreated", Ignored),
    event(ClaudeCode, "TaskCompleted", Ignored),
    event(ClaudeCode, "TeammateIdle", Unverified),
    event(ClaudeCode, "PreCompact", Field("trigger")),
    event(ClaudeCode, "PostCompact", Field("trigger")),
    event(ClaudeCode, "PreModelSwitch", Field("to_model")),
    event(ClaudeCode, "PostModelSwitch", Field("to_model")),
    event(ClaudeCode, "Elicitation", Field("mcp_server_name")),
    event(ClaudeCode, "ElicitationResult", Field("mcp_server_name")),
    event(ClaudeCode, "ConfigChange", Field("source")),
    event(ClaudeCode, "CwdChanged", Ignored),
    event(ClaudeCode, "FileChanged", WatchedFiles),
    event(ClaudeCode, "DirectoryAdded", Field("source")),
    event(ClaudeCode, "WorktreeCreate", Unverified),
    event(ClaudeCode, "WorktreeRemove", Unverified),
];

pub(crate) const CODEX: &[Event] = &[
    event(Codex, "SessionStart", Field("source")),
    event(Codex, "UserPromptSubmit", Ignored),
    event(Codex, "PreToolUse", Tool("tool_name")),
    event(Codex, "PermissionRequest", Tool("tool_name")),
    event(Codex, "PostToolUse", Tool("tool_name")),
    event(Codex, "PreCompact", Field("trigger")),
    event(Codex, "PostCompact", Field("trigger")),
    event(Codex, "SubagentStart", Field("agent_type")),
    event(Codex, "SubagentStop", Field("agent_type")),
    event(Codex, "Stop", Ignored),
    event(Codex, "Interrupt", Ignored),
    event(Codex, "SessionEnd", Field("reason")),
];

pub(crate) const GEMINI: &[Event] = &[
    event(Gemini, "SessionStart", Field("source")),
    event(Gemini, "BeforeAgent", Ignored),
    event(Gemini, "BeforeModel", Ignored),
    event(Gemini, "BeforeToolSelection", Ignored),
    event(Gemini, "AfterModel", Ignored),
    event(Gemini, "BeforeTool", Tool("tool_name")),
    event(Gemini, "AfterTool", Tool("tool_name")),
    event(Gemini, "AfterAgent", Ignored),
    event(Gemini, "PreCompress", Field("trigger")),
    event(Gemini, "Notification", Ignored),
    event(Gemini, "SessionEnd", Field("reason")),
];

pub(crate) const COPILOT: &[Event] = &[
    event(Copilot, "SessionStart", Ignored),
    event(Copilot, "UserPromptSubmit", Unverified),
    event(Copilot, "PreToolUse", Tool("tool_name")),
    event(Copilot, "PermissionRequest", Tool("toolName")),
    event(Copilot, "PostToolUse", Tool("tool_name")),
    event(Copilot, "PostToolUseFailure", Tool("tool_name")),
    event(Copilot, "SubagentStart", Unverified),
    event(Copilot, "SubagentStop", Unverified),
    event(Copilot, "Stop", Unverified),
    event(Copilot, "PreCompact", Unverified),
    event(Copilot, "Notification", Unverified),
    event(Copilot, "ErrorOccurred", Unverified),
    event(Copilot, "SessionEnd", Unverified),
    camel("sessionStart", Some("SessionStart"), Ignored),
    camel("userPromptSubmitted", Some("UserPromptSubmit"), Unverified),
    camel("userPromptTransformed", None, Unverified),
    camel("preToolUse", Some("PreToolUse"), Tool("toolName")),
    camel("permissionRequest", Some("PermissionRequest"), Tool("toolName")),
    camel("postToolUse", Some("PostToolUse"), Tool("toolName")),
    camel("postToolUseFailure", Some("PostToolUseFailure"), Tool("toolName")),
    camel("subagentStart", Some("SubagentStart"), Unverified),
    camel("subagentStop", Some("SubagentStop"), Unverified),
    camel("agentStop", Some("Stop"), Unverified),
    camel("preCompact", Some("PreCompact"), Unverified),
    camel("notification", Some("Notification"), Unverified),
    camel("errorOccurred", Some("ErrorOccurred"), Unverified),
    camel("sessionEnd", Some("SessionEnd"), Unverified),
];
