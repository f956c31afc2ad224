//! The work trees seen so far. Each has a record, and links that lead from its inodes and from its
//! path to its ids.

use std::cmp::Reverse;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::description::{self, Description, Inodes, inode_id};
use super::recognition::{self, Relation};
use super::{Project, all_states, repository, sessions_in};
use crate::state::Folder;
use crate::{files, places, text};

const LOCK: &str = "lock";
/// A repository whose reflog and remote are unchanged is not sampled again sooner than this.
const STILL_FRESH: SignedDuration = SignedDuration::from_mins(10);

/// The names of the state folders.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub project: String,
    pub worktree: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub identity: Identity,
    pub seen: Timestamp,
    pub description: Description,
}

pub struct Registry {
    folder: Folder,
}

impl Registry {
    pub fn open() -> Result<Self> {
        Ok(Self { folder: places::state()?.child("folders") })
    }

    pub fn identify(&self, project: &Project) -> Identity {
        let Some(inodes) = Inodes::of(project) else { return self.of_missing(&project.root) };
        self.linked(&inodes.key(&project.root)).unwrap_or_else(|| self.refresh(project))
    }

    /// Describes the work tree anew. In a state folder that takes no writes it is still recognised.
    pub fn refresh(&self, project: &Project) -> Identity {
        let Some(inodes) = Inodes::of(project) else { return self.of_missing(&project.root) };
        let main = project.main_checkout().map(|main| self.refresh(&main).project);
        let mut now = Description::of(project, inodes);
        if let Some(record) = self.own_record(&now)
            && main.as_ref().is_none_or(|main| *main == record.identity.project)
            && record.is_fresh(&now)
        {
            return record.identity;
        }
        now.samples = description::samples(project);
        now.has_pushed = project.repository.as_deref().is_some_and(repository::has_pushed);
        let _lock = self.folder.lock(LOCK);
        let (mut identity, earlier) = self.recognise(project, &now, main.as_deref());
        identity.project = main.unwrap_or(identity.project);
        // Whoever writes to the state folder next reports why it cannot be written.
        let _ = self.carry_session(project, &now, &mut identity);
        let _ = self.save(&identity, keeping_what_is_lost(now, earlier));
        identity
    }

    pub fn separate(&self, project: &Project) -> Result<()> {
        let identity = self.refresh(project);
        let _lock = self.folder.lock(LOCK)?;
        let Some(record) = self.record(&identity.worktree) else {
            anyhow::bail!("cannot write to {}", self.folder.path().display());
        };
        self.save(&Identity { project: new_id(), ..identity }, record.description)
    }

    /// All records, the one seen last first.
    pub fn records(&self) -> Vec<Record> {
        let mut records = Vec::new();
        for entry in self.folder.path().read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name();
            let worktree = name.to_str().and_then(|name| name.strip_suffix(".json"));
            records.extend(worktree.and_then(|worktree| self.record(worktree)));
        }
        records.sort_by_key(|record| Reverse(record.seen));
        records
    }

    pub fn last_at(&self, root: &Path) -> Option<Identity> {
        self.linked(&path_key(root))
    }

    pub fn had_history(&self, worktree: &str) -> bool {
        self.record(worktree).is_some_and(|record| record.description.history.is_some())
    }

    /// A folder that has been deleted still names the project that was there last.
    fn of_missing(&self, root: &Path) -> Identity {
        if let Some(identity) = self.last_at(root) {
            return identity;
        }
        let id = text::digest([&[0; 8], root.as_os_str().as_bytes()].concat());
        Identity { project: id.clone(), worktree: id }
    }

    /// The work tree's ids, and how it was described when it had them last.
    fn recognise(
        &self,
        project: &Project,
        now: &Description,
        main: Option<&str>,
    ) -> (Identity, Option<Description>) {
        if let Some(record) = self.own_record(now) {
            if recognition::relation(&record.description, now, project).is_some() {
                return (record.identity, Some(record.description));
            }
        } else if let Some(identity) = self.linked(&now.key()) {
            return (self.take_back(identity, now), None);
        }
        let records = self.records();
        let mut best: Option<(Relation, &Record)> = None;
        for record in &records {
            let relation = match main {
                Some(main) => record.relation_to_worktree(now, main),
                None => recognition::relation(&record.description, now, project),
            };
            if relation > best.map(|(relation, _)| relation) {
                best = relation.map(|relation| (relation, record));
            }
        }
        let released = state_of_first_release(project, now, &records);
        if let Some((relation, record)) = best
            && (released.is_none() || relation >= Relation::SameRepository)
        {
            return (record.identity.clone(), Some(record.description.clone()));
        }
        // These ids depend on the folder alone, so that calls agree even if none can record them.
        let own = now.inodes.repository.as_ref().unwrap_or(&now.inodes.root);
        let is_taken = records.iter().any(|record| record.identity.project == *own);
        let unused = if is_taken { new_id() } else { own.clone() };
        let worktree = if self.record(&now.key()).is_some() { new_id() } else { now.key() };
        (Identity { project: released.unwrap_or(unused), worktree }, None)
    }

    /// A folder is back that seemed to be gone, so another has been given its ids.
    fn take_back(&self, identity: Identity, now: &Description) -> Identity {
        let Some(heir) = self.record(&identity.worktree) else { return identity };
        if heir.description.inodes.root == now.inodes.root {
            return heir.identity;
        }
        if heir.description.remote == now.remote {
            return Identity { worktree: new_id(), ..identity };
        }
        // The two have gone separate ways, and the state stays with the one that had it first.
        let _ = self.save(&Identity { project: new_id(), worktree: new_id() }, heir.description);
        identity
    }

    /// Where the folder was replaced under a running session, its records and checkpoints go along.
    fn carry_session(
        &self,
        project: &Project,
        now: &Description,
        identity: &mut Identity,
    ) -> Result<()> {
        let Some(session) = &project.running_session else { return Ok(()) };
        let sessions = sessions_in(&all_states()?.child(&identity.project));
        if sessions.child(session).path().exists() {
            return Ok(());
        }
        for record in
            self.records().into_iter().filter(|record| record.description.root == now.root)
        {
            let begun = sessions_in(&all_states()?.child(&record.identity.project)).child(session);
            if begun.path().exists() {
                fs_err::rename(begun.path(), sessions.create()?.join(session))?;
                // The two swap their work trees' state, so the earlier project can still be found.
                let worktree = std::mem::replace(&mut identity.worktree, record.identity.worktree);
                return self.save(&Identity { worktree, ..record.identity }, record.description);
            }
        }
        Ok(())
    }

    fn linked(&self, key: &str) -> Option<Identity> {
        let target = self.folder.path().join(key).read_link().ok()?;
        let (project, worktree) = target.to_str()?.split_once('+')?;
        Some(Identity { project: project.to_owned(), worktree: worktree.to_owned() })
    }

    fn record(&self, worktree: &str) -> Option<Record> {
        self.folder.load(&format!("{worktree}.json")).ok()?
    }

    fn own_record(&self, now: &Description) -> Option<Record> {
        let key = now.key();
        self.record(&self.linked(&key)?.worktree).filter(|record| record.description.key() == key)
    }

    fn save(&self, identity: &Identity, description: Description) -> Result<()> {
        let keys = [description.key(), path_key(&description.root)];
        let record = Record { identity: identity.clone(), seen: Timestamp::now(), description };
        self.folder.save(&format!("{}.json", identity.worktree), &record)?;
        for key in keys.iter().filter(|key| self.linked(key).as_ref() != Some(identity)) {
            let link = self.folder.path().join(key);
            files::if_present(fs_err::remove_file(&link))?;
            std::os::unix::fs::symlink(
                format!("{}+{}", identity.project, identity.worktree),
                link,
            )?;
        }
        Ok(())
    }
}

