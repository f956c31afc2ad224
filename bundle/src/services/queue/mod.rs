//! The durable queue: one file for each entry, so that adding one never reads the others.

mod failures;
mod task;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use fs_err::File;
use hookwright_base::any_path::AnyPath;
use hookwright_base::project::Project;
use hookwright_base::state::Folder;
use hookwright_base::{files, process, text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::services::notes;

pub use failures::Failure;
pub use task::{Lane, Task, Trigger};

const LOCK: &str = "queue.lock";
const WORKER_LOCK: &str = "worker.lock";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Queued {
    /// The checkout, since worktrees share a queue.
    #[serde(with = "AnyPath")]
    pub root: PathBuf,
    pub task: Task,
    /// New each time it is queued, so that a run does not remove what was asked for since.
    pub revision: u64,
    pub attempts: u32,
    pub status: Status,
    #[serde(default)]
    pub saved: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Until its job's `hold_until` event.
    Held,
    Due(Timestamp),
    /// For good, until it is queued again or a person retries it.
    Failed(String),
}

impl Status {
    pub fn after(delay: Duration) -> Self {
        Self::Due(Timestamp::now().checked_add(delay).unwrap_or(Timestamp::MAX))
    }
}

impl Queued {
    /// A clock that has gone back ends the wait, or the worker would stay until it caught up.
    pub fn due_at(&self) -> Option<Timestamp> {
        let Status::Due(at) = self.status else { return None };
        Some(if Timestamp::now() < self.saved { Timestamp::MIN } else { at })
    }
}

/// Whether the config can put anything in [`Lane::Jobs`].
pub fn is_used(config: &Config) -> bool {
    !config.job.is_empty() || config.notes.is_on() || notes::follows_links(config)
}

/// Queues work of our own, and starts a worker unless one runs. Equal tasks are one entry.
pub fn enqueue(project: &Project, task: Task, delay: Duration) -> Result<()> {
    let queue = Queue::of(project, task.lane())?;
    queue.add(&serde_json::to_string(&task)?, task, Status::after(delay))?;
    queue.wake()
}

pub struct Queue<'a> {
    lane: Lane,
    project: &'a Project,
    folder: Folder,
}

impl<'a> Queue<'a> {
    pub fn of(project: &'a Project, lane: Lane) -> Result<Self> {
        let name = if lane == Lane::Jobs { "queue".into() } else { format!("queue-{lane}") };
        Ok(Self { lane, project, folder: project.state()?.child(name) })
    }

    pub fn exists(&self) -> bool {
        self.folder.path().exists()
    }

    pub fn lock(&self) -> Result<File> {
        self.folder.lock(LOCK)
    }

    pub fn become_worker(&self) -> Result<Option<File>> {
        self.folder.try_lock(WORKER_LOCK)
    }

    /// Replaces the entry with the same key, but keeps that one's files.
    pub fn add(&self, key: &str, mut task: Task, status: Status) -> Result<()> {
        let root = self.project.root.clone();
        let name = format!("{}.json", text::digest(format!("{} {key}", root.display())));
        self.change(&name, |slot| {
            if let (Some(Task::Job { trigger: earlier, .. }), Task::Job { trigger, .. }) =
                (slot.as_ref().map(|entry| &entry.task), &mut task)
            {
                trigger.paths.extend(earlier.paths.iter().cloned());
            }
            let revision = slot.as_ref().map_or(0, |entry| entry.revision + 1);
            *slot =
                Some(Queued { root, task, revision, attempts: 0, status, saved: Timestamp::now() });
        })
    }

    /// Changes, adds or removes one entry.
    pub fn change<R>(
        &self,
        name: &str,
        change: impl FnOnce(&mut Option<Queued>) -> R,
    ) -> Result<R> {
        let _lock = self.lock()?;
        let mut slot = self.folder.load(name)?;
        let result = change(&mut slot);
        match slot {
            Some(entry) => self.folder.save(name, &Queued { saved: Timestamp::now(), ..entry })?,
            None => self.folder.remove(name)?,
        }
        Ok(result)
    }

    /// Changes each entry that `picks` picks, and says how many there were.
    pub fn change_all(
        &self,
        picks: impl Fn(&Queued) -> bool,
        change: impl Fn(Queued) -> Option<Queued>,
    ) -> Result<usize> {
        let picked: Vec<_> =
            self.entries()?.into_iter().filter(|(_, entry)| picks(entry)).collect();
        for (name, _) in &picked {
            self.change(name, |slot| {
                *slot = slot
                    .take()
                    .and_then(|entry| if picks(&entry) { change(entry) } else { Some(entry) });
            })?;
        }
        Ok(picked.len())
    }

    /// Each entry with its file's name.
    pub fn entries(&self) -> Result<Vec<(String, Queued)>> {
        let mut entries = Vec::new();
        for file in files::if_present(fs_err::read_dir(self.folder.path()))?.into_iter().flatten() {
            let name = file?.file_name().to_string_lossy().into_owned();
            if Path::new(&name).extension().is_some_and(|extension| extension == "json") {
                entries
                    .extend(self.folder.load::<Option<Queued>>(&name)?.map(|entry| (name, entry)));
            }
        }
        Ok(entries)
    }

    /// Starts a worker unless one runs. That one will see all that is queued by now, because it
    /// gives up its lock only while it holds the queue's and finds nothing to do.
    pub fn wake(&self) -> Result<()> {
        if self.become_worker()?.is_none() {
            return Ok(());
        }
        let mut worker = Command::new(hookwright_base::places::own_program()?);
        process::detach(
            worker.args(["worker", &self.lane.to_string()]).current_dir(&self.project.root),
        )
    }
}
