//! Turns what a scan found into log entries, owners and losses.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::time::Duration;

use hookwright_base::git;

use super::{Occasion, Worktree};
use crate::authorship::{self, Arrival, Culprit, Moves, Owner, Witness};
use crate::history::{Author, Batch, Change};
use crate::losses::{self, Harm, Lost};
use crate::repository;
use crate::scan::{Difference, Scanned};
use crate::sessions::SessionKey;
use crate::store::table::{self, Kept};

/// How many losses wait in the state for another process to tell, and how many displaced files are known again.
const UNTOLD_LIMIT: usize = 200;
const DISPLACED_LIMIT: usize = 50;
/// Without git's answer by then, a doubtful loss is told.
pub(super) const GIT_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Findings {
    batches: BTreeMap<Author, Batch>,
    pub losses: Vec<(Culprit, Lost)>,
    /// Whether what the call made may hold the person's work, as an archive or a popped stash does.
    pub is_tainted: bool,
}

impl Worktree {
    pub(super) fn record(&mut self, scanned: Scanned, occasion: Occasion) {
        let Scanned { differences: mut changes, events, indexes } = scanned;
        // Waste that was never saved can be neither lost nor brought back.
        changes.retain(|change| {
            change.is_change()
                && change
                    .before
                    .as_ref()
                    .is_none_or(|before| before.kept != Kept::LeftOut || before.version.is_folder())
        });
        changes.retain(|change| !(change.is_folder() && repository::leads_to_hooks(&change.path)));
        let mut findings = Findings::default();
        if let Occasion::Restored(author, turn, _) = occasion {
            findings.batches.insert(author, Batch::new(author, turn));
        }
        self.hand_over_last_copies(&mut changes);
        let moves = Moves::among(&changes);
        let busy = self.busy_checkouts(&changes);
        let mut culprits = Vec::new();
        for change in &changes {
            let culprit =
                self.culprit(change, &moves, occasion).or_else(|| self.formatter(change, occasion));
            let is_elsewhere = busy.iter().any(|top| table::is_within(&change.path, top));
            culprits.push(culprit.filter(|culprit| culprit.is_file_tool || !is_elsewhere));
        }
        for (change, culprit) in changes.iter().zip(&culprits) {
            self.log(change, culprit.as_ref(), &moves, occasion, &mut findings);
        }
        let changed_tops = self.record_events(events, occasion, &mut findings);
        self.excuse_committed(&mut findings.losses, &changed_tops);
        self.excuse_generated(&mut findings.losses, &changes);
        findings.is_tainted |= findings.losses.iter().any(|(_, lost)| lost.harm == Harm::Deleted);
        for (change, culprit) in changes.iter().zip(&culprits) {
            let owner = self.owner(change, culprit.as_ref(), &moves, findings.is_tainted);
            if let Some(entry) = self.table.edit_entry(&change.path)
                && change.after.is_some()
                && entry.owner != Owner::Committed
            {
                entry.owner = owner;
            }
        }
        let mut unstaged = self.record_staging(indexes, &changes, &moves, occasion);
        self.excuse_committed(&mut unstaged, &changed_tops);
        findings.losses.append(&mut unstaged);
        self.unlogged.extend(findings.batches.into_values());
        for (culprit, lost) in findings.losses {
            if Some(culprit.session) == self.session {
                self.losses.push(lost);
            } else if let Some(session) = self.state.sessions.get_mut(&culprit.session)
                && session.untold.len() < UNTOLD_LIMIT
            {
                session.untold.push(lost);
            }
        }
    }

    /// The agent's copy of the person's file is the person's once the agent has removed the original.
    fn hand_over_last_copies(&self, changes: &mut [Difference]) {
        for before in changes.iter_mut().filter_map(|change| change.before.as_mut()) {
            if let Owner::Made { session: key, .. } = before.owner
                && let Some(session) = self.state.sessions.get(&key)
                && let Some(former) = session.former_owner(before, key)
                && former.origin(key) == authorship::Origin::Other
            {
                before.owner = former;
            }
        }
    }

