//! Snapshots of what the guards foresee a call destroying, which may lie outside the project, and
//! of every edit where that is asked for.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_agents::event::Action;
use hookwright_base::{files, git, places};
use hookwright_checkpoints::Worktree;
use hookwright_checkpoints::snapshots::{Budget, Capture, Entry, Store};
use hookwright_effects::{Stake, WriteMode, names};
use walkdir::{DirEntry, WalkDir};

use super::{BEFORE_CALL, BeforeCall, patience, settings, upkeep};
use crate::hook::Hook;
use crate::services::losses;

/// How many names are looked through for empty folders.
const FOLDER_SEARCH_LIMIT: usize = 5_000;
/// More files than this get no snapshot if the checkpoint holds them, since listing them is slow.
pub const LIST_LIMIT: usize = 2_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Saved {
    /// Everything of worth that the call destroys has a copy.
    pub complete: bool,
    /// Its number, and how many files it holds.
    pub snapshot: Option<(u64, usize)>,
    /// Some of it is in the checkpoint alone.
    pub needs_undo_turn: bool,
    /// The first checkpoint has not got to all of it yet.
    pub is_under_way: bool,
}

/// Saves what the call destroys, once however often it is asked.
pub fn save(hook: &Hook) -> Result<Saved> {
    if let Some(saved) = hook.checkpoint.saved.get() {
        return Ok(*saved);
    }
    let saved = if hook.config.undo.enabled { save_losses(hook)? } else { Saved::default() };
    Ok(*hook.checkpoint.saved.get_or_init(|| saved))
}

fn save_losses(hook: &Hook) -> Result<Saved> {
    let (mut work, mut scratch, mut complete) = (Vec::new(), Vec::new(), true);
    for loss in &losses::of(hook).files {
        match loss.stake {
            Stake::Catastrophe => complete = false,
            Stake::Scratch => scratch.push(loss.path.as_path()),
            Stake::Work | Stake::OwnEdits => work.push(loss.path.as_path()),
        }
    }
    if work.is_empty() && scratch.is_empty() {
        return Ok(Saved { complete, ..Saved::default() });
    }
    BeforeCall::with(hook, |worktree| {
        // Without a checkpoint, the snapshot copies everything itself.
        let worktree = worktree.ok().flatten().map(|worktree| &*worktree);
        let needs_undo_turn =
            worktree.is_some_and(|worktree| leave_to_checkpoint(worktree, &mut work));
        // A worker is copying them, and goes on while the person reads the question.
        if work.len() > LIST_LIMIT && worktree.is_some_and(Worktree::has_backlog) {
            return Ok(Saved { is_under_way: true, ..Saved::default() });
        }
        complete &= work.iter().all(|path| path.symlink_metadata().is_ok());
        if hook.workflow.is_dry() {
            return Ok(Saved { complete, ..Saved::default() });
        }
        let store = Store::lock(&places::state()?)?;
        let mut capture = capture(hook, &store, worktree);
        complete &= capture.add_all(work.into_iter())?;
        capture.budget.shrink_for_scratch();
        capture.add_all(scratch.into_iter())?;
        if !capture.entries.is_empty() {
            capture.add_all(empty_folders(hook).iter().map(PathBuf::as_path))?;
        }
        let files = capture.entries.iter().filter(|entry| entry.content.is_file()).count();
        let id = record(hook, &store, worktree, "before", capture.entries)?;
        Ok(Saved {
            complete,
            snapshot: id.map(|id| (id, files)),
            needs_undo_turn,
            is_under_way: false,
        })
    })
}

/// Takes out the repositories and the great numbers of files that the checkpoint holds. Says whether there were any.
fn leave_to_checkpoint(worktree: &Worktree, paths: &mut Vec<&Path>) -> bool {
    let (mut files, count) = (worktree.files(), paths.len());
    paths.retain(|path| !((count > LIST_LIMIT || path.is_dir()) && files.is_saved(path)));
    paths.len() < count
}

fn capture<'a>(hook: &Hook, store: &'a Store, worktree: Option<&'a Worktree>) -> Capture<'a> {
    let settings = settings(&hook.config);
    let budget = Budget::new(
        settings.call_limit.min(settings.store_limit),
        patience(BEFORE_CALL).max(super::BRIEFLY),
    );
    Capture::new(store, worktree.map(Worktree::files), settings.names, budget)
}

