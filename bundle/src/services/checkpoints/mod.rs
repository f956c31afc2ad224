//! Checkpoints as the hooks and the command line use them: their settings, and the one checkpoint
//! that is taken before a call, for the guards and for undo alike.

pub mod foreseen;
pub mod upkeep;

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};
use hookwright_agents::event::{Action, ToolCall};
use hookwright_base::project::{self, Project};
use hookwright_base::state::Folder;
use hookwright_base::{deadline, files};
use hookwright_checkpoints::{Call, MEGABYTE, Names, Outcome, Scope, Worktree};
use hookwright_effects::names;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::{Config, Period};
use crate::hook::Hook;

/// In a work tree's state.
pub const STORE: &str = "checkpoints";
/// With undo off, rules that ask what has changed get a store that holds no copies.
const WITHOUT_COPIES: &str = "changes";
/// How long a hook copies files before a call, and at any other time. The rest goes to a worker.
pub const BEFORE_CALL: Duration = Duration::from_secs(2);
pub const BRIEFLY: Duration = Duration::from_millis(150);
/// Left of the hook's time for the handlers that follow.
const RESERVE: Duration = Duration::from_millis(1500);
/// While a config that may ask for longer is broken or untrusted.
const KEEP_IN_DOUBT: Duration = Period::days(365).0;
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Undo")]
pub struct Settings {
    /// Whether the project's files are saved as the agent works.
    pub enabled: bool,
    /// Also list a snapshot of each project file before and after the agent edits it, unless git ignores it.
    pub edits: bool,
    /// How long a turn can be undone, and a snapshot is kept.
    pub keep: Period,
    /// The megabytes that one call may save. A larger file is never saved.
    pub call_limit_mb: u64,
    /// The megabytes that all projects' copies may take. Copies of what still exists make room first.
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

pub fn settings(config: &Config) -> hookwright_checkpoints::Settings {
    let undo = &config.undo;
    hookwright_checkpoints::Settings {
        copies: undo.enabled,
        keep: if config.retention_in_doubt { undo.keep.0.max(KEEP_IN_DOUBT) } else { undo.keep.0 },
        call_limit: undo.call_limit_mb.saturating_mul(MEGABYTE),
        store_limit: undo.store_limit_mb.saturating_mul(MEGABYTE),
        small_tree: 400,
        names: Names {
            is_cache: names::is_cache,
            is_build_output: names::is_build_output,
            is_leftover: names::is_leftover,
            is_precious: names::is_precious,
            is_handwritten: names::is_handwritten,
        },
        is_in_use,
    }
}

fn is_in_use(checkout: &Path) -> bool {
    let state = project::worktree_last_at(checkout).ok().flatten();
    state.is_some_and(|state| Worktree::has_live_session(&state.child(STORE)))
}

pub fn store(project: &Project, config: &Config) -> Result<Folder> {
    Ok(project.worktree()?.child(if config.undo.enabled { STORE } else { WITHOUT_COPIES }))
}

/// Whether the folder is one that only holds other people's and programs' files, such as `/` or `/tmp`.
pub fn is_no_project(project: &Project) -> bool {
    let root = &project.root;
    let is_above_home = || {
        hookwright_base::places::home().is_some_and(|home| home != *root && home.starts_with(root))
    };
    project.repository.is_none()
        && (names::is_temp_root(root) || names::is_system_root(root) || is_above_home())
}

/// As much of `wanted` as the hook's deadline leaves.
pub fn patience(wanted: Duration) -> Duration {
    deadline::remaining().map_or(wanted, |left| left.saturating_sub(RESERVE).min(wanted))
}

/// Opens the checkpoints for the event's session. `None` where there are none to keep or to read.
pub fn open(hook: &Hook) -> Result<Option<Worktree>> {
    // Asking for a project's state would create it, which a dry run must not.
    let is_unknown =
        || hook.workflow.is_dry() && !project::all_worktrees().is_ok_and(|all| all.path().exists());
    if is_no_project(&hook.project) || is_unknown() {
        return Ok(None);
    }
    let (store, root, settings) =
        (store(&hook.project, &hook.config)?, &hook.project.root, settings(&hook.config));
    let worktree = if hook.workflow.is_dry() {
        Worktree::read(&store, root, settings)?
    } else {
        Some(Worktree::lock(&store, root, settings, patience(LOCK_PATIENCE))?)
    };
    Ok(worktree.map(|worktree| worktree.in_session(&hook.event.session)))
}

/// Whether a call can change files at all. Those that cannot never touch the store.
pub fn may_change_files(hook: &Hook, call: &ToolCall) -> bool {
    match call.action {
        Action::Shell { .. } => !hook.effects().is_read_only(),
        Action::Edit(_) | Action::Mcp { .. } | Action::Other => true,
        _ => false,
    }
}

/// The only files that the call changes, if it is a file tool's. A write goes through a link, and
/// a deletion does not.
pub fn named_files(hook: &Hook) -> Option<Vec<PathBuf>> {
    let Action::Edit(_) = hook.event.call()?.action else { return None };
    let mut paths: Vec<PathBuf> = hook
        .effects()
        .changed_paths()
        .flat_map(|path| [files::resolve(path), files::resolve_parent(path)])
        .collect();
    paths.dedup();
    Some(paths)
}

/// The checkpoint before this event's call. It is taken on first use, and holds the work tree's lock.
#[derive(Default)]
pub struct BeforeCall {
    worktree: RefCell<Option<Result<Option<Worktree>, String>>>,
    saved: OnceCell<foreseen::Saved>,
    is_hurried: Cell<bool>,
}

impl BeforeCall {
    /// Lets `look` see it. It gets `None` where no checkpoints are kept.
    pub fn with<T>(hook: &Hook, look: impl FnOnce(Result<Option<&mut Worktree>>) -> T) -> T {
        let mut slot = hook.checkpoint.worktree.borrow_mut();
        let taken = slot.get_or_insert_with(|| take(hook).map_err(|error| format!("{error:#}")));
        look(
            taken
                .as_mut()
                .map(Option::as_mut)
                .map_err(|cause| anyhow!("no checkpoint was taken: {cause}")),
        )
    }

    /// Leaves the copying to a worker, for a call that will wait for a person anyway.
    pub fn hurry(hook: &Hook) {
        hook.checkpoint.is_hurried.set(true);
    }

    /// Gives up the lock, since later handlers may run programs for minutes.
    pub fn release(hook: &Hook) {
        hook.checkpoint.worktree.take();
    }
}

fn take(hook: &Hook) -> Result<Option<Worktree>> {
    if !hook.config.undo.enabled {
        return Ok(None);
    }
    let Some(mut worktree) = open(hook)? else { return Ok(None) };
    let files = named_files(hook);
    let wanted = if hook.checkpoint.is_hurried.get() { BRIEFLY } else { BEFORE_CALL };
    worktree.checkpoint(files.as_deref().map_or(Scope::All, Scope::Files), patience(wanted))?;
    Ok(Some(worktree))
}

/// Puts the changes that a rule's program has just made to these files in the agent's turn. They
/// would otherwise pass for the person's, and `undo turn` would leave the files alone.
pub fn add_to_turn(hook: &Hook, files: Vec<PathBuf>) -> Result<()> {
    if files.is_empty() || !hook.config.undo.enabled {
        return Ok(());
    }
    let Some(mut worktree) = open(hook)? else { return Ok(()) };
    let call = Call { files: Some(files), ..Call::default() };
    worktree.begin_call(&call);
    worktree.end_call(&call, Outcome::Succeeded, patience(BRIEFLY))
}
