//! Keeps the copies of all projects within their time and their room.
//!
//! Copies of what still exists go first, and the only copy of something that is gone goes last.
//! Within each group, the one whose size times its age is largest goes first.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use hookwright_base::state::Folder;
use jiff::Timestamp;

use crate::Settings;
use crate::history::{self, Author};
use crate::repository::{Mirrored, mirror};
use crate::sessions::Gap;
use crate::snapshots::{Content, Snapshot, Store};
use crate::store::contents::LARGE_SIZE;
use crate::store::table::{self, Kept};
use crate::version::{self, Id, SECOND, Status, Time};
use crate::worktree::Worktree;

const LOCK_PATIENCE: Duration = Duration::from_secs(20);
/// A project that was worked in this recently keeps the copies of its small files as long as it can.
const IN_USE: Time = 24 * 3600 * SECOND;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Item {
    /// With the index of its work tree.
    Copy(usize, Id),
    Mirror(usize, PathBuf),
    SnapshotContent(String),
}

/// Why a copy is wanted. Of several claims the strongest counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    is_only_copy: bool,
    at: Time,
}

/// `stores` are all work trees' checkpoints. With `today`, what has expired by then goes too.
pub fn prune(
    state: &Folder,
    stores: &[Folder],
    settings: Settings,
    today: Option<Timestamp>,
) -> Result<()> {
    let snapshots = Store::open(state);
    if let Some(today) = today {
        Store::lock(state)?.sweep(|snapshot| snapshot.expires >= today, &HashSet::new())?;
    }
    let mut items = snapshot_contents(&snapshots.all()?);
    let mut fixed = 0;
    for (index, store) in stores.iter().enumerate() {
        // One project's trouble must not keep the others past their limits.
        let Ok(mut worktree) = Worktree::lock(store, Path::new(""), settings, LOCK_PATIENCE) else {
            continue;
        };
        if today.is_some_and(|today| {
            worktree.expire(today.as_nanosecond() as Time).is_ok_and(|is_left| !is_left)
        }) {
            fs_err::remove_dir_all(store.path())?;
            continue;
        }
        fixed += history::length(store)?;
        items.extend(worktree.items(index, &worktree.claims(&snapshots)?)?);
    }
    let dropped = choose(items, settings.store_limit.saturating_sub(fixed));
    for (index, store) in stores.iter().enumerate().filter(|(_, store)| store.path().exists()) {
        if let Ok(mut worktree) = Worktree::lock(store, Path::new(""), settings, LOCK_PATIENCE) {
            worktree.drop_items(index, &dropped, &snapshots)?;
        }
    }
    let is_dropped = |snapshot: &Snapshot, content: &Content| {
        if let Content::File { digest, .. } = content {
            return dropped.contains(&Item::SnapshotContent(digest.clone()));
        }
        let store = snapshots.checkpoints_of(snapshot);
        let index = stores
            .iter()
            .position(|known| store.as_ref().is_some_and(|store| store.path() == known.path()));
        index
            .zip(content.version().and_then(|version| version.id))
            .is_some_and(|(index, id)| dropped.contains(&Item::Copy(index, id)))
    };
    let is_wanted = |snapshot: &Snapshot| {
        let mut files = snapshot.entries.iter().filter(|entry| entry.content.is_file()).peekable();
        files.peek().is_none() || files.any(|entry| !is_dropped(snapshot, &entry.content))
    };
    let digests = dropped.iter().filter_map(|item| {
        if let Item::SnapshotContent(digest) = item { Some(digest.clone()) } else { None }
    });
    Store::lock(state)?.sweep(is_wanted, &digests.collect())
}

fn snapshot_contents(snapshots: &[Snapshot]) -> HashMap<Item, (u64, Claim)> {
    let mut items = HashMap::new();
    for snapshot in snapshots {
        for entry in &snapshot.entries {
            if let Content::File { digest, size, .. } = &entry.content {
                let claim = Claim {
                    is_only_copy: entry.differs(),
                    at: snapshot.at.as_nanosecond() as Time,
                };
                let (_, known) =
                    items.entry(Item::SnapshotContent(digest.clone())).or_insert((*size, claim));
                *known = claim.max(*known);
            }
        }
    }
    items
}

/// What must go. A tenth of the room is left free, since that much is added before the next pruning.
fn choose(items: HashMap<Item, (u64, Claim)>, room: u64) -> HashSet<Item> {
    let mut excess =
        items.values().map(|(size, _)| size).sum::<u64>().saturating_sub(room / 10 * 9);
    let now = version::now();
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort_by_key(|(_, (size, claim))| {
        (claim.is_only_copy, -i128::from(*size) * i128::from((now - claim.at).max(SECOND)))
    });
    let mut dropped = HashSet::new();
    for (item, (size, _)) in items {
        if excess == 0 {
            break;
        }
        excess = excess.saturating_sub(size);
        dropped.insert(item);
    }
    dropped
}

impl Worktree {
    fn last_used(&self) -> Time {
        self.state.sessions.values().map(|session| session.seen).max().unwrap_or_default()
    }

