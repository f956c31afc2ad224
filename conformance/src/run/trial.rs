//! One run of a hook: what goes in and what comes out.

use std::time::Duration;

use hookwright_schemas::{Event, Host};
use serde_json::Value;

use super::process::Stdin;
use super::tree::Written;
use super::{Call, Lack};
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

    /// Whether its command or scripts have this word, not as part of a longer one.
    pub fn mentions(&self, word: &str) -> bool {
        crate::text::has_word(&self.source, word)
    }

    /// Whether they have any of these texts, just as it is.
    pub fn contains_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.source.contains(text))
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
    /// Waits a while for the children that outlive the hook.
    pub lingers: bool,
    pub repository: Repository,
    /// A program that is taken off `PATH`.
    pub without: Option<&'static str>,
    /// Writes the transcript, in place of the agent's own format.
    pub transcript: Option<fn(&str, &str) -> Vec<Value>>,
    /// An agent that the hook starts runs the hook in its turn, as a real one would.
    pub reenters: bool,
    pub rival: Option<Rival>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Repository {
    /// One commit, on the branch `main`.
    #[default]
    Usual,
    OnTopicBranch,
    NoCommits,
    Absent,
}

/// A second run of the hook, at the same time.
#[derive(Clone, Debug)]
pub struct Rival {
    pub payload: Value,
    /// Files in the scratch folder that neither run can open for writing until `delay` has passed.
    pub held: Vec<String>,
    pub delay: Duration,
}

#[derive(Clone, Debug)]
pub struct Trial {
    pub sample: Sample,
    pub setting: Setting,
}

impl Trial {
    pub fn with_setting(&self, edit: impl FnOnce(&mut Setting)) -> Self {
        let mut trial = self.clone();
        edit(&mut trial.setting);
        trial
    }

    pub fn with_sample(&self, sample: Sample) -> Self {
        Self { sample, setting: self.setting.clone() }
    }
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
    pub traces: Traces,
    /// What the hook needed and the suite could not give it. Such a run proves no fault.
    pub lack: Option<Lack>,
}

/// What a run showed beyond its exit and its output.
#[derive(Clone, Debug, Default)]
pub struct Traces {
    /// How long the run was allowed to take.
    pub limit: Duration,
    /// About how long it would have taken on an idle machine.
    pub uncrowded: Duration,
    /// It was ended while it filled a build cache, which a person's machine has warm.
    pub was_building: bool,
    pub read_input: bool,
    pub flooded: bool,
    /// The command lines of its children that were still running at the end.
    pub survivors: Vec<String>,
    /// One of them kept its output open.
    pub held_open: bool,
    /// It was computing, and not waiting, when it was ended.
    pub was_working: bool,
    /// It tried to reach a network that the sandbox does not have.
    pub tried_network: bool,
    /// A file that the payload names could not be made.
    pub lacked_file: bool,
    /// The last line of its output is the path of a folder.
    pub named_folder: bool,
    pub calls: Vec<Call>,
}

impl Seen {
    pub fn sample(&self) -> &Sample {
        &self.trial.sample
    }

    /// Whether the agent goes on without waiting for this run.
    pub fn is_in_background(&self, hook: &Hook) -> bool {
        let protocol = crate::agents::of(hook.host()).answers;
        let first_line = self.run.stdout.lines().next().unwrap_or_default();
        let detaches =
            serde_json::from_str::<Value>(first_line).is_ok_and(|line| line["async"] == true);
        (protocol.is_async)(&hook.entry) || (protocol.reads_async_line && detaches)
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

    /// Whether the hook did or said anything. The payload itself says nothing, nor does `{"continue": true}`.
    pub fn has_effect(&self) -> bool {
        let is_idle = |(key, value): (&String, &Value)| {
            key == "suppressOutput" || (key == "continue" && *value == true)
        };
        let says_nothing = match serde_json::from_str::<Value>(&self.run.stdout) {
            Ok(answer) if answer == self.sample().payload => true,
            Ok(Value::Object(answer)) => answer.iter().all(is_idle),
            _ => self.run.stdout.trim().is_empty(),
        };
        !(says_nothing && self.written.is_empty() && self.traces.calls.is_empty())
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