    pub(super) fn witness<'a>(&'a self, occasion: Occasion<'a>) -> Witness<'a> {
        let (ending, at_work) = match occasion {
            Occasion::AfterCall(call) => (Some(call), self.session),
            Occasion::InTurn => (None, self.session),
            Occasion::Idle | Occasion::Restored(..) => (None, None),
        };
        Witness { state: &self.state, ending, at_work }
    }

    fn culprit(&self, change: &Difference, moves: &Moves, occasion: Occasion) -> Option<Culprit> {
        if matches!(occasion, Occasion::Restored(_, _, paths) if paths.contains(&change.path)) {
            return None;
        }
        // Half of a rename must not be put down to another author than the other half.
        let is_moved = change.before.as_ref().is_some_and(|before| moves.lives_on(before));
        let is_destructive = !is_moved && losses::harm(change, moves).is_some();
        let culprit = self.witness(occasion).culprit(&change.path, change.at, is_destructive)?;
        let (None, Some(after)) = (&change.before, &change.after) else { return Some(culprit) };
        if after.version.is_folder() || moves.source(after).is_some() {
            return Some(culprit);
        }
        match authorship::arrival(&self.root.join(&change.path), culprit.started) {
            Arrival::Written => Some(culprit),
            Arrival::Doubtful => Some(Culprit { is_certain: false, ..culprit }),
            // Undoing the turn would remove the only copy of somebody's file.
            Arrival::BroughtIn => None,
        }
    }

    /// Another hook's formatter runs after ours has looked. It shows by changing only the layout
    /// of a file that the agent has written.
    fn formatter(&self, change: &Difference, occasion: Occasion) -> Option<Culprit> {
        let (before, after) = (change.before.as_ref()?, change.after.as_ref()?);
        let session = self.witness(occasion).at_work?;
        let is_layout = before.letters != 0 && before.letters == after.letters;
        let culprit = Culprit {
            session,
            started: change.at,
            is_certain: true,
            is_file_tool: false,
            asked_about: None,
        };
        (is_layout && before.owner.last_writer() == Some(session)).then_some(culprit)
    }

    /// The nested checkouts with changes in which another session is at work, as in an agent's worktree.
    fn busy_checkouts(&self, changes: &[Difference]) -> Vec<OsString> {
        let nested = self.state.repositories.keys().filter(|top| !top.is_empty());
        let changed =
            nested.filter(|top| changes.iter().any(|change| table::is_within(&change.path, top)));
        changed.filter(|top| (self.settings.is_in_use)(&self.root.join(top))).cloned().collect()
    }

