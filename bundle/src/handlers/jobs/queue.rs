//! The durable queue: one file for each entry, so that adding one never reads the others.

use std::path::PathBuf;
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

use super::Trigger;

const LOCK: &str = "queue.lock";
const WORKER_LOCK: &str = "worker.lock";

/// No task holds a command. The worker takes that from the config that is trusted by then.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    Job {
        id: String,
        label: String,
        trigger: Trigger,
    },
    Sweep {
        #[serde(with = "AnyPath")]
        folder: PathBuf,
        flatten: bool,
    },
    Survey {
        #[serde(with = "AnyPath")]
        folder: PathBuf,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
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

impl Entry {
    /// A clock that has gone back ends the wait, or the worker would stay until it caught up.
    pub fn due_at(&self) -> Option<Timestamp> {
        let Status::Due(at) = self.status else { return None };
        Some(if Timestamp::now() < self.saved { Timestamp::MIN } else { at })
    }
}

impl Task {
    pub fn label(&self) -> &str {
        match self {
            Self::Job { label, .. } => label,
            Self::Sweep { .. } => "the upkeep of the notes",
            Self::Survey { .. } => "the survey of the links",
        }
    }
}

pub struct Queue<'a> {
    project: &'a Project,
    folder: Folder,
}

impl<'a> Queue<'a> {
    pub fn of(project: &'a Project) -> Result<Self> {
        Ok(Self { project, folder: project.state()?.child("queue") })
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
                Some(Entry { root, task, revision, attempts: 0, status, saved: Timestamp::now() });
        })
    }

    /// Changes, adds or removes one entry.
    pub fn change<R>(&self, name: &str, change: impl FnOnce(&mut Option<Entry>) -> R) -> Result<R> {
        let _lock = self.lock()?;
        let mut slot = self.folder.load(name)?;
        let result = change(&mut slot);
        match slot {
            Some(entry) => self.folder.save(name, &Entry { saved: Timestamp::now(), ..entry })?,
            None => drop(files::if_present(fs_err::remove_file(self.folder.path().join(name)))?),
        }
        Ok(result)
    }

    /// Changes each entry that `picks` picks, and says how many there were.
    pub fn change_all(
        &self,
        picks: impl Fn(&Entry) -> bool,
        change: impl Fn(Entry) -> Option<Entry>,
    ) -> Result<usize> {
        let picked: Vec<_> =
            self.entries()?.into_iter().filter(|(_, entry)| picks(entry)).collect();
        for (name, _) in &picked {
            self.change(name, |slot| {
                *slot = slot.take().and_then(|it| if picks(&it) { change(it) } else { Some(it) });
            })?;
        }
        Ok(picked.len())
    }

    /// Each entry with its file's name.
    pub fn entries(&self) -> Result<Vec<(String, Entry)>> {
        let mut entries = Vec::new();
        for file in files::if_present(fs_err::read_dir(self.folder.path()))?.into_iter().flatten() {
            let name = file?.file_name().to_string_lossy().into_owned();
            if name.ends_with(".json") {
                entries.extend(self.folder.load::<Option<Entry>>(&name)?.map(|it| (name, it)));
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
        let mut worker = Command::new(std::env::current_exe()?);
        process::detach(worker.arg("worker").current_dir(&self.project.root))
    }
}
