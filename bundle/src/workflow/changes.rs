//! Which files changed this turn.
//!
//! The checkpoints have seen every change in the project. Tool calls add the files that they name
//! and that do not count otherwise: ignored ones, and those outside the project.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use hookwright_base::stamp::Stamp;
use hookwright_checkpoints::Scope;

use super::turn::{self, TurnEvent};
use crate::hook::Hook;
use crate::services::checkpoints::{self, BEFORE_CALL, BRIEFLY, patience, upkeep};

#[derive(Clone, Debug)]
pub struct Changed {
    /// Absolute, with symlinks resolved. A deleted file is listed too.
    pub path: PathBuf,
    pub created: bool,
}

/// The files that differ from when the person last sent a prompt, sorted.
pub fn changes(hook: &Hook) -> Result<&[Changed]> {
    let found =
        hook.workflow.changes.get_or_init(|| compare(hook).map_err(|error| format!("{error:#}")));
    found.as_deref().map_err(|cause| anyhow!("cannot tell which files changed: {cause}"))
}

/// Marks the start of a turn where undo, being off, has not.
pub(super) fn take_baseline(hook: &Hook) -> Result<()> {
    if !hook.config.undo.enabled
        && let Some(mut worktree) = checkpoints::open(hook)?
    {
        upkeep::ask_for_expiry(&hook.project)?;
        worktree.begin_turn(patience(BRIEFLY))?;
        upkeep::finish(&hook.project, &mut worktree)?;
    }
    Ok(())
}

fn compare(hook: &Hook) -> Result<Vec<Changed>> {
    // Each with whether it is new. Strings are sorted as people expect, and faster than paths.
    let mut changed = BTreeMap::new();
    for Changed { path, created } in
        seen_by_checkpoints(hook)?.into_iter().chain(named_by_calls(hook)?)
    {
        changed.entry(path.into_os_string()).or_insert(created);
    }
    Ok(changed.into_iter().map(|(path, created)| Changed { path: path.into(), created }).collect())
}

fn seen_by_checkpoints(hook: &Hook) -> Result<Vec<Changed>> {
    let Some(mut worktree) = checkpoints::open(hook)? else { return Ok(Vec::new()) };
    worktree.checkpoint(Scope::All, patience(BEFORE_CALL))?;
    let mut steps = worktree.changes_this_turn()?;
    steps.retain(|step| !step.is_folder() && !step.is_output);
    let paths: Vec<&OsStr> = steps.iter().map(|step| step.path.as_os_str()).collect();
    let ignored = worktree.ignored(&paths)?;
    let counted = steps.iter().filter(|step| !ignored.contains(&step.path));
    Ok(counted
        .map(|step| Changed {
            path: worktree.root().join(&step.path),
            created: step.before.is_none(),
        })
        .collect())
}

fn named_by_calls(hook: &Hook) -> Result<Vec<Changed>> {
    let (mut changed, mut seen) = (Vec::new(), HashSet::new());
    for event in turn::steps(hook)? {
        // The first call to name a file has seen it as the turn found it.
        match event {
            TurnEvent::Before(path, earlier) if seen.insert(path.clone()) => {
                let differs = earlier.as_ref().map_or_else(
                    || Stamp::of(&path).is_some(),
                    |earlier| !earlier.still_fits(&path),
                );
                if differs {
                    changed.push(Changed { path, created: earlier.is_none() });
                }
            }
            TurnEvent::Edited(path) if seen.insert(path.clone()) => {
                changed.push(Changed { path, created: false });
            }
            _ => {}
        }
    }
    Ok(changed)
}