    pub(super) fn batch<'a>(
        &mut self,
        session: Option<SessionKey>,
        findings: &'a mut Findings,
    ) -> &'a mut Batch {
        let author = session.map_or(Author::Person, Author::Agent);
        findings.batches.entry(author).or_insert_with(|| {
            let Some(key) = session else {
                let turn = self.state.interlude.unwrap_or_else(|| self.state.next_turn());
                self.state.interlude = Some(turn);
                return Batch::new(author, turn);
            };
            let turn = self.state.turn_of(key);
            let name = self.state.sessions.get(&key).map(|session| session.name.clone());
            Batch { session_name: name.unwrap_or_default(), ..Batch::new(author, turn) }
        })
    }

    fn log(
        &mut self,
        change: &Difference,
        culprit: Option<&Culprit>,
        moves: &Moves,
        occasion: Occasion,
        findings: &mut Findings,
    ) {
        let (before, after) = change.versions();
        let is_output = change.is_output
            || change.after.as_ref().is_some_and(|after| after.kept == Kept::LeftOut);
        let mut logged = Change {
            path: change.path.clone(),
            before: before.copied(),
            after: after.copied(),
            took_work: false,
            is_output,
        };
        if let Occasion::Restored(author, _, paths) = occasion
            && paths.contains(&change.path)
            && let Some(batch) = findings.batches.get_mut(&author)
        {
            return batch.changes.push(logged);
        }
        let turn = self.batch(culprit.map(|culprit| culprit.session), findings).turn;
        if let (Some(culprit), Some(before)) = (culprit, &change.before)
            && losses::was_work(change, culprit, turn, &self.settings.names)
            && !moves.lives_on(before)
        {
            let harm = losses::harm(change, moves);
            logged.took_work = harm.is_some() || before.owner == Owner::Person;
            if let Some(harm) = harm {
                let is_agents = before.owner.origin(culprit.session) != authorship::Origin::Other;
                let lost = Lost {
                    path: change.path.clone(),
                    harm,
                    version: before.version,
                    is_saved: before.is_saved(),
                    is_agents,
                    asked_about: culprit.asked_about,
                };
                findings.losses.push((*culprit, lost));
            }
        }
        if let (Some(culprit), Some(before)) = (culprit, &change.before)
            && before.owner != Owner::Committed
            && before.version.size > 0
            && losses::harm(change, moves).is_some()
            && !moves.lives_on(before)
            && let Some(session) = self.state.sessions.get_mut(&culprit.session)
        {
            session.displaced.extend(before.version.id.map(|id| (id, before.owner)));
            if session.displaced.len() > DISPLACED_LIMIT {
                // Forgetting the agent's own only makes the guards ask.
                let own = session.displaced.iter().position(|(_, owner)| {
                    owner.origin(culprit.session) != authorship::Origin::Other
                });
                session.displaced.remove(own.unwrap_or(DISPLACED_LIMIT));
            }
        }
        self.batch(culprit.map(|culprit| culprit.session), findings).changes.push(logged);
    }

    fn owner(
        &self,
        change: &Difference,
        culprit: Option<&Culprit>,
        moves: &Moves,
        is_tainted: bool,
    ) -> Owner {
        let (Some(culprit), Some(after)) = (culprit, &change.after) else { return Owner::Person };
        let session = self.state.sessions.get(&culprit.session);
        if let Some(owner) =
            session.and_then(|session| session.former_owner(after, culprit.session))
        {
            return owner;
        }
        if !culprit.is_certain || (is_tainted && !culprit.is_file_tool) {
            return Owner::Person;
        }
        let typed_in =
            if culprit.is_file_tool { session.map(|session| session.turn) } else { None };
        let moved_from = if change.keeps_content() { None } else { moves.source(after) };
        match moved_from {
            // Git still holds it, under its old name.
            Some(source) if source.owner == Owner::Committed && after.committed.is_none() => {
                Owner::Made { session: culprit.session, typed_in }
            }
            source => {
                authorship::next_owner(source.or(change.before.as_ref()), culprit.session, typed_in)
            }
        }
    }

    fn excuse_generated(&self, losses: &mut Vec<(Culprit, Lost)>, changes: &[Difference]) {
        if losses.is_empty() {
            return;
        }
        let doubtful = losses::maybe_generated(
            losses.iter().map(|(_, lost)| lost),
            changes,
            &self.settings.names,
        );
        let ignored = git::within(GIT_PATIENCE, || self.ignored(&doubtful)).unwrap_or_default();
        losses.retain(|(_, lost)| !ignored.contains(&lost.path));
    }

    /// Work that the same call has committed or stashed is not lost.
    fn excuse_committed(&self, losses: &mut Vec<(Culprit, Lost)>, changed_tops: &[OsString]) {
        let Some(since) = losses.iter().map(|(culprit, _)| culprit.started).min() else { return };
        let mut held = HashSet::new();
        for top in changed_tops {
            let asked = git::within(GIT_PATIENCE, || {
                repository::committed_since(&self.root.join(top), since)
            });
            held.extend(asked.unwrap_or_default());
        }
        losses.retain(|(_, lost)| lost.version.id.is_none_or(|id| !held.contains(&id)));
    }
}
