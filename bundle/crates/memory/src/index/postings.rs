//! The messages that hold each term, in blocks that grow at the end.
//!
//! A posting is a varint of position, count and a flag. Where the flag is set, the varint of
//! another session follows.

use anyhow::Result;
use rusqlite::params;

use super::{COUNT_BITS, MOST_COUNTED};
use crate::store::{Place, Store, damaged};
use crate::words::Term;

/// A block that has reached this size is closed, so that it fits in a page.
const BLOCK_BYTES: usize = 3900;
const BLOCK_BITS: u32 = 63 - Term::BITS;

#[derive(Clone, Copy, Debug)]
pub struct Posting {
    pub place: Place,
    pub count: u8,
}

impl Store {
    /// How many merged messages hold the term.
    pub fn frequency(&self, term: Term) -> Result<u32> {
        let sql = "SELECT total FROM postings WHERE key BETWEEN ? AND ? ORDER BY key DESC LIMIT 1";
        Ok(self.value(sql, keys(term))?.unwrap_or(0))
    }

    pub fn each_posting(
        &self,
        term: Term,
        mut visit: impl FnMut(Posting) -> Option<()>,
    ) -> Result<()> {
        self.each_row("SELECT data FROM postings WHERE key BETWEEN ? AND ?", keys(term), |row| {
            decode(row.get_ref(0)?.as_blob()?, &mut visit).ok_or_else(damaged)
        })
    }

    /// Writes only those terms anew that lose a posting.
    pub(super) fn retain_postings(&self, is_kept: impl Fn(Place) -> bool) -> Result<()> {
        let mut losing = Vec::new();
        self.each_row("SELECT key, data FROM postings ORDER BY key", [], |row| {
            let mut keeps = |posting: Posting| is_kept(posting.place).then_some(());
            if decode(row.get_ref(1)?.as_blob()?, &mut keeps).is_none() {
                losing.push(Term(row.get::<_, i64>(0)? >> BLOCK_BITS));
            }
            Ok(())
        })?;
        losing.dedup();
        for term in losing {
            let mut kept = Vec::new();
            self.each_posting(term, |posting| {
                kept.extend(is_kept(posting.place).then_some(posting));
                Some(())
            })?;
            self.run("DELETE FROM postings WHERE key BETWEEN ? AND ?", keys(term))?;
            if !kept.is_empty() {
                self.append_postings(term, kept.into_iter())?;
            }
        }
        Ok(())
    }

    pub(super) fn append_postings(
        &self,
        term: Term,
        postings: impl Iterator<Item = Posting>,
    ) -> Result<()> {
        let (mut key, mut total, mut data) = (keys(term)[0], 0_u32, Vec::new());
        let last = "SELECT * FROM postings WHERE key BETWEEN ? AND ? ORDER BY key DESC LIMIT 1";
        self.each_row(last, keys(term), |row| {
            (key, total, data) = (row.get(0)?, row.get(1)?, row.get(2)?);
            Ok(())
        })?;
        let save = "INSERT OR REPLACE INTO postings VALUES (?, ?, ?)";
        let mut session = None;
        for Posting { place, count } in postings {
            if data.len() >= BLOCK_BYTES {
                self.run(save, params![key, total, data])?;
                (key, session) = (key + 1, None);
                data.clear();
            }
            let moved = session.replace(place.session()) != Some(place.session());
            let counted = u64::from(place.position()) << COUNT_BITS | u64::from(count - 1);
            push_varint(&mut data, counted << 1 | u64::from(moved));
            if moved {
                push_varint(&mut data, place.session().into());
            }
            total += 1;
        }
        self.run(save, params![key, total, data])
    }
}

fn keys(term: Term) -> [i64; 2] {
    let first = term.0 << BLOCK_BITS;
    [first, first | ((1 << BLOCK_BITS) - 1)]
}

fn decode(mut data: &[u8], visit: &mut impl FnMut(Posting) -> Option<()>) -> Option<()> {
    let mut session = 0;
    while !data.is_empty() {
        let flagged = take_varint(&mut data)?;
        if flagged & 1 == 1 {
            session = take_varint(&mut data)? as u32;
        }
        let counted = flagged >> 1;
        let place = Place::new(session, (counted >> COUNT_BITS) as u32);
        visit(Posting { place, count: counted as u8 % MOST_COUNTED as u8 + 1 })?;
    }
    Some(())
}

fn push_varint(data: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        data.push(number as u8 | 0x80);
        number >>= 7;
    }
    data.push(number as u8);
}

#[inline]
fn take_varint(data: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for group in 0..6 {
        let byte = *data.split_off_first()?;
        number |= u64::from(byte & 0x7f) << (7 * group);
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}
