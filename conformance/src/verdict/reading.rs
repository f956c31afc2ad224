//! The part of a run that an agent takes for the answer.

use serde_json::Value;

use super::rules::Case;
use super::signal::{NESTED, Signal};
use super::{Cause, End, Failure};
use crate::json::at;

#[derive(Default)]
pub(crate) struct Reading {
    /// The accepted JSON object.
    pub json: Option<Value>,
    /// Accepted stdout that is not JSON.
    pub plain: Option<String>,
    /// The reason, where the exit code counts as a block.
    pub exit_block: Option<String>,
    pub failure: Option<Failure>,
    /// What the hook printed that the agent passes on when a failure blocks.
    pub failure_quote: Option<String>,
    /// The failure blocks, whatever the entry says.
    pub fails_closed: bool,
    /// Why some or all of what the hook printed is not read.
    pub loss: Option<Loss>,
}

#[derive(Clone)]
pub(crate) struct Loss {
    pub cause: Cause,
    pub why: String,
    pub fix: String,
}

impl Loss {
    pub fn new(cause: Cause, why: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause, why: why.into(), fix: fix.into() }
    }

    pub fn broken_json(error: &serde_json::Error) -> Self {
        let fix = "Print exactly one object, built with a JSON encoder so that quotes and newlines are escaped.";
        Self::new(Cause::BrokenJson, format!("stdout is not one JSON object ({error})"), fix)
    }

    pub fn failure(&self) -> Failure {
        Failure::Answer { cause: self.cause, why: self.why.clone(), fix: self.fix.clone() }
    }
}

impl Reading {
    pub fn json(answer: Value) -> Self {
        Self { json: Some(answer), ..Self::default() }
    }

    pub fn plain(text: &str) -> Self {
        Self { plain: (!text.is_empty()).then(|| text.to_owned()), ..Self::default() }
    }

    /// The agent throws the whole answer away.
    pub fn rejected(case: &Case, mut loss: Loss) -> Self {
        loss.why = format!("{}, so {} discards the whole answer", loss.why, case.host.title());
        Self { failure: Some(loss.failure()), loss: Some(loss), ..Self::default() }
    }

    /// The agent reads nothing because of how the run ended.
    pub fn failed(case: &Case, end: &End) -> Self {
        let failure = failure_of(end);
        let (cause, fix) = match end {
            End::Timeout => (Cause::Timeout, "Finish sooner, or raise the entry's `timeout`."),
            End::Signal(_) | End::NotStarted(_) => {
                (Cause::Crash, "Mend the crash, and exit 0 after printing the answer.")
            }
            End::Exit(_) => (Cause::ExitCode, "Exit 0 when printing a JSON answer."),
            End::Http(_) => (Cause::ExitCode, "Send the answer with status 200."),
        };
        let why = format!("{failure}, so {} does not read its answer", case.host.title());
        Self { failure: Some(failure), loss: Some(Loss::new(cause, why, fix)), ..Self::default() }
    }
}

pub(crate) fn failure_of(end: &End) -> Failure {
    match end {
        End::Exit(code) => Failure::Exit(*code),
        End::Signal(signal) => Failure::Signal(*signal),
        End::Timeout => Failure::Timeout,
        End::NotStarted(error) => Failure::NotStarted(error.clone()),
        End::Http(status) => Failure::Http(*status),
    }
}

/// Trims as JavaScript does, which counts a byte order mark as white space.
pub(crate) fn js_trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// The objection to a `hookSpecificOutput` that names none of the agent's events.
pub(crate) fn unnamed_event(case: &Case, answer: &Value) -> Option<Loss> {
    let name = at(answer, NESTED)?.get("hookEventName").and_then(Value::as_str);
    let why = match name {
        Some(name) if case.host.event(name).is_some() => return None,
        Some(name) => format!("`hookEventName` is \"{name:.40}\", which is no event"),
        None => format!("`{NESTED}` has no `hookEventName`"),
    };
    Some(event_name_loss(case, why))
}

pub(crate) fn event_name_loss(case: &Case, why: String) -> Loss {
    Loss::new(Cause::EventName, why, format!("Set `{NESTED}.hookEventName` to \"{}\".", case.event))
}

/// The objection of an agent that blocks only with a reason.
pub(crate) fn missing_reason(case: &Case, signal: &Signal, answer: &Value) -> Option<Loss> {
    signal.reason_in(answer).is_none().then(|| {
        let why = format!("`{}` comes without a reason", signal.label());
        Loss::new(Cause::MissingReason, why, format!("Answer {}.", signal.example(case.event)))
    })
}
