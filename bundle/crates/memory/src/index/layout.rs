//! Lays all messages out in one row of slots, session after session with gaps between, so that
//! ranking finds a message's neighbours, length and day without a query.

use std::ops::Range;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use rusqlite::params;

use super::Fresh;
use crate::store::{Place, Store, damaged};

/// The empty slots before, between and after the sessions.
const GAP: u32 = 2;

/// Far above any real store, so a number past it is damage, and nothing is allocated for it.
const MOST_SLOTS: u32 = 1 << 26;

/// The rows of the `layout` table.
const LENGTHS: u8 = 0;
const SHAPES: u8 = 1;
const DAYS: u8 = 2;

/// A message's length, on a square-root scale, and whether a person wrote it. Zero is a gap.
#[derive(Clone, Copy)]
pub struct Shape(pub u8);

impl Shape {
    const UNITS_PER_TERM: f32 = 9.0;

    pub(super) fn new(terms: usize, is_prompt: bool) -> Self {
        let root = ((terms as f32).sqrt() * 3.0).round().clamp(1.0, 127.0);
        Self((root as u8) << 1 | u8::from(is_prompt))
    }

    /// The length as a whole number, since those are added several at a time.
    fn units(self) -> u16 {
        let root = u16::from(self.0 >> 1);
        root * root
    }

    /// About how many terms the message has.
    pub fn length(self) -> f32 {
        f32::from(self.units()) / Self::UNITS_PER_TERM
    }

    pub fn total_length(shapes: &[u8]) -> f32 {
        let units = shapes.iter().map(|shape| u64::from(Self(*shape).units()));
        units.sum::<u64>() as f32 / Self::UNITS_PER_TERM
    }

    fn is_prompt(self) -> bool {
        self.0 & 1 == 1
    }
}

pub struct Layout {
    /// The slots of each session, by its number.
    pub sessions: Vec<Range<u32>>,
    pub shapes: Vec<u8>,
    /// Two bytes for each slot, if they were asked for.
    days: Vec<u8>,
}

impl Layout {
    pub fn load(store: &Store, fresh: &[Fresh], with_days: bool) -> Result<Self> {
        let sql = "SELECT data FROM layout WHERE part = ?";
        let stored: Vec<u8> = store.value(sql, [LENGTHS])?.unwrap_or_default();
        let mut lengths: Vec<u32> =
            stored.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let merged = slots_of(&lengths)?;
        for Fresh { place, .. } in fresh {
            ensure!(place.session().max(place.position()) < MOST_SLOTS, damaged());
            let session = place.session() as usize;
            lengths.resize(lengths.len().max(session + 1), 0);
            lengths[session] = lengths[session].max(place.position() + 1);
        }
        let sessions = slots_of(&lengths)?;
        let slots = sessions.last().map_or(0, |last| last.end as usize) + GAP as usize;

        let spread = |part: u8, width: usize| -> Result<Vec<u8>> {
            let mut bytes = vec![0; slots * width];
            store.each_row(sql, [part], |row| {
                let stored = row.get_ref(0)?.as_blob()?;
                for (from, to) in merged.iter().zip(&sessions) {
                    let from = stored.get(from.start as usize * width..from.end as usize * width);
                    let from = from.ok_or_else(damaged)?;
                    bytes[to.start as usize * width..][..from.len()].copy_from_slice(from);
                }
                Ok(())
            })?;
            Ok(bytes)
        };
        let days = if with_days { spread(DAYS, 2)? } else { Vec::new() };
        let mut layout = Self { shapes: spread(SHAPES, 1)?, days, sessions };
        for Fresh { place, shape, day } in fresh {
            let slot = layout.slot(*place).ok_or_else(damaged)?;
            layout.shapes[slot] = shape.0;
            if let Some(bytes) = layout.days.as_chunks_mut().0.get_mut(slot) {
                *bytes = day.to_le_bytes();
            }
        }
        Ok(layout)
    }

    pub(super) fn save(&self, store: &Store) -> Result<()> {
        let lengths =
            self.sessions.iter().flat_map(|slots| (slots.end - slots.start).to_le_bytes());
        let parts = [(LENGTHS, &lengths.collect()), (SHAPES, &self.shapes), (DAYS, &self.days)];
        let sql = "INSERT OR REPLACE INTO layout VALUES (?, ?)";
        for (part, data) in parts {
            store.run(sql, params![part, data])?;
        }
        Ok(())
    }

    /// Turns a message's slot into a gap.
    pub(super) fn clear(&mut self, place: Place) {
        if let Some(slot) = self.slot(place) {
            self.shapes[slot] = 0;
            self.days.as_chunks_mut().0[slot] = [0; 2];
        }
    }

    /// The slots of a range of places that lies in one session.
    pub fn slots(&self, places: &Range<Place>) -> Range<usize> {
        let Some(start) = self.slot(places.start) else { return 0..0 };
        let session_end = self.sessions[places.start.session() as usize].end as usize;
        start..self.slot(places.end).unwrap_or(session_end).max(start)
    }

    /// Whether a message is the agent's, and the person speaks next or nobody does.
    pub fn is_final_reply(&self, slot: usize) -> bool {
        let (own, next) = (Shape(self.shapes[slot]), Shape(self.shapes[slot + 1]));
        own.0 != 0 && !own.is_prompt() && (next.0 == 0 || next.is_prompt())
    }

    /// The final reply of the turn that a message is in.
    pub fn final_reply_after(&self, place: Place) -> Option<Place> {
        let rest = self.slots(&(place..Place::new(place.session(), u32::MAX)));
        let distance = rest
            .take_while(|slot| self.shapes[*slot] != 0)
            .position(|slot| self.is_final_reply(slot))?;
        Some(Place(place.0 + distance as i64))
    }

    #[inline]
    pub fn slot(&self, place: Place) -> Option<usize> {
        let slots = self.sessions.get(place.session() as usize)?;
        let slot = slots.start as usize + place.position() as usize;
        (slot < slots.end as usize).then_some(slot)
    }

    pub fn day(&self, slot: usize) -> Option<u16> {
        self.days.as_chunks().0.get(slot).copied().map(u16::from_le_bytes)
    }
}

/// Days since 1970, in UTC.
pub fn day_of(time: Timestamp) -> u16 {
    (time.as_second() / (24 * 60 * 60)).clamp(0, u16::MAX.into()) as u16
}

fn slots_of(lengths: &[u32]) -> Result<Vec<Range<u32>>> {
    let mut end = GAP;
    let slots = lengths.iter().map(|&length| {
        let start = if length == 0 { end } else { end + GAP };
        end = start.saturating_add(length).min(MOST_SLOTS);
        start..end
    });
    let slots = slots.collect();
    ensure!(end < MOST_SLOTS, damaged());
    Ok(slots)
}
