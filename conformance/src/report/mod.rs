//! The result of a check, and its forms for people and for tools.

mod github;
mod human;
mod junit;
mod markdown;
mod sarif;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use hookwright_schemas::Host;
use serde::Serialize;
use serde_json::json;

use crate::finding::{Finding, Level, Location};
use crate::lint::Need;
use crate::lint::discover::NotChecked;
use crate::run::{Hook, Isolation};
use crate::text::{escape, excerpt, printable};

/// The version of the JSON form.
const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
    Junit,
    Markdown,
    Sarif,
    Github,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// The gravest first.
    pub findings: Vec<Finding>,
    pub hooks: Vec<HookResult>,
    pub cases: Vec<CaseResult>,
    /// Files with hooks that were seen and left alone.
    pub not_checked: Vec<NotChecked>,
    /// What the hooks use that older releases of an agent lack, the newest first.
    pub needs: Vec<Need>,
    /// `None` when nothing was run.
    pub isolation: Option<Isolation>,
    /// How many times hooks were run.
    pub runs: usize,
    pub seed: u64,
    pub seconds: f64,
    /// Whether a broken SHOULD fails the run.
    pub strict: bool,
    #[serde(skip)]
    pub(crate) fails_untested: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    /// It breaks a MUST, even if the baseline lists that.
    Failed,
    #[default]
    Untested,
}

/// One hook on one event of one agent.
#[derive(Clone, Debug, Serialize)]
pub struct HookResult {
    pub host: Host,
    pub event: &'static str,
    pub hook: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    pub status: Status,
    /// Why it could not be tested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_run: Option<String>,
    /// The level of its gravest finding.
    pub broken: Option<Level>,
    pub runs: usize,
    /// How many inputs had each outcome.
    pub outcomes: BTreeMap<String, u64>,
    pub median_ms: f64,
    pub p95_ms: f64,
    /// Files that it wrote, by their path in the scratch folder.
    pub wrote: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CaseResult {
    pub case: PathBuf,
    pub passed: bool,
}

impl Report {
    /// Whether no MUST is broken, known failures apart. `--strict` asks for more.
    pub fn passed(&self) -> bool {
        !self.findings.iter().any(|finding| self.is_failure(finding))
            && (!self.fails_untested || self.count(Status::Untested) == 0)
    }

    fn is_failure(&self, finding: &Finding) -> bool {
        finding.fails() || (self.strict && !finding.known)
    }

    fn count(&self, status: Status) -> usize {
        self.hooks.iter().filter(|hook| hook.status == status).count()
    }

    /// The human form has colours, for a stream that removes them where they are not wanted.
    pub fn render(&self, format: Format) -> Result<String> {
        self.render_after(&[], format)
    }

    /// As [`Self::render`], for a reader who has had these findings from [`render_early`].
    pub(crate) fn render_after(&self, shown: &[Finding], format: Format) -> Result<String> {
        match format {
            Format::Human => Ok(human::render(self, shown)),
            Format::Github => Ok(github::annotations(self) + &human::render(self, shown)),
            Format::Junit => junit::render(self),
            Format::Markdown => Ok(markdown::render(self)),
            Format::Sarif => safe_json(&sarif::document(self)),
            Format::Json => {
                let mut document = json!({"version": VERSION, "passed": self.passed()});
                crate::json::merge(&mut document, serde_json::to_value(self)?);
                safe_json(&document)
            }
        }
    }

    fn conclusion(&self) -> String {
        let (known, new): (Vec<_>, Vec<_>) =
            self.findings.iter().partition(|finding| finding.known);
        let musts = new.iter().filter(|finding| finding.check.level == Level::Must).count();
        let mut text = format!("{musts} MUST and {} SHOULD broken", new.len() - musts);
        if !known.is_empty() {
            text += &format!(", {} known", known.len());
        }
        if !self.cases.is_empty() {
            let passed = self.cases.iter().filter(|case| case.passed).count();
            text += &format!(", {passed} of {} cases as expected", self.cases.len());
        }
        let [passed, failed, untested] =
            [Status::Passed, Status::Failed, Status::Untested].map(|status| self.count(status));
        let word = match (self.passed(), passed + self.cases.len()) {
            (false, _) => "Failed",
            (true, 0) if failed == 0 => "Not tested",
            (true, _) => "Passed",
        };
        let hooks = if self.hooks.is_empty() {
            "No hook was loaded".to_owned()
        } else {
            format!("Hooks: {passed} passed, {failed} failed, {untested} untested")
        };
        format!("{word}: {text}. {hooks}. {} runs in {:.1} s.", self.runs, self.seconds)
    }