    /// Forgets the changes that are too old. Says whether the work tree is still worth keeping.
    fn expire(&mut self, today: Time) -> Result<bool> {
        let oldest = today.saturating_sub(self.state.keep);
        let batches = history::read(&self.store, 0)?;
        let kept = &batches[batches.iter().take_while(|batch| batch.at < oldest).count()..];
        if kept.is_empty() && self.last_used() < oldest {
            return Ok(false);
        }
        if kept.len() < batches.len() {
            let length = history::length(&self.store)?;
            history::replace(&self.store, kept)?;
            let removed = length.saturating_sub(history::length(&self.store)?);
            for session in self.state.sessions.values_mut() {
                session.log_start = session.log_start.saturating_sub(removed);
            }
        }
        for mirror in self.store.child(mirror::FOLDER).children()? {
            let has_name = |name: &String| mirror.path().ends_with(name);
            match self
                .state
                .repositories
                .values()
                .find(|repository| repository.mirror.as_ref().is_some_and(has_name))
            {
                Some(repository) if !matches!(repository.mirrored, Mirrored::Current(_)) => {}
                Some(repository) => mirror::remove_old_objects(
                    &self.root.join(&repository.folder),
                    mirror.path(),
                    oldest,
                ),
                None if kept
                    .iter()
                    .flat_map(|batch| &batch.repositories_gone)
                    .any(|gone| has_name(&gone.mirror)) => {}
                None => fs_err::remove_dir_all(mirror.path())?,
            }
        }
        // Room may have come free for the files that had none.
        self.state.retry_unsaved();
        self.write().map(|()| true)
    }

    fn claims(&self, snapshots: &Store) -> Result<HashMap<Id, Claim>> {
        let mut claims: HashMap<Id, Claim> = HashMap::new();
        let mut claim = |id: Option<Id>, claim: Claim| {
            if let Some(id) = id {
                let known = claims.entry(id).or_default();
                *known = claim.max(*known);
            }
        };
        let (at, mut present) = (self.last_used(), HashSet::new());
        for record in self.table.records() {
            for entry in
                record.decode().entries.values().filter(|entry| entry.kept == Kept::InStore)
            {
                // Without these, a store full of what is gone would leave the work at hand unprotected.
                claim(
                    entry.version.id,
                    Claim {
                        is_only_copy: entry.version.size < LARGE_SIZE
                            && version::now() - at < IN_USE,
                        at,
                    },
                );
                present.insert(entry.version.id);
            }
        }
        for batch in history::read(&self.store, 0)? {
            for change in &batch.changes {
                let before = change.before.and_then(|version| version.id);
                let was_removed =
                    batch.author == Author::Person && change.after.is_none() && !change.is_output;
                claim(
                    before,
                    Claim {
                        is_only_copy: (change.took_work || was_removed)
                            && !present.contains(&before),
                        at: batch.at,
                    },
                );
            }
        }
        for snapshot in snapshots.all()? {
            if snapshots
                .checkpoints_of(&snapshot)
                .is_some_and(|store| store.path() == self.store.path())
            {
                for version in snapshot.entries.iter().filter_map(|entry| entry.content.version()) {
                    claim(
                        version.id,
                        Claim { is_only_copy: false, at: snapshot.at.as_nanosecond() as Time },
                    );
                }
            }
        }
        Ok(claims)
    }

    fn items(
        &self,
        index: usize,
        claims: &HashMap<Id, Claim>,
    ) -> Result<Vec<(Item, (u64, Claim))>> {
        let sizes = self.reader()?.sizes()?.into_iter();
        let mut items: Vec<_> = sizes
            .filter_map(|(id, size)| Some((Item::Copy(index, id), (size, *claims.get(&id)?))))
            .collect();
        for mirror in self.store.child(mirror::FOLDER).children()? {
            let is_live = self.state.repositories.values().any(|found| {
                found.mirror.as_ref().is_some_and(|name| mirror.path().ends_with(name))
            });
            let claim = Claim { is_only_copy: !is_live, at: Status::of(mirror.path())?.changed };
            items.push((
                Item::Mirror(index, mirror.path().to_owned()),
                (mirror::own_bytes(mirror.path()), claim),
            ));
        }
        Ok(items)
    }

    fn drop_items(
        &mut self,
        index: usize,
        dropped: &HashSet<Item>,
        snapshots: &Store,
    ) -> Result<()> {
        let is_dropped = |id: Id| dropped.contains(&Item::Copy(index, id));
        // The table first, so that it never promises a copy that is gone.
        let mut unsaved = Vec::new();
        for record in self.table.records() {
            let entries = record.decode().entries.into_iter();
            let losing = entries.filter(|(_, entry)| {
                entry.kept == Kept::InStore && entry.version.id.is_some_and(is_dropped)
            });
            unsaved.extend(losing.map(|(name, _)| table::join(record.path, &name)));
        }
        for path in unsaved {
            if let Some(entry) = self.table.edit_entry(&path) {
                self.state.uncount(Some(entry));
                entry.kept = Kept::TooLarge;
                self.state.count(entry);
                self.state.note_gap(&path, Gap::TooLarge);
            }
        }
        let mut mirrors = self.store.child(mirror::FOLDER).children()?;
        mirrors.retain(|mirror| dropped.contains(&Item::Mirror(index, mirror.path().to_owned())));
        for repository in self.state.repositories.values_mut() {
            if mirrors.iter().any(|mirror| {
                repository.mirror.as_ref().is_some_and(|name| mirror.path().ends_with(name))
            }) {
                repository.mirrored = Mirrored::Never;
            }
        }
        self.write()?;
        for mirror in mirrors {
            fs_err::remove_dir_all(mirror.path())?;
        }
        let wanted = self.claims(snapshots)?.into_keys().filter(|id| !is_dropped(*id)).collect();
        self.reader()?.keep_only(&wanted)
    }
}
