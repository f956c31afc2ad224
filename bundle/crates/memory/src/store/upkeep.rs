//! The work on a store that is too slow for a hook.

use anyhow::{Result, ensure};

use super::Store;
use crate::model::Model;

/// Set from a removal until the index and the files hold nothing of what was removed.
pub(super) const HAS_TRACES: &str = "has traces";
/// Bytes of fresh terms: what a search reads in no time, and what a merge can hold in memory.
const FRESH_AT_REST: i64 = 96 << 10;
const FRESH_IN_BULK: i64 = 6 << 20;
const VECTORS_IN_A_HOOK: usize = 32;
const VECTORS_IN_BULK: usize = 4096;

impl Store {
    /// Does a hook's share of the upkeep, and says whether that was all.
    pub fn tidy_briefly(&self) -> Result<bool> {
        let embedded = Model::installed()?.map(|model| self.embed_new(&model, VECTORS_IN_A_HOOK));
        let embedded = embedded.transpose()?.unwrap_or(true);
        self.trim_log()?;
        Ok(embedded && self.fresh_bytes()? <= FRESH_AT_REST)
    }

    /// To be called between the transactions of a long import.
    pub fn keep_up(&self) -> Result<()> {
        self.merge_beyond(FRESH_IN_BULK)
    }

    pub fn tidy(&self) -> Result<()> {
        if self.cell(HAS_TRACES)? {
            self.clear_traces()?;
        }
        self.merge_beyond(FRESH_AT_REST)?;
        if let Some(model) = Model::installed()? {
            while !self.embed_new(&model, VECTORS_IN_BULK)? {}
        }
        self.trim_log()
    }

    fn merge_beyond(&self, bytes: i64) -> Result<()> {
        if self.fresh_bytes()? > bytes { self.write(|| self.merge()) } else { Ok(()) }
    }

    /// Prunes the index and builds the file anew, so that no free page keeps what was removed.
    fn clear_traces(&self) -> Result<()> {
        let removals = "SELECT count(*) FROM barred";
        let covered: Option<i64> =
            self.write(|| self.prune_index().and_then(|()| self.value(removals, [])))?;
        self.db.execute_batch("VACUUM")?;
        // Unlike a reader, another checkpoint is not waited for.
        let mut attempts = 0..50;
        while !self.empty_log()? {
            ensure!(
                attempts.next().is_some(),
                "another process keeps the store's log from being cleared"
            );
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        // Whoever removed more in the meantime finds the mark still set.
        self.write(|| self.set_cell(HAS_TRACES, &(self.value(removals, [])? != covered)))
    }
}
