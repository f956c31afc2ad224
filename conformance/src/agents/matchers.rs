//! Which hooks an agent runs for a payload, and what it calls its tools and events.

use hookwright_schemas::Event;
use serde_json::Value;

use crate::verdict::Entry;

pub struct Matchers {
    /// Whether a matcher that is neither empty nor `*` selects this name.
    pub matches: fn(&Event, matcher: &str, name: &str) -> bool,
    /// What it compiles patterns with.
    pub engine: Engine,
    /// Whether it runs an entry whose type and matcher fit. Some entries carry a further condition.
    pub admits: fn(&Event, &Entry, payload: &Value) -> bool,
    /// Whether a handler's `if` takes a permission rule, such as `Bash(git *)`.
    pub takes_rules: bool,
    /// The types of notification that it is known to send.
    pub notifications: &'static [&'static str],
    /// Other names under which a matcher finds the tool that a payload names.
    pub aliases: &'static [(&'static str, &'static [&'static str])],
    /// Its built-in tools, as this event's payload names them.
    pub tools: fn(&Event) -> &'static Tools,
    /// The name of an MCP tool, with `SERVER` and `TOOL` in it.
    pub mcp_tool: &'static str,
    /// Claude Code's name for an event, and this agent's where it is another word.
    pub renamed_events: &'static [(&'static str, &'static str)],
}

pub struct Tools {
    /// The names most worth suggesting.
    pub common: &'static [&'static str],
    pub others: &'static [&'static str],
}

impl Tools {
    pub fn all(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.common.iter().chain(self.others).copied()
    }
}

/// A dialect of regular expressions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    /// ECMAScript's, with no flags.
    JavaScript,
    /// That of Rust's `regex` crate, which has no lookaround.
    Rust,
}

impl Engine {
    /// Whether `pattern` is found in `name`. `None` if it does not compile.
    pub fn search(self, pattern: &str, name: &str) -> Option<bool> {
        Some(match self {
            Engine::JavaScript => regress::Regex::new(pattern).ok()?.find(name).is_some(),
            Engine::Rust => regex_lite::Regex::new(pattern).ok()?.is_match(name),
        })
    }

    /// An invalid pattern finds nothing.
    pub fn finds(self, pattern: &str, name: &str) -> bool {
        self.search(pattern, name) == Some(true)
    }

    pub fn compiles(self, pattern: &str) -> bool {
        self.search(pattern, "").is_some()
    }
}

/// Whether the matcher holds only names and the given punctuation, and so is read as a list.
pub fn is_name_list(matcher: &str, punctuation: &str) -> bool {
    matcher.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}
