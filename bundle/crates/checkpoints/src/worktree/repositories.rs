//! Logs what a scan has seen happen to the repositories themselves.

use super::record::Findings;
use super::{Occasion, Worktree};
use crate::authorship::{self, Arrival, Culprit, Owner};
use crate::losses::{Harm, Lost};
use crate::repository::{Event, EventKind, Gone, mirror};
use crate::store::table::{self};
use crate::version::{self, Version};
use std::ffi::OsString;

impl Worktree {
    /// Gives the repositories whose history has changed.
    pub(super) fn record_events(
        &mut self,
        events: Vec<Event>,
        occasion: Occasion,
        findings: &mut Findings,
    ) -> Vec<OsString> {
        let mut changed = Vec::new();
        for Event { top, kind } in events {
            let path = table::join(&top, ".git".as_ref());
            let culprit = match occasion {
                Occasion::Restored(..) => None,
                _ => self.witness(occasion).culprit(
                    &path,
                    version::now(),
                    matches!(kind, EventKind::Lost(..)),
                ),
            };
            match kind {
                EventKind::Appeared => {
                    let folder = self
                        .state
                        .repositories
                        .get(&top)
                        .map(|repository| self.root.join(&repository.folder));
                    let maker = culprit.filter(|culprit| {
                        culprit.is_certain
                            && folder.is_some_and(|folder| {
                                authorship::arrival(&folder, culprit.started) == Arrival::Written
                            })
                    });
                    if let Some(repository) = self.state.repositories.get_mut(&top) {
                        // The project's own history is never scratch, whoever began it.
                        let maker = if top.is_empty() { None } else { maker };
                        repository.owner = maker.map_or(Owner::Person, |maker| Owner::Made {
                            session: maker.session,
                            typed_in: None,
                        });
                    }
                }
                EventKind::Changed { moved_head, used_stash, .. } => {
                    findings.is_tainted |= used_stash;
                    if moved_head && let Some(culprit) = culprit {
                        self.batch(Some(culprit.session), findings).moved_head = true;
                    }
                    if culprit.is_none()
                        && let Some(repository) = self.state.repositories.get_mut(&top)
                    {
                        repository.owner = Owner::Person;
                    }
                    changed.push(top);
                }
                EventKind::Lost(gone, owner) => self.record_gone(gone, owner, culprit, findings),
            }
        }
        changed
    }

    fn record_gone(
        &mut self,
        gone: Gone,
        owner: Owner,
        culprit: Option<Culprit>,
        findings: &mut Findings,
    ) {
        if gone.is_still_there(&self.root) {
            return;
        }
        let has_moved = self
            .state
            .repositories
            .values()
            .any(|repository| repository.mirror.as_ref() == Some(&gone.mirror));
        if let Some(culprit) = culprit
            && !has_moved
            && owner.origin(culprit.session) == authorship::Origin::Other
        {
            let is_saved = self.store.child(mirror::FOLDER).child(&gone.mirror).path().exists();
            let lost = Lost {
                path: gone.folder.clone(),
                harm: Harm::Deleted,
                version: Version::folder(0),
                is_saved,
                is_agents: false,
                asked_about: culprit.asked_about,
            };
            findings.losses.push((culprit, lost));
        }
        self.batch(culprit.map(|culprit| culprit.session), findings).repositories_gone.push(gone);
    }
}
