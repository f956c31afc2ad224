//! The journal's format: a JSON Lines file in each session's folder.

mod reader;
pub mod touched;

use anyhow::Result;
use hookwright_agents::event::StartSource;
use hookwright_agents::reply::Verdict;
use hookwright_schemas::Host;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumDiscriminants};

pub use reader::{Reader, erase};

pub const FILE: &str = "journal.jsonl";
pub const VERSION: u32 = 1;

/// Pieces of JSON that tell a line's kind before it is parsed, for [`Reader::containing`].
pub mod sign {
    pub const PROMPT: &str = r#""event":"prompt""#;
    pub const RESULT: &str = r#""event":"result""#;
    pub const RESULT_WITH_FILES: &str = r#"],"bytes":"#;
    pub const INJECTION: &str = r#""injected":"#;
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub v: u32,
    pub at: Timestamp,
    pub host: Host,
    /// The agent that really sent it, where that is one that borrows the hooks of `host`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guest: Option<hookwright_agents::Guest>,
    pub session: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    #[serde(flatten)]
    pub activity: Activity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub handlers: Vec<Outcome>,
}

#[derive(Debug, Serialize, Deserialize, EnumDiscriminants)]
#[serde(tag = "event", rename_all = "lowercase")]
#[strum_discriminants(
    name(ActivityKind),
    derive(Display, clap::ValueEnum),
    strum(serialize_all = "lowercase")
)]
pub enum Activity {
    Start {
        source: StartSource,
        folder: String,
    },
    Prompt {
        text: String,
        typed: bool,
    },
    Command {
        name: String,
        arguments: String,
    },
    Call {
        #[serde(flatten)]
        call: Call,
    },
    Result {
        #[serde(flatten)]
        call: Call,
        bytes: usize,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    },
    Stop {
        text: String,
    },
    Subagent {
        text: String,
    },
    Task {
        subject: String,
    },
    Compact {
        automatic: bool,
    },
    End {
        why: String,
    },
    Other {
        name: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub tool: String,
    pub kind: CallKind,
    /// The command, paths, skill or arguments.
    pub detail: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<touched::Touched>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CallKind {
    Shell,
    Edit,
    Read,
    Search,
    Mcp,
    Web,
    Skill,
    Question,
    Other,
}

/// What one handler did at the event.
#[derive(Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub acted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Bytes of context that it added.
    #[serde(default, skip_serializing_if = "is_default")]
    pub injected: usize,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Activity {
    pub fn call(&self) -> Option<&Call> {
        match self {
            Self::Call { call } | Self::Result { call, .. } => Some(call),
            _ => None,
        }
    }

    /// What happened, in words.
    pub fn text(&self) -> String {
        match self {
            Self::Start { source, folder } => format!("{source} in {folder}"),
            Self::Command { name, arguments } => format!("/{name} {arguments}"),
            Self::Call { call } | Self::Result { call, .. } => {
                format!("{} {}", call.tool, call.detail)
            }
            Self::Compact { automatic } => if *automatic { "automatic" } else { "manual" }.into(),
            Self::Prompt { text, .. }
            | Self::Stop { text }
            | Self::Subagent { text }
            | Self::Task { subject: text }
            | Self::End { why: text }
            | Self::Other { name: text } => text.clone(),
        }
    }
}

impl Entry {
    /// A call that ran out of time is recorded as `Other`.
    pub fn stopped_a_call(&self) -> bool {
        self.verdict.is_some()
            && matches!(self.activity, Activity::Call { .. } | Activity::Other { .. })
    }

    /// What went wrong in the tool or in our handlers.
    pub fn errors(&self) -> impl Iterator<Item = String> {
        let of_tool = match &self.activity {
            Activity::Result { error, .. } => error.clone(),
            _ => None,
        };
        let of_handler =
            |outcome: &Outcome| Some(format!("{}: {}", outcome.name, outcome.error.as_ref()?));
        of_tool.into_iter().chain(self.handlers.iter().filter_map(of_handler))
    }

    /// It starts with a newline too, so that a line torn by a full disk cannot swallow it.
    pub fn line(&self) -> Result<Vec<u8>> {
        Ok([b"\n", &serde_json::to_vec(self)?[..], b"\n"].concat())
    }
}
