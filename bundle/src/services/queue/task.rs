//! What can be queued.

use std::collections::BTreeSet;
use std::path::PathBuf;

use hookwright_agents::event::{Accepts, Action, Event, Kind, ToolCall};
use hookwright_base::any_path::AnyPath;
use hookwright_base::project::Project;
use hookwright_schemas::Host;
use serde::{Deserialize, Serialize};
use serde_with::As;

use crate::workflow::{Facts, Field, Program};

const TEXT_LIMIT: usize = 8000;
const TEXT_FIELDS: [Field; 5] =
    [Field::Text, Field::Prompt, Field::Reply, Field::Command, Field::Message];

/// Each lane has a queue and a worker of its own, so that slow work in one holds up no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, clap::ValueEnum)]
#[strum(serialize_all = "lowercase")]
pub enum Lane {
    /// The user's jobs and the notes. Their results and failures go to the inbox.
    Jobs,
    /// Our own work on this machine.
    Upkeep,
    /// Copying files, which must be done before the agent gets to them.
    Checkpoints,
    /// Work that waits for the network.
    Sync,
}

/// No task holds a command. The worker takes that from the config that is trusted by then.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    Job {
        id: String,
        label: String,
        trigger: Trigger,
    },
    Sweep {
        #[serde(with = "AnyPath")]
        folder: PathBuf,
        flatten: bool,
    },
    /// Copies what a checkpoint had no time for.
    Checkpoint,
    /// Keeps undo within its room and, with a date, removes what had expired by then.
    Prune {
        today: Option<jiff::Timestamp>,
    },
    Survey {
        #[serde(with = "AnyPath")]
        folder: PathBuf,
    },
    TidyMemory,
    SyncMemory,
}

impl Task {
    pub fn lane(&self) -> Lane {
        match self {
            Self::Job { .. } | Self::Sweep { .. } | Self::Survey { .. } => Lane::Jobs,
            Self::TidyMemory => Lane::Upkeep,
            Self::SyncMemory => Lane::Sync,
            Self::Checkpoint | Self::Prune { .. } => Lane::Checkpoints,
        }
    }

    pub fn label(&self) -> &str {
        match self {
            Self::Job { label, .. } => label,
            Self::Sweep { .. } => "the upkeep of the notes",
            Self::Checkpoint => "the checkpoint",
            Self::Prune { .. } => "the pruning of undo's copies",
            Self::Survey { .. } => "the survey of the links",
            Self::TidyMemory => "the upkeep of the memory",
            Self::SyncMemory => "the sync of the team's memory",
        }
    }
}

/// What a job's placeholders need of the event that queued it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trigger {
    host: Host,
    session: String,
    #[serde(with = "AnyPath")]
    cwd: PathBuf,
    tool: String,
    text: String,
    #[serde(with = "As::<BTreeSet<AnyPath>>")]
    pub paths: BTreeSet<PathBuf>,
}

impl Trigger {
    pub fn of(facts: &Facts, program: &Program) -> Self {
        let event = &facts.hook.event;
        let needs_text = TEXT_FIELDS.into_iter().any(|field| program.uses(field));
        Self {
            host: event.host,
            session: event.session.clone(),
            cwd: event.cwd.clone(),
            tool: event.call().map(|call| call.name.clone()).unwrap_or_default(),
            text: if needs_text {
                hookwright_secrets::excerpt(&facts.text(), TEXT_LIMIT)
            } else {
                String::new()
            },
            paths: facts.paths.iter().cloned().collect(),
        }
    }

    /// A stand-in for the event. A shell call is the kind that has both a tool and a plain text.
    pub fn event(&self, project: &Project) -> Event {
        let action = Action::Shell { command: self.text.clone(), cwd: self.cwd.clone() };
        let call =
            ToolCall { id: None, name: self.tool.clone(), input: serde_json::Value::Null, action };
        Event {
            host: self.host,
            guest: None,
            name: String::new(),
            kind: Kind::BeforeTool(call),
            accepts: Accepts::NOTHING,
            session: self.session.clone(),
            subagent: None,
            workspace: project.root.clone(),
            cwd: self.cwd.clone(),
            transcript: None,
            fingerprint: 0,
        }
    }
}
