//! Watches over staged versions, which git drops from its index without touching any file.
//!
//! Their content stays in the repository's objects and in its mirror, so only their ids are kept here.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};

use hookwright_base::git;

use super::record::GIT_PATIENCE;
use super::{Occasion, Worktree};
use crate::authorship::{Culprit, Moves, Origin, Owner};
use crate::losses::{self, Harm, Lost};
use crate::repository::{self, Staged};
use crate::scan::Difference;
use crate::store::table::Lookup;
use crate::version::{self, Id, Version};

/// How many versions are watched in one repository. Those that no file holds come first.
const WATCH_LIMIT: usize = 100;

impl Worktree {
    /// Takes in what each changed index now holds, and gives the work that the agent has dropped from it.
    pub(super) fn record_staging(
        &mut self,
        indexes: Vec<(OsString, Vec<Staged>)>,
        changes: &[Difference],
        moves: &Moves,
        occasion: Occasion,
    ) -> Vec<(Culprit, Lost)> {
        let harmed: HashMap<&OsStr, Option<Id>> = changes
            .iter()
            .filter(|change| losses::harm(change, moves).is_some())
            .map(|change| (&*change.path, change.versions().0.and_then(|before| before.id)))
            .collect();
        // Where the file held the same, its own loss speaks for both.
        for repository in self.state.repositories.values_mut() {
            for staged in &mut repository.staged {
                if harmed.get(&*staged.path) == Some(&Some(staged.id)) {
                    staged.owner = Owner::Committed;
                }
            }
        }
        let mut dropped = Vec::new();
        for (top, present) in indexes {
            dropped.extend(self.watch(&top, present));
        }
        let mut lookup = Lookup::new(&self.table);
        dropped.retain(|staged| {
            let file = lookup.entry(&staged.path);
            let is_kept = file.is_some_and(|file| {
                // Staging a later edit, or unstaging, is ordinary work while the edited file is there.
                let is_later =
                    file.version.id != staged.committed && !harmed.contains_key(&*staged.path);
                is_later || [file.version.id, file.committed].contains(&Some(staged.id))
            });
            !is_kept && staged.owner != Owner::Committed
        });
        self.staged_losses(dropped, occasion)
    }

    /// Watches the versions that are staged now, and gives those that no longer are.
    fn watch(&mut self, top: &OsStr, mut present: Vec<Staged>) -> Vec<Staged> {
        let Some(repository) = self.state.repositories.get_mut(top) else { return Vec::new() };
        let mut earlier = std::mem::take(&mut repository.staged);
        let mut lookup = Lookup::new(&self.table);
        let mut owner_of_same_file = |staged: &Staged| {
            let file = lookup.entry(&staged.path)?;
            (file.version.id == Some(staged.id)).then_some(file.owner)
        };
        let ids: HashSet<Id> = present.iter().map(|staged| staged.id).collect();
        present.sort_by_cached_key(|staged| owner_of_same_file(staged).is_some());
        present.truncate(WATCH_LIMIT);
        for staged in &mut present {
            if let Some(known) = earlier.iter().find(|known| known.id == staged.id) {
                staged.owner = known.owner;
            } else {
                staged.owner = owner_of_same_file(staged).unwrap_or(Owner::Person);
                repository.mirrored.fall_behind();
            }
        }
        repository.staged = present;
        earlier.retain(|known| !ids.contains(&known.id));
        earlier
    }

    fn staged_losses(&self, dropped: Vec<Staged>, occasion: Occasion) -> Vec<(Culprit, Lost)> {
        let mut blamed = Vec::new();
        for staged in dropped {
            if let Some(culprit) =
                self.witness(occasion).culprit(&staged.path, version::now(), true)
                && staged.owner.origin(culprit.session) == Origin::Other
            {
                blamed.push((culprit, staged));
            }
        }
        if blamed.is_empty() {
            return Vec::new();
        }
        let ids = blamed.iter().map(|(_, staged)| staged.id).collect();
        let git_folders = self.git_folders().unwrap_or_default();
        let contents = git::within(GIT_PATIENCE, || repository::blobs(&git_folders, ids));
        let loss = |(culprit, staged): (Culprit, Staged)| {
            let size = contents.get(&staged.id).map(|content| content.len() as u64);
            let version = Version {
                id: Some(staged.id),
                size: size.unwrap_or_default(),
                mode: staged.mode,
                identity: 0,
            };
            let lost = Lost {
                path: staged.path,
                harm: Harm::Unstaged,
                version,
                is_saved: size.is_some(),
                is_agents: false,
                asked_about: culprit.asked_about,
            };
            (culprit, lost)
        };
        blamed.into_iter().map(loss).collect()
    }
}
