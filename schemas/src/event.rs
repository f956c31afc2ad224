use crate::{Host, Version};

/// A point in an agent's work at which it runs hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Event {
    pub host: Host,
    /// The key in the agent's hook config.
    pub name: &'static str,
    pub matcher: MatcherTarget,
    pub dialect: Dialect,
    /// The first release that was seen to know it. `None` where no release is known to lack it.
    pub since: Option<Version>,
}

/// What a config entry's `matcher` is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MatcherTarget {
    /// Nothing: the hook runs whatever its matcher says.
    Ignored,
    /// The tool's name, held in this payload field.
    Tool(&'static str),
    /// This payload field.
    Field(&'static str),
    /// The matcher lists files to watch, and is compared with the last part of `file_path`.
    WatchedFiles,
    /// Not established by experiment.
    Unverified,
}

/// How a payload is spelled. Copilot picks it from the spelling of the event's name in the config.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dialect {
    /// `PreToolUse`, with fields such as `tool_name`. The only dialect of the other agents.
    Pascal,
    /// Copilot's `preToolUse`, with fields such as `toolName` and no event name in the payload.
    Camel {
        /// The same event's name in the other dialect, if it has one.
        pascal: Option<&'static str>,
    },
}

impl Event {
    pub(crate) const fn since(self, major: u32, minor: u32, patch: u32) -> Self {
        Self { since: Some(Version::new(major, minor, patch)), ..self }
    }

    /// The top-level payload field that a matcher is compared with.
    pub const fn matcher_field(&self) -> Option<&'static str> {
        match self.matcher {
            MatcherTarget::Tool(field) | MatcherTarget::Field(field) => Some(field),
            MatcherTarget::WatchedFiles => Some("file_path"),
            MatcherTarget::Ignored | MatcherTarget::Unverified => None,
        }
    }

    /// Whether the event is about one tool call.
    pub const fn is_tool_event(&self) -> bool {
        matches!(self.matcher, MatcherTarget::Tool(_))
    }

    /// Whether this is one of Copilot's camelCase events.
    pub const fn is_camel(&self) -> bool {
        matches!(self.dialect, Dialect::Camel { .. })
    }

    /// One name for both of Copilot's dialects: `agentStop` gives `Stop`.
    pub const fn canonical_name(&self) -> &'static str {
        match self.dialect {
            Dialect::Camel { pascal: Some(name) } => name,
            _ => self.name,
        }
    }
}
