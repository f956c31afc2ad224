//! The inverted index, in ordinary tables.
//!
//! Storing a message adds one row to `fresh`, with all its terms, and a search reads every such
//! row. Now and then they are merged into `postings`, which has rows for each term. So a turn's
//! end writes a few pages, not one for every word.

mod layout;
mod postings;

use anyhow::Result;
use rusqlite::params;

pub use layout::{Layout, REACH, Shape, day_of};
pub use postings::Posting;

use super::item::Item;
use super::store::{Place, Store, damaged};
use super::words::{self, Term};

/// A term's count in a message is kept in this many bits. BM25 has levelled off by then.
const COUNT_BITS: u32 = 3;
const MOST_COUNTED: usize = 1 << COUNT_BITS;

/// Postings, sorted by term.
type ByTerm = Vec<(Term, Posting)>;

/// A message that is not merged yet.
pub struct Fresh {
    place: Place,
    shape: Shape,
    day: u16,
}

impl Store {
    pub(super) fn index(&self, place: Place, item: &Item) -> Result<()> {
        let mut terms = Vec::with_capacity(item.text.len() / 6);
        words::each_word(&item.text, |word, _| terms.extend(self.vocabulary.term(word)));
        terms.sort_unstable();
        let mut counted = Vec::with_capacity(terms.len() * 8);
        for same in terms.chunk_by(Term::eq) {
            let repeats = same.len().min(MOST_COUNTED) as i64 - 1;
            counted.extend((same[0].0 << COUNT_BITS | repeats).to_le_bytes());
        }
        let shape = Shape::new(terms.len(), item.text.ends_with(['?', '？']));
        let values = params![place.0, shape.0, day_of(item.at), counted];
        self.run("INSERT INTO fresh VALUES (?, ?, ?, ?)", values)
    }

    pub(super) fn fresh_bytes(&self) -> Result<i64> {
        // A row costs a search as much as 64 terms do.
        let sql = "SELECT coalesce(sum(length(terms) + 512), 0) FROM fresh";
        Ok(self.value(sql, [])?.unwrap_or(0))
    }

    /// The fresh messages, and their postings of the `wanted` terms.
    pub(super) fn fresh(&self, wanted: impl Fn(Term) -> bool) -> Result<(Vec<Fresh>, ByTerm)> {
        let (mut messages, mut postings) = (Vec::new(), Vec::new());
        self.each_row("SELECT place, shape, day, terms FROM fresh", [], |row| {
            let place = Place(row.get(0)?);
            messages.push(Fresh { place, shape: Shape(row.get(1)?), day: row.get(2)? });
            for counted in row.get_ref(3)?.as_blob()?.as_chunks().0 {
                let counted = i64::from_le_bytes(*counted);
                let (term, count) =
                    (Term(counted >> COUNT_BITS), counted as u8 % MOST_COUNTED as u8 + 1);
                if wanted(term) {
                    postings.push((term, Posting { place, count }));
                }
            }
            Ok(())
        })?;
        postings.sort_unstable_by_key(|(term, posting)| (*term, posting.place));
        Ok((messages, postings))
    }

    pub(super) fn merge(&self) -> Result<()> {
        let (messages, postings) = self.fresh(|_| true)?;
        for of_term in postings.chunk_by(|a, b| a.0 == b.0) {
            self.append_postings(of_term[0].0, of_term.iter().map(|(_, posting)| *posting))?;
        }
        Layout::load(self, &messages, true)?.save(self)?;
        self.run("DELETE FROM fresh", [])
    }

    /// Takes out all that the index holds of removed messages.
    pub(super) fn prune_index(&self) -> Result<()> {
        self.merge()?;
        let mut layout = Layout::load(self, &[], true)?;
        let mut kept = vec![false; layout.shapes.len()];
        self.each_row("SELECT place FROM items", [], |row| {
            kept[layout.slot(Place(row.get(0)?)).ok_or_else(damaged)?] = true;
            Ok(())
        })?;
        self.retain_postings(|place| layout.slot(place).is_some_and(|slot| kept[slot]))?;
        layout.retain(&kept);
        layout.save(self)
    }
}
