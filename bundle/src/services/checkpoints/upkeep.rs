//! The work on checkpoints that no agent should wait for: a long first copy, and pruning.

use std::time::Duration;

use anyhow::Result;
use hookwright_base::places;
use hookwright_base::project::{self, Project};
use hookwright_checkpoints::Worktree;
use hookwright_checkpoints::snapshots::Store;
use jiff::Timestamp;

use super::{STORE, WITHOUT_COPIES, settings, store};
use crate::config::Config;
use crate::services::queue::{self, Task};

/// The worker holds the lock for about this long at a time, so that hooks get their turn.
const SLICE: Duration = Duration::from_millis(700);
const PAUSE: Duration = Duration::from_millis(20);
/// A folder that is written to without end must not keep a worker for ever.
const SLICE_LIMIT: usize = 200;

/// Writes what a hook has changed, and hands what is left over to a worker.
pub fn finish(project: &Project, worktree: &mut Worktree) -> Result<()> {
    let asks_for_pruning = worktree.asks_for_pruning();
    worktree.write()?;
    if worktree.has_backlog() && project.root.exists() {
        queue::enqueue(project, Task::Checkpoint, Duration::ZERO)?;
    }
    if asks_for_pruning {
        ask_for_pruning(project)?;
    }
    Ok(())
}

pub fn ask_for_pruning(project: &Project) -> Result<()> {
    queue::enqueue(project, Task::Prune { today: None }, Duration::ZERO)
}

/// Once a day, has what is too old removed.
pub fn ask_for_expiry(project: &Project) -> Result<()> {
    let snapshots = Store::open(&places::state()?);
    let is_new = !snapshots.folder().path().exists();
    match snapshots.folder().daily_sweep()? {
        Some(today) if !is_new => {
            queue::enqueue(project, Task::Prune { today: Some(today.try_into()?) }, Duration::ZERO)
        }
        _ => Ok(()),
    }
}

pub fn work_off_backlog(project: &Project, config: &Config) -> Result<()> {
    let (store, mut asks_for_pruning) = (store(project, config)?, false);
    for _ in 0..SLICE_LIMIT {
        if !(store.path().exists() && project.root.exists()) {
            return Ok(());
        }
        let mut worktree =
            Worktree::lock(&store, &project.root, settings(config), Duration::from_mins(1))?;
        if !worktree.has_backlog() {
            break;
        }
        worktree.catch_up(SLICE)?;
        asks_for_pruning |= worktree.asks_for_pruning();
        worktree.write()?;
        drop(worktree);
        std::thread::sleep(PAUSE);
    }
    if asks_for_pruning { prune(config, None) } else { Ok(()) }
}

pub fn prune(config: &Config, today: Option<Timestamp>) -> Result<()> {
    let state = places::state()?;
    // Two projects' workers would each remove enough for both.
    let _lock = Store::open(&state).folder().lock("pruning.lock")?;
    let worktrees = project::all_worktrees()?.children()?;
    let stores = worktrees
        .iter()
        .flat_map(|worktree| [worktree.child(STORE), worktree.child(WITHOUT_COPIES)]);
    let stores: Vec<_> = stores.filter(|store| store.path().exists()).collect();
    hookwright_checkpoints::prune(&state, &stores, settings(config), today)
}
