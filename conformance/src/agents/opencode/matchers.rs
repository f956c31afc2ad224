use crate::agents::matchers::{Engine, Matchers, Tools};

pub static MATCHERS: Matchers = Matchers {
    matches: |_, matcher, name| Engine::JavaScript.finds(&format!("^(?:{matcher})$"), name),
    engine: Engine::JavaScript,
    admits: |_, _, _| true,
    takes_rules: false,
    notifications: &[],
    aliases: &[],
    tools: |_| &TOOLS,
    mcp_tool: "SERVER_TOOL",
    renamed_events: &[
        ("SessionStart", "session.created"),
        ("UserPromptSubmit", "chat.message"),
        ("PreToolUse", "tool.execute.before"),
        ("PostToolUse", "tool.execute.after"),
        ("Stop", "session.idle"),
        ("PreCompact", "experimental.session.compacting"),
        ("SessionEnd", "dispose"),
    ],
};

const TOOLS: Tools = Tools {
    common: &["bash", "write", "edit", "apply_patch", "read"],
    others: &["glob", "grep", "skill", "task", "todowrite", "question", "webfetch", "websearch"],
};
