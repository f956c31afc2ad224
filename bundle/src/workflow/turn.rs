//! Where a turn begins, and what its tool calls were.

use std::path::PathBuf;

use anyhow::Result;
use hookwright_agents::event::{Action, Kind, ToolCall};
use hookwright_base::any_path::AnyPath;
use hookwright_base::files;
use serde::{Deserialize, Serialize};

use super::{Fingerprint, Span, When, asks, changes, facts, update_state};
use crate::hook::Hook;

/// JSON Lines, emptied when a turn begins. The digit is the format's version.
const LOG: &str = "turn-1.jsonl";

/// One byte for each read of this turn.
const READS: &str = "turn-reads";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum TurnEvent {
    /// A call is about to write this file, which is as described or is missing.
    Before(#[serde(with = "AnyPath")] PathBuf, Option<Fingerprint>),
    Edited(#[serde(with = "AnyPath")] PathBuf),
    /// A tool's name and its kind.
    Used(String, String),
}

pub fn is_recorded(hook: &Hook) -> bool {
    !hook.workflow.is_dry() && asks(&hook.config, When::looks_back)
}

pub fn begin(hook: &Hook) -> Result<()> {
    update_state(hook, |state| {
        state.started.get_or_insert_with(jiff::Timestamp::now);
        state.end(Span::Turn);
        state.blocks.clear();
        state.named_scopes.clear();
        state.labels.retain(super::Label::outlasts_turn);
    })?;
    if is_recorded(hook) {
        for log in [LOG, READS] {
            hook.session()?.remove(log)?;
        }
        if asks(&hook.config, When::tests_changes) {
            changes::take_baseline(hook)?;
        }
    }
    Ok(())
}

pub fn record(hook: &Hook, call: &ToolCall) -> Result<()> {
    if matches!(hook.event.kind, Kind::AfterTool(..))
        && asks(&hook.config, |when| when.reads.is_some())
    {
        count_reads(hook)?;
    }
    let mut written = Vec::new();
    if asks(&hook.config, When::tests_changes) {
        written.extend(hook.effects().changed_paths().map(files::resolve));
    }
    let written = written.into_iter();
    let used = || TurnEvent::Used(call.name.clone(), facts::kind_of(call).to_owned());
    let steps: Vec<TurnEvent> = match (&hook.event.kind, &call.action) {
        (Kind::AfterTool(_, result), Action::Edit(_)) if result.error.is_none() => {
            written.map(TurnEvent::Edited).chain([used()]).collect()
        }
        (Kind::AfterTool(..), _) => vec![used()],
        // A question that the person dismisses has no result, but was asked.
        (_, Action::Question) => vec![used()],
        _ => written.map(|path| TurnEvent::Before(path.clone(), Fingerprint::of(&path))).collect(),
    };
    let lines = steps.iter().filter_map(|step| serde_json::to_string(step).ok());
    let lines: String = lines.map(|line| format!("\n{line}\n")).collect();
    if lines.is_empty() { Ok(()) } else { hook.session()?.append(LOG, lines.as_bytes()) }
}

/// This turn's steps so far, oldest first.
pub(super) fn steps(hook: &Hook) -> Result<Vec<TurnEvent>> {
    let log =
        files::if_present(fs_err::read(hook.session()?.path().join(LOG)))?.unwrap_or_default();
    let lines = log.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
    Ok(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
}

fn count_reads(hook: &Hook) -> Result<()> {
    let read = hook.effects().reads.iter();
    let count = read.filter(|path| files::resolve(path).starts_with(&hook.project.root)).count();
    if count > 0 {
        hook.session()?.append(READS, &vec![b'.'; count])?;
    }
    Ok(())
}

/// How often this turn has read a file of the project, or searched a folder of it.
pub(super) fn reads(hook: &Hook) -> Result<usize> {
    let log = files::if_present(fs_err::metadata(hook.session()?.path().join(READS)))?;
    Ok(log.map_or(0, |log| log.len() as usize))
}
