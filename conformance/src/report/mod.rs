//! The result of a check, and its forms for people and for tools.

mod human;
mod junit;
mod markdown;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use hookwright_schemas::Host;
use serde::Serialize;
use serde_json::json;

use crate::finding::{Finding, Level, Location};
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
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// The gravest first.
    pub findings: Vec<Finding>,
    pub hooks: Vec<HookResult>,
    pub cases: Vec<CaseResult>,
    /// `None` when nothing was run.
    pub isolation: Option<Isolation>,
    /// How many times hooks were run.
    pub runs: usize,
    pub seed: u64,
    pub seconds: f64,
}

/// One hook on one event of one agent.
#[derive(Clone, Debug, Serialize)]
pub struct HookResult {
    pub host: Host,
    pub event: &'static str,
    pub hook: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// Why it was not run.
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
    /// Whether no MUST is broken, known failures apart.
    pub fn passed(&self) -> bool {
        !self.findings.iter().any(Finding::fails)
    }

    /// The human form has colours, for a stream that removes them where they are not wanted.
    pub fn render(&self, format: Format) -> Result<String> {
        match format {
            Format::Human => Ok(human::render(self)),
            Format::Junit => junit::render(self),
            Format::Markdown => Ok(markdown::render(self)),
            Format::Json => {
                let mut document = json!({"version": VERSION, "passed": self.passed()});
                if let (Some(head), serde_json::Value::Object(body)) =
                    (document.as_object_mut(), serde_json::to_value(self)?)
                {
                    head.extend(body);
                }
                Ok(escape(&serde_json::to_string_pretty(&document)?, |c| {
                    format!("\\u{:04x}", c as u32)
                }) + "\n")
            }
        }
    }

    fn conclusion(&self) -> String {
        let count = |level| {
            self.findings
                .iter()
                .filter(|finding| !finding.known && finding.check.level == level)
                .count()
        };
        let mut parts =
            vec![format!("{} MUST and {} SHOULD broken", count(Level::Must), count(Level::Should))];
        let known = self.findings.iter().filter(|finding| finding.known).count();
        parts.extend((known > 0).then(|| format!("{known} known")));
        let passed = self.cases.iter().filter(|case| case.passed).count();
        parts.extend(
            (!self.cases.is_empty())
                .then(|| format!("{passed} of {} cases as expected", self.cases.len())),
        );
        parts.extend(self.hooks.is_empty().then(|| "no hook loaded".to_owned()));
        let runs = self.runs;
        let word = if self.passed() { "Passed" } else { "Failed" };
        format!(
            "{word}: {}. {runs} runs in {:.1} s, seed {}.",
            parts.join(", "),
            self.seconds,
            self.seed
        )
    }

    /// Each note once, with the hooks that it is about.
    fn notes(&self) -> Vec<String> {
        let mut notes: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for hook in &self.hooks {
            let not_run = hook
                .not_run
                .iter()
                .filter(|why| *why != "--lint-only")
                .map(|why| format!("Not run: {why}."));
            for note in hook.notes.iter().cloned().chain(not_run) {
                let place = hook
                    .location
                    .as_ref()
                    .map(|at| format!(" (line {})", at.line))
                    .unwrap_or_default();
                notes.entry(note).or_default().push(format!("{} {}{place}", hook.host, hook.event));
            }
        }
        notes.into_iter().map(|(note, hooks)| format!("{}: {note}", hooks.join(", "))).collect()
    }
}

/// The human form, without colours.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        anstream::adapter::strip_str(&human::render(self)).fmt(f)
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
        let result = match self.broken {
            Some(Level::Must) => "FAIL",
            Some(Level::Should) => "warn",
            None if self.outcomes.is_empty() => "not run",
            None => "pass",
        };
        let outcomes: Vec<_> =
            self.outcomes.iter().map(|(outcome, count)| format!("{outcome} {count}")).collect();
        let time =
            |ms: f64| if self.outcomes.is_empty() { String::new() } else { format!("{ms:.0} ms") };
        let line = printable(&self.hook).replace('\n', " ");
        let hook = if line.chars().count() > 48 {
            format!("{}…", String::from_iter(line.chars().take(47)))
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
        [Some(hosts), finding.event.clone(), finding.location.as_ref().map(Location::to_string)];
    printable(&parts.into_iter().flatten().collect::<Vec<_>>().join("  "))
}

/// A finding's labelled parts, safe to print.
fn details(finding: &Finding) -> Vec<(&'static str, String)> {
    let mut parts = vec![
        ("what", finding.message.clone()),
        ("effect", finding.effect.clone()),
        ("fix", finding.fix.clone()),
    ];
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
        payload
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|key, _| !routine.contains(&key.as_str())));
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
