//! One work tree's checkpoints, open and locked.

mod questions;
mod record;
mod repositories;
mod staging;
mod turns;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use hookwright_base::state::Folder;

use crate::Settings;
use crate::authorship::UNFINISHED_DESTROYING;
use crate::history::{self, Author, Batch};
use crate::losses::Lost;
use crate::repository::{Mirrored, Repository, mirror};
use crate::scan::{Scan, Scope};
use crate::sessions::{self, Gap, SessionKey, State, Window};
use crate::store::contents::Writer;
use crate::store::table::Table;
use crate::version::{self, Time};
pub use questions::Files;

const LOCK: &str = "lock";
const LOCK_POLL: Duration = Duration::from_millis(2);

pub struct Worktree {
    pub(crate) root: PathBuf,
    pub(crate) store: Folder,
    pub(crate) settings: Settings,
    pub(crate) table: Table,
    pub(crate) state: State,
    writer: Writer,
    /// What the next write adds to the log.
    unlogged: Vec<Batch>,
    /// The session on whose behalf it is open, and the losses that it has yet to hear of.
    session: Option<SessionKey>,
    losses: Vec<Lost>,
    /// When that session was last heard from before this event.
    last_event: Time,
    /// `None` if it is open only for reading.
    lock: Option<fs_err::File>,
}

