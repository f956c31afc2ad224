//! Gathers the entries of a snapshot, copying within a budget what no checkpoint holds.

use std::collections::HashSet;
use std::fs::Metadata;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use walkdir::WalkDir;

use super::{Content, Entry, Store};
use crate::worktree::Files;
use crate::{MEGABYTE, Names};

pub struct Budget {
    bytes: u64,
    entries: usize,
    until: Option<Instant>,
}

impl Budget {
    pub const UNLIMITED: Self = Self { bytes: u64::MAX, entries: usize::MAX, until: None };

    pub fn new(bytes: u64, patience: Duration) -> Self {
        Self { bytes, entries: 20_000, until: Some(Instant::now() + patience) }
    }

    /// Nobody is asked about scratch files, so they must not make the call slow.
    pub fn shrink_for_scratch(&mut self) {
        self.bytes = self.bytes.min(10 * MEGABYTE);
        self.entries = self.entries.min(500);
    }

    fn is_spent(&self) -> bool {
        self.entries == 0 || self.until.is_some_and(|until| Instant::now() > until)
    }
}

pub struct Capture<'a> {
    store: &'a Store,
    /// Of a checkpoint that has just been taken.
    checkpointed: Option<Files<'a>>,
    names: Names,
    pub budget: Budget,
    pub entries: Vec<Entry>,
    seen: HashSet<PathBuf>,
}

impl<'a> Capture<'a> {
    pub fn new(
        store: &'a Store,
        checkpointed: Option<Files<'a>>,
        names: Names,
        budget: Budget,
    ) -> Self {
        Self { store, checkpointed, names, budget, entries: Vec::new(), seen: HashSet::new() }
    }

    /// Says whether all of it was saved. Links are saved as links, and caches within a folder are
    /// left out. Only a failure of the store is an error.
    pub fn add_all<'p>(&mut self, paths: impl Iterator<Item = &'p Path>) -> Result<bool> {
        let is_cache = self.names.is_cache;
        let is_wanted =
            |found: &walkdir::DirEntry| found.depth() == 0 || !is_cache(found.file_name().as_ref());
        let walk = |path| WalkDir::new(path).follow_root_links(false).sort_by_file_name();
        let mut complete = true;
        for found in paths.flat_map(|path| walk(path).into_iter().filter_entry(is_wanted)) {
            if self.budget.is_spent() {
                return Ok(false);
            }
            complete &=
                match found.map(|found| (found.path().symlink_metadata(), found.into_path())) {
                    Ok((Ok(metadata), path)) => self.add(path, &metadata)?,
                    Ok((Err(error), _)) => is_missing(error.kind()),
                    Err(error) => error.io_error().is_some_and(|error| is_missing(error.kind())),
                };
        }
        Ok(complete)
    }

    fn add(&mut self, path: PathBuf, metadata: &Metadata) -> Result<bool> {
        // Sockets, pipes and devices hold nothing.
        let is_special = !(metadata.is_file() || metadata.is_dir() || metadata.is_symlink());
        if is_special || !self.seen.insert(path.clone()) {
            return Ok(true);
        }
        self.budget.entries -= 1;
        let mode = metadata.permissions().mode() & 0o7777;
        let content = if metadata.is_dir() {
            Content::Folder { mode }
        } else if metadata.is_symlink()
            && let Ok(target) = path.read_link()
        {
            Content::Link(target)
        } else if let Some(version) =
            self.checkpointed.as_mut().and_then(|files| files.saved_version(&path))
        {
            Content::of(&version)
        } else if metadata.len() <= self.budget.bytes
            && let Ok(bytes) = std::fs::read(&path)
        {
            self.budget.bytes -= metadata.len();
            Content::File { digest: self.store.put(&bytes)?, size: bytes.len() as u64, mode }
        } else {
            return Ok(false);
        };
        self.entries.push(Entry { path, content });
        Ok(true)
    }
}

fn is_missing(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory)
}
