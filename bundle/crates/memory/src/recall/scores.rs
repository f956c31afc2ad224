//! BM25 for every message, counting its neighbours' words too, and for every session.

use std::ops::Range;

use anyhow::Result;

use super::query::{Query, Weight, Word};
use crate::index::{Layout, Posting, REACH, Shape};
use crate::store::{Store, damaged};
use crate::words::Term;

/// What the two messages before, the message itself and the two after count for.
pub const NEIGHBOURS: Window<u16> = [5, 8, WHOLE, 2, 2];
const WHOLE: u16 = 20;
const K1: f32 = 0.6;
const B: f32 = 0.5;
const SESSION_K1: f32 = 1.2;
const SESSION_B: f32 = 0.75;
/// The rarest words are read first, up to this many postings in all.
const POSTING_BUDGET: u32 = 60_000;
/// In a new store every word looks common, so rarity is judged as if it held this many messages.
pub const LEAST_MESSAGES: f32 = 300.0;
/// Set where the message itself holds a subject word. A query has fewer words than this.
const OWN: u8 = 0x80;

/// A slot with its neighbours.
type Window<T> = [T; 2 * REACH + 1];

pub struct Scores {
    pub layout: Layout,
    pub messages: f32,
    /// For each word of the query, its inverse document frequency; `None` if no message has it.
    pub rarities: Vec<Option<f32>>,
    pub by_slot: Vec<f32>,
    /// For each slot, how many subject words it or its neighbours hold, and the bit [`OWN`].
    matches: Vec<u8>,
    pub by_session: Vec<f32>,
}

/// The sizes that lengths are measured against, and the counts of the term being scored.
struct Scorer {
    /// What each unit of `weighted_length` adds to a message's norm.
    per_length: f32,
    session_norms: Vec<f32>,
    live_sessions: f32,
    /// For each slot, weighted by [`NEIGHBOURS`].
    counts: Vec<u16>,
    /// The slots that hold the term themselves.
    holders: Vec<u32>,
    session_counts: Vec<u32>,
    sessions: Vec<u32>,
}

impl Scores {
    pub fn of(store: &Store, query: &Query) -> Result<Self> {
        let (fresh, fresh_postings) = store.fresh(|term| query.find(term).is_some())?;
        let fresh_of = |term: Term| {
            let rest = &fresh_postings[fresh_postings.partition_point(|it| it.0 < term)..];
            &rest[..rest.partition_point(|it| it.0 == term)]
        };
        let layout = Layout::load(store, &fresh, !query.days.is_empty())?;
        let (mut scorer, messages) = Scorer::new(&layout);
        let mut rarest_first = Vec::with_capacity(query.words.len());
        for (index, word) in query.words.iter().enumerate() {
            let frequency = store.frequency(word.term)? + fresh_of(word.term).len() as u32;
            rarest_first.extend((frequency > 0).then_some((frequency, index)));
        }
        rarest_first.sort_unstable();

        let mut scores = Self {
            messages,
            rarities: vec![None; query.words.len()],
            by_slot: vec![0.0; layout.shapes.len()],
            matches: vec![0; layout.shapes.len()],
            by_session: vec![0.0; layout.sessions.len()],
            layout,
        };
        let mut read = 0;
        for (frequency, index) in rarest_first {
            let (word, rarity) =
                (&query.words[index], rarity(messages.max(LEAST_MESSAGES), frequency as f32));
            scores.rarities[index] = Some(rarity);
            if read == 0 || read + frequency <= POSTING_BUDGET {
                read += frequency;
                let mut count = |posting| scorer.count(&scores.layout, posting);
                store.each_posting(word.term, &mut count)?;
                fresh_of(word.term).iter().try_for_each(|it| count(it.1)).ok_or_else(damaged)?;
                scorer.score_messages(&mut scores, word, rarity);
                scorer.score_sessions(&mut scores.by_session);
            }
        }
        Ok(scores)
    }

    /// How many subject words a message or its neighbours hold.
    pub fn matches(&self, slot: usize) -> u8 {
        self.matches[slot] & !OWN
    }

