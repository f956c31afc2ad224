//! The one pass over a text.

use crate::formats::{FORMATS, PRIVATE_KEY_OPENING};
use crate::text::starts_like;
use crate::{Found, LOOK_AHEAD, UNSEARCHED, commands, name, nearby, shape, tables};

/// How many bytes are searched between two looks at the clock.
const STRIDE: usize = 64 << 10;

/// The secrets that are announced before `end`, in order and with overlaps joined.
pub fn until(text: &str, end: usize, has_time: &dyn Fn() -> bool) -> Vec<Found> {
    let bytes = text.as_bytes();
    let end = end.min(bytes.len().saturating_sub(2));
    let mut found = Vec::new();
    // A name may hold several stems, and is looked at once.
    let (mut at, mut names_from, mut next_look) = (0, 0, STRIDE);
    let mut tables = tables::Tables::default();
    while at < end {
        let kinds = OPENINGS[slot(bytes[at], bytes[at + 1], bytes[at + 2])];
        if kinds == 0 || !text.is_char_boundary(at) {
            at += 1;
            continue;
        }
        if at >= next_look {
            if !has_time() {
                return with_the_rest(text, at, without_overlaps(found));
            }
            next_look = at + STRIDE;
        }
        if kinds & SHAPE != 0
            && let Some(token) = shape::at(text, at)
        {
            at = token.range.end;
            found.push(token);
            continue;
        }
        if kinds & COMMAND != 0 {
            commands::at(text, at, &mut found);
        }
        if kinds & STEM != 0
            && at >= names_from
            && let Some(stem) = name::STEMS.iter().find(|stem| starts_like(&bytes[at..], stem))
        {
            let (range, name) = name::around(text, at..at + stem.len());
            names_from = range.end;
            let is_in_a_value = found.last().is_some_and(|last| last.range.contains(&at));
            if let Some(name) = name
                && !is_in_a_value
                && !tables.search(text, &range, name, &mut found)
            {
                nearby::search(text, range, name, &mut found);
            }
        }
        at += 1;
    }
    without_overlaps(found)
}

/// Adds all from a little before `reached`, since a value may come before its name.
fn with_the_rest(text: &str, reached: usize, mut found: Vec<Found>) -> Vec<Found> {
    let mut start = text.floor_char_boundary(reached.saturating_sub(LOOK_AHEAD));
    while let Some(last) = found.pop_if(|last| last.range.end > start) {
        start = start.min(last.range.start);
    }
    found.push(Found { range: start..text.len(), kind: UNSEARCHED });
    found
}

fn without_overlaps(mut found: Vec<Found>) -> Vec<Found> {
    found.sort_by_key(|found| found.range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
            kept.kind = if kept.is_certain() { kept.kind } else { next.kind };
        }
        overlaps
    });
    found
}

const SHAPE: u8 = 1;
const STEM: u8 = 2;
const COMMAND: u8 = 4;
const SLOTS: usize = 1 << 14;

/// A hash of three bytes that ignores their letter case.
const fn slot(first: u8, second: u8, third: u8) -> usize {
    let triple = u32::from_le_bytes([first, second, third, 0]) | 0x0020_2020;
    (triple.wrapping_mul(0x9e37_79b1) >> (32 - SLOTS.ilog2())) as usize
}

/// For each slot, the kinds of detector that could start with those bytes.
static OPENINGS: [u8; SLOTS] = {
    const fn add(table: &mut [u8; SLOTS], opening: &[u8], kind: u8) {
        if let [first, second, third, ..] = *opening {
            table[slot(first, second, third)] |= kind;
            return;
        }
        let mut third = b' ';
        while third <= b'~' {
            table[slot(opening[0], opening[1], third)] |= kind;
            third += 1;
        }
    }
    let mut table = [0; SLOTS];
    add(&mut table, PRIVATE_KEY_OPENING.as_bytes(), SHAPE);
    let mut index = 0;
    while index < FORMATS.len() {
        add(&mut table, FORMATS[index].anchor.as_bytes(), SHAPE);
        index += 1;
    }
    index = 0;
    while index < name::STEMS.len() {
        add(&mut table, name::STEMS[index].as_bytes(), STEM);
        index += 1;
    }
    index = 0;
    while index < commands::OPENINGS.len() {
        add(&mut table, commands::OPENINGS[index].0.as_bytes(), COMMAND);
        index += 1;
    }
    table
};
