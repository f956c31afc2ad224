//! What others ask of a work tree: whose a file is, whether it is saved, and what a turn changed.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Worktree;
use crate::authorship::{Origin, Owner};
use crate::history::{self, Batch, Step, Turn};
use crate::repository::{self, Mirrored, mirror};
use crate::store::Reader;
use crate::store::table::{self, Entry, Kept, Lookup};
use crate::version::{self, Status, Version};

/// The files as the last checkpoint saw them. Paths are absolute, with their folders resolved.
pub struct Files<'a> {
    worktree: &'a Worktree,
    lookup: Lookup<'a>,
}

impl Worktree {
    pub fn files(&self) -> Files<'_> {
        Files { worktree: self, lookup: Lookup::new(&self.table) }
    }

    /// Newest first.
    pub fn turns(&self) -> Result<Vec<Turn>> {
        Ok(history::turns(&self.batches()?).collect())
    }

    /// The whole log, with what could not be written to it.
    pub(crate) fn batches(&self) -> Result<Vec<Batch>> {
        let mut batches = history::read(&self.store, 0)?;
        batches.extend(self.unlogged.iter().cloned());
        Ok(batches)
    }

    /// What differs from when this session's turn began, whoever changed it.
    pub fn changes_this_turn(&self) -> Result<Vec<Step>> {
        let session = self.session.and_then(|key| self.state.sessions.get(&key));
        let logged = history::read(&self.store, session.map_or(0, |session| session.log_start))?;
        Ok(history::steps(logged.iter().chain(&self.unlogged).flat_map(|batch| &batch.changes)))
    }

    /// Those of the paths, from the top of the work tree, that git ignores.
    pub fn ignored(&self, paths: &[&OsStr]) -> Result<HashSet<OsString>> {
        let mut ignored = HashSet::new();
        let mut left = paths.to_vec();
        // The innermost repository comes first, and alone speaks for its files.
        for (top, _) in self
            .state
            .repositories
            .iter()
            .rev()
            .filter(|(_, found)| found.is_git() && found.mirror.is_some())
        {
            let inside: Vec<&OsStr> =
                left.extract_if(.., |path| table::is_within(path, top)).collect();
            if !inside.is_empty() {
                ignored.extend(repository::ignored(&self.root, top, &inside)?);
            }
        }
        Ok(ignored)
    }

    pub fn reader(&self) -> Result<Reader> {
        Reader::open(&self.store, self.git_folders()?)
    }

    /// The repositories' own folders, and then their mirrors.
    pub(super) fn git_folders(&self) -> Result<Vec<PathBuf>> {
        let repositories =
            self.state.repositories.values().filter(|repository| repository.is_git());
        let mut git_folders: Vec<PathBuf> =
            repositories.map(|repository| self.root.join(&repository.folder)).collect();
        git_folders.extend(
            self.store
                .child(mirror::FOLDER)
                .children()?
                .iter()
                .map(|mirror| mirror.path().to_owned()),
        );
        Ok(git_folders)
    }
}

