//! What git holds. It is asked when HEAD has moved, and when reading the files would take longer.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use hookwright_base::git;

use super::Scan;
use super::listing::Unlisted;
use crate::authorship::Owner;
use crate::repository::{self, Repository, Staged, Tree, mercurial};
use crate::store::table::{self, Kept};
use crate::version::{SECOND, Time};

/// Git may take this long however late the scan is, since its answer spares much copying.
const GIT_PATIENCE: Duration = Duration::from_secs(1);
/// After git has failed or been too slow, files are copied without asking for this long.
const GIT_PAUSE: Time = 30 * SECOND;
/// Below both of these, reading the files is quicker than asking git.
const MANY_FILES: usize = 300;
const MANY_BYTES: u64 = 4 << 20;

impl Scan<'_> {
    pub(super) fn ask_git<T>(&mut self, question: impl FnOnce(&Path) -> Result<T>) -> Option<T> {
        if self.started.abs_diff(self.state.git_failed) < GIT_PAUSE as u64 {
            return None;
        }
        let patience = (self.until.saturating_duration_since(Instant::now()) / 2).max(GIT_PATIENCE);
        let asked = Instant::now();
        let answer = git::within(patience, || question(self.root)).ok();
        if answer.is_none() && asked.elapsed() >= patience / 2 {
            self.state.git_failed = self.started;
        }
        // A slow git must not leave the files without time to be copied.
        if !self.patience.is_zero() {
            self.until += asked.elapsed().min(GIT_PATIENCE);
        }
        answer
    }

    pub(super) fn notice_repository(&mut self, folder: &OsStr, name: &OsStr) {
        if repository::is_own_folder(name) {
            let known = self.state.repositories.get(folder);
            // Git is preferred where another tool shares the folder with it.
            if known.is_none_or(|known| known.name != name && name == ".git") {
                self.state.repositories.insert(folder.to_owned(), Repository::new(name));
            }
        }
    }

    /// The top of the git checkout that a path is in.
    pub(super) fn repository_of(&self, path: &OsStr) -> Option<OsString> {
        let mut above = Path::new(path).ancestors().skip(1).map(Path::as_os_str);
        above
            .find(|top| self.state.repositories.get(*top).is_some_and(Repository::is_git))
            .map(OsStr::to_owned)
    }

    /// Looks at each repository, and takes over what its HEAD now holds.
    pub(super) fn follow_commits(&mut self) {
        for (top, mut repository) in self.state.repositories.clone() {
            if self.trees.contains_key(&top) {
                continue;
            }
            let Some(place) = repository.locate(&self.root.join(&top)) else {
                self.state.repositories.remove(&top);
                self.events.extend(repository.loss(&top));
                self.adopt_tree(&top, &Tree::new());
                continue;
            };
            if place.index != repository.index {
                self.changed_indexes.insert(top.clone(), place.index);
            }
            if place.stamp == repository.stamp {
                continue;
            }
            let earlier = repository.clone();
            if repository.is_mercurial() {
                repository.head = mercurial::parent(&self.root.join(&top));
            }
            if !repository.is_git() || self.follow_head(&top, &mut repository) {
                repository.settle(place, self.root);
                self.events.extend(repository.changes_since(&earlier, &top));
            }
            self.state.repositories.insert(top, repository);
        }
    }

    /// What is staged in each repository whose index has changed.
    pub(super) fn read_indexes(&mut self) -> Vec<(OsString, Vec<Staged>)> {
        let mut indexes = Vec::new();
        for (top, stamp) in std::mem::take(&mut self.changed_indexes) {
            let Some(repository) = self.state.repositories.get_mut(&top) else { continue };
            repository.index = stamp;
            let head = repository.head;
            if let Some(staged) = self.ask_git(|root| repository::staged(root, &top, head)) {
                indexes.push((top, staged));
            }
        }
        indexes
    }

    /// Says whether git has answered.
    fn follow_head(&mut self, top: &OsString, repository: &mut Repository) -> bool {
        let Some(head) = self.ask_git(|root| repository::head(&root.join(top))) else {
            return false;
        };
        if head == repository.head {
            return true;
        }
        let Some(tree) = self.ask_git(|root| repository::tree(root, top, head)) else {
            return false;
        };
        (repository.head, repository.files) = (head, tree.len() as u64);
        repository.doubtful_folders = self.doubtful_folders(&tree);
        for path in &repository.doubtful_folders {
            self.enter_tracked(path);
        }
        self.adopt_tree(top, &tree);
        self.trees.insert(top.clone(), tree);
        true
    }

    /// The folders that hold committed files although they are named like caches or build output.
    fn doubtful_folders(&self, tree: &Tree) -> BTreeSet<OsString> {
        let names = &self.settings.names;
        let folders: BTreeSet<&OsStr> = tree.keys().map(|path| table::split(path).0).collect();
        let all: BTreeSet<&OsStr> = folders
            .into_iter()
            .flat_map(|folder| Path::new(folder).ancestors().map(Path::as_os_str))
            .collect();
        let is_doubtful = |folder: &&OsStr| {
            let name = Path::new(table::split(folder).1);
            (names.is_cache)(name) || (names.is_build_output)(name)
        };
        all.into_iter().filter(is_doubtful).map(OsStr::to_owned).collect()
    }

    fn enter_tracked(&mut self, path: &OsStr) {
        if self.doubtful.iter().any(|folder| folder.path == path) {
            return;
        }
        match self.table.folder(path) {
            None => self.enter(Unlisted::old(path), false),
            Some(folder) if folder.is_shallow => {
                self.leave_out(path, Kept::LeftOut);
                self.enter(Unlisted::old(path), false);
            }
            Some(folder) if folder.is_output => {
                for below in self.table.paths_below(path) {
                    if let Some(folder) = self.table.edit(&below) {
                        folder.is_output = false;
                    }
                }
            }
            Some(_) => {}
        }
    }

    /// Notes for each file what HEAD holds. One that git no longer holds is read and copied.
    fn adopt_tree(&mut self, top: &OsStr, tree: &Tree) {
        let nested: Vec<OsString> = self
            .state
            .repositories
            .iter()
            .filter(|(inner, repository)| {
                repository.is_git() && *inner != top && table::is_within(inner, top)
            })
            .map(|(inner, _)| inner.clone())
            .collect();
        let mut released = Vec::new();
        for folder in self.table.paths_below(top) {
            if nested.iter().any(|inner| table::is_within(&folder, inner)) {
                continue;
            }
            let Some(record) = self.table.edit(&folder) else { continue };
            for (name, entry) in
                record.entries.iter_mut().filter(|(_, entry)| !entry.version.is_folder())
            {
                let path = table::join(&folder, name);
                let committed = tree.get(&path).copied();
                if std::mem::replace(&mut entry.committed, committed) == committed
                    || self.unread.contains_key(&path)
                {
                    continue;
                }
                if committed.is_some() && entry.version.id == committed {
                    self.state.uncount(Some(entry));
                    (entry.kept, entry.owner) = (Kept::InGit, Owner::Committed);
                    self.state.count(entry);
                } else {
                    entry.stamp = 0;
                    released.push(path);
                }
            }
        }
        for path in released {
            self.look_at_file(&path);
        }
    }

    /// Gives the unread files what HEAD holds for them, and marks those that git finds unchanged.
    pub(super) fn vouch_for_unread(&mut self) {
        let is_fresh = |(found, status): &&(super::Difference, crate::version::Status)| {
            found
                .before
                .as_ref()
                .is_none_or(|before| before.stamp != status.stamp() || before.committed.is_some())
        };
        let sizes: Vec<u64> =
            self.unread.values().filter(is_fresh).map(|(_, status)| status.size).collect();
        let is_much = sizes.len() > MANY_FILES || sizes.iter().sum::<u64>() > MANY_BYTES;
        if !is_much && self.trees.is_empty() {
            return;
        }
        let mut by_top: std::collections::BTreeMap<OsString, Vec<OsString>> =
            std::collections::BTreeMap::new();
        for path in self.unread.keys() {
            if let Some(top) = self.repository_of(path) {
                by_top.entry(top).or_default().push(path.clone());
            }
        }
        for (top, paths) in by_top {
            self.vouch(&top, &paths, is_much);
        }
    }

    fn vouch(&mut self, top: &OsStr, paths: &[OsString], ask_status: bool) {
        let head = self.state.repositories.get(top).and_then(|repository| repository.head);
        // Files that were known before need no list of HEAD's, since their entries have it.
        let has_new = paths
            .iter()
            .filter_map(|path| self.unread.get(path))
            .any(|(found, _)| found.before.is_none());
        let tree = match self.trees.remove(top) {
            None if ask_status && has_new => self.ask_git(|root| repository::tree(root, top, head)),
            tree => tree,
        };
        let mut tracked = Vec::new();
        for path in paths {
            let Some(entry) = self.table.edit_entry(path) else { continue };
            if let Some(tree) = &tree {
                entry.committed = tree.get(path).copied();
            }
            if entry.committed.is_some() {
                tracked.push(path.as_os_str());
            }
        }
        if !ask_status || tracked.is_empty() {
            return;
        }
        let Some(differing) = self.ask_git(|root| repository::differing(root, top)) else { return };
        for path in tracked {
            if !differing.contains(path)
                && let Some(entry) = self.table.edit_entry(path)
            {
                (entry.version.id, entry.kept) = (entry.committed, Kept::InGit);
            }
        }
    }
}
