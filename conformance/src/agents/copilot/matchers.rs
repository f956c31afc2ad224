use hookwright_schemas::Event;
use serde_json::Value;

use crate::agents::matchers::{Engine, Matchers, Tools};
use crate::verdict::{Entry, Role, abilities};

pub static MATCHERS: Matchers = Matchers {
    matches: |_, matcher, name| MATCHERS.engine.finds(&format!("^(?:{matcher})$"), name),
    engine: Engine::Rust,
    admits,
    takes_rules: false,
    notifications: &[],
    aliases: &[
        ("Bash", &["bash"]),
        ("bash", &["Bash"]),
        ("edit", &["Edit"]),
        ("Write", &["create"]),
        ("Edit", &["edit", "apply_patch"]),
        ("Read", &["view"]),
        ("Glob", &["glob"]),
        ("Grep", &["grep"]),
        ("Agent", &["task", "Task"]),
    ],
    tools: |event| if event.matcher_field() == Some("toolName") { &NATIVE_TOOLS } else { &TOOLS },
    mcp_tool: "SERVER-TOOL",
    renamed_events: &[],
};

const TOOLS: Tools = Tools {
    common: &["Bash", "Edit", "Write", "Read"],
    others: &["Glob", "Grep", "Agent", "WebFetch", "WebSearch", "AskUserQuestion", "TodoWrite"],
};

const NATIVE_TOOLS: Tools = Tools {
    common: &["bash", "edit", "create", "apply_patch", "view"],
    others: &["glob", "grep", "task", "powershell", "web_fetch", "ask_user"],
};

/// By default Copilot CLI takes no decision about a tool over plain HTTP.
fn admits(event: &Event, entry: &Entry, _payload: &Value) -> bool {
    let is_plain_http = entry.url.as_deref().is_some_and(|url| url.starts_with("http://"));
    let role = abilities(event.host, event.name).role;
    !(is_plain_http && matches!(role, Role::BeforeTool | Role::Permission))
}