/// Why a checkpoint is taken, which bears on who made the changes that it finds.
#[derive(Clone, Copy)]
pub(crate) enum Occasion<'a> {
    /// Nothing says that a turn is going on.
    Idle,
    InTurn,
    AfterCall(&'a Window),
    /// An undo or a redo of a turn has just written these paths.
    Restored(Author, u64, &'a HashSet<OsString>),
}

impl Worktree {
    /// Waits at most `patience` for another process to finish its checkpoint.
    pub fn lock(
        store: &Folder,
        root: &Path,
        settings: Settings,
        patience: Duration,
    ) -> Result<Self> {
        let until = Instant::now() + patience;
        let lock = loop {
            match store.try_lock(LOCK)? {
                Some(lock) => break lock,
                None if Instant::now() > until => {
                    bail!("another checkpoint of this project is taking too long")
                }
                None => std::thread::sleep(LOCK_POLL),
            }
        };
        let mut worktree = Self::of(store, root, settings, Table::open(store)?);
        worktree.lock = Some(lock);
        Ok(worktree)
    }

    /// Opens it without writing anything, then or later. `None` if there has been no checkpoint.
    pub fn read(store: &Folder, root: &Path, settings: Settings) -> Result<Option<Self>> {
        Ok(Table::open_to_read(store)?.map(|table| Self::of(store, root, settings, table)))
    }

    fn of(store: &Folder, root: &Path, settings: Settings, mut table: Table) -> Self {
        let mut state: State = postcard::from_bytes(table.state()).unwrap_or_else(|_| {
            // All of the table can be had from the disk again, but the log's numbers must go on.
            for path in table.paths_below("".as_ref()) {
                table.set(&path, None);
            }
            let logged = history::read(store, 0).unwrap_or_default();
            State::after_turn(logged.iter().map(|batch| batch.turn).max().unwrap_or_default())
        });
        // An empty root stands for wherever the work tree was last seen.
        if !root.as_os_str().is_empty() {
            (state.root, state.keep) = (root.into(), version::nanoseconds(settings.keep));
        }
        Self {
            root: state.root.clone().into(),
            store: store.clone(),
            settings,
            table,
            state,
            writer: Writer::new(store, settings.copies),
            unlogged: Vec::new(),
            session: None,
            losses: Vec::new(),
            last_event: version::now(),
            lock: None,
        }
    }

    /// Acts for one of the agent's sessions from here on.
    pub fn in_session(mut self, name: &str) -> Self {
        let key = sessions::key_of(name);
        self.session = Some(key);
        let earlier = self.state.sessions.get(&key).map(|session| session.seen);
        let session = self.state.session(key);
        name.clone_into(&mut session.name);
        match earlier {
            Some(seen) => self.last_event = seen,
            None => session.log_start = history::length(&self.store).unwrap_or_default(),
        }
        self
    }

    /// Whether any session is at work in the work tree of this store.
    pub fn has_live_session(store: &Folder) -> bool {
        let table = Table::open_to_read(store).ok().flatten();
        let state = table.and_then(|table| postcard::from_bytes::<State>(table.state()).ok());
        state.is_some_and(|state| state.has_live_session_besides(None))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn store(&self) -> &Folder {
        &self.store
    }

    /// Takes a checkpoint in the course of a turn. Whatever is not copied within `patience` is left
    /// as a backlog.
    pub fn checkpoint(&mut self, scope: Scope, patience: Duration) -> Result<()> {
        self.take(scope, Occasion::InTurn, patience)
    }

    /// Takes a checkpoint at a time when no turn may be going on.
    pub fn catch_up(&mut self, patience: Duration) -> Result<()> {
        self.take(Scope::All, Occasion::Idle, patience)
    }

    pub(crate) fn take(
        &mut self,
        scope: Scope,
        occasion: Occasion,
        patience: Duration,
    ) -> Result<()> {
        // Large files are copied straight to the disk, which a reader must not do.
        let patience = if self.lock.is_some() { patience } else { Duration::ZERO };
        let until = Instant::now() + patience;
        let scope = if self.table.has("".as_ref()) { scope } else { Scope::All };
        let parts = (&mut self.table, &mut self.state, &mut self.writer);
        let scanned =
            Scan::new((&self.root, &self.store), &self.settings, parts, patience).run(scope)?;
        self.record(scanned, occasion);
        if matches!(scope, Scope::All) {
            let now = version::now();
            self.state.calls.retain(|call| {
                call.lingers || (call.end.is_none() && now - call.start < UNFINISHED_DESTROYING)
            });
        }
        // Copies come first: they must not wait for a mirror, nor fail with one.
        if self.table.is_edited() || !self.unlogged.is_empty() {
            self.write()?;
        }
        self.update_mirrors(until)
    }

    fn update_mirrors(&mut self, until: Instant) -> Result<()> {
        if self.lock.is_none() || !self.settings.copies {
            return Ok(());
        }
        let room = self.settings.call_limit.min(self.settings.store_limit / 4);
        let mut too_large = Vec::new();
        for repository in
            self.state.repositories.values_mut().filter(|found| found.needs_mirroring())
        {
            let mirror = self
                .store
                .child(mirror::FOLDER)
                .child(repository.mirror.as_deref().unwrap_or_default());
            // After a failure it is tried again only once the repository has changed.
            let earlier = std::mem::replace(&mut repository.mirrored, Mirrored::TooLarge);
            let updated = mirror::update(
                &self.root.join(&repository.folder),
                mirror.create()?,
                earlier,
                room,
                until,
            );
            repository.mirrored = updated.context("cannot copy the repository's history")?;
            if repository.mirrored == Mirrored::TooLarge {
                // This fails unless it is empty. An older history is better than none.
                let _ = std::fs::remove_dir(mirror.path());
                too_large.push(repository.folder.clone());
            }
        }
        for folder in too_large {
            self.state.note_gap(&folder, Gap::History);
        }
        Ok(())
    }

    /// Writes all that has been found. The table goes last, so that a kill in between only makes
    /// the next checkpoint find the same again.
    pub fn write(&mut self) -> Result<()> {
        if self.lock.is_none() {
            return Ok(());
        }
        self.writer.flush()?;
        self.state.added_since_pruning +=
            std::mem::take(&mut self.writer.bytes) + history::append(&self.store, &self.unlogged)?;
        self.unlogged.clear();
        self.table.write(&postcard::to_stdvec(&self.state)?)?;
        self.table.compact()
    }

    /// Whether files or history still wait to be copied.
    pub fn has_backlog(&self) -> bool {
        self.state.has_backlog
            || (self.settings.copies
                && self.state.repositories.values().any(Repository::needs_mirroring))
    }

    /// Whether so much has been added that the store may be past its limit. It says so once.
    pub fn asks_for_pruning(&mut self) -> bool {
        let is_due = self.state.added_since_pruning > self.settings.store_limit / 10;
        if is_due {
            self.state.added_since_pruning = 0;
        }
        is_due
    }
}
