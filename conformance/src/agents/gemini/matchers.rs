use hookwright_schemas::Event;

use crate::agents::matchers::{Engine, Matchers, Tools};

pub static MATCHERS: Matchers = Matchers {
    matches,
    engine: Engine::JavaScript,
    admits: |_, _, _| true,
    takes_rules: false,
    notifications: &[],
    aliases: &[],
    tools: |_| &TOOLS,
    mcp_tool: "mcp_SERVER_TOOL",
    renamed_events: &[
        ("PreToolUse", "BeforeTool"),
        ("PostToolUse", "AfterTool"),
        ("UserPromptSubmit", "BeforeAgent"),
        ("Stop", "AfterAgent"),
        ("PreCompact", "PreCompress"),
    ],
};

const TOOLS: Tools = Tools {
    common: &["run_shell_command", "write_file", "replace", "read_file"],
    others: &[
        "read_many_files",
        "glob",
        "grep_search",
        "list_directory",
        "web_fetch",
        "google_web_search",
        "invoke_agent",
        "complete_task",
        "activate_skill",
        "ask_user",
        "write_todos",
        "enter_plan_mode",
        "exit_plan_mode",
        "get_internal_docs",
        "list_mcp_resources",
        "read_mcp_resource",
        "update_topic",
    ],
};

fn matches(event: &Event, matcher: &str, name: &str) -> bool {
    if event.is_tool_event() {
        MATCHERS.engine.finds(matcher.trim(), name)
    } else {
        matcher.trim() == name
    }
}
