//! BM25 for every message, counting its neighbours' words too, and for every session.

use std::ops::Range;

use anyhow::Result;

use super::query::{Query, Weight, Word};
use crate::handlers::memory::index::{Layout, Posting, REACH, Shape, Term};
use crate::handlers::memory::store::{Store, damaged};

/// What the two messages before, the message itself and the two after count for.
pub const NEIGHBOURS: [f32; 2 * REACH + 1] = [0.25, 0.4, 1.0, 0.1, 0.1];
const K1: f32 = 0.6;
const B: f32 = 0.5;
const SESSION_K1: f32 = 1.2;
const SESSION_B: f32 = 0.75;
/// The rarest words are read first, up to this many postings in all.
const POSTING_BUDGET: u32 = 60_000;
/// In a new store every word looks common, so rarity is judged as if it held this many messages.
pub const LEAST_MESSAGES: f32 = 300.0;
/// Slots are scored in blocks, since a word's messages tend to lie together.
const BLOCK: usize = 8;
/// Set where the message itself holds a subject word. A query has fewer words than this.
const OWN: u8 = 0x80;
type Window = [u8; BLOCK + 2 * REACH];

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
    mean_length: f32,
    session_norms: Vec<f32>,
    live_sessions: f32,
    counts: Vec<u8>,
    session_counts: Vec<u32>,
    sessions: Vec<u32>,
    /// A bit for each block.
    touched: Vec<u64>,
    blocks: Vec<u32>,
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
        let scorer = Self {
            mean_length: terms / messages * NEIGHBOURS.iter().sum::<f32>(),
            session_norms,
            live_sessions,
            counts: vec![0; layout.shapes.len()],
            session_counts: vec![0; layout.sessions.len()],
            sessions: Vec::with_capacity(layout.sessions.len()),
            touched: vec![0; layout.shapes.len() / BLOCK / 64 + 1],
            blocks: Vec::with_capacity(layout.shapes.len() / BLOCK),
        };
        (scorer, messages)
    }

    #[inline]
    fn count(&mut self, layout: &Layout, Posting { place, count }: Posting) -> Option<()> {
        let slot = layout.slot(place)?;
        self.counts[slot] = count;
        // Block `n` scores the slots from `n * BLOCK + REACH` on.
        for block in [(slot - 2 * REACH) / BLOCK, slot / BLOCK] {
            self.touched[block / 64] |= 1 << (block % 64);
        }
        let in_session = &mut self.session_counts[place.session() as usize];
        if *in_session == 0 {
            self.sessions.push(place.session());
        }
        *in_session += u32::from(count);
        Some(())
    }

    fn score_messages(&mut self, scores: &mut Scores, word: &Word, rarity: f32) {
        self.blocks.clear();
        for (group, bits) in (0..).zip(&mut self.touched) {
            while *bits != 0 {
                self.blocks.push(group * 64 + bits.trailing_zeros());
                *bits &= *bits - 1;
            }
        }
        let is_subject = word.weight == Weight::Subject;
        let per_length = K1 * B / self.mean_length;
        for start in self.blocks.iter().map(|block| *block as usize * BLOCK) {
            let counts = with_neighbours(&self.counts[start..], f32::from);
            let lengths = with_neighbours(&scores.layout.shapes[start..], |it| Shape(it).terms());
            let block = start + REACH..start + REACH + BLOCK;
            for (at, score) in scores.by_slot[block.clone()].iter_mut().enumerate() {
                let norm = K1 * (1.0 - B) + per_length * lengths[at];
                *score += rarity * (K1 + 1.0) * counts[at] / (counts[at] + norm);
            }
            let own = &self.counts[block.clone()];
            for ((matches, count), own) in scores.matches[block].iter_mut().zip(counts).zip(own) {
                let met = matches.wrapping_add(u8::from(is_subject & (count > 0.0)));
                *matches = met | (OWN * u8::from(is_subject & (*own > 0)));
            }
        }
        for block in &self.blocks {
            self.counts[*block as usize * BLOCK..][..BLOCK].fill(0);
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

/// For each slot of a block, the weighted sum over it and its neighbours.
#[inline]
fn with_neighbours(slots: &[u8], value: impl Fn(u8) -> f32) -> [f32; BLOCK] {
    let window: Window = slots.first_chunk().copied().unwrap_or_default();
    let values = window.map(value);
    let mut sums = [0.0; BLOCK];
    for (shift, weight) in NEIGHBOURS.into_iter().enumerate() {
        for at in 0..BLOCK {
            sums[at] += weight * values[at + shift];
        }
    }
    sums
}

fn rarity(all: f32, holding: f32) -> f32 {
    ((all - holding + 0.5) / (holding + 0.5)).ln_1p()
}
