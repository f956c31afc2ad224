//! What the workflow handlers remember of a session: one small document, read once an event.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use hookwright_base::any_path::AnyPath;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_with::As;

use super::trigger::Span;
use super::{Label, upgrade};
use super::{Once, RuleInfo};
use crate::hook::Hook;

const DOCUMENT: &str = "workflow.json";
/// In the project's state.
const LAST_FIRED: &str = "last-fired.json";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub started: Option<Timestamp>,
    pub labels: Vec<Label>,
    /// What has been done already, and until when that counts.
    pub done: BTreeMap<String, Span>,
    /// Gates' blocks since the person's last prompt, by moment.
    pub blocks: BTreeMap<String, u32>,
    /// Blocks since the agent last came to an end by itself. Another hook's reason can come back
    /// as a prompt that looks typed, which resets `blocks`.
    pub blocks_in_a_row: u32,
    /// What scripts could not get across, kept for the next event at which the person can be told.
    pub untold: BTreeSet<String>,
    /// The scope that the model was last told it is in.
    #[serde(with = "As::<Option<AnyPath>>")]
    pub scope: Option<PathBuf>,
    /// The scopes that this turn's prompt named.
    #[serde(with = "As::<Vec<AnyPath>>")]
    pub named_scopes: Vec<PathBuf>,
    /// The scopes that the session started in or that the person has named.
    #[serde(with = "As::<BTreeSet<AnyPath>>")]
    pub bound_scopes: BTreeSet<PathBuf>,
}

impl State {
    pub fn is_done(&self, key: &str) -> bool {
        self.done.contains_key(key)
    }

    /// Whether this is the first time within the span.
    pub fn mark(&mut self, key: String, span: Span) -> bool {
        self.done.insert(key, span).is_none()
    }

    pub fn end(&mut self, span: Span) {
        self.done.retain(|_, until| *until != span);
    }
}

pub fn read_state<R>(hook: &Hook, look: impl FnOnce(&State) -> R) -> Result<R> {
    let mut cached = hook.workflow.state.borrow_mut();
    if let Some(state) = cached.as_ref() {
        return Ok(look(state));
    }
    let mut state: State = hook.session()?.load(DOCUMENT)?;
    upgrade::rename_marks(&mut state.done, &hook.config);
    Ok(look(cached.insert(state)))
}

/// The labels that are set.
pub fn labels(hook: &Hook) -> Result<Vec<Label>> {
    read_state(hook, |state| state.labels.clone())
}

/// A dry run changes only its own copy.
pub fn update_state<R>(hook: &Hook, change: impl FnOnce(&mut State) -> R) -> Result<R> {
    let apply = |state: &mut State| {
        upgrade::rename_marks(&mut state.done, &hook.config);
        (change(state), state.clone())
    };
    let (result, state) = if hook.workflow.is_dry() {
        apply(&mut read_state(hook, State::clone)?)
    } else {
        hook.session()?.update(DOCUMENT, apply)?
    };
    hook.workflow.state.replace(Some(state));
    Ok(result)
}

/// A document of the project's state that has one value for each rule's id.
pub fn marks<T: Serialize + DeserializeOwned>(
    hook: &Hook,
    document: &str,
) -> Result<BTreeMap<String, T>> {
    let state = hook.project.state()?;
    let mut marks = state.load(document)?;
    if upgrade::has_old_keys(&marks) && !hook.workflow.is_dry() {
        state.update(document, |stored: &mut BTreeMap<String, T>| {
            upgrade::rename_marks(stored, &hook.config);
        })?;
    }
    upgrade::rename_marks(&mut marks, &hook.config);
    Ok(marks)
}

/// Why the rule's `once` keeps it from firing, if it does.
pub(super) fn spent(hook: &Hook, info: &RuleInfo) -> Result<Option<String>> {
    Ok(match info.once {
        None => None,
        Some(Once::Per(span)) => read_state(hook, |state| state.is_done(&key(hook, info)))?
            .then(|| format!("it has fired in this {span}")),
        Some(Once::Every(period)) => {
            let last: BTreeMap<String, Timestamp> = marks(hook, LAST_FIRED)?;
            let recent = last.get(&info.id()).filter(|at| period.covers(**at));
            recent.map(|_| format!("it has fired in the last {}", String::from(period)))
        }
    })
}

pub(super) fn claim(hook: &Hook, info: &RuleInfo) -> Result<bool> {
    if hook.workflow.is_dry() {
        return Ok(true);
    }
    match info.once {
        None => Ok(true),
        Some(Once::Per(span)) => update_state(hook, |state| state.mark(key(hook, info), span)),
        Some(Once::Every(period)) => {
            hook.project.state()?.update(LAST_FIRED, |last: &mut BTreeMap<String, Timestamp>| {
                if last.get(&info.id()).is_some_and(|at| period.covers(*at)) {
                    return false;
                }
                last.insert(info.id(), Timestamp::now());
                true
            })
        }
    }
}

/// A subagent sees none of its parent's context, so each has its own showing.
fn key(hook: &Hook, info: &RuleInfo) -> String {
    let reader = if info.kind == "context" { hook.event.subagent.as_deref() } else { None };
    format!("{} {}", info.id(), reader.unwrap_or_default())
}
