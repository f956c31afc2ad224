//! What the suite looks for, and what it found.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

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
    /// As `Config`, checked with `--oldest` and this release.
    Oldest { version: &'static str },
    /// The manifest of a Claude Code plugin. Beside it, `hooks/extra.json` is a correct hooks file.
    Manifest,
    /// The path, in a Claude Code plugin, of a correct hooks file.
    Place,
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

    /// Whether `name` is its id or its kind.
    pub fn is_named(&self, name: &str) -> bool {
        name == self.id || name == self.kind()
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
    /// The other places that have the same fault.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_at: Vec<Location>,
    /// Where the hook is registered, which need not be where the fault stands.
    #[serde(skip)]
    pub handler: Option<Location>,
    /// The files that the hook runs.
    #[serde(skip)]
    pub scripts: Vec<PathBuf>,
    /// The golden case that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case: Option<PathBuf>,
    /// What happened.
    pub message: String,
    /// What the agent will do as a result.
    pub effect: String,
    /// How to fix it.
    pub fix: String,
    /// The fix, where it is exact. JSON says only whether there is one.
    #[serde(rename = "fixable", serialize_with = "is_any")]
    pub edits: Vec<Edit>,
    #[serde(flatten)]
    pub evidence: Option<Evidence>,
    /// A command that shows it again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reproduce: Option<String>,
    /// The baseline lists it, so it fails no run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub known: bool,
}

/// A change that `--fix` makes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// The range counts bytes from after any byte order mark, and holds `old`.
    Replace {
        file: PathBuf,
        range: Range<usize>,
        old: String,
        new: String,
    },
    MakeExecutable(PathBuf),
}

/// The smallest payload found to show a fault, and the start of what the hook made of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evidence {
    pub payload: Value,
    /// The payload that a check varied to get that one. Checking it alone brings the finding back.
    #[serde(skip)]
    pub base: Value,
    pub seed: u64,
    pub end: End,
    pub stdout: String,
    pub stderr: String,
}

impl Evidence {
    pub(crate) fn new(payload: &Value, seed: u64, run: &Run) -> Self {
        let (stdout, stderr) = (excerpt(&run.stdout), excerpt(&run.stderr));
        Self {
            payload: payload.clone(),
            base: payload.clone(),
            seed,
            end: run.end.clone(),
            stdout,
            stderr,
        }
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
            also_at: Vec::new(),
            handler: None,
            scripts: Vec::new(),
            case: None,
            message: message.into(),
            effect: effect.into(),
            fix: fix.into(),
            edits: Vec::new(),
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

    pub fn fixed_by(mut self, edits: Vec<Edit>) -> Self {
        self.edits = edits;
        self
    }
}

fn is_any<S: Serializer>(edits: &[Edit], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(!edits.is_empty())
}

#[allow(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference to the field")]
fn id_and_level<S: Serializer>(check: &&'static Check, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Named {
        check: &'static str,
        level: Level,
    }
    Named { check: check.id, level: check.level }.serialize(serializer)
}

/// A place in a config file or script. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Location {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

impl Location {
    /// The place of the byte at `offset` in the file's text.
    pub(crate) fn in_text(file: &Path, text: &str, offset: usize) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        let (line, column) = (before.matches('\n').count(), before[line_start..].chars().count());
        Self { file: file.to_owned(), line: line + 1, column: column + 1 }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.display(), self.line, self.column)
    }
}
