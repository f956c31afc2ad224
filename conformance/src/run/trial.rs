//! One run of a hook: what goes in and what comes out.

use std::time::Duration;

use hookwright_schemas::{Event, Host};

use super::process::Stdin;
use super::tree::Written;
use crate::finding::Location;
use crate::inputs::Sample;
use crate::verdict::{self, Abilities, Decision, Entry, Outcome, Run};

/// A config entry on one event of one agent.
#[derive(Clone, Debug)]
pub struct Hook {
    pub event: &'static Event,
    pub entry: Entry,
    pub location: Option<Location>,
    /// How reports name it.
    pub label: String,
    /// Its command and the text of the scripts that it names.
    pub source: String,
    /// How long the suite lets one run take.
    pub patience: Duration,
}

impl Hook {
    pub fn host(&self) -> Host {
        self.event.host
    }

    pub fn abilities(&self) -> Abilities {
        verdict::abilities(self.host(), self.event.name)
    }

    pub fn timeout(&self) -> Duration {
        verdict::timeout(self.host(), self.event.name, &self.entry)
    }

    pub fn selects(&self, sample: &Sample) -> bool {
        verdict::selects(self.host(), self.event.name, &self.entry, &sample.payload)
    }
}

/// The surroundings of a run.
#[derive(Clone, Debug, Default)]
pub struct Setting {
    /// The project and the plugin lie under paths with a space.
    pub spaced: bool,
    pub stdin: Stdin,
    pub env: Vec<(String, String)>,
    /// Waits long enough to tell a child that keeps the output open from one that is about to finish.
    pub lingers: bool,
}

#[derive(Clone, Debug)]
pub struct Trial {
    pub sample: Sample,
    pub setting: Setting,
}

impl From<Sample> for Trial {
    fn from(sample: Sample) -> Self {
        Self { sample, setting: Setting::default() }
    }
}

/// A run and the agent's verdict on it. Paths in it are spelled as payloads spell them.
#[derive(Clone, Debug)]
pub struct Seen {
    pub trial: Trial,
    pub run: Run,
    pub outcome: Outcome,
    pub written: Vec<Written>,
    /// The children that kept its output open after it exited, if any did. Without isolation none are named.
    pub holders: Option<Vec<String>>,
    pub flooded: bool,
    /// It was ended after it had tried to reach a network that the sandbox does not have.
    pub stranded: bool,
}

impl Seen {
    pub fn sample(&self) -> &Sample {
        &self.trial.sample
    }

    /// Whether the agent stops, asks or objects.
    pub fn objects(&self) -> bool {
        self.outcome.decision > Decision::Approve || self.outcome.ends_turn
    }

    /// Whether the agent does anything that it would not do without the hook, approving apart.
    pub fn acts(&self) -> bool {
        let outcome = &self.outcome;
        self.objects()
            || outcome.context.is_some()
            || outcome.input.is_some()
            || outcome.output.is_some()
    }

    /// Whether the hook acts or tries to.
    pub fn attempts(&self) -> bool {
        self.acts() || self.outcome.serious().next().is_some()
    }

    /// The outcome in a word.
    pub fn summary(&self) -> String {
        let outcome = &self.outcome;
        match outcome.decision {
            Decision::Proceed if outcome.ends_turn => "end turn".into(),
            Decision::Proceed if outcome.input.is_some() || outcome.output.is_some() => {
                "rewrite".into()
            }
            Decision::Proceed if outcome.context.is_some() => "context".into(),
            Decision::Proceed if outcome.serious().next().is_some() => "ignored".into(),
            Decision::Proceed if outcome.failure.is_some() => "failed".into(),
            decision => decision.to_string(),
        }
    }
}
