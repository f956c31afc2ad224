//! Agents that run the hooks in Claude Code's settings, with tools and answers of their own.
//!
//! Nothing is installed for them, and their transcripts are not read. Grok Build was run. The others are
//! described from their documentation alone.

mod cursor;
mod devin;
mod grok;
#[cfg(test)]
mod tests;
mod tools;
mod unknown;
mod vs_code;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::Protocol;

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Guest {
    Grok,
    Cursor,
    VsCode,
    Devin,
    /// It is known only by a tool that Claude Code would not name so.
    Unknown,
}

impl Guest {
    pub fn title(self) -> &'static str {
        match self {
            Self::Grok => "Grok Build",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::Devin => "Devin",
            Self::Unknown => "An unknown agent",
        }
    }

    pub(crate) fn protocol(self) -> &'static dyn Protocol {
        match self {
            Self::Grok => &grok::Grok,
            Self::Cursor => &cursor::Cursor,
            Self::VsCode => &vs_code::VsCode,
            Self::Devin => &devin::Devin,
            Self::Unknown => &unknown::Unknown,
        }
    }
}
