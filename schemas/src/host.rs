use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray, VariantNames};

use crate::{Event, Version, table};

/// A coding agent that runs hooks.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Host {
    ClaudeCode,
    Codex,
    Gemini,
    Copilot,
    #[serde(rename = "opencode")]
    #[strum(serialize = "opencode")]
    OpenCode,
    Qwen,
}

impl Host {
    /// Every agent, in the order that reports list them.
    pub const ALL: &[Host] = <Host as VariantArray>::VARIANTS;

    /// The name on the command line and of the agent's schema folder.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The product's name, for messages.
    pub const fn title(self) -> &'static str {
        match self {
            Host::ClaudeCode => "Claude Code",
            Host::Codex => "Codex",
            Host::Gemini => "Gemini CLI",
            Host::Copilot => "Copilot CLI",
            Host::OpenCode => "OpenCode",
            Host::Qwen => "Qwen Code",
        }
    }

    /// The release that the schemas and recordings come from.
    pub const fn verified_version(self) -> &'static str {
        match self {
            Host::ClaudeCode => "2.1.358",
            Host::Codex => "0.177.4",
            Host::Gemini => "0.72.0",
            Host::Copilot => "1.0.102",
            Host::OpenCode => "1.19.6",
            Host::Qwen => "0.35.1",
        }
    }

    /// Every event the agent fires. Copilot's are listed once per [`Dialect`](crate::Dialect).
    pub const fn events(self) -> &'static [Event] {
        match self {
            Host::ClaudeCode => table::CLAUDE_CODE,
            Host::Codex => table::CODEX,
            Host::Gemini => table::GEMINI,
            Host::Copilot => table::COPILOT,
            Host::OpenCode => table::OPENCODE,
            Host::Qwen => table::QWEN,
        }
    }

    /// The event with exactly this name in the agent's hook config.
    pub fn event(self, name: &str) -> Option<&'static Event> {
        self.events().iter().find(|event| event.name == name)
    }

    /// The first release that knows this key of a handler, if older ones lack it.
    pub fn key_since(self, key: &str) -> Option<Version> {
        self.look_up(table::NEWER_KEYS, key)
    }

    /// The first release that knows this `type` of handler, if older ones lack it.
    pub fn kind_since(self, kind: &str) -> Option<Version> {
        self.look_up(table::NEWER_KINDS, kind)
    }

    fn look_up(self, rows: &[(Host, &str, Version)], wanted: &str) -> Option<Version> {
        let row = rows.iter().find(|(host, name, _)| *host == self && *name == wanted);
        row.map(|(.., since)| *since)
    }
}