/// Those within the folders that the call deletes. Git neither lists nor restores them.
fn empty_folders(hook: &Hook) -> Vec<PathBuf> {
    let whole =
        hook.effects().destructions.iter().filter(|destruction| destruction.selection.is_whole());
    let walks =
        whole.map(|destruction| WalkDir::new(&destruction.selection.root).follow_root_links(false));
    let found = walks
        .flat_map(|walk| walk.into_iter().filter_entry(may_hold_work))
        .take(FOLDER_SEARCH_LIMIT);
    found.flatten().filter(is_empty_folder).map(|folder| files::resolve(folder.path())).collect()
}

fn may_hold_work(found: &DirEntry) -> bool {
    let name = Path::new(found.file_name());
    name != ".git" && !names::is_cache(name) && !names::is_build_output(name)
}

fn is_empty_folder(found: &DirEntry) -> bool {
    found.file_type().is_dir()
        && found.path().read_dir().is_ok_and(|mut names| names.next().is_none())
}

/// Before a file tool's call, saves the files that it replaces and that no checkpoint holds, such
/// as those outside the project. Says whether there were any.
pub fn save_replaced(hook: &Hook, worktree: Option<&Worktree>) -> Result<bool> {
    let mut checkpointed = worktree.map(Worktree::files);
    let replaced = hook.effects().writes.iter().filter(|write| write.mode == WriteMode::Overwrite);
    let mut paths: Vec<PathBuf> = replaced.map(|write| files::resolve(&write.path)).collect();
    paths.retain(|path| {
        path.is_file()
            && checkpointed.as_mut().is_none_or(|files| files.saved_version(path).is_none())
    });
    save_files(hook, worktree, "before", &paths)
}

/// For `edits`, saves the project files that the call changes. Says whether there were any.
pub fn save_edits(hook: &Hook, worktree: Option<&Worktree>, when: &str) -> Result<bool> {
    if !hook.config.undo.edits {
        return Ok(false);
    }
    let effects = hook.effects();
    let written = effects.writes.iter().filter(|write| write.mode != WriteMode::Create);
    let mut paths: Vec<PathBuf> = written
        .map(|write| &write.path)
        .chain(&effects.deletes)
        .map(|path| files::resolve(path))
        .collect();
    paths.retain(|path| {
        path.starts_with(&hook.project.root) && path.is_file() && !is_ignored(hook, path)
    });
    save_files(hook, worktree, when, &paths)
}

fn save_files(
    hook: &Hook,
    worktree: Option<&Worktree>,
    when: &str,
    paths: &[PathBuf],
) -> Result<bool> {
    if paths.is_empty() {
        return Ok(false);
    }
    let store = Store::lock(&places::state()?)?;
    let mut capture = capture(hook, &store, worktree);
    capture.add_all(paths.iter().map(PathBuf::as_path))?;
    Ok(record(hook, &store, worktree, when, capture.entries)?.is_some())
}

/// Git fails for a file that it does not ignore.
fn is_ignored(hook: &Hook, path: &Path) -> bool {
    let args = ["check-ignore".as_ref(), "-q".as_ref(), "--".as_ref(), path.as_os_str()];
    hook.project.repository.is_some() && git::output(&hook.project.root, args).is_ok()
}

/// Adds a snapshot that is named after the event's call, and gives its number.
pub fn record(
    hook: &Hook,
    store: &Store,
    worktree: Option<&Worktree>,
    when: &str,
    entries: Vec<Entry>,
) -> Result<Option<u64>> {
    let call = hook.event.call().map_or(hook.event.name.as_str(), |call| match &call.action {
        Action::Shell { command, .. } => command,
        _ => &call.name,
    });
    let cause = format!("{when} {}", hookwright_secrets::excerpt(call, 200));
    let settings = settings(&hook.config);
    let id = store.add(
        store.draft(cause, &hook.project.root, worktree.map(Worktree::store), entries),
        settings.keep,
    )?;
    if store.asks_for_pruning(settings.store_limit) {
        upkeep::ask_for_pruning(&hook.project)?;
    }
    Ok(id)
}
