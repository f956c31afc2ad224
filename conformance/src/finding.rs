//! What the suite looks for, and what it found.

use std::fmt;
use std::path::PathBuf;

use hookwright_schemas::Host;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::text::excerpt;
use crate::verdict::{End, Run};

/// How serious a broken check is. Only a broken MUST fails a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Level {
    Must,
    Should,
}

/// One requirement, with its `explain` page.
#[derive(Debug, PartialEq, Eq)]
pub struct Check {
    /// Stable, as `KIND/name`: the kind of fault, then lower-case words joined by dashes.
    pub id: &'static str,
    pub level: Level,
    /// The requirement in one line, with no full stop.
    pub summary: &'static str,
    /// Markdown: what is checked and why it matters.
    pub why: &'static str,
    /// A test runs both examples and requires this check to tell them apart.
    pub example: Example,
}

/// A hook that fails a check, and its twin that passes every check.
#[derive(Debug, PartialEq, Eq)]
pub struct Example {
    pub host: Host,
    pub form: Form,
    pub failing: &'static str,
    pub passing: &'static str,
}

/// What the text of an example is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A project's settings or hooks file. Beside it, `hooks/guard.sh` under the project's root is
    /// an executable, correct hook.
    Config,
    /// A file in `/etc/github-copilot/policy.d`.
    Policy,
    /// An `sh` script registered on this event.
    Script { event: &'static str },
    /// An `sh` script checked against this golden case.
    Cased { case: &'static str },
    /// The matcher of this script, which is checked against this golden case.
    Matcher { case: &'static str, script: &'static str },
    /// A baseline for this PreToolUse script.
    Baseline { script: &'static str },
}

impl Check {
    /// The kind of fault: the id up to its slash.
    pub fn kind(&self) -> &'static str {
        self.id.split('/').next().unwrap_or(self.id)
    }
}

/// One fault. Its text may quote a hook: reports make it safe to print.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// Written as `check` (the id) and `level`.
    #[serde(flatten, serialize_with = "id_and_level")]
    pub check: &'static Check,
    /// The agents it holds for.
    pub hosts: Vec<Host>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
    /// The hook's command or URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// The golden case that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case: Option<PathBuf>,
    /// What happened.
    pub message: String,
    /// What the agent will do as a result.
    pub effect: String,
    /// How to fix it.
    pub fix: String,
    #[serde(flatten)]
    pub evidence: Option<Evidence>,
    /// A command that shows it again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reproduce: Option<String>,
    /// The baseline lists it, so it fails no run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub known: bool,
}

/// The smallest payload found to show a fault, and the start of what the hook made of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evidence {
    pub payload: Value,
    pub seed: u64,
    pub end: End,
    pub stdout: String,
    pub stderr: String,
}

impl Evidence {
    pub(crate) fn new(payload: &Value, seed: u64, run: &Run) -> Self {
        let (stdout, stderr) = (excerpt(&run.stdout), excerpt(&run.stderr));
        Self { payload: payload.clone(), seed, end: run.end.clone(), stdout, stderr }
    }
}

impl Finding {
    pub fn new(
        check: &'static Check,
        host: Host,
        message: impl Into<String>,
        effect: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            check,
            hosts: vec![host],
            event: None,
            hook: None,
            location: None,
            case: None,
            message: message.into(),
            effect: effect.into(),
            fix: fix.into(),
            evidence: None,
            reproduce: None,
            known: false,
        }
    }

    /// Whether it fails a run.
    pub fn fails(&self) -> bool {
        self.check.level == Level::Must && !self.known
    }

    pub fn on_event(mut self, event: impl Into<String>) -> Self {
        self.event = Some(event.into());
        self
    }

    pub fn of_hook(mut self, hook: impl Into<String>) -> Self {
        self.hook = Some(hook.into());
        self
    }

    pub fn at(mut self, location: Location) -> Self {
        self.location = Some(location);
        self
    }
}

fn id_and_level<S: Serializer>(check: &&'static Check, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Named {
        check: &'static str,
        level: Level,
    }
    Named { check: check.id, level: check.level }.serialize(serializer)
}

/// A place in a config file. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.display(), self.line, self.column)
    }
}
