//! Works through one lane of a project's queue, and ends when nothing is due or about to be.

use std::time::Duration;

use anyhow::{Result, anyhow};
use hookwright_base::project::Project;
use jiff::Timestamp;

use crate::config::{Config, Loaded};
use crate::handlers::jobs;
use crate::services::inbox::{self, Item, ItemKind};
use crate::services::queue::{Lane, Queue, Queued, Status, Task};
use crate::services::{checkpoints, memory, notes, survey};

/// How often a waiting worker looks for new entries.
const POLL: Duration = Duration::from_millis(200);
const LONGEST_RETRY: Duration = Duration::from_mins(10);

pub fn run(project: &Project, lane: Lane) -> Result<()> {
    let queue = Queue::of(project, lane)?;
    let Some(turn) = queue.become_worker()? else { return Ok(()) };
    while queue.exists() {
        let lock = queue.lock()?;
        let due = |(name, entry): (String, Queued)| Some((entry.due_at()?, name));
        let mut waiting: Vec<_> = queue.entries()?.into_iter().filter_map(due).collect();
        if waiting.is_empty() {
            drop(turn);
            break;
        }
        drop(lock);
        waiting.sort();
        let wait =
            Timestamp::now().duration_until(waiting[0].0).try_into().unwrap_or(Duration::ZERO);
        std::thread::sleep(wait.min(POLL));
        waiting.retain(|(at, _)| *at <= Timestamp::now());
        for (_, name) in &waiting {
            attempt(project, &queue, name)?;
        }
        if lane == Lane::Jobs && !waiting.is_empty() {
            queue.report_failures()?;
        }
    }
    Ok(())
}

fn attempt(project: &Project, queue: &Queue, name: &str) -> Result<()> {
    // Counted beforehand, so that a job that ends its worker is not tried for ever.
    let begin = |slot: &mut Option<Queued>| {
        let entry = slot
            .as_mut()
            .filter(|entry| entry.due_at().is_some_and(|at| at <= Timestamp::now()))?;
        entry.attempts += 1;
        Some(entry.clone())
    };
    let Some(entry) = queue.change(name, begin)? else { return Ok(()) };
    let checkout = Project::containing(&entry.root);
    let config = Loaded::read(&checkout, &entry.root).config;
    let (attempts, retry) = patience(&entry.task, &config);
    // A removed worktree's path may lie inside another checkout.
    let outcome = if checkout.root != entry.root {
        Err(anyhow!("{} is gone", entry.root.display()))
    } else if entry.attempts > attempts {
        Err(anyhow!("its worker was ended during the last attempt"))
    } else {
        perform(&entry.task, checkout, config)
    };
    let status = match outcome {
        Ok(printed) => {
            if matches!(entry.task, Task::Job { .. }) {
                report_result(project, name, entry.task.label(), &printed)?;
            }
            None
        }
        Err(_) if entry.attempts < attempts => {
            let backoff = retry.saturating_mul(2_u32.saturating_pow(entry.attempts - 1));
            Some(Status::after(backoff.min(LONGEST_RETRY.max(retry))))
        }
        Err(error) => Some(Status::Failed(hookwright_secrets::excerpt(
            &format!("{error:#}"),
            inbox::TEXT_LIMIT,
        ))),
    };
    queue.change(name, |slot| {
        if slot.as_ref().is_some_and(|now| now.revision == entry.revision) {
            *slot = status.map(|status| Queued { status, ..entry.clone() });
        }
    })
}

/// Replaces the entry's last result, with nothing if it printed nothing.
fn report_result(project: &Project, name: &str, label: &str, printed: &str) -> Result<()> {
    let text = format!("{label} reports: {}", printed.trim());
    let result = (!printed.trim().is_empty())
        .then(|| Item::new(ItemKind::Result, &format!("{name} {text}"), &text));
    inbox::replace(project, name, result.into_iter().collect())
}

/// How many attempts a task gets, and the wait before the second.
fn patience(task: &Task, config: &Config) -> (u32, Duration) {
    match task {
        Task::Job { id, .. } => jobs::patience(config, id),
        _ if task.lane() == Lane::Jobs => (2, Duration::from_secs(1)),
        // A later hook queues it again, so no process need wait to retry it.
        _ => (1, Duration::ZERO),
    }
}

/// Returns what a job printed.
fn perform(task: &Task, project: Project, config: Config) -> Result<String> {
    let library = notes::library(&project, &config);
    match task {
        Task::Job { id, trigger, .. } => return jobs::perform(id, trigger, project, config),
        Task::Sweep { folder, flatten } => {
            let books = library.notebooks(&config.notes.folders);
            if config.notes.enabled
                && let Some(book) = books.iter().find(|book| book.root == *folder)
                && let Some(failure) = notes::sweep_all(book, *flatten)?.failure
            {
                return Err(failure);
            }
        }
        Task::TidyMemory => memory::tidy(&project)?,
        Task::SyncMemory => memory::sync(&project, &config)?,
        Task::Checkpoint => checkpoints::upkeep::work_off_backlog(&project, &config)?,
        Task::Prune { today } => checkpoints::upkeep::prune(&config, *today)?,
        Task::Survey { folder } => {
            let books = library.notebooks(&library.linked_folders());
            if let Some(book) = books.iter().find(|book| book.root == *folder) {
                survey::run(book)?;
            }
        }
    }
    Ok(String::new())
}
