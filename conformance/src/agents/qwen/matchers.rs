use hookwright_schemas::Event;

use crate::agents::matchers::{Engine, Matchers, Tools};

pub static MATCHERS: Matchers = Matchers {
    matches,
    engine: Engine::JavaScript,
    admits: |_, _, _| true,
    takes_rules: false,
    notifications: &[],
    aliases: ALIASES,
    tools: |_| &TOOLS,
    mcp_tool: "mcp__SERVER__TOOL",
    renamed_events: &[],
};

const ALIASES: &[(&str, &[&str])] = &[
    ("run_shell_command", &["Bash", "Shell"]),
    ("write_file", &["Write", "WriteFile"]),
    ("edit", &["Edit"]),
    ("read_file", &["Read", "ReadFile"]),
    ("grep_search", &["Grep"]),
    ("glob", &["Glob"]),
    ("web_fetch", &["WebFetch"]),
    ("agent", &["Agent", "Task"]),
];

const TOOLS: Tools = Tools {
    common: &["run_shell_command", "write_file", "edit", "read_file"],
    others: &[
        "glob",
        "grep_search",
        "list_directory",
        "notebook_edit",
        "monitor",
        "agent",
        "skill",
        "web_fetch",
        "web_search",
        "todo_write",
        "save_memory",
        "ask_user_question",
        "enter_plan_mode",
        "exit_plan_mode",
        "tool_search",
    ],
};

/// An alias is only compared whole, and never searched with the pattern.
fn matches(_event: &Event, matcher: &str, name: &str) -> bool {
    let is_alias = ALIASES.iter().any(|(_, aliases)| aliases.contains(&name));
    if matcher.starts_with(['^', '(']) {
        return !is_alias && Engine::JavaScript.finds(matcher, name);
    }
    let listed: Vec<&str> =
        matcher.split('|').map(str::trim).filter(|name| !name.is_empty()).collect();
    listed.iter().any(|entry| [name, "*", ".*"].contains(entry))
        || (!is_alias && !listed.is_empty() && Engine::JavaScript.finds(&listed.join("|"), name))
}
