//! Sends what is new here and stores what is new there.
//!
//! A cursor moves only after the other side has a batch, and both sides ignore an id they have,
//! so a sync may break off anywhere. For the same reason a machine can simply start over when the
//! remote turns out to have lost something, as it has after a restore from a backup.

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
const TRACED_ROWS: usize = 8;
const CURSORS: &str = "cursors";

#[derive(Default)]
pub struct Changes {
    pub items: Vec<Item>,
    pub deleted: Vec<Id>,
}

/// A row's id, its number, and the transaction that wrote it. After a restore another row can get
/// the same number, and the same item can be sent again, but not all three come together.
pub type Row = (String, i64, String);

#[derive(Default)]
pub struct Batch {
    pub changes: Changes,
    /// In the order of their numbers.
    pub rows: Vec<Row>,
}

/// The last of what was exchanged, by which to tell that the remote has lost nothing since.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Trace {
    /// An id, and whether it was sent as a deletion.
    pub sent: Option<(String, bool)>,
    pub received: Vec<Row>,
}

pub trait Remote: Send {
    /// Changes when the remote has lost its data, so that all is sent again.
    fn epoch(&self) -> String {
        String::new()
    }

    fn still_holds(&mut self, _: &Trace) -> Result<bool> {
        Ok(true)
    }

    fn send(&mut self, changes: Changes) -> Result<()>;

    /// The next changes past a row's number; none at the end.
    fn receive(&mut self, _after: i64) -> Result<Batch> {
        Ok(Batch::default())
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
    #[serde(default)]
    trace: Trace,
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
        if self.settings.read_only {
            return Ok(0);
        }
        let Cursors { items, deletions, .. } = self.cursors(store)?;
        let sql = "SELECT (SELECT count(*) FROM deletions WHERE number > ?) + count(*) FROM items \
            WHERE number > ? AND author IS NULL AND (? OR importance IS NOT NULL)";
        let waiting = store.value::<u32>(sql, (deletions, items, self.settings.messages))?;
        Ok(waiting.unwrap_or(0) as usize)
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
        let mut remote = patiently(move || target.connect())?;
        let (mut cursors, mut tally) = (self.cursors(store)?, Tally::default());
        // Version 0.1.0 kept no trace, so nothing vouches for its cursors.
        let is_traced = cursors.received == 0 || !cursors.trace.received.is_empty();
        let mut is_intact = is_traced && cursors.epoch == remote.epoch();
        if is_intact {
            let trace = cursors.trace.clone();
            (is_intact, remote) = patiently(move || Ok((remote.still_holds(&trace)?, remote)))?;
        }
        if !is_intact {
            cursors =
                Cursors { target: cursors.target, epoch: remote.epoch(), ..Cursors::default() };
        }
        if !self.settings.read_only {
            remote = self.send(store, remote, &mut cursors, &mut tally)?;
        }
        loop {
            let after = cursors.received;
            let (Batch { changes, rows }, same) =
                patiently(move || Ok((remote.receive(after)?, remote)))?;
            let Some((_, last, _)) = rows.last() else { break };
            (remote, cursors.received) = (same, *last);
            let traced = &mut cursors.trace.received;
            traced.extend(rows);
            traced.drain(..traced.len().saturating_sub(TRACED_ROWS));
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
            for item in &mut changes.items {
                item.author = Some(author.clone());
            }
            let last_item = changes.items.last().map(|item| (item.id.as_str().to_owned(), false));
            cursors.trace.sent =
                last_item.or_else(|| Some((changes.deleted.last()?.as_str().to_owned(), true)));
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
        store.bar(id)?;
    }
    if !changes.deleted.is_empty() {
        store.delete(&changes.deleted)?;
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