impl Files<'_> {
    fn inside<'p>(&self, path: &'p Path) -> Option<&'p OsStr> {
        let root = self.worktree.root.as_os_str();
        let rest = path.as_os_str().as_bytes().strip_prefix(root.as_bytes())?;
        Some(OsStr::from_bytes(if rest.is_empty() { rest } else { rest.strip_prefix(b"/")? }))
    }

    /// The file's version, if there is a copy of it as it is now.
    pub fn saved_version(&mut self, path: &Path) -> Option<Version> {
        let entry = self.lookup.entry(self.inside(path)?)?;
        let is_current = Status::of(path)
            .is_ok_and(|status| version::same(Some(&status.version()), Some(&entry.version)));
        (is_current && entry.is_saved() && !entry.version.is_folder()).then_some(entry.version)
    }

    /// Whether undoing the turn would bring back all that is at this path, but for caches.
    pub fn is_saved(&mut self, path: &Path) -> bool {
        let Some(path) = self.inside(path) else { return false };
        if let Some(entry) = self.lookup.entry(path)
            && !entry.version.is_folder()
        {
            return entry.is_saved();
        }
        let mut repositories = self
            .worktree
            .state
            .repositories
            .values()
            .filter(|found| table::is_within(&found.folder, path));
        let is_history = repositories.clone().any(|found| found.folder == path);
        let is_whole = |entry: &Entry| entry.is_saved() || entry.kept == Kept::LeftOut;
        repositories.all(|found| matches!(found.mirrored, Mirrored::Current(_)))
            && (is_history || self.holds_only(path, is_whole))
    }

    /// Whether it is work that ought to have a copy and has none, or holds such.
    pub fn is_unprotected(&mut self, path: &Path) -> bool {
        let Some(path) = self.inside(path) else { return false };
        let is_fine = |entry: &Entry| entry.is_saved() || entry.kept == Kept::LeftOut;
        for up in Path::new(path).ancestors().map(Path::as_os_str) {
            match self.lookup.entry(up) {
                Some(entry) if !is_fine(entry) => return true,
                // The folder is watched, and yet the scan has not come to this path.
                Some(entry) if entry.version.is_folder() && entry.kept == Kept::InStore => {
                    return up != path || !self.holds_only(path, is_fine);
                }
                Some(_) => return false,
                None => {}
            }
        }
        false
    }

    /// Whether the folder is watched, has been listed all through, and holds only such entries.
    fn holds_only(&mut self, folder: &OsStr, is_fine: impl Fn(&Entry) -> bool) -> bool {
        let folders = self.worktree.table.paths_below(folder);
        !folders.is_empty()
            && folders.iter().all(|path| {
                self.lookup
                    .folder(path)
                    .is_some_and(|found| found.mode != 0 && found.entries.values().all(&is_fine))
            })
    }

    /// A folder is the agent's only if all in it is.
    pub fn origin(&mut self, path: &Path) -> Origin {
        let Some(session) = self.worktree.session else { return Origin::Other };
        let Some(path) = self.inside(path) else {
            let is_made = self
                .worktree
                .state
                .sessions
                .get(&session)
                .is_some_and(|known| known.outside.is_made(path));
            return if is_made { Origin::Made } else { Origin::Other };
        };
        let repositories = &self.worktree.state.repositories;
        if let Some(repository) = repositories
            .values()
            .find(|found| !found.folder.is_empty() && table::is_within(path, &found.folder))
        {
            return repository.owner.origin(session);
        }
        let Some(entry) = self.lookup.entry(path) else { return Origin::Other };
        // The agent's copy of the person's file may be the last one by now.
        let known = self.worktree.state.sessions.get(&session);
        let origin = |entry: &Entry| {
            let former = known.and_then(|known| known.former_owner(entry, session));
            entry
                .owner
                .origin(session)
                .max(former.map_or(Origin::Made, |owner| owner.origin(session)))
        };
        if !entry.version.is_folder() {
            return origin(entry);
        }
        let is_own = |entry: &Entry| {
            let is_only_a_name = entry.version.is_folder() && entry.kept != Kept::TooLarge;
            is_only_a_name || entry.owner == Owner::Committed || origin(entry) == Origin::Made
        };
        let mut nested =
            repositories.values().filter(|found| table::is_within(&found.folder, path));
        if nested.all(|found| found.owner.origin(session) == Origin::Made)
            && self.holds_only(path, is_own)
        {
            Origin::Made
        } else {
            Origin::Other
        }
    }

    /// Whether `copy` holds the file as the person had it, and only this session has changed it since.
    pub fn is_copy_from_before_edits(&mut self, copy: &Path, path: &Path) -> bool {
        let owner =
            self.inside(path).and_then(|path| self.lookup.entry(path)).map(|entry| entry.owner);
        let Some(Owner::Shared { session, persons: Some(persons) }) = owner else { return false };
        Some(session) == self.worktree.session
            && copy.is_file()
            && crate::Id::of_file(copy).is_ok_and(|id| id == persons)
    }
}
