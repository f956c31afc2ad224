//! Which folders are entered. A name only raises a doubt, and git has the last word.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::Scan;
use super::listing::Unlisted;
use crate::sessions::Gap;
use crate::store::table::{self, Entry, Folder, Kept};
use crate::{losses, repository};

/// Build output is saved while its folder holds no more names than this, since people keep
/// results and settings in such folders too.
const OUTPUT_LIMIT: usize = 1000;
/// How many files are watched beyond the committed ones.
const FILE_LIMIT: u64 = 200_000;
const HOME_FILE_LIMIT: u64 = 20_000;
/// Tools put one of these in a folder that they can make again.
const CACHE_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

impl Scan<'_> {
    pub(super) fn add_folder(&mut self, folder: Unlisted, mode: u32, is_in_output: bool) {
        let (parent, name) = table::split(&folder.path);
        let Some(record) = self.table.edit(parent) else { return };
        record.entries.insert(name.to_owned(), Entry::folder(mode, Kept::LeftOut));
        if repository::is_own_folder(name) && name != ".git" {
            return;
        }
        if self.is_cache(&folder.path)
            || (!is_in_output && (self.settings.names.is_build_output)(name.as_ref()))
        {
            self.doubtful.push(folder);
        } else {
            self.enter(folder, is_in_output);
        }
    }

    fn is_cache(&self, path: &OsStr) -> bool {
        (self.settings.names.is_cache)(table::split(path).1.as_ref()) || self.has_marker(path)
    }

    fn has_marker(&self, folder: &OsStr) -> bool {
        CACHE_MARKERS.iter().any(|marker| self.root.join(folder).join(marker).exists())
    }

    /// Our own state and git's, and what running programs keep in the home folder.
    pub(super) fn is_off_limits(&self, path: &OsStr) -> bool {
        let is_for_programs = (path.as_encoded_bytes().starts_with(b".") && path != ".git")
            || path == "Library"
            || path == "snap";
        (is_for_programs && self.is_home)
            || repository::is_gits(path)
            || (path.as_encoded_bytes().ends_with(b"hookwright")
                && self.store.path().starts_with(self.root.join(path)))
    }

    pub(super) fn has_room_for(&self, folder: &OsStr) -> bool {
        let files = self.state.files + self.unread.len() as u64;
        if files < HOME_FILE_LIMIT || folder.is_empty() {
            return true;
        }
        !self.is_home && files < FILE_LIMIT + self.state.committed_files()
    }

    pub(super) fn enter(&mut self, folder: Unlisted, is_output: bool) {
        if let Some(entry) = self.table.edit_entry(&folder.path) {
            entry.kept = Kept::InStore;
            self.table.set(&folder.path, Some(Folder { is_output, ..Folder::default() }));
            self.unlisted.push(folder);
        }
    }

    /// Stops watching a folder. Its files have not gone anywhere, so nothing is logged.
    pub(super) fn leave_out(&mut self, path: &OsStr, why: Kept) {
        if why == Kept::TooLarge {
            self.state.note_gap(path, Gap::TooManyFiles);
        }
        for below in self.table.paths_below(path) {
            for (name, entry) in self.table.folder(&below).unwrap_or_default().entries {
                if self.unread.remove(&table::join(&below, &name)).is_none() {
                    self.state.uncount(Some(&entry));
                }
            }
            self.table.set(&below, None);
        }
        if let Some(entry) = self.table.edit_entry(path) {
            entry.kept = why;
        }
    }

    /// Decides about the doubtful folders, asking each repository's git once.
    pub(super) fn settle_doubtful(&mut self) {
        let mut by_repository: BTreeMap<Option<OsString>, Vec<Unlisted>> = BTreeMap::new();
        for folder in std::mem::take(&mut self.doubtful) {
            by_repository.entry(self.repository_of(&folder.path)).or_default().push(folder);
        }
        for (top, folders) in by_repository {
            let paths: Vec<&OsStr> = folders.iter().map(|folder| folder.path.as_os_str()).collect();
            let ignored = top
                .as_ref()
                .and_then(|top| self.ask_git(|root| repository::ignored(root, top, &paths)));
            let tracked = top.and_then(|top| self.state.repositories.get(&top));
            let tracked =
                tracked.map(|repository| repository.doubtful_folders.clone()).unwrap_or_default();
            for folder in folders {
                let is_ignored = ignored.as_ref().map(|ignored| ignored.contains(&folder.path));
                // A plain word such as `venv` or `Caches` may as well name a folder of sources.
                let is_word = table::split(&folder.path)
                    .1
                    .as_encoded_bytes()
                    .iter()
                    .all(u8::is_ascii_alphabetic);
                let is_cache = self.is_cache(&folder.path);
                let is_sure = is_cache && (!is_word || self.has_marker(&folder.path));
                if self.table.has(&folder.path) || (is_sure && is_ignored == Some(true)) {
                    continue;
                }
                if tracked.contains(&folder.path) || (!is_cache && is_ignored == Some(false)) {
                    self.enter(folder, false);
                } else if self.is_worth_saving(&folder.path) {
                    self.enter(folder, is_sure || is_ignored != Some(false));
                } else if !is_sure {
                    self.enter_shallowly(folder);
                }
            }
        }
    }

    /// Leaves out most of the build folders that have outgrown their allowance in this scan.
    pub(super) fn drop_large_output(&mut self) {
        let grown =
            self.unread.values().filter(|(found, _)| found.is_output && found.before.is_none());
        let folders: BTreeSet<OsString> =
            grown.map(|(found, _)| table::split(&found.path).0.to_owned()).collect();
        let mut checked: Vec<OsString> = Vec::new();
        for folder in folders {
            if checked.iter().any(|top| table::is_within(&folder, top)) {
                continue;
            }
            let is_output = |up: &&Path| {
                self.table.folder(up.as_os_str()).is_some_and(|record| record.is_output)
            };
            let Some(top) = Path::new(&folder).ancestors().take_while(is_output).last() else {
                continue;
            };
            let is_shallow =
                self.table.folder(top.as_os_str()).is_some_and(|record| record.is_shallow);
            if !is_shallow && !self.is_worth_saving(top.as_os_str()) {
                self.leave_out(top.as_os_str(), Kept::LeftOut);
                self.enter_shallowly(Unlisted::old(top.as_os_str()));
            }
            checked.push(top.into());
        }
    }

    /// Whether a doubtful folder is small, or holds hardly any files of the kinds that builds make.
    fn is_worth_saving(&self, folder: &OsStr) -> bool {
        let walk = WalkDir::new(self.root.join(folder)).into_iter().flatten();
        let sample: Vec<DirEntry> = walk.take(OUTPUT_LIMIT + 1).collect();
        let is_result = |entry: &&DirEntry| {
            let name = Path::new(entry.file_name());
            name.extension().is_some()
                && !losses::is_built(name, 0)
                && !(self.settings.names.is_cache)(name)
        };
        let files = sample.iter().filter(|entry| entry.file_type().is_file());
        sample.len() <= OUTPUT_LIMIT
            || (!self.is_cache(folder)
                && files.clone().filter(is_result).count() * 10 > files.count() * 9)
    }

    fn enter_shallowly(&mut self, folder: Unlisted) {
        let (path, names) = (folder.path.clone(), self.root.join(&folder.path).read_dir());
        if names.is_ok_and(|mut names| names.nth(OUTPUT_LIMIT).is_none()) {
            self.enter(folder, true);
            if let Some(record) = self.table.edit(&path) {
                record.is_shallow = true;
            }
        }
    }
}
