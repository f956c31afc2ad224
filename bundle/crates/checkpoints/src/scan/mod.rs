//! Brings the table up to date with the disk, and says what differed.

mod check;
mod commits;
mod folders;
mod listing;
mod reverts;
mod save;

use std::collections::{BTreeMap, BinaryHeap};
use std::ffi::{OsStr, OsString};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use hookwright_base::{files, places, state};
use rustix::fs::{Mode, OFlags};

use crate::Settings;
use crate::repository::{Event, Staged, Tree};
use crate::sessions::State;
use crate::store::contents::Writer;
use crate::store::table::{self, Entry, Folder, Table, Watch};
use crate::version::{self, Status, Time, Version};
use check::{Depth, Stale};
use listing::Unlisted;

/// About how many small files can be copied in that time.
const BACKLOG_A_MILLISECOND: usize = 30;

#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    All,
    /// Leaves out committed files whose folder is unchanged. The next full scan finds a write to
    /// one of them, and tells its author by its time.
    Uncommitted,
    /// Only these files, by absolute path.
    Files(&'a [PathBuf]),
}

/// A path at which the disk differed from the table.
#[derive(Debug)]
pub struct Difference {
    pub path: OsString,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
    /// When it came to be so, or for a removal the latest that it can have been.
    pub at: Time,
    /// False for what is seen for the first time only because its folder had never been listed.
    pub is_news: bool,
    pub is_output: bool,
}

impl Difference {
    pub fn versions(&self) -> (Option<&Version>, Option<&Version>) {
        (
            self.before.as_ref().map(|entry| &entry.version),
            self.after.as_ref().map(|entry| &entry.version),
        )
    }

    pub fn is_folder(&self) -> bool {
        let (before, after) = self.versions();
        before.or(after).is_some_and(Version::is_folder)
    }

    /// False if only the file's times have changed.
    pub fn is_change(&self) -> bool {
        let (before, after) = self.versions();
        !version::same(before, after)
    }

    pub fn keeps_content(&self) -> bool {
        matches!(self.versions(), (Some(before), Some(after)) if before.has_content_of(after))
    }
}

/// What a scan has found.
pub struct Scanned {
    pub differences: Vec<Difference>,
    pub events: Vec<Event>,
    /// By repository, all that is staged where the index has changed.
    pub indexes: Vec<(OsString, Vec<Staged>)>,
}

pub struct Scan<'a> {
    root: &'a Path,
    store: &'a state::Folder,
    settings: &'a Settings,
    table: &'a mut Table,
    state: &'a mut State,
    writer: &'a mut Writer,
    is_home: bool,
    started: Time,
    /// What is not done by then is left for the next scan.
    until: Instant,
    patience: Duration,
    depth: Depth,
    /// The folders to list for the first time.
    unlisted: BinaryHeap<Unlisted>,
    /// New folders whose name says that they may hold no work.
    doubtful: Vec<Unlisted>,
    /// The files to read, which already have their new entry in the table.
    unread: BTreeMap<OsString, (Difference, Status)>,
    differences: Vec<Difference>,
    events: Vec<Event>,
    /// What HEAD holds in the repositories that git has been asked about.
    trees: BTreeMap<OsString, Tree>,
    /// The new stamps of the indexes that have changed.
    changed_indexes: BTreeMap<OsString, u64>,
}

