//! Sends what is new here and stores what is new there.
//!
//! A cursor moves only after the other side has a batch, and both sides ignore an id they have,
//! so a sync may break off anywhere.

use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::Result;
use hookwright_base::{git, text};
use serde::{Deserialize, Serialize};

use super::pending::Pending;
use super::{Target, foreign, https, postgres};
use crate::forget::{EraseCopies, Selection};
use crate::health::{Health, Task};
use crate::item::{Id, Item};
use crate::store::{Caller, Filter, Store};

pub const BATCH_ITEMS: usize = 200;
const BATCH_BYTES: usize = 1 << 20;
/// A remote that takes longer over one step is given up on.
pub const PATIENCE: Duration = Duration::from_secs(20);
const CURSORS: &str = "cursors";

#[derive(Default)]
pub struct Changes {
    pub items: Vec<Item>,
    pub deleted: Vec<Id>,
}

pub trait Remote: Send {
    /// Changes when the remote has lost its data, so that all is sent again.
    fn epoch(&self) -> String {
        String::new()
    }

    fn send(&mut self, changes: Changes) -> Result<()>;

    /// The next changes past a cursor, and the cursor past them; `None` at the end.
    fn receive(&mut self, _after: i64) -> Result<Option<(Changes, i64)>> {
        Ok(None)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Cursors {
    /// A digest of the settings that the cursors hold for.
    target: String,
    epoch: String,
    items: i64,
    deletions: i64,
    received: i64,
}

#[derive(Default)]
pub struct Tally {
    pub sent: usize,
    pub received: usize,
}

impl Store {
    /// Has a remote forget an item too, with the next sync.
    pub fn share_deletion(&self, id: &Id) -> Result<()> {
        self.run("INSERT INTO deletions (id) VALUES (?)", [id.as_str()])
    }
}

impl Target {
    /// Waits for any sync that is running, and then does one.
    pub fn sync_in_turn(&self, erase_copies: EraseCopies) -> Result<Tally> {
        let _turn = self.memory.lock(&Task::Sync.lock_name())?;
        self.sync(erase_copies)
    }

    pub fn sync(&self, erase_copies: EraseCopies) -> Result<Tally> {
        let synced = Store::with(&self.memory, Caller::Command, |store| {
            let exchanged = self.exchange(store, erase_copies);
            store.tidy().and(exchanged)
        });
        Health::record(&self.memory, Task::Sync, self.without_secret(synced))
    }

    /// How many changes wait to be sent.
    pub fn backlog(&self, store: &Store) -> Result<usize> {
        let Cursors { items, deletions, .. } = self.cursors(store)?;
        let sql = "SELECT (SELECT count(*) FROM deletions WHERE number > ?) + count(*) FROM items \
            WHERE number > ? AND author IS NULL AND (? OR importance IS NOT NULL)";
        let waiting = store.value::<u32>(sql, (deletions, items, self.settings.messages))?;
        Ok(waiting.filter(|_| !self.settings.read_only).unwrap_or(0) as usize)
    }

    fn cursors(&self, store: &Store) -> Result<Cursors> {
        let target = text::digest(format!(
            "{} {} {}",
            self.url.as_str(),
            self.project,
            self.settings.messages
        ));
        let cursors: Cursors = store.cell(CURSORS)?;
        Ok(if cursors.target == target {
            cursors
        } else {
            Cursors { target, ..Cursors::default() }
        })
    }

    fn connect(self) -> Result<Box<dyn Remote>> {
        Ok(if self.url.is_postgres() {
            Box::new(postgres::Client::connect(&self)?)
        } else {
            Box::new(https::Client::new(&self, PATIENCE)?)
        })
    }

    fn exchange(&self, store: &Store, erase_copies: EraseCopies) -> Result<Tally> {
        let target = self.clone();
        let remote = patiently(move || target.connect())?;
        let (mut cursors, mut tally) = (self.cursors(store)?, Tally::default());
        if cursors.epoch != remote.epoch() {
            cursors =
                Cursors { target: cursors.target, epoch: remote.epoch(), ..Cursors::default() };
        }
        let mut remote = if self.settings.read_only {
            remote
        } else {
            self.send(store, remote, &mut cursors, &mut tally)?
        };
        loop {
            let after = cursors.received;
            let (received, same) = patiently(move || Ok((remote.receive(after)?, remote)))?;
            let Some((changes, next)) = received else { break };
            (remote, cursors.received) = (same, next);
            tally.received += store.write(|| {
                store.set_cell(CURSORS, &cursors)?;
                apply(store, erase_copies, changes)
            })?;
            store.keep_up()?;
        }
        store.set_cell(CURSORS, &cursors).map(|()| tally)
    }

    fn send(
        &self,
        store: &Store,
        mut remote: Box<dyn Remote>,
        cursors: &mut Cursors,
        tally: &mut Tally,
    ) -> Result<Box<dyn Remote>> {
        let author = std::cell::LazyCell::new(|| self.author());
        loop {
            let mut changes = self.next_batch(store, cursors)?;
            let count = changes.items.len() + changes.deleted.len();
            if count == 0 {
                return Ok(remote);
            }
            changes.items.iter_mut().for_each(|item| item.author = Some(author.clone()));
            remote = patiently(move || remote.send(changes).map(|()| remote))?;
            store.set_cell(CURSORS, cursors)?;
            tally.sent += count;
        }
    }

    /// Moves the cursors past the batch.
    fn next_batch(&self, store: &Store, cursors: &mut Cursors) -> Result<Changes> {
        let (mut changes, mut bytes) = (Changes::default(), 0);
        let sql = "SELECT number, id FROM deletions WHERE number > ? ORDER BY number LIMIT ?";
        store.each_row(sql, (cursors.deletions, BATCH_ITEMS as i64), |row| {
            cursors.deletions = row.get(0)?;
            row.get::<_, String>(1)?.try_into().map(|id| changes.deleted.push(id))
        })?;
        store.visit(Filter::After(cursors.items), |stored| {
            cursors.items = stored.number;
            if stored.item.author.is_none() && self.carries(stored.item.kind) {
                bytes += stored.item.text.len();
                // Scrubbed again, since the detectors may have improved since it was stored.
                changes.items.push(stored.item.cleaned());
            }
            let is_full = changes.items.len() == BATCH_ITEMS || bytes >= BATCH_BYTES;
            Ok(if is_full { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(changes)
    }

    fn author(&self) -> String {
        let from_git = || {
            let name = git::output(&self.root, ["config", "user.name"]).ok()?;
            Some(text::one_line(&String::from_utf8_lossy(&name))).filter(|name| !name.is_empty())
        };
        let author = self.settings.author.clone().or_else(from_git);
        author.or_else(|| std::env::var("USER").ok()).unwrap_or_else(|| "unknown".into())
    }
}

/// Says how many of the changes were news.
fn apply(store: &Store, erase_copies: EraseCopies, changes: Changes) -> Result<usize> {
    let mut gone = Vec::new();
    for id in &changes.deleted {
        gone.extend(store.items(Filter::IdStartingWith(id.as_str()))?);
        store.remove(id)?;
    }
    let mut news = gone.len();
    if !gone.is_empty() {
        erase_copies(&Selection::Items(gone))?;
    }
    for item in changes.items {
        news += usize::from(store.add_if_new(&foreign(item))?);
    }
    Ok(news)
}

/// The PostgreSQL client would wait for ever on a server that has gone silent.
fn patiently<T: Send + 'static>(step: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    Pending::start(PATIENCE, step).wait()
}
