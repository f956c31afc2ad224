//! What every check works with: a hook, the means to run it, and a way to word a finding.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::Result;

use super::effort::Effort;
use crate::finding::{Check, Evidence, Finding};
use crate::inputs::Sample;
use crate::run::{Bench, Hook, Lack, Seen, Trial};
use crate::suite::Suite;
use crate::verdict::{Decision, End, Role};

pub(super) struct Probe<'a> {
    pub suite: &'a Suite,
    pub bench: &'a Bench,
    pub hook: &'a Hook,
    /// All the hooks of its config or plugin that can be run, itself among them.
    pub peers: &'a [&'a Hook],
    /// The author's own payloads for this event.
    pub own: Vec<Sample>,
    pub effort: Effort,
    pub tally: Tally,
}

/// What the checks of one hook have to say beside their findings.
#[derive(Default)]
pub(super) struct Tally {
    pub runs: AtomicUsize,
    pub notes: Mutex<Vec<String>>,
    /// The first thing that kept a check from a verdict.
    pub lack: OnceLock<Lack>,
}

/// A finding before it is tied to a hook and a payload.
pub(super) struct Fault {
    pub check: &'static Check,
    pub message: String,
    pub effect: String,
    pub fix: String,
}

impl Fault {
    pub fn new(
        check: &'static Check,
        message: impl Into<String>,
        effect: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { check, message: message.into(), effect: effect.into(), fix: fix.into() }
    }
}

impl Probe<'_> {
    /// One run, from fresh state.
    pub(super) fn run(&self, trial: impl Into<Trial>) -> Result<Seen> {
        self.session(|run| run(trial.into()))
    }

    /// Runs from fresh state, each of which finds what the one before wrote.
    pub(super) fn session<T>(
        &self,
        work: impl FnOnce(&mut dyn FnMut(Trial) -> Result<Seen>) -> Result<T>,
    ) -> Result<T> {
        self.bench.session(|run| {
            work(&mut |trial| {
                self.tally.runs.fetch_add(1, Relaxed);
                run(self.hook, trial)
            })
        })
    }

    pub(super) fn note(&self, note: &str) {
        let mut notes = self.tally.notes.lock().unwrap_or_else(PoisonError::into_inner);
        if !notes.iter().any(|earlier| earlier == note) {
            notes.push(note.to_owned());
        }
    }

    /// Whether what the hook saves is there for its next run. It is not where `/tmp` is shared and read-only.
    pub(super) fn keeps_state(&self) -> bool {
        let isolation = &self.bench.isolation;
        let names_tmp = self
            .hook
            .contains_any(&[" /tmp", "\"/tmp", "'/tmp", "`/tmp", "=/tmp", ">/tmp", ":-/tmp"]);
        isolation.has_namespaces() || !isolation.read_only || !names_tmp
    }

    /// A finding about the hook as a whole.
    pub(super) fn finding(&self, fault: Fault) -> Finding {
        let Fault { check, message, effect, fix } = fault;
        let mut finding = Finding::new(check, self.hook.host(), message, effect, fix)
            .on_event(self.hook.event.name)
            .of_hook(&self.hook.label);
        finding.location.clone_from(&self.hook.location);
        finding.reproduce = Some(self.suite.command_line(self.hook.event, None));
        finding
    }

    /// A finding that checking `sample` alone brings back. `seen` is the run that went wrong.
    pub(super) fn finding_on(&self, fault: Fault, sample: &Sample, seen: &Seen) -> Finding {
        let mut finding = self.finding(fault);
        // A padded payload is too long to print.
        let shown =
            if seen.sample().payload.to_string().len() < 4_000 { seen.sample() } else { sample };
        let evidence = Evidence::new(&shown.payload, self.suite.seed, &seen.run);
        finding.evidence = Some(Evidence { base: sample.payload.clone(), ..evidence });
        if sample.files.is_empty() || self.suite.cases.is_empty() {
            finding.reproduce =
                Some(self.suite.command_line(self.hook.event, Some(&sample.payload)));
        }
        finding
    }
}

/// What the agent does after this run, as a sentence.
pub(super) fn consequence(hook: &Hook, seen: &Seen) -> String {
    let agent = hook.host().title();
    let deed = match (seen.outcome.decision, hook.abilities().role) {
        (Decision::Block, Role::Prompt) => "drops the prompt",
        (Decision::Block, Role::BeforeTool | Role::Permission) => "refuses the call",
        (Decision::Block, _) => "refuses the operation",
        (Decision::Ask | Decision::Defer, _) => "holds the call for the person",
        (Decision::Approve, _) => "runs the tool without asking",
        (Decision::Feedback, _) => "tells the model that the hook objects",
        (Decision::Continue, _) => "sends the model round again",
        _ if seen.outcome.ends_turn => "ends the turn",
        _ if seen.outcome.context.is_some() => "gives the hook's text to the model",
        (_, Role::BeforeTool) => "goes on with the call as if there were no hook",
        (_, Role::Stop) => "ends the turn as if there were no hook",
        _ => "goes on as if there were no hook",
    };
    format!("{agent} {deed}.")
}

/// How a run ended, as the predicate of a sentence about the hook.
pub(super) fn ending(end: &End) -> String {
    match end {
        End::Exit(code) => format!("exited with code {code}"),
        End::Signal(signal) => format!("was killed by signal {signal}"),
        End::Timeout => "did not finish".into(),
        End::NotStarted(error) => format!("could not be reached or started ({error})"),
        End::Http(status) => format!("answered with status {status}"),
    }
}