impl<'a> Scan<'a> {
    pub fn new(
        (root, store): (&'a Path, &'a state::Folder),
        settings: &'a Settings,
        (table, state, writer): (&'a mut Table, &'a mut State, &'a mut Writer),
        patience: Duration,
    ) -> Self {
        Self {
            root,
            store,
            settings,
            table,
            state,
            writer,
            is_home: places::home().is_some_and(|home| {
                home.file_name() == root.file_name() && files::resolve(&home) == root
            }),
            started: version::now(),
            until: Instant::now() + patience,
            patience,
            depth: Depth::All,
            unlisted: BinaryHeap::new(),
            doubtful: Vec::new(),
            unread: BTreeMap::new(),
            differences: Vec::new(),
            events: Vec::new(),
            trees: BTreeMap::new(),
            changed_indexes: BTreeMap::new(),
        }
    }

    pub fn run(mut self, scope: Scope) -> Result<Scanned> {
        let top = OsStr::new("");
        if !self.table.has(top) {
            self.table.set(top, Some(Folder::default()));
            self.unlisted.push(Unlisted::old(top));
            (self.state.files, self.state.copied) = (0, 0);
        }
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        match rustix::fs::open(self.root, flags, Mode::empty()) {
            Ok(root) => self.compare(&root, scope),
            Err(rustix::io::Errno::NOENT | rustix::io::Errno::NOTDIR) => {
                self.forget_entries(top, &[], self.started);
                self.follow_commits();
            }
            Err(error) => {
                return Err(error).with_context(|| format!("cannot open {}", self.root.display()));
            }
        }
        // However long the search has taken, the copying gets its share.
        self.until = self.until.max(Instant::now() + self.patience / 3);
        self.save_unread();
        self.ask_mercurial();
        // A file tool stages nothing, so it need not wait for git.
        let indexes =
            if matches!(scope, Scope::Files(_)) { Vec::new() } else { self.read_indexes() };
        Ok(Scanned { differences: self.differences, events: self.events, indexes })
    }

    fn compare(&mut self, root: &OwnedFd, scope: Scope) {
        match scope {
            Scope::Files(paths) => self.look_at_paths(paths),
            Scope::Uncommitted => self.look_at_stale(root, Depth::Uncommitted),
            Scope::All => {
                let limits = version::mix(self.settings.call_limit, self.settings.store_limit);
                let has_new_limits = std::mem::replace(&mut self.state.limits, limits) != limits;
                let had_backlog = std::mem::take(&mut self.state.has_backlog);
                self.look_at_stale(root, if has_new_limits { Depth::Retry } else { Depth::All });
                if had_backlog {
                    self.look_at_backlog();
                }
            }
        }
        loop {
            self.list_new_folders(root);
            self.follow_commits();
            self.settle_doubtful();
            if self.unlisted.is_empty() {
                break;
            }
        }
        self.drop_large_output();
    }

    fn look_at_stale(&mut self, root: &OwnedFd, depth: Depth) {
        self.depth = depth;
        let records = self.table.records();
        let unwatched = if depth == Depth::Uncommitted { self.state.committed_files() } else { 0 };
        let calls = records.len() as u64 * 2 + self.state.files.saturating_sub(unwatched);
        for (path, stale) in check::stale_folders(root, &records, depth, calls) {
            match stale {
                Stale::Listing => self.unlisted_or_list(root, &path),
                Stale::Files(names) => {
                    for name in names {
                        self.look_at_file(&table::join(&path, &name));
                    }
                }
            }
        }
    }

    /// Takes up as many waiting files as there may be time for, small ones first.
    fn look_at_backlog(&mut self) {
        let quota = self.patience.as_millis() as usize * BACKLOG_A_MILLISECOND;
        let records = self.table.records();
        let mut waiting = Vec::new();
        for wanted in [Watch::WaitingSmall, Watch::WaitingLarge] {
            for record in records.iter().filter(|record| record.has_uncommitted) {
                let names = record
                    .names()
                    .filter(|(_, _, watch)| *watch == wanted)
                    .take(quota + 1 - waiting.len());
                waiting.extend(names.map(|(name, ..)| {
                    table::join(record.path, OsStr::from_bytes(name.to_bytes()))
                }));
            }
        }
        self.state.has_backlog |= waiting.len() > quota;
        self.depth = Depth::Backlog;
        for path in waiting {
            self.look_at_file(&path);
        }
    }

    /// A folder that an earlier scan had no time for waits its turn among the new ones.
    fn unlisted_or_list(&mut self, root: &OwnedFd, path: &OsStr) {
        match self.table.edit(path) {
            Some(folder) if folder.mode == 0 => self.unlisted.push(Unlisted::old(path)),
            Some(_) => self.list(root, &Unlisted::old(path)),
            None => {}
        }
    }

    fn look_at_paths(&mut self, paths: &[PathBuf]) {
        for path in paths {
            let Ok(path) = path.strip_prefix(self.root) else { continue };
            // Below a folder that the table lacks, that folder is what has changed.
            let has_known_parent =
                |path: &&Path| path.parent().is_some_and(|up| self.table.has(up.as_os_str()));
            if let Some(first_unknown) = path.ancestors().find(has_known_parent) {
                self.look_at_file(first_unknown.as_os_str());
            }
        }
    }

    fn is_late(&self) -> bool {
        Instant::now() >= self.until
    }
}
