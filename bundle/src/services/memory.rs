//! What memory needs of the rest of the bundle: work in the background, and the erasing of copies.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use hookwright_agents::event::own_words;
use hookwright_base::project::Project;
use hookwright_memory::forget::{self, Selection};
use hookwright_memory::health::{self, Health};
use hookwright_memory::item::Item;
use hookwright_memory::recall::record::{self, Injection};
use hookwright_memory::remote::Target;
use hookwright_memory::store::{Caller, Store};

use crate::config::Config;
use crate::journal::{self, Activity, Entry};
use crate::services::opening;
use crate::services::queue::{self, Task};

pub fn tidy_soon(project: &Project) -> Result<()> {
    queue::enqueue(project, Task::TidyMemory, Duration::ZERO)
}

/// Does nothing while the remote is being left alone after a failure.
pub fn sync_soon(project: &Project) -> Result<()> {
    if Health::load(&hookwright_memory::folder(project)?, health::Task::Sync)?.is_due() {
        queue::enqueue(project, Task::SyncMemory, Duration::ZERO)?;
    }
    Ok(())
}

/// The worker's part of [`tidy_soon`].
pub fn tidy(project: &Project) -> Result<()> {
    hookwright_memory::catch_up(project)?;
    Store::if_any(&hookwright_memory::folder(project)?, Caller::Command, Store::compact)
}

/// The worker's part of [`sync_soon`].
pub fn sync(project: &Project, config: &Config) -> Result<()> {
    let Some(remote) = Target::of(project, &config.memory.remote)? else { return Ok(()) };
    if config.memory.enabled {
        // A fault in one transcript must not keep the rest from the team. `tidy` reports it.
        let _ = hookwright_memory::catch_up(project);
        remote.sync_in_turn(&|selection| erase_copies(project, selection))?;
    }
    Ok(())
}

/// Clears what the spools, held-back context, the record of injections and the journal hold of a
/// selection.
pub fn erase_copies(project: &Project, selection: &Selection) -> Result<()> {
    forget::clear_spools(&hookwright_memory::folder(project)?, selection)?;
    let all_sessions = project.sessions()?.children()?;
    for session in &all_sessions {
        opening::discard(session)?;
    }
    let sessions = match selection {
        Selection::Session(name) => vec![project.session(name)?],
        // A fact belongs to no session, so any may repeat it.
        Selection::Items(items) if items.iter().all(|item| item.session.is_some()) => {
            let names: HashSet<_> = items.iter().filter_map(|item| item.session.as_ref()).collect();
            names.iter().map(|name| project.session(name)).collect::<Result<_>>()?
        }
        _ => all_sessions,
    };
    for session in &sessions {
        journal::erase(session, |entry: &Entry| match selection {
            Selection::Items(items) => items.iter().any(|item| repeats(entry, item)),
            _ => selection.may_cover(&entry.session, entry.at),
        })?;
        record::erase_prompts(session, |Injection { prompt, session, at, .. }| {
            match (selection, prompt) {
                (Selection::Items(items), Some(prompt)) => {
                    items.iter().any(|item| forget::repeats(prompt, item))
                }
                _ => selection.may_cover(session, *at),
            }
        })?;
    }
    Ok(())
}

fn repeats(entry: &Entry, item: &Item) -> bool {
    if item.session.as_ref().is_some_and(|session| *session != entry.session) {
        return false;
    }
    match &entry.activity {
        Activity::Prompt { text, .. } => forget::repeats(&own_words(text), item),
        Activity::Stop { text } => forget::repeats(text, item),
        Activity::Command { name, arguments } => {
            forget::repeats(&format!("/{name} {arguments}"), item)
        }
        // An agent may have saved the fact, with a shell command.
        Activity::Call { call } | Activity::Result { call, .. } => {
            forget::repeats(&call.detail, item)
        }
        _ => false,
    }
}
