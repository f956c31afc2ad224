//! The names of each agent's built-in tools, for judging matchers.

use hookwright_schemas::{Event, Host};

use crate::agents;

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
