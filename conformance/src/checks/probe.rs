//! What every check works with: a hook, the means to run it, and a way to word a finding.

use anyhow::Result;

use crate::finding::{Check, Evidence, Finding};
use crate::inputs::Sample;
use crate::run::{Bench, Hook, Seen, Trial};
use crate::suite::Suite;
use crate::verdict::{Decision, End, Role};

pub(crate) struct Probe<'a> {
    pub suite: &'a Suite,
    pub bench: &'a Bench,
    pub hook: &'a Hook,
    /// The author's own payloads for this event.
    pub own: Vec<Sample>,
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
    pub(crate) fn run(&self, trial: impl Into<Trial>) -> Result<Seen> {
        self.bench.session(self.hook, |run| run(trial.into()))
    }

    /// A finding about the hook as a whole.
    pub(super) fn finding(&self, fault: Fault) -> Finding {
        let Fault { check, message, effect, fix } = fault;
        let mut finding = Finding::new(check, self.hook.host(), message, effect, fix)
            .on_event(self.hook.event.name)
            .of_hook(&self.hook.label);
        finding.location = self.hook.location.clone();
        finding.reproduce = Some(self.suite.command_line(self.hook.event, None));
        finding
    }

    /// A finding that checking `sample` alone brings back. `seen` is the run that went wrong.
    pub(super) fn finding_on(&self, fault: Fault, sample: &Sample, seen: &Seen) -> Finding {
        let mut finding = self.finding(fault);
        finding.evidence = Some(Evidence::new(&sample.payload, self.suite.seed, &seen.run));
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
