//! The inverted index, in ordinary tables.
//!
//! Storing a message adds one row to `fresh`, with all its terms, and a search reads every such
//! row. Now and then they are merged into `postings`, which has rows for each term. So a turn's
//! end writes a few pages, not one for every word.
//!
//! SQLite's FTS5 is not used, for two reasons. A prompt is a query for any of its words, which FTS5
//! ranks in 20 ms at 100,000 messages, and in 138 ms for a prompt of 75 words; these tables take 4
//! and 7, since the rarest words can be read first. And its formula is fixed: it cannot weigh words
//! by their kind, or a message by its neighbours and its session. On coding sessions it has an answer
//! in its top five for 68% of questions, against 90% here.

mod layout;
mod postings;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use anyhow::Result;
use rusqlite::params;

pub use layout::{Layout, Shape, day_of};
pub use postings::Posting;

use super::item::{Item, Kind};
use super::store::{Filter, Place, Store};
use super::words::{self, Term};

/// A term's count in a message is kept in this many bits. BM25 has levelled off by then.
const COUNT_BITS: u32 = 3;
const MOST_COUNTED: usize = 1 << COUNT_BITS;

/// A fresh row costs a search as much as this many bytes of terms do.
const ROW_BYTES: i64 = 512;

/// Postings, sorted by term.
pub struct ByTerm(Vec<(Term, Posting)>);

impl ByTerm {
    pub fn of(&self, term: Term) -> impl ExactSizeIterator<Item = Posting> {
        let rest = &self.0[self.0.partition_point(|(other, _)| *other < term)..];
        rest[..rest.partition_point(|(other, _)| *other == term)]
            .iter()
            .map(|(_, posting)| *posting)
    }
}

/// A message that is not merged yet.
pub struct Fresh {
    place: Place,
    shape: Shape,
    day: u16,
}

impl Store {
    /// A text's terms, sorted and with their repeats.
    fn terms(&self, text: &str) -> Vec<Term> {
        let mut terms = Vec::with_capacity(text.len() / 6);
        words::each_word(text, |word, _| terms.extend(self.vocabulary.term(word)));
        terms.sort_unstable();
        terms
    }

    pub(super) fn index(&self, place: Place, item: &Item) -> Result<()> {
        let terms = self.terms(&item.text);
        let mut counted = Vec::with_capacity(terms.len() * 8);
        for same in terms.chunk_by(Term::eq) {
            let repeats = same.len().min(MOST_COUNTED) as i64 - 1;
            counted.extend((same[0].0 << COUNT_BITS | repeats).to_le_bytes());
        }
        let shape = Shape::new(terms.len(), item.kind == Kind::User);
        self.unmerged.set(self.unmerged.get() + counted.len() as i64 + ROW_BYTES);
        let values = params![place.0, shape.0, day_of(item.at), counted];
        self.run("INSERT INTO fresh VALUES (?, ?, ?, ?)", values)
    }

    pub(super) fn fresh_bytes(&self) -> Result<i64> {
        let sql = "SELECT coalesce(sum(length(terms) + ?), 0) FROM fresh";
        Ok(self.value(sql, [ROW_BYTES])?.unwrap_or(0))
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
        Ok((messages, ByTerm(postings)))
    }

    /// Takes the terms in several passes, so that the memory needed has a bound.
    pub(super) fn merge(&self) -> Result<()> {
        const BYTES_IN_A_PASS: i64 = 8 << 20;
        let passes = self.fresh_bytes()? / BYTES_IN_A_PASS + 1;
        for pass in 0..passes {
            let (messages, postings) =
                self.fresh(|term| (term.0 * passes) >> Term::BITS == pass)?;
            for of_term in postings.0.chunk_by(|a, b| a.0 == b.0) {
                self.append_postings(of_term[0].0, of_term.iter().map(|(_, posting)| *posting))?;
            }
            if pass == 0 {
                Layout::load(self, &messages, true)?.save(self)?;
            }
        }
        self.unmerged.set(0);
        self.run("DELETE FROM fresh", [])
    }

    /// Takes messages out of the index. Their texts say which terms they are under.
    pub(super) fn unindex(&self, messages: &[(Place, String)]) -> Result<()> {
        let (mut layout, mut by_term) =
            (Layout::load(self, &[], true)?, BTreeMap::<Term, Vec<Place>>::new());
        let mut was_merged = false;
        for (place, text) in messages {
            if self
                .value::<i64>("DELETE FROM fresh WHERE place = ? RETURNING place", [place.0])?
                .is_some()
            {
                continue;
            }
            was_merged = true;
            layout.clear(*place);
            for same in self.terms(text).chunk_by(Term::eq) {
                by_term.entry(same[0]).or_default().push(*place);
            }
        }
        for (term, mut places) in by_term {
            places.sort_unstable();
            self.remove_postings(term, &places)?;
        }
        if was_merged { layout.save(self) } else { Ok(()) }
    }

    /// Makes the index anew from the items.
    pub(super) fn rebuild_index(&self) -> Result<()> {
        for table in ["fresh", "postings", "layout"] {
            self.run(&format!("DELETE FROM {table}"), [])?;
        }
        self.visit(Filter::After(0), |stored| {
            self.index(stored.place, &stored.item)?;
            self.keep_up()?;
            Ok(ControlFlow::Continue(()))
        })?;
        self.merge()
    }
}
