//! Work that has used up its attempts.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use hookwright_base::text;

use super::{Queue, Queued, Status};
use crate::services::inbox::{self, Item, ItemKind, Remedy};

/// The entries of one job or task that gave up.
pub struct Failure {
    pub runs: usize,
    /// The error of one of them.
    pub error: String,
}

impl Queue<'_> {
    /// By the task's label.
    pub fn failures(&self) -> Result<BTreeMap<String, Failure>> {
        let mut failures = BTreeMap::new();
        for (_, Queued { task, status, .. }) in self.entries()? {
            if let Status::Failed(error) = status {
                let label = task.label().to_owned();
                failures.entry(label).or_insert(Failure { runs: 0, error }).runs += 1;
            }
        }
        Ok(failures)
    }

    /// One inbox item for each job that has failed, however many entries it has.
    pub fn report_failures(&self) -> Result<()> {
        let mut items = Vec::new();
        for (label, Failure { runs, error }) in self.failures()? {
            let runs = text::count(runs, "run");
            let text = format!("{label} gave up on {runs}; accept this to try again. {error}");
            items.push(Item::new(ItemKind::Failure, &label, &text).with(Remedy::Retry(label)));
        }
        inbox::replace(self.project, "failures", items)
    }

    /// Queues a job's failed entries afresh.
    pub fn retry_failed(&self, label: &str) -> Result<()> {
        self.change_all(
            |entry| entry.has_failed_as(label),
            |entry| Some(Queued { attempts: 0, status: Status::after(Duration::ZERO), ..entry }),
        )?;
        self.report_failures()?;
        self.wake()
    }

    pub fn drop_failed(&self, label: &str) -> Result<()> {
        self.change_all(|entry| entry.has_failed_as(label), |_| None)?;
        self.report_failures()
    }
}

impl Queued {
    fn has_failed_as(&self, label: &str) -> bool {
        matches!(self.status, Status::Failed(_)) && self.task.label() == label
    }
}