impl Record {
    fn is_fresh(&self, now: &Description) -> bool {
        let earlier = &self.description;
        now.inodes.repository.is_some()
            && (&earlier.remote, &earlier.history) == (&now.remote, &now.history)
            && Timestamp::now().duration_since(self.seen).abs() < STILL_FRESH
            && !earlier.is_blank()
    }

    /// A linked worktree has its main checkout's project, so only its own state is in question.
    fn relation_to_worktree(&self, now: &Description, project: &str) -> Option<Relation> {
        if self.description.inodes.root == now.inodes.root {
            return Some(Relation::SameFolder);
        }
        (self.identity.project == project && self.description.root == now.root)
            .then_some(Relation::Replaced)
    }
}

/// After an accident the project is known by what it had, so that a clone or backup is recognised.
fn keeping_what_is_lost(mut now: Description, earlier: Option<Description>) -> Description {
    let Some(earlier) = earlier else { return now };
    // Git drops the log of a push with its branch.
    now.has_pushed |= earlier.has_pushed
        && now.remote.as_ref().is_none_or(|remote| Some(remote) == earlier.remote.as_ref());
    if now.inodes.repository.is_none() {
        now.remote = earlier.remote;
        now.history = earlier.history;
    }
    if now.samples.is_empty() {
        now.samples = earlier.samples;
    }
    now
}

/// The state that version 0.1.0 kept for this work tree. It was named by the inode of `.git` or,
/// before `git init`, of the folder, and a link led to it from the path and the remote.
fn state_of_first_release(
    project: &Project,
    now: &Description,
    records: &[Record],
) -> Option<String> {
    let states = all_states().ok()?;
    let mut names = Vec::from_iter(now.inodes.repository.clone());
    if let (Some(repository), Some(remote)) = (&project.repository, project.remote()) {
        let place = [repository.as_os_str().as_bytes(), remote.as_bytes()].join(&0);
        let linked = states.path().join(format!("at-{}", text::digest(place))).read_link();
        let id = linked.ok().and_then(|id| id.into_os_string().into_string().ok());
        names.extend(id.filter(|id| !is_neighbours(id, &project.root)));
    }
    names.push(now.inodes.root.clone());
    names.into_iter().find(|name| {
        let is_taken = records.iter().any(|record| record.identity.project == *name);
        !is_taken && states.child(name).path().exists()
    })
}

fn is_neighbours(id: &str, root: &Path) -> bool {
    recognition::neighbours(root).any(|folder| {
        inode_id(&folder.join(".git")).as_deref() == Some(id)
            && !recognition::is_set_aside(&folder, root)
    })
}

fn path_key(root: &Path) -> String {
    text::digest(root.as_os_str().as_bytes())
}

fn new_id() -> String {
    // The standard library gives each hasher a random key.
    let random = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ());
    text::digest(format!("{random} {}", Timestamp::now()))
}
