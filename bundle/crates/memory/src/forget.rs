//! Removes things for good: from the store, its index and the spool.

use std::ops::ControlFlow;

use anyhow::Result;
use hookwright_base::state::Folder;
use jiff::Timestamp;

use super::capture::spool::{Spool, Then};
use super::item::{Id, Item};
use super::store::{Filter, Store};

pub enum Selection {
    Items(Vec<Item>),
    Session(String),
    MessagesBefore(Timestamp),
    Project,
}

/// Erases what is kept of a selection outside the store.
pub type EraseCopies<'a> = &'a dyn Fn(&Selection) -> Result<()>;

impl Selection {
    /// Whether something said in a session at a time may belong to the selection.
    pub fn may_cover(&self, session: &str, at: Timestamp) -> bool {
        match self {
            Self::Items(items) => items.iter().any(|item| item.session.as_deref() == Some(session)),
            Self::Session(name) => session == name,
            Self::MessagesBefore(time) => at < *time,
            Self::Project => true,
        }
    }
}

/// Whether a text, which may have been cut, is or holds the start of an item's.
pub fn repeats(text: &str, item: &Item) -> bool {
    const START_BYTES: usize = 200;
    /// A shorter text may be part of another by chance.
    const DISTINCTIVE_BYTES: usize = 20;
    let start = &item.text[..item.text.floor_char_boundary(START_BYTES)];
    text.trim() == start || start.len() >= DISTINCTIVE_BYTES && text.contains(start)
}

/// Forgets on this machine and, with the next sync, for the team. Says how many items went.
pub fn forget(store: &Store, selection: &Selection, erase_copies: EraseCopies) -> Result<usize> {
    let count = store.write(|| {
        let chosen = choose(store, selection)?;
        store.delete(&chosen.iter().map(|(id, _)| id.clone()).collect::<Vec<_>>())?;
        for (id, is_shared) in &chosen {
            store.bar(id)?;
            if *is_shared {
                store.share_deletion(id)?;
            }
        }
        // Before the commit, so that after a failure the same command can be run again.
        erase_copies(selection).map(|()| chosen.len())
    })?;
    store.tidy().map(|()| count)
}

/// Each id comes with whether the team should forget it too. Clearing out one's own machine by
/// age or as a whole leaves the team what others have shared.
fn choose(store: &Store, selection: &Selection) -> Result<Vec<(Id, bool)>> {
    let (filter, is_named) = match selection {
        Selection::Items(items) => {
            return Ok(items.iter().map(|item| (item.id.clone(), true)).collect());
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

/// Drops the text of a selection that still waits in a spool.
pub fn clear_spools(memory: &Folder, selection: &Selection) -> Result<()> {
    for spool in Spool::all(memory)? {
        let snapshot = spool.read()?;
        if snapshot.entries.iter().any(|entry| selection.may_cover(&entry.session, entry.at)) {
            spool.clear(&snapshot, Then::KeepWatching)?;
        }
    }
    Ok(())
}
