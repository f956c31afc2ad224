//! Works through a project's queue, and ends when nothing is due or about to be.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use hookwright_base::project::Project;
use hookwright_base::text;
use jiff::Timestamp;

use super::queue::{Entry, Queue, Status, Task};
use super::{DEFAULT_ATTEMPTS, DEFAULT_RETRY, DEFAULT_TIMEOUT, Trigger};
use crate::config::{Config, Loaded};
use crate::handlers::inbox::{self, Item, Kind, Remedy};
use crate::handlers::links;
use crate::handlers::notes::book::Book;
use crate::handlers::notes::sweep;
use crate::hook::Hook;
use crate::workflow::Facts;

/// How often a waiting worker looks for new entries.
const POLL: Duration = Duration::from_millis(200);
const LONGEST_RETRY: Duration = Duration::from_mins(10);

pub fn run(project: &Project) -> Result<()> {
    let queue = Queue::of(project)?;
    let Some(turn) = queue.become_worker()? else { return Ok(()) };
    while queue.exists() {
        let lock = queue.lock()?;
        let due = |(name, entry): (String, Entry)| Some((entry.due_at()?, name));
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
        if !waiting.is_empty() {
            waiting.iter().try_for_each(|(_, name)| attempt(project, &queue, name))?;
            report_failures(project, &queue)?;
        }
    }
    Ok(())
}

fn attempt(project: &Project, queue: &Queue, name: &str) -> Result<()> {
    // Counted beforehand, so that a job that ends its worker is not tried for ever.
    let begin = |slot: &mut Option<Entry>| {
        let entry =
            slot.as_mut().filter(|it| it.due_at().is_some_and(|at| at <= Timestamp::now()))?;
        entry.attempts += 1;
        Some(entry.clone())
    };
    let Some(entry) = queue.change(name, begin)? else { return Ok(()) };
    let checkout = Project::containing(&entry.root);
    let config = Loaded::read(&checkout, &entry.root).config;
    let (attempts, retry) = patience(&entry.task, &config);
    let outcome = match entry.attempts <= attempts {
        // A removed worktree's path may lie inside another checkout.
        _ if checkout.root != entry.root => Err(anyhow!("{} is gone", entry.root.display())),
        true => perform(&entry.task, checkout, config),
        false => Err(anyhow!("its worker was ended during the last attempt")),
    };
    let status = match outcome {
        Ok(printed) => report_result(project, name, entry.task.label(), &printed).map(|()| None)?,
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
            *slot = status.map(|status| Entry { status, ..entry.clone() });
        }
    })
}

/// Replaces the entry's last result, with nothing if it printed nothing.
fn report_result(project: &Project, name: &str, label: &str, printed: &str) -> Result<()> {
    let text = format!("{label} reports: {}", printed.trim());
    let result = (!printed.trim().is_empty())
        .then(|| Item::new(Kind::Result, &format!("{name} {text}"), text));
    inbox::replace(project, name, result.into_iter().collect())
}

/// One inbox item for each job that has failed, however many entries it has.
pub fn report_failures(project: &Project, queue: &Queue) -> Result<()> {
    let item = |(label, (count, why)): (String, (usize, String))| {
        let text = format!(
            "{label} gave up on {}; accept this to try again. {why}",
            text::count(count, "run")
        );
        Item::new(Kind::Failure, &label, text).with(Remedy::Retry(label))
    };
    inbox::replace(project, "failures", super::failures(queue)?.into_iter().map(item).collect())
}

/// How many attempts a task gets, and the wait before the second.
fn patience(task: &Task, config: &Config) -> (u32, Duration) {
    let Task::Job { id, .. } = task else { return (2, Duration::from_secs(1)) };
    super::find(config, id).map_or((1, Duration::ZERO), |rule| {
        (rule.attempts.unwrap_or(DEFAULT_ATTEMPTS), rule.retry.unwrap_or(DEFAULT_RETRY).0)
    })
}

/// Returns what is to be said of it.
fn perform(task: &Task, project: Project, config: Config) -> Result<String> {
    let book = |folders, root: &_| {
        Book::all(folders, &project, &config).into_iter().find(|it| it.root == *root)
    };
    match task {
        Task::Job { id, trigger, .. } => return run_job(id, trigger, project, config),
        Task::Sweep { folder, flatten } => {
            if let Some(book) = book(&config.notes.folders, folder).filter(|_| config.notes.enabled)
            {
                sweep::whole(&book, *flatten)?.failure.map_or(Ok(()), Err)?;
            }
        }
        Task::Survey { folder } => {
            book(&links::folders(&config), folder).iter().try_for_each(links::survey::run)?;
        }
    }
    Ok(String::new())
}

fn run_job(id: &str, trigger: &Trigger, project: Project, config: Config) -> Result<String> {
    let hook = Hook::new(trigger.event(&project), project, config);
    let rule = super::find(&hook.config, id)
        .context("It was not run: no trusted config has this job now.")?;
    let facts = Facts { hook: &hook, paths: trigger.paths.iter().cloned().collect() };
    let mut printed = String::new();
    for command in rule.run.iter().flat_map(|program| program.commands(&facts)) {
        let outcome = command.run(&hook.project.root, rule.timeout.unwrap_or(DEFAULT_TIMEOUT).0);
        if let Some(failure) = outcome.failure {
            bail!(failure);
        }
        printed += &outcome.stdout;
    }
    Ok(if rule.quiet { String::new() } else { printed })
}
