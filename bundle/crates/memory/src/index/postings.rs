//! The messages that hold each term, in blocks that grow at the end.
//!
//! A posting is a varint of position, count and a flag. Where the flag is set, the varint of
//! another session follows. A term's last block has the number of all its postings.

use anyhow::Result;
use rusqlite::params;

use super::{COUNT_BITS, MOST_COUNTED};
use crate::store::{Place, Store, damaged};
use crate::words::Term;

/// A block that has reached this size is closed, so that it fits in a page.
const BLOCK_BYTES: usize = 3900;
const BLOCK_BITS: u32 = 63 - Term::BITS;

#[derive(Clone, Copy, Debug, PartialEq)]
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

    /// Takes a term's postings at the given places out. Only the blocks that lose one are written.
    pub(super) fn remove_postings(&self, term: Term, places: &[Place]) -> Result<()> {
        let (mut changed, mut lost) = (Vec::new(), 0);
        let mut postings = Vec::new();
        self.each_row(
            "SELECT key, data FROM postings WHERE key BETWEEN ? AND ?",
            keys(term),
            |row| {
                if lost == places.len() {
                    return Ok(());
                }
                postings.clear();
                let mut collect = |posting| {
                    postings.push(posting);
                    Some(())
                };
                decode(row.get_ref(1)?.as_blob()?, &mut collect).ok_or_else(damaged)?;
                let before = postings.len();
                postings.retain(|posting| places.binary_search(&posting.place).is_err());
                if postings.len() < before {
                    lost += before - postings.len();
                    let mut block = Block::default();
                    for posting in &postings {
                        block.push(*posting);
                    }
                    changed.push((row.get::<_, i64>(0)?, block.data));
                }
                Ok(())
            },
        )?;
        let [first, last] = keys(term);
        let left = self.frequency(term)?.saturating_sub(lost as u32);
        if left == 0 {
            return self.run("DELETE FROM postings WHERE key BETWEEN ? AND ?", [first, last]);
        }
        for (key, data) in changed {
            self.run("UPDATE postings SET data = ? WHERE key = ?", params![data, key])?;
        }
        let sql = "UPDATE postings SET total = ? WHERE key = (SELECT max(key) FROM postings WHERE key BETWEEN ? AND ?)";
        self.run(sql, params![left, first, last])
    }

    pub(super) fn append_postings(
        &self,
        term: Term,
        postings: impl Iterator<Item = Posting>,
    ) -> Result<()> {
        let (mut key, mut total, mut block) = (keys(term)[0], 0_u32, Block::default());
        let last = "SELECT * FROM postings WHERE key BETWEEN ? AND ? ORDER BY key DESC LIMIT 1";
        self.each_row(last, keys(term), |row| {
            (key, total, block.data) = (row.get(0)?, row.get(1)?, row.get(2)?);
            Ok(())
        })?;
        let save = "INSERT OR REPLACE INTO postings VALUES (?, ?, ?)";
        for posting in postings {
            if block.data.len() >= BLOCK_BYTES {
                self.run(save, params![key, total, block.data])?;
                (key, block) = (key + 1, Block::default());
            }
            block.push(posting);
            total += 1;
        }
        self.run(save, params![key, total, block.data])
    }
}

#[derive(Default)]
struct Block {
    data: Vec<u8>,
    /// Of the last posting, if that is known.
    session: Option<u32>,
}

impl Block {
    fn push(&mut self, Posting { place, count }: Posting) {
        let moved = self.session.replace(place.session()) != Some(place.session());
        let counted = u64::from(place.position()) << COUNT_BITS | u64::from(count - 1);
        push_varint(&mut self.data, counted << 1 | u64::from(moved));
        if moved {
            push_varint(&mut self.data, place.session().into());
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::testing::with_store;

    #[test]
    fn postings_in_many_blocks_come_back_whole_and_go_one_by_one() {
        let posting =
            |n: u32| Posting { place: Place::new(n / 7 * 300, n * 5), count: n as u8 % 8 + 1 };
        let mut expected: Vec<Posting> = (0..5000).map(posting).collect();
        let (term, neighbour) = (Term(41), Term(42));
        with_store(|store| {
            store.append_postings(neighbour, expected[..1].iter().copied())?;
            for batch in expected.chunks(1900) {
                store.append_postings(term, batch.iter().copied())?;
            }
            for gone in [0..0, 4999..5000, 1400..1401, 0..1, 1000..4997, 0..1000] {
                let places: Vec<_> = expected.drain(gone).map(|posting| posting.place).collect();
                store.remove_postings(term, &places)?;
                let mut found = Vec::new();
                store.each_posting(term, |posting| {
                    found.push(posting);
                    Some(())
                })?;
                assert_eq!((store.frequency(term)? as usize, &found), (expected.len(), &expected));
            }
            assert_eq!(store.value("SELECT count(*) FROM postings", [])?, Some(1));
            Ok(())
        });
    }
}
