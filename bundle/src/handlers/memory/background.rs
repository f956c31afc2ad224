//! Hands slow work to a process that outlives the hook and ends when it is done.

use std::process::Command;

use anyhow::Result;
use fs_err::File;
use hookwright_base::process;
use hookwright_base::project::Project;
use hookwright_base::state::Folder;

use super::capture;
use super::health::{Health, Task};
use super::remote::Target;
use super::store::{Caller, Store};

pub fn start(project: &Project) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    process::detach(command.args(["memory", "sync", "--background"]).current_dir(&project.root))
}

/// What the detached process does. Nobody hears it, so its failures are recorded.
pub fn run(project: &Project, remote: Option<Target>) -> Result<()> {
    let memory = super::folder(project)?;
    // Separate turns, so that a remote that hangs cannot hold up local work.
    if let Some(_turn) = next_turn(&memory, Task::Upkeep)? {
        Health::record(&memory, Task::Upkeep, catch_up(project))?;
    }
    if let Some(remote) = remote
        && let Some(_turn) = next_turn(&memory, Task::Sync)?
        && Health::load(&memory, Task::Sync)?.is_due()
    {
        remote.sync(project)?;
    }
    Ok(())
}

/// Brings a project's store up to date with its spools.
pub fn catch_up(project: &Project) -> Result<()> {
    let memory = super::folder(project)?;
    if !memory.path().exists() {
        return Ok(());
    }
    Store::with(&memory, Caller::Command, |store| {
        let folded = capture::fold_all(store, &memory);
        store.tidy().and(folded)
    })
}

/// Waits to be the one process at a task. `None` if another is waiting already: it will see all
/// that this one would.
fn next_turn(memory: &Folder, task: Task) -> Result<Option<File>> {
    let Some(_waiting) = memory.try_lock(&format!("{task}-next.lock"))? else { return Ok(None) };
    memory.lock(&task.lock_name()).map(Some)
}
