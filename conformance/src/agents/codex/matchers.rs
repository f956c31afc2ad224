use hookwright_schemas::Event;

use crate::agents::matchers::{Engine, Matchers, Tools, is_name_list};

pub static MATCHERS: Matchers = Matchers {
    matches,
    engine: Engine::Rust,
    admits: |_, _, _| true,
    takes_rules: false,
    notifications: &[],
    aliases: &[("apply_patch", &["Edit", "Write"])],
    tools: |_| &TOOLS,
    mcp_tool: "mcp__SERVER__TOOL",
    renamed_events: &[],
};

const TOOLS: Tools = Tools {
    common: &["Bash", "apply_patch"],
    others: &["view_image", "update_plan", "collaborationspawn_agent", "collaborationwait_agent"],
};

fn matches(_event: &Event, matcher: &str, name: &str) -> bool {
    if is_name_list(matcher, "_|") {
        matcher.split('|').any(|listed| listed == name)
    } else {
        MATCHERS.engine.finds(matcher, name)
    }
}