    /// What is worth knowing and is no finding, safe to print. Each is said once, with all that it is about.
    fn notes(&self) -> Vec<String> {
        let mut subjects: BTreeMap<(&str, String), Vec<String>> = BTreeMap::new();
        for hook in &self.hooks {
            let name = match &hook.location {
                Some(at) => format!("{}:{}", at.file.display(), at.line),
                None => format!("{} {}", hook.host, hook.event),
            };
            for note in &hook.notes {
                subjects.entry(("Note on", note.clone())).or_default().push(name.clone());
            }
            if let Some(reason) = hook.not_run.as_ref().filter(|reason| *reason != "--lint-only") {
                subjects.entry(("Untested:", format!("{reason}."))).or_default().push(name);
            }
        }
        for NotChecked { file, reason } in &self.not_checked {
            let files = subjects.entry(("Not checked:", format!("{reason}."))).or_default();
            files.push(file.display().to_string());
        }
        let mut notes = Vec::new();
        for ((heading, text), mut names) in subjects {
            names.dedup();
            notes.push(format!("{heading} {}: {text}", first_few(&names)));
        }
        for needs in self.needs.chunk_by(|a, b| a.host == b.host) {
            let Need { host, version, feature, location } = &needs[0];
            notes.push(format!(
                "Needs {} {version} or later, for {feature} at {location}.",
                host.title()
            ));
        }
        notes.iter().map(|note| printable(note).replace('\n', " ")).collect()
    }
}

/// Findings in the human form, to print before the hooks have run.
pub(crate) fn render_early(findings: &[Finding]) -> String {
    human::findings(findings)
}

fn safe_json(document: &serde_json::Value) -> Result<String> {
    Ok(escape(&serde_json::to_string_pretty(document)?, |c| format!("\\u{:04x}", c as u32)) + "\n")
}

fn first_few(names: &[String]) -> String {
    const MOST: usize = 4;
    if names.len() <= MOST + 1 {
        return names.join(", ");
    }
    format!("{} and {} more", names[..MOST].join(", "), names.len() - MOST)
}

/// The finding's other places, in words. Those in its own file are given by line alone.
fn other_places(finding: &Finding) -> Option<String> {
    let first = finding.location.as_ref()?;
    let name = |at: &Location| {
        if at.file == first.file {
            format!("line {}", at.line)
        } else {
            format!("{}:{}", at.file.display(), at.line)
        }
    };
    let mut places: Vec<_> = finding.also_at.iter().map(name).collect();
    places.dedup();
    (!places.is_empty()).then(|| first_few(&places))
}

/// The human form, without colours.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        anstream::adapter::strip_str(&human::render(self, &[])).fmt(f)
    }
}

const COLUMNS: [&str; 7] = ["Agent", "Event", "Result", "Outcomes seen", "Median", "p95", "Hook"];

impl HookResult {
    pub(crate) fn new(hook: &Hook, not_run: Option<String>) -> Self {
        let (broken, runs, outcomes, median_ms, p95_ms, wrote, notes) = Default::default();
        let (host, event, location) = (hook.host(), hook.event.name, hook.location.clone());
        Self {
            host,
            event,
            hook: hook.label.clone(),
            location,
            status: Status::Untested,
            not_run,
            broken,
            runs,
            outcomes,
            median_ms,
            p95_ms,
            wrote,
            notes,
        }
    }

    /// The cells under [`COLUMNS`].
    fn row(&self) -> [String; 7] {
        let result = match (self.status, self.broken) {
            (Status::Failed, _) => "FAILED",
            (Status::Untested, _) => "untested",
            (Status::Passed, Some(_)) => "passed, warned",
            (Status::Passed, None) => "passed",
        };
        let outcomes: Vec<_> =
            self.outcomes.iter().map(|(outcome, count)| format!("{outcome} {count}")).collect();
        let time =
            |ms: f64| if self.outcomes.is_empty() { String::new() } else { format!("{ms:.0} ms") };
        let line = printable(&self.hook).replace('\n', " ");
        let hook = if line.chars().count() > 48 {
            format!("{}…", line.chars().take(47).collect::<String>())
        } else {
            line
        };
        [
            self.host.to_string(),
            self.event.into(),
            result.into(),
            outcomes.join(", "),
            time(self.median_ms),
            time(self.p95_ms),
            hook,
        ]
    }
}

/// Where a finding applies, in one line.
fn subject(finding: &Finding) -> String {
    let hosts = finding.hosts.iter().map(Host::to_string).collect::<Vec<_>>().join(", ");
    let parts =
        [finding.location.as_ref().map(Location::to_string), Some(hosts), finding.event.clone()];
    printable(&parts.into_iter().flatten().collect::<Vec<_>>().join("  ")).replace('\n', " ")
}

/// A finding's labelled parts, safe to print.
fn details(finding: &Finding) -> Vec<(&'static str, String)> {
    let mut parts = vec![
        ("what", finding.message.clone()),
        ("effect", finding.effect.clone()),
        ("fix", finding.fix.clone()),
    ];
    parts.extend(other_places(finding).map(|places| ("also at", places)));
    parts.extend(finding.hook.as_deref().map(|hook| ("hook", excerpt(hook))));
    if let Some(evidence) = &finding.evidence {
        let mut payload = evidence.payload.clone();
        let routine = [
            "session_id",
            "sessionId",
            "transcript_path",
            "cwd",
            "prompt_id",
            "turn_id",
            "tool_use_id",
            "permission_mode",
            "model",
            "effort",
            "context_window",
            "timestamp",
            "hook_event_name",
        ];
        if let Some(fields) = payload.as_object_mut() {
            fields.retain(|key, _| !routine.contains(&key.as_str()));
        }
        parts.extend([
            ("payload", excerpt(&payload.to_string())),
            ("stdout", evidence.stdout.clone()),
            ("stderr", evidence.stderr.clone()),
        ]);
    }
    parts.extend(finding.reproduce.clone().map(|command| ("again", command)));
    parts
        .into_iter()
        .filter(|(_, text)| !text.trim().is_empty())
        .map(|(label, text)| (label, printable(text.trim_end())))
        .collect()
}
