//! The limits that keep the walk of any command quick.

use std::path::Path;

use anyhow::{Result, ensure};

use super::Shell;

const STEP_LIMIT: usize = 50_000;
const SCRIPT_STEP_LIMIT: usize = 10_000;
pub const WRITE_LIMIT: usize = 10_000;
pub const DEPTH_LIMIT: usize = 100;
/// Each folder above a path is looked up, at a cost that grows with the square of their number.
const PATH_PARTS_LIMIT: usize = 256;
/// Bytes of expanded text, beyond a few copies of the command itself.
const TEXT_LIMIT: usize = 32 << 20;
/// After this much, the content of further files is unknown: a loop may pipe any number of them.
const READ_LIMIT: usize = 2 << 20;

/// What is left to spend.
#[derive(Clone, Copy)]
pub struct Budget {
    pub steps: usize,
    /// A project's scripts have steps of their own, since running out of those is no fault of the command.
    pub script_steps: usize,
    text: usize,
    pub file_bytes: usize,
    depth: usize,
    has_met_deep_path: bool,
}

impl Budget {
    pub fn for_code(length: usize) -> Self {
        Self {
            steps: STEP_LIMIT,
            script_steps: SCRIPT_STEP_LIMIT,
            text: TEXT_LIMIT + 8 * length,
            file_bytes: READ_LIMIT,
            depth: 0,
            has_met_deep_path: false,
        }
    }
}

impl Shell<'_> {
    pub(super) fn spend_steps(&mut self, steps: usize) -> Result<()> {
        ensure!(steps <= self.budget.steps, "it takes more than {STEP_LIMIT} steps");
        self.budget.steps -= steps;
        Ok(())
    }

    pub(super) fn spend_text(&mut self, bytes: usize) -> Result<()> {
        ensure!(bytes <= self.budget.text, "it expands to more than {} MiB", TEXT_LIMIT >> 20);
        self.budget.text -= bytes;
        Ok(())
    }

    pub(super) fn spend_words(&mut self, words: &[super::Text]) -> Result<()> {
        self.spend_text(words.iter().map(|word| word.len() + size_of_val(word)).sum())
    }

    /// Past the limit no more writes are recorded, and the step under way fails.
    pub(super) fn ensure_few_writes(&self) -> Result<()> {
        ensure!(
            self.effects.writes.len() <= WRITE_LIMIT,
            "it writes more than {WRITE_LIMIT} files"
        );
        Ok(())
    }

    /// If so, the step under way fails.
    pub(super) fn is_too_deep(&mut self, path: &Path) -> bool {
        self.budget.has_met_deep_path |= path.components().nth(PATH_PARTS_LIMIT).is_some();
        self.budget.has_met_deep_path
    }

    /// One step, one level deeper.
    pub(super) fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend_steps(1)?;
        self.descend()?;
        let result = work(self);
        self.ascend();
        ensure!(
            !self.budget.has_met_deep_path,
            "it has a path of more than {PATH_PARTS_LIMIT} parts"
        );
        self.ensure_few_writes().and(result)
    }

    pub(super) fn descend(&mut self) -> Result<()> {
        self.budget.depth += 1;
        ensure!(self.budget.depth <= DEPTH_LIMIT, "it is nested too deeply");
        Ok(())
    }

    pub(super) fn ascend(&mut self) {
        self.budget.depth -= 1;
    }
}
