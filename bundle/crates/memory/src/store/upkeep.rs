//! The work on a store that is too slow for a hook.

use anyhow::{Result, ensure};
use hookwright_agents::event::own_words;
use jiff::Timestamp;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::model::Model;

/// The cells that a migration sets.
const IS_OUTDATED: &str = "is outdated";
const UPGRADED_AT: &str = "upgraded at";
const DELETIONS: &str = "deletions";
/// A store up to this size is written anew in a moment, so nobody need leave that for later.
const SMALL_BYTES: u64 = 16 << 20;
/// Bytes of fresh terms that a search reads in no time.
const FRESH_AT_REST: i64 = 96 << 10;
/// A merge writes a page for nearly every term of a large store, so an import merges seldom.
const FRESH_IN_BULK: i64 = 64 << 20;
const VECTORS_IN_A_HOOK: usize = 32;
const VECTORS_IN_BULK: usize = 4096;

/// Where deleted text may still be. Each includes those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Traces {
    #[default]
    Nowhere,
    /// When SQLite moves a row to another page, a copy can stay in the old page's unused part.
    InUnusedSpace,
    InTheLog,
    InFreePages,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Deletions {
    /// Tells whether another process has deleted more in the meantime.
    count: u64,
    traces: Traces,
}

impl Store {
    /// Does a hook's share of the upkeep, and says whether that was all.
    pub fn tidy_briefly(&self) -> Result<bool> {
        let embedded = Model::installed()?.map(|model| self.embed_new(&model, VECTORS_IN_A_HOOK));
        let embedded = embedded.transpose()?.unwrap_or(true);
        self.trim_log()?;
        Ok(embedded
            && self.fresh_bytes()? <= FRESH_AT_REST
            && !self.cell(IS_OUTDATED)?
            && !self.has_traces()?)
    }

    /// Makes room for the index of ids, which an import writes to all over.
    pub fn expect_many(&self) -> Result<()> {
        Ok(self.db.execute_batch("PRAGMA cache_size = -64000")?)
    }

    /// To be called between the transactions of a long import.
    pub fn keep_up(&self) -> Result<()> {
        if self.unmerged.get() > FRESH_IN_BULK { self.write(|| self.merge()) } else { Ok(()) }
    }

    /// Does all the upkeep, but for the compaction of a large store.
    pub fn tidy(&self) -> Result<()> {
        if self.cell(IS_OUTDATED)? {
            self.write(|| self.renew())?;
        }
        let deletions: Deletions = self.cell(DELETIONS)?;
        if deletions.traces == Traces::InFreePages
            || fs_err::metadata(&self.file)?.len() <= SMALL_BYTES
        {
            self.compact()?;
        } else if deletions.traces == Traces::InTheLog {
            self.clear_log(deletions, Traces::InUnusedSpace)?;
        }
        if self.fresh_bytes()? > FRESH_AT_REST {
            self.write(|| self.merge())?;
        }
        if let Some(model) = Model::installed()? {
            while !self.embed_new(&model, VECTORS_IN_BULK)? {}
        }
        self.trim_log()
    }

    /// When a store of the first format was migrated, if it had barred anything by then.
    pub(crate) fn upgraded_at(&self) -> Result<Option<Timestamp>> {
        self.cell(UPGRADED_AT)
    }

    /// Takes the wrappers off the stored prompts, and makes the index anew.
    fn renew(&self) -> Result<()> {
        // Another process may have done it while this one waited.
        if !self.cell(IS_OUTDATED)? {
            return Ok(());
        }
        let mut wrapped = Vec::new();
        self.each_row("SELECT number, text FROM items WHERE kind = 'user'", [], |row| {
            let text = row.get_ref(1)?.as_str()?;
            let words = own_words(text);
            if words != text {
                wrapped.push((row.get::<_, i64>(0)?, words.into_owned()));
            }
            Ok(())
        })?;
        for (number, words) in &wrapped {
            if words.is_empty() {
                self.run("DELETE FROM items WHERE number = ?", [number])?;
            } else {
                self.run("UPDATE items SET text = ? WHERE number = ?", params![words, number])?;
            }
        }
        if !wrapped.is_empty() {
            self.drop_vectors()?;
        }
        self.rebuild_index()?;
        self.note_deletion(Traces::InFreePages)?;
        self.set_cell(IS_OUTDATED, &false)
    }

    pub(super) fn note_deletion(&self, traces: Traces) -> Result<()> {
        let before: Deletions = self.cell(DELETIONS)?;
        self.set_cell(
            DELETIONS,
            &Deletions { count: before.count + 1, traces: before.traces.max(traces) },
        )
    }

    /// Whether [`Self::compact`] has anything to do.
    pub fn has_traces(&self) -> Result<bool> {
        Ok(self.cell::<Deletions>(DELETIONS)?.traces != Traces::Nowhere)
    }

    /// After a deletion, writes the file anew, so that no corner of it keeps what was deleted.
    pub fn compact(&self) -> Result<()> {
        let deletions: Deletions = self.cell(DELETIONS)?;
        if deletions.traces == Traces::Nowhere {
            return Ok(());
        }
        // The copy is built with this setting too, which keeps its pages free of moved rows.
        self.db.execute_batch("PRAGMA secure_delete = ON; VACUUM")?;
        self.clear_log(deletions, Traces::Nowhere)
    }

    fn clear_log(&self, covered: Deletions, left: Traces) -> Result<()> {
        // Unlike a reader, another checkpoint is not waited for.
        let mut attempts = 0..50;
        while !self.empty_log()? {
            ensure!(
                attempts.next().is_some(),
                "another process keeps the store's log from being cleared"
            );
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        self.write(|| {
            if self.cell::<Deletions>(DELETIONS)? != covered {
                return Ok(());
            }
            self.set_cell(DELETIONS, &Deletions { traces: left, ..covered })
        })
    }
}