    pub fn matches_itself(&self, slot: usize) -> bool {
        self.matches[slot] & OWN != 0
    }
}

impl Scorer {
    /// Also gives the number of messages.
    fn new(layout: &Layout) -> (Self, f32) {
        let length = |slots: &Range<u32>| {
            Shape::total_terms(&layout.shapes[slots.start as usize..slots.end as usize])
        };
        let mut session_norms: Vec<f32> = layout.sessions.iter().map(length).collect();
        let live_sessions = session_norms.iter().filter(|length| **length > 0.0).count() as f32;
        let terms = session_norms.iter().sum::<f32>().max(1.0);
        for norm in &mut session_norms {
            *norm = SESSION_K1 * (1.0 - SESSION_B + SESSION_B * *norm * live_sessions / terms);
        }
        let messages =
            layout.shapes.iter().map(|shape| u32::from(*shape != 0)).sum::<u32>().max(1) as f32;
        let mean_length = terms / messages * f32::from(NEIGHBOURS.iter().sum::<u16>());
        let scorer = Self {
            per_length: K1 * B / (mean_length * Shape::UNITS_PER_TERM),
            session_norms,
            live_sessions,
            counts: vec![0; layout.shapes.len()],
            session_counts: vec![0; layout.sessions.len()],
            sessions: Vec::with_capacity(layout.sessions.len()),
            holders: Vec::new(),
        };
        (scorer, messages)
    }

    #[inline]
    fn count(&mut self, layout: &Layout, Posting { place, count }: Posting) -> Option<()> {
        let slot = layout.slot(place)?;
        let around: &mut Window<u16> = self.counts.get_mut(slot - REACH..)?.first_chunk_mut()?;
        // To the slots before it, this one comes after.
        for (sum, weight) in around.iter_mut().zip(NEIGHBOURS.iter().rev()) {
            *sum += weight * u16::from(count);
        }
        self.holders.push(slot as u32);
        let in_session = &mut self.session_counts[place.session() as usize];
        if *in_session == 0 {
            self.sessions.push(place.session());
        }
        *in_session += u32::from(count);
        Some(())
    }

    fn score_messages(&mut self, scores: &mut Scores, word: &Word, rarity: f32) {
        let is_subject = u8::from(word.weight == Weight::Subject);
        for holder in self.holders.drain(..).map(|slot| slot as usize) {
            scores.matches[holder] |= OWN * is_subject;
            for slot in (holder - REACH)..=(holder + REACH) {
                // Taking the count scores a slot between two holders only once.
                let count = f32::from(std::mem::take(&mut self.counts[slot]));
                if count > 0.0 {
                    let length = weighted_length(&scores.layout.shapes[slot - REACH..]);
                    let norm = f32::from(WHOLE) * (K1 * (1.0 - B) + self.per_length * length);
                    scores.by_slot[slot] += rarity * (K1 + 1.0) * count / (count + norm);
                    scores.matches[slot] += is_subject;
                }
            }
        }
    }

    fn score_sessions(&mut self, by_session: &mut [f32]) {
        let rarity = rarity(self.live_sessions, self.sessions.len() as f32);
        for session in self.sessions.drain(..).map(|session| session as usize) {
            let count = std::mem::take(&mut self.session_counts[session]) as f32;
            by_session[session] +=
                rarity * (SESSION_K1 + 1.0) * count / (count + self.session_norms[session]);
        }
    }
}

/// The length of the window that starts `shapes`. It is spelled out, since a build for size unrolls no loop.
fn weighted_length(shapes: &[u8]) -> f32 {
    let [a, b, c, d, e] = shapes.first_chunk().copied().unwrap_or_default();
    let part = |shape, at: usize| u32::from(Shape(shape).units()) * u32::from(NEIGHBOURS[at]);
    (part(a, 0) + part(b, 1) + part(c, 2) + part(d, 3) + part(e, 4)) as f32
}

fn rarity(all: f32, holding: f32) -> f32 {
    ((all - holding + 0.5) / (holding + 0.5)).ln_1p()
}
