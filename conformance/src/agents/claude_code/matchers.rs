use hookwright_schemas::Event;
use serde_json::Value;

use super::condition;
use crate::agents::matchers::{Engine, Matchers, Tools, is_name_list};
use crate::verdict::Entry;

pub static MATCHERS: Matchers = Matchers {
    matches,
    engine: Engine::JavaScript,
    admits,
    takes_rules: true,
    notifications: &[
        "permission_prompt",
        "idle_prompt",
        "elicitation_dialog",
        "elicitation_response",
    ],
    aliases: &[("Agent", &["Task"])],
    tools: |_| &TOOLS,
    mcp_tool: "mcp__SERVER__TOOL",
    renamed_events: &[],
};

const TOOLS: Tools = Tools {
    common: &["Bash", "Edit", "Write", "NotebookEdit", "Read"],
    others: &[
        "Glob",
        "Grep",
        "Agent",
        "Skill",
        "Monitor",
        "WebFetch",
        "WebSearch",
        "PowerShell",
        "LSP",
        "ToolSearch",
        "AskUserQuestion",
        "EnterPlanMode",
        "ExitPlanMode",
        "EnterWorktree",
        "ExitWorktree",
        "TodoWrite",
        "TaskCreate",
        "TaskGet",
        "TaskList",
        "TaskUpdate",
        "TaskStop",
        "CronCreate",
        "CronDelete",
        "CronList",
        "ScheduleWakeup",
        "SendMessage",
        "RemoteTrigger",
        "PushNotification",
        "Workflow",
        "Artifact",
        "ListMcpResourcesTool",
        "ReadMcpResourceTool",
    ],
};

fn matches(_event: &Event, matcher: &str, name: &str) -> bool {
    if is_name_list(matcher, "_-|, ") {
        matcher.split(['|', ',']).any(|listed| listed.trim() == name)
    } else {
        MATCHERS.engine.finds(matcher, name)
    }
}

/// An entry with an `if` runs only for a tool call that the rule covers.
fn admits(event: &Event, entry: &Entry, payload: &Value) -> bool {
    match entry.condition.as_deref() {
        None | Some("") => true,
        Some(rule) => event.is_tool_event() && condition::holds(rule, payload),
    }
}
