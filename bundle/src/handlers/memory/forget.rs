//! Removes things for good: from the store and its index, the spool and the journal.

use std::collections::HashSet;
use std::ops::ControlFlow;

use anyhow::Result;
use hookwright_base::project::Project;
use jiff::Timestamp;

use super::capture::spool::Spool;
use super::item::{Id, Item};
use super::store::{Filter, Store};
use crate::handlers::opening;
use crate::journal::{self, Activity, Entry};

/// The journal cuts messages, so they are recognised by their start.
const START_BYTES: usize = 200;
/// A shorter text may be part of another line by chance.
const DISTINCTIVE_BYTES: usize = 20;

pub enum Selection {
    Items(Vec<Item>),
    Session(String),
    MessagesBefore(Timestamp),
    Project,
}

/// Forgets on this machine and, with the next sync, for the team. Says how many items went.
pub fn forget(store: &Store, project: &Project, selection: &Selection) -> Result<usize> {
    let count = store.write(|| {
        let chosen = choose(store, selection)?;
        for (id, is_shared) in &chosen {
            store.remove(id)?;
            if *is_shared {
                store.share_deletion(id)?;
            }
        }
        // Before the commit, so that after a failure the same command can be run again.
        erase_copies(project, selection).map(|()| chosen.len())
    })?;
    store.tidy().map(|()| count)
}

/// Each id comes with whether the team should forget it too. Clearing out one's own machine by
/// age or as a whole leaves the team what others have shared.
fn choose(store: &Store, selection: &Selection) -> Result<Vec<(Id, bool)>> {
    let (filter, is_named) = match selection {
        Selection::Items(items) => {
            return Ok(items.iter().map(|it| (it.id.clone(), true)).collect());
        }
        Selection::Session(name) => (Filter::Session(name), true),
        Selection::MessagesBefore(time) => (Filter::MessagesBefore(*time), false),
        Selection::Project => (Filter::After(0), false),
    };
    let mut chosen = Vec::new();
    store.visit(filter, |stored| {
        chosen.push((stored.item.id, is_named || stored.item.author.is_none()));
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(chosen)
}

/// Clears what the spools, held-back context and the journal hold of a selection.
pub fn erase_copies(project: &Project, selection: &Selection) -> Result<()> {
    let sessions: HashSet<&str> = match selection {
        Selection::Items(items) => items.iter().filter_map(|it| it.session.as_deref()).collect(),
        _ => HashSet::new(),
    };
    let covers = |session: &str, at: Timestamp| match selection {
        Selection::Items(_) => sessions.contains(session),
        Selection::Session(name) => session == name,
        Selection::MessagesBefore(time) => at < *time,
        Selection::Project => true,
    };
    for spool in Spool::all(&super::folder(project)?)? {
        let snapshot = spool.read()?;
        if snapshot.entries.iter().any(|entry| covers(&entry.session, entry.at)) {
            spool.clear(&snapshot, true)?;
        }
    }
    project.sessions()?.children()?.iter().try_for_each(opening::discard)?;
    let chosen = |entry: &Entry| match selection {
        Selection::Items(items) => items.iter().any(|item| repeats(entry, item)),
        _ => covers(&entry.session, entry.at),
    };
    let journals = match selection {
        Selection::Session(name) => vec![project.session(name)?],
        // A fact belongs to no session, so any may repeat it.
        Selection::Items(items) if items.iter().all(|it| it.session.is_some()) => {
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
