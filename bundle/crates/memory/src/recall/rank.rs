//! Orders messages for a query, and says how strong the evidence for each is.

use std::ops::Range;

use anyhow::Result;
use serde::Serialize;

use super::query::{Query, Weight};
use super::scores::{LEAST_MESSAGES, Scores};
use crate::index::Shape;
use crate::model::Model;
use crate::store::{Place, Store};

/// This many are ordered again by meaning.
pub const CANDIDATES: usize = 50;
const SESSION_WEIGHT: f32 = 0.35;
const DATE_WEIGHT: f32 = 0.8;
const MEANING_WEIGHT: f32 = 1.2;
/// A question repeats the words that are asked for, but its answer is what helps.
const QUESTION_FACTOR: f32 = 0.75;
/// Only a prompt's rarest words must be met, or no long prompt would pass.
const WORDS_TO_MEET: usize = 6;
const LONE_WORD_FACTOR: f32 = 0.75;
const DATE_EVIDENCE: f32 = 0.2;

/// The first four add up to the score.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Parts {
    /// The words of the message and its neighbours, against the best message's.
    pub words: f32,
    pub session: f32,
    pub date: f32,
    pub meaning: f32,
    /// What `memory.floor` is compared with. It does not depend on the other results.
    pub evidence: f32,
}

impl Parts {
    pub fn score(&self) -> f32 {
        self.words + self.session + self.date + self.meaning
    }
}

#[derive(Clone, Copy)]
pub struct Ranked {
    pub place: Place,
    pub parts: Parts,
    pub link: Link,
}

/// What ties a message to the query.
#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    OwnWords,
    /// The message before it matches.
    Follows {
        question: bool,
    },
    Nearness,
}

impl Link {
    fn of(scores: &Scores, slot: usize) -> Self {
        match (scores.matches_itself(slot), scores.matches_itself(slot - 1)) {
            (true, _) => Self::OwnWords,
            (_, true) => {
                Self::Follows { question: Shape(scores.layout.shapes[slot - 1]).is_question() }
            }
            _ => Self::Nearness,
        }
    }
}

/// The best `limit` messages outside `skipped`, best first. Each range lies in one session.
pub fn rank(
    store: &Store,
    query: &Query,
    skipped: &[Range<Place>],
    limit: usize,
) -> Result<Vec<Ranked>> {
    let mut scores = Scores::of(store, query)?;
    for places in skipped {
        let Some(start) = scores.layout.slot(places.start) else { continue };
        let session_end = scores.layout.sessions[places.start.session() as usize].end as usize;
        scores.by_slot[start..scores.layout.slot(places.end).unwrap_or(session_end)].fill(0.0);
    }
    let mut ranked = best(&scores, query, limit.max(CANDIDATES));
    if let Some(model) = Model::installed()?.filter(|_| !ranked.is_empty()) {
        let unknown = (2.0 * scores.messages.max(LEAST_MESSAGES)).ln();
        let weights = scores.rarities.iter().map(|rarity| rarity.unwrap_or(unknown));
        let meaning =
            model.embed_weighted(query.words.iter().map(|word| word.text.as_str()).zip(weights));
        if store.has_vectors_of(&model)? {
            for Ranked { place, parts, .. } in ranked.iter_mut().take(CANDIDATES) {
                parts.meaning = MEANING_WEIGHT * store.likeness(*place, &meaning)?;
            }
        }
        keep_best(&mut ranked, limit);
    }
    ranked.truncate(limit);
    Ok(ranked)
}

fn best(scores: &Scores, query: &Query, limit: usize) -> Vec<Ranked> {
    let factor = |shape: u8| match Shape(shape) {
        Shape(0) => 0.0,
        shape if shape.is_question() => QUESTION_FACTOR,
        _ => 1.0,
    };
    // Positive floats order as their bits do, and integers are compared several at a time.
    let weighed = scores.by_slot.iter().zip(&scores.layout.shapes);
    let best_words = weighed.map(|(score, shape)| (score * factor(*shape)).to_bits() as i32).max();
    let best_words = f32::from_bits(best_words.unwrap_or(0) as u32);
    let best_session = scores.by_session.iter().copied().fold(0.0, f32::max);
    let most_for_date = if query.days.is_empty() { 0.0 } else { DATE_WEIGHT };
    let demand = Demand::new(scores, query);

    let (mut ranked, mut to_beat) = (Vec::new(), 0.0);
    let sessions = scores.layout.sessions.iter().zip(&scores.by_session).enumerate();
    // The newest first, since of equal scores the earlier in this order wins.
    for (number, (slots, of_session)) in sessions.rev().filter(|(_, (_, score))| **score > 0.0) {
        let session = SESSION_WEIGHT * of_session / best_session;
        let least = |to_beat: f32| ((to_beat - session - most_for_date) * best_words).max(0.0);
        for slot in (slots.start as usize..slots.end as usize).rev() {
            let (bm25, shape) = (scores.by_slot[slot], scores.layout.shapes[slot]);
            if bm25 <= least(to_beat) || shape == 0 {
                continue;
            }
            let is_named = |day| query.days.iter().any(|days| days.contains(&day));
            let dated = f32::from(scores.layout.day(slot).is_some_and(is_named));
            let words = bm25 * factor(shape) / best_words;
            let mut parts =
                Parts { words, session, date: DATE_WEIGHT * dated, meaning: 0.0, evidence: 0.0 };
            if parts.score() > to_beat {
                parts.evidence = demand.met_by(bm25, scores.matches(slot)) + DATE_EVIDENCE * dated;
                ranked.push(Ranked {
                    place: Place::new(number as u32, slot as u32 - slots.start),
                    parts,
                    link: Link::of(scores, slot),
                });
            }
            if ranked.len() / 2 >= limit {
                keep_best(&mut ranked, limit);
                to_beat = ranked[limit - 1].parts.score();
            }
        }
    }
    keep_best(&mut ranked, limit);
    ranked
}

fn keep_best(ranked: &mut Vec<Ranked>, limit: usize) {
    ranked.sort_by(|a, b| b.parts.score().total_cmp(&a.parts.score()));
    ranked.truncate(limit);
}

/// How much a message must have in common with a prompt to be on its subject.
struct Demand {
    bm25: f32,
    words: f32,
}

impl Demand {
    fn new(scores: &Scores, query: &Query) -> Self {
        // A word that a small store lacks says little, as it lacks most words.
        let (unknown, judged) = ((2.0 * scores.messages).ln(), scores.messages.max(LEAST_MESSAGES));
        let mut rarities: Vec<f32> =
            scores.rarities.iter().map(|it| it.unwrap_or(unknown)).collect();
        rarities.sort_by(|a, b| b.total_cmp(a));
        let of_substance = query
            .words
            .iter()
            .zip(&scores.rarities)
            .filter(|(word, _)| word.weight == Weight::Subject);
        let words =
            of_substance.map(|(_, rarity)| rarity.map_or(unknown / (2.0 * judged).ln(), |_| 1.0));
        Self {
            bm25: (judged.ln() * rarities.iter().take(WORDS_TO_MEET).sum::<f32>()).sqrt(),
            words: words.sum::<f32>().clamp(1.0, WORDS_TO_MEET as f32),
        }
    }

    fn met_by(&self, bm25: f32, matches: u8) -> f32 {
        let coverage = (f32::from(matches) / self.words).min(1.0).sqrt();
        bm25 / self.bm25 * coverage * if matches == 1 { LONE_WORD_FACTOR } else { 1.0 }
    }
}
