//! Where a turn begins, and what its tool calls were.

use std::path::PathBuf;

use anyhow::Result;
use hookwright_agents::event::{Action, Kind, Moment, StartSource, ToolCall};
use hookwright_agents::reply::Reply;
use hookwright_base::any_path::AnyPath;
use hookwright_base::files;
use serde::{Deserialize, Serialize};

use super::paths::Anchored;
use super::{On, Span, Stamp, When, asks, changes, facts, update_state};
use crate::handlers::{Handler, InExplain, Phase};
use crate::hook::Hook;

pub const TURN: Handler = Handler {
    name: "turn",
    about: "Marks where each turn begins, for `once`, gates' counters and `changed`.",
    phase: Phase::Observe,
    in_explain: InExplain::Runs,
    moments: &[
        Moment::SessionStart,
        Moment::Prompt,
        Moment::BeforeTool,
        Moment::AfterTool,
        Moment::BeforeCompact,
    ],
    enabled: |config| !config.scope.is_empty() || super::heads(config).next().is_some(),
    run,
    ..Handler::DEFAULTS
};

/// JSON Lines, emptied when a turn begins. The digit is the format's version.
const LOG: &str = "turn-1.jsonl";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Step {
    /// A call is about to write this file, which is as stamped or is missing.
    Before(#[serde(with = "AnyPath")] PathBuf, Option<Stamp>),
    Edited(#[serde(with = "AnyPath")] PathBuf),
    /// A tool's name and its kind.
    Used(String, String),
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    match &hook.event.kind {
        Kind::SessionStart(StartSource::Compact) => {
            update_state(hook, |state| state.end(Span::Chapter))
        }
        Kind::BeforeCompact { .. }
            if !hookwright_agents::agent(hook.event.host).announces_compaction() =>
        {
            update_state(hook, |state| state.end(Span::Chapter))
        }
        Kind::SessionStart(_) | Kind::Prompt { typed: true, .. } => {
            reply.acted();
            if hook.event.accepts.watch {
                reply.watch.extend(watched(hook));
            }
            begin(hook)
        }
        Kind::BeforeTool(call) | Kind::AfterTool(call, _) if is_recorded(hook) => {
            record(hook, call)
        }
        _ => Ok(()),
    }
}

/// An agent reports changes only to the files that it was asked to watch.
fn watched(hook: &Hook) -> Vec<PathBuf> {
    let rules = super::heads(&hook.config).filter(|head| head.on.contains(&On::FileChange));
    let globs = rules.flat_map(|head| head.when.path.iter());
    globs.flat_map(|glob| Anchored::new(glob, &hook.project.root).watchable()).collect()
}

fn is_recorded(hook: &Hook) -> bool {
    !hook.workflow.is_dry() && asks(&hook.config, When::looks_back)
}

fn begin(hook: &Hook) -> Result<()> {
    update_state(hook, |state| {
        state.started.get_or_insert_with(jiff::Timestamp::now);
        state.end(Span::Turn);
        state.blocks.clear();
        state.named_scopes.clear();
        state.labels.retain(super::super::handlers::labels::Label::outlasts_turn);
    })?;
    if is_recorded(hook) {
        files::if_present(fs_err::remove_file(hook.session()?.path().join(LOG)))?;
        if asks(&hook.config, When::tests_changes) {
            changes::take_baseline(hook)?;
        }
    }
    Ok(())
}

fn record(hook: &Hook, call: &ToolCall) -> Result<()> {
    let wanted = asks(&hook.config, When::tests_changes);
    let written = hook.effects().changed_paths().filter(|_| wanted).map(files::resolve);
    let used = || Step::Used(call.name.clone(), facts::kind_of(call).to_owned());
    let steps: Vec<Step> = match (&hook.event.kind, &call.action) {
        (Kind::AfterTool(_, result), Action::Edit(_)) if result.error.is_none() => {
            written.map(Step::Edited).chain([used()]).collect()
        }
        (Kind::AfterTool(..), _) => vec![used()],
        // A question that the person dismisses has no result, but was asked.
        (_, Action::Question) => vec![used()],
        _ => written.map(|path| Step::Before(path.clone(), Stamp::with_digest(&path))).collect(),
    };
    let lines = steps.iter().filter_map(|step| serde_json::to_string(step).ok());
    let lines: String = lines.map(|line| format!("\n{line}\n")).collect();
    if lines.is_empty() { Ok(()) } else { hook.session()?.append(LOG, lines.as_bytes()) }
}

/// This turn's steps so far, oldest first.
pub(super) fn steps(hook: &Hook) -> Result<Vec<Step>> {
    let log =
        files::if_present(fs_err::read(hook.session()?.path().join(LOG)))?.unwrap_or_default();
    let lines = log.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
    Ok(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
}
