//! Every verified event of every agent, and the releases that brought the newer events and keys.
//!
//! The releases come from Claude Code's changelog, and from searching the agents' own programs for each name.

use crate::Host::{ClaudeCode, Codex, Copilot, Gemini, OpenCode, Qwen};
use crate::MatcherTarget::{Field, Ignored, Tool, Unverified, WatchedFiles};
use crate::{Dialect, Event, Host, MatcherTarget, Version};

const fn event(host: Host, name: &'static str, matcher: MatcherTarget) -> Event {
    Event { host, name, matcher, dialect: Dialect::Pascal, since: None }
}

const fn camel(name: &'static str, pascal: Option<&'static str>, matcher: MatcherTarget) -> Event {
    Event { host: Copilot, name, matcher, dialect: Dialect::Camel { pascal }, since: None }
}

pub(crate) const CLAUDE_CODE: &[Event] = &[
    event(ClaudeCode, "SessionStart", Field("source")),
    event(ClaudeCode, "SessionEnd", Field("reason")),
    event(ClaudeCode, "Setup", Field("trigger")).since(2, 1, 10),
    event(ClaudeCode, "InstructionsLoaded", Field("load_reason")).since(2, 1, 69),
    event(ClaudeCode, "UserPromptSubmit", Ignored),
    event(ClaudeCode, "UserPromptExpansion", Field("command_name")).since(2, 1, 116),
    event(ClaudeCode, "PreSkillShellCommand", Tool("tool_name")).since(2, 1, 332),
    event(ClaudeCode, "PreToolUse", Tool("tool_name")),
    event(ClaudeCode, "PermissionRequest", Tool("tool_name")),
    event(ClaudeCode, "PermissionDenied", Tool("tool_name")).since(2, 1, 89),
    event(ClaudeCode, "PostToolUse", Tool("tool_name")),
    event(ClaudeCode, "PostToolUseFailure", Tool("tool_name")),
    event(ClaudeCode, "PostToolBatch", Ignored).since(2, 1, 118),
    event(ClaudeCode, "MessageDisplay", Ignored).since(2, 1, 152),
    event(ClaudeCode, "Notification", Field("notification_type")),
    event(ClaudeCode, "Stop", Ignored),
    event(ClaudeCode, "StopFailure", Field("error")).since(2, 1, 78),
    event(ClaudeCode, "Interrupt", Field("source")).since(2, 1, 358),
    event(ClaudeCode, "SubagentStart", Field("agent_type")),
    event(ClaudeCode, "SubagentStop", Field("agent_type")),
    event(ClaudeCode, "TaskCreated", Ignored).since(2, 1, 84),
    event(ClaudeCode, "TaskCompleted", Ignored).since(2, 1, 33),
    event(ClaudeCode, "TeammateIdle", Unverified).since(2, 1, 33),
    event(ClaudeCode, "PreCompact", Field("trigger")),
    event(ClaudeCode, "PostCompact", Field("trigger")).since(2, 1, 76),
    event(ClaudeCode, "PreModelSwitch", Field("to_model")).since(2, 1, 251),
    event(ClaudeCode, "PostModelSwitch", Field("to_model")).since(2, 1, 251),
    event(ClaudeCode, "Elicitation", Field("mcp_server_name")).since(2, 1, 76),
    event(ClaudeCode, "ElicitationResult", Field("mcp_server_name")).since(2, 1, 76),
    event(ClaudeCode, "ConfigChange", Field("source")).since(2, 1, 49),
    event(ClaudeCode, "CwdChanged", Ignored).since(2, 1, 83),
    event(ClaudeCode, "FileChanged", WatchedFiles).since(2, 1, 83),
    event(ClaudeCode, "DirectoryAdded", Field("source")).since(2, 1, 219),
    event(ClaudeCode, "WorktreeCreate", Unverified).since(2, 1, 50),
    event(ClaudeCode, "WorktreeRemove", Unverified).since(2, 1, 50),
];

pub(crate) const CODEX: &[Event] = &[
    event(Codex, "SessionStart", Field("source")),
    event(Codex, "UserPromptSubmit", Ignored),
    event(Codex, "PreToolUse", Tool("tool_name")),
    event(Codex, "PermissionRequest", Tool("tool_name")),
    event(Codex, "PostToolUse", Tool("tool_name")),
    event(Codex, "PreCompact", Field("trigger")).since(0, 129, 0),
    event(Codex, "PostCompact", Field("trigger")).since(0, 129, 0),
    event(Codex, "SubagentStart", Field("agent_type")).since(0, 133, 0),
    event(Codex, "SubagentStop", Field("agent_type")).since(0, 133, 0),
    event(Codex, "Stop", Ignored),
    event(Codex, "Interrupt", Ignored).since(0, 150, 0),
    event(Codex, "SessionEnd", Field("reason")).since(0, 145, 0),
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

/// The events of the [bridge](crate::bridge), which has OpenCode's names for them.
pub(crate) const OPENCODE: &[Event] = &[
    event(OpenCode, "session.created", Ignored),
    event(OpenCode, "chat.message", Ignored),
    event(OpenCode, "tool.execute.before", Tool("tool_name")),
    event(OpenCode, "permission.asked", Ignored),
    event(OpenCode, "tool.execute.after", Tool("tool_name")),
    event(OpenCode, "session.idle", Ignored),
    event(OpenCode, "experimental.session.compacting", Ignored),
    event(OpenCode, "dispose", Ignored),
];

pub(crate) const QWEN: &[Event] = &[
    event(Qwen, "SessionStart", Field("source")),
    event(Qwen, "InstructionsLoaded", Field("file_path")),
    event(Qwen, "UserPromptSubmit", Ignored),
    event(Qwen, "UserPromptExpansion", Field("command_name")),
    event(Qwen, "PreToolUse", Tool("tool_name")),
    event(Qwen, "PermissionRequest", Tool("tool_name")),
    event(Qwen, "PostToolUse", Tool("tool_name")),
    event(Qwen, "PostToolUseFailure", Tool("tool_name")),
    event(Qwen, "PostToolBatch", Ignored),
    event(Qwen, "MessageDisplay", Ignored),
    event(Qwen, "Notification", Field("notification_type")),
    event(Qwen, "Stop", Ignored),
    event(Qwen, "SubagentStart", Field("agent_type")),
    event(Qwen, "SubagentStop", Field("agent_type")),
    event(Qwen, "TodoCreated", Ignored),
    event(Qwen, "TodoCompleted", Ignored),
    event(Qwen, "PreCompact", Field("trigger")),
    event(Qwen, "SessionEnd", Field("reason")),
];

/// Keys of a handler that older releases ignore.
pub(crate) const NEWER_KEYS: &[(Host, &str, Version)] = &[
    (ClaudeCode, "if", Version::new(2, 1, 85)),
    (ClaudeCode, "args", Version::new(2, 1, 139)),
    (ClaudeCode, "onFailure", Version::new(2, 1, 295)),
    (Codex, "onFailure", Version::new(0, 177, 3)),
];

/// Values of a handler's `type` that older releases reject.
pub(crate) const NEWER_KINDS: &[(Host, &str, Version)] = &[
    (ClaudeCode, "http", Version::new(2, 1, 63)),
    (ClaudeCode, "mcp_tool", Version::new(2, 1, 118)),
];
