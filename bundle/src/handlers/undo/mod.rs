//! Saves what a call is about to destroy and, if asked, every edit.

mod capture;
mod restore;
mod store;

use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_agents::event::{Action, Moment};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::{files, git, places, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::{Handler, Phase};
use crate::config::Period;
use crate::effects::{Destruction, Stake, WriteMode, names};
use crate::hook::Hook;
use capture::{Budget, Capture};

pub use restore::restore;
pub use store::{Content, Entry, Snapshot, Store};

pub const HANDLER: Handler = Handler {
    name: "undo",
    about: "Saves the files that a command is about to destroy, for `hookwright undo`.",
    phase: Phase::Save,
    moments: &[Moment::SessionStart, Moment::BeforeTool, Moment::AfterTool],
    enabled: |config| config.undo.enabled,
    run,
    ..Handler::DEFAULTS
};

const MEGABYTE: u64 = 1_000_000;
/// How many names are looked through for empty folders.
const FOLDER_SEARCH_LIMIT: usize = 5_000;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Undo")]
pub struct Settings {
    /// Whether files are saved before a command destroys them.
    pub enabled: bool,
    /// Also save each project file before and after the agent edits it, unless git ignores it.
    pub edits: bool,
    /// How long a snapshot is kept.
    pub keep: Period,
    /// The megabytes that one call may save.
    pub call_limit_mb: u64,
    /// The megabytes that all projects' snapshots may take. The oldest make room.
    pub store_limit_mb: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            edits: false,
            keep: Period::days(14),
            call_limit_mb: 100,
            store_limit_mb: 1000,
        }
    }
}

impl Settings {
    fn store_limit(&self) -> u64 {
        self.store_limit_mb.saturating_mul(MEGABYTE)
    }

    fn budget(&self) -> Budget {
        Budget::in_hook(self.call_limit_mb.saturating_mul(MEGABYTE).min(self.store_limit()))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Saved {
    /// Everything of worth that the call destroys is in the store.
    pub complete: bool,
    snapshot: Option<(u64, usize)>,
}

/// A failure here is reported, but never decides a call.
fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let is_refused = reply.objections.iter().any(|objection| objection.verdict == Verdict::Deny);
    let done = match hook.event.moment() {
        Moment::SessionStart => sweep(&hook.config.undo),
        Moment::BeforeTool if is_refused => Ok(()),
        Moment::BeforeTool => before_call(hook, reply),
        _ => save_edits(hook, reply, "after"),
    };
    if let Err(error) = done {
        reply.failed(&error);
    }
    Ok(())
}

fn sweep(settings: &Settings) -> Result<()> {
    let folder = store::folder()?;
    if folder.path().exists()
        && let Some(now) = folder.daily_sweep()?
    {
        Store::lock()?.prune(now.try_into()?, settings.store_limit())?;
    }
    Ok(())
}

fn before_call(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let is_shell = hook.event.call().is_some_and(|it| matches!(it.action, Action::Shell { .. }));
    if is_shell || !hook.effects().deletes.is_empty() {
        report(&save(hook)?, reply);
    }
    save_edits(hook, reply, "before")
}

fn report(saved: &Saved, reply: &mut Reply) {
    if saved.snapshot.is_some() {
        reply.acted();
    }
    let message = match saved.snapshot {
        Some((id, files)) => {
            let (files, program) = (text::count(files, "file"), places::own_command());
            let extent = if saved.complete { "" } else { "only " };
            let rest = if saved.complete { "" } else { ", as the rest is too large or unreadable" };
            format!("Undo has saved {extent}{files}{rest}: `{program} undo restore {id}`.")
        }
        None if saved.complete => return,
        None => "Undo could not save these files: they are too large or unreadable.".into(),
    };
    if !reply.objections.is_empty() {
        reply.advice.model.push(message.clone());
        reply.advice.person.push(message);
    } else if !saved.complete {
        reply.add_notice(message);
    }
}

/// Saves what the call destroys, once however often it is asked.
pub fn save(hook: &Hook) -> Result<Saved> {
    if let Some(saved) = hook.saved.get() {
        return Ok(saved.clone());
    }
    let saved = if hook.config.undo.enabled { save_losses(hook)? } else { Saved::default() };
    Ok(hook.saved.get_or_init(|| saved).clone())
}

fn save_losses(hook: &Hook) -> Result<Saved> {
    let losses = &crate::services::losses::of(hook).files;
    let at_stake = |stakes: &'static [Stake]| {
        losses.iter().filter(|loss| stakes.contains(&loss.stake)).map(|loss| loss.path.as_path())
    };
    let is_savable = || {
        at_stake(&[Stake::Catastrophe]).next().is_none()
            && at_stake(&[Stake::Work]).all(|path| path.symlink_metadata().is_ok())
    };
    if hook.workflow.is_dry() || losses.iter().all(|loss| loss.stake == Stake::Catastrophe) {
        return Ok(Saved { complete: is_savable(), snapshot: None });
    }
    let store = Store::lock()?;
    let mut capture = Capture::new(&store, hook.config.undo.budget());
    let complete = capture.add_all(at_stake(&[Stake::Work, Stake::OwnEdits]))? && is_savable();
    capture.budget.shrink_for_scratch();
    capture.add_all(at_stake(&[Stake::Scratch]))?;
    if !capture.entries.is_empty() {
        capture.add_all(empty_folders(hook).iter().map(PathBuf::as_path))?;
    }
    let files = capture.entries.iter().filter(|entry| entry.content.is_file()).count();
    let id = record(hook, &store, "before", capture.entries)?;
    Ok(Saved { complete, snapshot: id.map(|id| (id, files)) })
}

