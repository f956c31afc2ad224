//! The names of each agent's built-in tools, for judging matchers.

use hookwright_schemas::{Event, Host};

use crate::agents;
use crate::verdict::{Entry, matcher_matches};

/// The tools as this event's payload names them.
pub fn of(event: &Event) -> impl Iterator<Item = &'static str> {
    (agents::of(event.host).matchers.tools)(event).all()
}

pub fn is_of_any_agent(name: &str) -> bool {
    Host::ALL.iter().flat_map(|host| host.events()).flat_map(of).any(|tool| tool == name)
}

/// Whether the agent names an MCP tool `mcp__SERVER__TOOL`.
pub fn has_mcp_prefix(host: Host) -> bool {
    agents::of(host).matchers.mcp_tool.starts_with("mcp__")
}

pub fn advice(event: &Event) -> String {
    let matchers = agents::of(event.host).matchers;
    let common = (matchers.tools)(event).common.join(", ");
    format!("Use its own names, such as {common} or {}.", matchers.mcp_tool)
}

/// The built-in tools that the entry's matcher selects.
pub fn selected(event: &Event, entry: &Entry) -> Vec<&'static str> {
    if !event.is_tool_event() {
        return Vec::new();
    }
    let matcher = entry.matcher.as_deref().unwrap_or_default();
    of(event).filter(|tool| matcher_matches(event.host, event.name, matcher, tool)).collect()
}

pub fn may_select_mcp(event: &Event, entry: &Entry) -> bool {
    let matcher = entry.matcher.as_deref().unwrap_or_default();
    let any_tool = agents::of(event.host).matchers.mcp_tool;
    matcher.contains("mcp") || matcher_matches(event.host, event.name, matcher, any_tool)
}

/// Each agent lists its shell tool first.
pub fn is_shell(event: &Event, tool: &str) -> bool {
    of(event).next() == Some(tool)
}
