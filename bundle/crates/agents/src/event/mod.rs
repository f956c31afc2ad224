//! What an agent reported, in terms that name no agent.

mod author;
mod tool;

use std::path::PathBuf;

use hookwright_schemas::Host;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumDiscriminants, EnumString, VariantArray};

use crate::{Guest, Sender};
pub(crate) use author::is_generated;
pub use author::{OUR_MARK, own_words, typed_by_person};
pub use tool::{Action, Change, FileEdit, ToolCall, ToolResult};

#[derive(Debug)]
pub struct Event {
    pub host: Host,
    /// Set where another agent called a hook that was registered for `host`.
    pub guest: Option<Guest>,
    /// The agent's own name for the event.
    pub name: String,
    pub kind: Kind,
    /// The parts of a reply that the agent acts on at this event.
    pub accepts: Accepts,
    pub session: String,
    /// Set inside a subagent; `session` stays the parent's.
    pub subagent: Option<String>,
    /// The folder the session was started in. Unlike `cwd` it does not follow `cd`.
    pub workspace: PathBuf,
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
    /// Equal for the copies of one event that two scopes deliver.
    pub fingerprint: u64,
}

#[derive(Debug, EnumDiscriminants)]
#[strum_discriminants(
    name(Moment),
    derive(Display, VariantArray),
    strum(serialize_all = "kebab-case")
)]
pub enum Kind {
    SessionStart(StartSource),
    /// `typed` is false for prompts that the agent or a hook wrote.
    Prompt {
        text: String,
        typed: bool,
    },
    SlashCommand {
        name: String,
        arguments: String,
    },
    BeforeTool(ToolCall),
    AfterTool(ToolCall, ToolResult),
    /// `continued` is true once a hook has refused to let this turn end.
    Stop {
        reply: Option<String>,
        continued: bool,
    },
    SubagentStop {
        reply: Option<String>,
    },
    TaskCompleted {
        subject: String,
    },
    BeforeCompact {
        automatic: bool,
    },
    SessionEnd {
        reason: String,
    },
    Notification {
        message: String,
    },
    ConfigChanged(Option<PathBuf>),
    FileChanged(PathBuf),
    CwdChanged,
    DirectoryAdded(PathBuf),
    /// No handler has a use for it.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum StartSource {
    Startup,
    Resume,
    Fork,
    Clear,
    Compact,
}

#[derive(Clone, Copy, Debug)]
pub struct Accepts {
    /// A refusal: of a call, of a prompt, or of the end of a turn.
    pub deny: bool,
    pub ask: bool,
    pub context: bool,
    pub notice: bool,
    pub input: bool,
    pub output: bool,
    pub terminal: bool,
    pub watch: bool,
}

impl Accepts {
    pub const NOTHING: Self = Self {
        deny: false,
        ask: false,
        context: false,
        notice: false,
        input: false,
        output: false,
        terminal: false,
        watch: false,
    };
}

impl Event {
    pub fn sender(&self) -> Sender {
        Sender { host: self.host, guest: self.guest }
    }

    pub fn moment(&self) -> Moment {
        Moment::from(&self.kind)
    }

    pub fn call(&self) -> Option<&ToolCall> {
        match &self.kind {
            Kind::BeforeTool(call) | Kind::AfterTool(call, _) => Some(call),
            _ => None,
        }
    }
}
