//! What memory needs of the rest of the bundle: work in the background, and the erasing of copies.

use std::collections::HashSet;
use std::process::Command;

use anyhow::Result;
use fs_err::File;
use hookwright_base::process;
use hookwright_base::project::Project;
use hookwright_base::state::Folder;

use hookwright_memory::catch_up;
use hookwright_memory::forget::Selection;
use hookwright_memory::health::{Health, Task};
use hookwright_memory::item::Item;
use hookwright_memory::remote::Target;

use crate::journal::{self, Activity, Entry};
use crate::services::opening;

/// The journal cuts messages, so they are recognised by their start.
const START_BYTES: usize = 200;
/// A shorter text may be part of another line by chance.
const DISTINCTIVE_BYTES: usize = 20;

pub fn start(project: &Project) -> Result<()> {
    let mut command = Command::new(hookwright_base::places::own_program()?);
    process::detach(command.args(["memory", "sync", "--background"]).current_dir(&project.root))
}

/// What the detached process does. Nobody hears it, so its failures are recorded.
pub fn run(project: &Project, remote: Option<Target>) -> Result<()> {
    let memory = hookwright_memory::folder(project)?;
    // Separate turns, so that a remote that hangs cannot hold up local work.
    if let Some(_turn) = next_turn(&memory, Task::Upkeep)? {
        Health::record(&memory, Task::Upkeep, catch_up(project))?;
    }
    if let Some(remote) = remote
        && let Some(_turn) = next_turn(&memory, Task::Sync)?
        && Health::load(&memory, Task::Sync)?.is_due()
    {
        remote.sync(&|selection| erase_copies(project, selection))?;
    }
    Ok(())
}

/// Waits to be the one process at a task. `None` if another is waiting already: it will see all
/// that this one would.
fn next_turn(memory: &Folder, task: Task) -> Result<Option<File>> {
    let Some(_waiting) = memory.try_lock(&format!("{task}-next.lock"))? else { return Ok(None) };
    memory.lock(&task.lock_name()).map(Some)
}

/// Clears what the spools, held-back context and the journal hold of a selection.
pub fn erase_copies(project: &Project, selection: &Selection) -> Result<()> {
    hookwright_memory::forget::clear_spools(&hookwright_memory::folder(project)?, selection)?;
    project.sessions()?.children()?.iter().try_for_each(opening::discard)?;
    let chosen = |entry: &Entry| match selection {
        Selection::Items(items) => items.iter().any(|item| repeats(entry, item)),
        _ => selection.may_cover(&entry.session, entry.at),
    };
    let journals = match selection {
        Selection::Session(name) => vec![project.session(name)?],
        // A fact belongs to no session, so any may repeat it.
        Selection::Items(items) if items.iter().all(|it| it.session.is_some()) => {
            let sessions: HashSet<_> =
                items.iter().filter_map(|item| item.session.as_ref()).collect();
            sessions.iter().map(|name| project.session(name)).collect::<Result<_>>()?
        }
        _ => project.sessions()?.children()?,
    };
    journals.iter().try_for_each(|session| journal::erase(session, chosen))
}

fn repeats(entry: &Entry, item: &Item) -> bool {
    if item.session.as_ref().is_some_and(|session| *session != entry.session) {
        return false;
    }
    let start = &item.text[..item.text.floor_char_boundary(START_BYTES)];
    let holds = |text: &str| {
        text.trim() == start || start.len() >= DISTINCTIVE_BYTES && text.contains(start)
    };
    match &entry.activity {
        Activity::Prompt { text, .. } | Activity::Stop { text } => holds(text),
        Activity::Command { name, arguments } => holds(&format!("/{name} {arguments}")),
        // An agent may have saved the fact, with a shell command.
        Activity::Call { call } | Activity::Result { call, .. } => holds(&call.detail),
        _ => false,
    }
}