/// Those within the folders that the call deletes. Git neither lists nor restores them.
fn empty_folders(hook: &Hook) -> Vec<PathBuf> {
    let whole = hook.effects().destructions.iter().filter(|it| it.selection.is_whole());
    let is_wanted = |found: &DirEntry| {
        let name = Path::new(found.file_name());
        name != ".git" && !names::is_cache(name) && !names::is_build_output(name)
    };
    let walk = |it: &Destruction| {
        WalkDir::new(&it.selection.root)
            .follow_root_links(false)
            .into_iter()
            .filter_entry(is_wanted)
    };
    let is_empty = |found: &DirEntry| {
        found.file_type().is_dir()
            && found.path().read_dir().is_ok_and(|mut it| it.next().is_none())
    };
    let found = whole.flat_map(walk).take(FOLDER_SEARCH_LIMIT).flatten();
    found.filter(is_empty).map(|it| files::resolve(it.path())).collect()
}

fn save_edits(hook: &Hook, reply: &mut Reply, when: &str) -> Result<()> {
    if !hook.config.undo.edits {
        return Ok(());
    }
    let effects = hook.effects();
    let written = effects.writes.iter().filter(|write| write.mode != WriteMode::Create);
    let paths = written.map(|write| &write.path).chain(&effects.deletes);
    let is_project_file = |path: &PathBuf| path.starts_with(&hook.project.root) && path.is_file();
    let mut paths: Vec<PathBuf> =
        paths.map(|it| files::resolve(it)).filter(is_project_file).collect();
    paths.retain(|path| !is_ignored(hook, path));
    if paths.is_empty() {
        return Ok(());
    }
    let store = Store::lock()?;
    let mut capture = Capture::new(&store, hook.config.undo.budget());
    capture.add_all(paths.iter().map(PathBuf::as_path))?;
    if record(hook, &store, when, capture.entries)?.is_some() {
        reply.acted();
    }
    Ok(())
}

/// Git fails for a file that it does not ignore.
fn is_ignored(hook: &Hook, path: &Path) -> bool {
    let args = ["check-ignore".as_ref(), "-q".as_ref(), "--".as_ref(), path.as_os_str()];
    hook.project.repository.is_some() && git::output(&hook.project.root, args).is_ok()
}

fn record(hook: &Hook, store: &Store, when: &str, entries: Vec<Entry>) -> Result<Option<u64>> {
    let cause = hook.event.call().map_or("", |call| match &call.action {
        Action::Shell { command, .. } => command,
        _ => &call.name,
    });
    let cause = format!("{when} {}", hookwright_secrets::excerpt(cause, 200));
    store.add(cause, &hook.project.root, entries, &hook.config.undo)
}
