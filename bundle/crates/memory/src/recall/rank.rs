//! Orders messages for a query, and says how strong the evidence for each is.
//!
//! The index scores every message. The best few are then read, to see whether the query's words
//! stand together in them: a long reply holds most words somewhere.

use std::ops::Range;

use anyhow::Result;
use serde::Serialize;

use super::passage::Matches;
use super::query::{Query, Role};
use super::scores::{Rarity, Scores};
use crate::index::{Layout, Shape};
use crate::item::Item;
use crate::model::Model;
use crate::store::{Place, Store};
use crate::words::Vocabulary;

/// This many are ordered again by meaning, and this many by how close their words stand.
const COMPARED_BY_MEANING: usize = 50;
pub const READ: usize = 12;

/// What the messages before and after add to one, of their own scores.
pub const NEIGHBOUR_WEIGHT: f32 = 0.15;
const SESSION_WEIGHT: f32 = 0.25;
const DATE_WEIGHT: f32 = 0.8;
const MEANING_WEIGHT: f32 = 1.2;
const CLOSENESS_WEIGHT: f32 = 0.5;
/// A turn's final reply tells its outcome. Its prompt and the narration between count this much.
const UNFINISHED_FACTOR: f32 = 0.85;
/// The shortest message counts this much, and one of [`FULL_LENGTH`] terms fully.
const SHORTEST_FACTOR: f32 = 0.7;
const FULL_LENGTH: f32 = 60.0;

/// A word that the session has used already is more likely to be about the work in hand.
const FAMILIAR_FACTOR: f32 = 0.6;
const DATE_EVIDENCE: f32 = 0.2;
/// Evidence shrinks once the agent's context matches the query this well, against the best message.
const CONTEXT_SHARE: f32 = 0.6;

/// The first four add up to the score.
#[derive(Clone, Copy, Debug, Default, Serialize)]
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

pub struct Found {
    pub item: Item,
    pub place: Place,
    pub parts: Parts,
    pub matches: Matches,
}

/// The best messages, best first, and what is known of the store that they are from.
pub struct Ranking {
    pub found: Vec<Found>,
    /// What each word of the query counts for.
    pub weights: Vec<f32>,
    pub(super) layout: Layout,
    pub(super) rarity: Rarity,
}

/// The best `limit` messages outside `in_context`, each of whose ranges lies in one session.
pub fn rank(
    store: &Store,
    query: &Query,
    in_context: &[Range<Place>],
    limit: usize,
) -> Result<Ranking> {
    let mut scores = Scores::of(store, query, in_context)?;
    let mut best_in_context = 0.0;
    for places in in_context {
        let seen = &mut scores.by_slot[scores.layout.slots(places)];
        best_in_context = highest(seen).max(best_in_context);
        seen.fill(0.0);
    }
    let context_share = best_in_context / highest(&scores.by_slot);
    let trust = query.intent.factor() / (1.0 + (context_share - CONTEXT_SHARE).max(0.0));

    let (mut weights, mut subjects) = (Vec::new(), Vec::new());
    for (index, word) in query.words.iter().enumerate() {
        let rarity = scores.rarity.of(scores.frequencies[index]);
        weights.push(word.role.weight() * rarity);
        subjects.push(match word.role {
            Role::Subject if scores.is_in_context[index] => FAMILIAR_FACTOR * rarity,
            Role::Subject => rarity,
            Role::Routine | Role::Chatter => 0.0,
        });
    }

    let mut candidates = best(&scores, query, limit.max(COMPARED_BY_MEANING));
    candidates.retain(|(place, _)| !in_context.iter().any(|places| places.contains(place)));
    add_meaning(store, query, &weights, &mut candidates)?;
    keep_best(&mut candidates, limit.max(READ));

    let (mut found, vocabulary) = (Vec::new(), Vocabulary::default());
    for (place, mut parts) in candidates {
        let Some(item) = store.item_at(place)? else { continue };
        let matches = Matches::find(&item.text, query, &vocabulary);
        let dated = if parts.date > 0.0 { DATE_EVIDENCE } else { 0.0 };
        parts.evidence = trust * (agreement(&matches, &subjects, scores.rarity) + dated).min(1.0);
        found.push(Found { item, place, parts, matches });
    }
    add_closeness(&mut found, &weights);
    found.truncate(limit);
    Ok(Ranking { found, weights, layout: scores.layout, rarity: scores.rarity })
}

/// From 0 to 1: whether one passage holds rare subject words of the query, and most of them.
fn agreement(matches: &Matches, subjects: &[f32], rarity: Rarity) -> f32 {
    let held = matches.densest(subjects).weight;
    let asked = subjects.iter().sum::<f32>().max(f32::EPSILON);
    (held / rarity.convincing()).min(1.0) * (held / asked).sqrt()
}

fn best(scores: &Scores, query: &Query, limit: usize) -> Vec<(Place, Parts)> {
    let Scores { layout, by_slot, by_session, .. } = scores;
    let (best_words, best_session) = (highest(by_slot), highest(by_session));
    let most_for_date = if query.days.is_empty() { 0.0 } else { DATE_WEIGHT };
    let (mut kept, mut to_beat) = (Vec::new(), 0.0);
    // The newest first, since of equal scores the earlier in this order wins.
    for (number, slots) in layout.sessions.iter().enumerate().rev() {
        if by_session[number] == 0.0 {
            continue;
        }
        let session = SESSION_WEIGHT * by_session[number] / best_session;
        for slot in (slots.start as usize..slots.end as usize).rev() {
            let around = by_slot[slot] + NEIGHBOUR_WEIGHT * (by_slot[slot - 1] + by_slot[slot + 1]);
            let words = around / best_words;
            if around == 0.0
                || words + session + most_for_date <= to_beat
                || layout.shapes[slot] == 0
            {
                continue;
            }
            let is_dated = layout
                .day(slot)
                .is_some_and(|day| query.days.iter().any(|days| days.contains(&day)));
            let (factor, date) = (promise(layout, slot), if is_dated { DATE_WEIGHT } else { 0.0 });
            let parts = Parts {
                words: words * factor,
                session: session * factor,
                date,
                ..Parts::default()
            };
            if parts.score() > to_beat {
                kept.push((Place::new(number as u32, slot as u32 - slots.start), parts));
            }
            if kept.len() / 2 >= limit {
                keep_best(&mut kept, limit);
                to_beat = kept[limit - 1].1.score();
            }
        }
    }
    keep_best(&mut kept, limit);
    kept
}

/// How likely a message is to help, whatever its words; at most 1.
fn promise(layout: &Layout, slot: usize) -> f32 {
    let fullness = (Shape(layout.shapes[slot]).length() / FULL_LENGTH).min(1.0);
    let by_length = SHORTEST_FACTOR + (1.0 - SHORTEST_FACTOR) * fullness;
    if layout.is_final_reply(slot) { by_length } else { by_length * UNFINISHED_FACTOR }
}

fn add_meaning(
    store: &Store,
    query: &Query,
    weights: &[f32],
    candidates: &mut [(Place, Parts)],
) -> Result<()> {
    let Some(model) = Model::installed()? else { return Ok(()) };
    if store.has_vectors_of(&model)? {
        let words = query.words.iter().map(|word| word.text.as_str());
        let meaning = model.embed_weighted(words.zip(weights.iter().copied()));
        for (place, parts) in candidates.iter_mut().take(COMPARED_BY_MEANING) {
            parts.meaning = MEANING_WEIGHT * store.likeness(*place, &meaning)?;
        }
    }
    Ok(())
}

fn add_closeness(found: &mut [Found], weights: &[f32]) {
    let densities: Vec<f32> =
        found.iter().take(READ).map(|found| found.matches.densest(weights).weight).collect();
    let densest = highest(&densities);
    for (Found { parts, .. }, density) in found.iter_mut().zip(densities) {
        let factor = 1.0 + CLOSENESS_WEIGHT * density / densest;
        parts.words *= factor;
        parts.session *= factor;
    }
    found.sort_by(|a, b| b.parts.score().total_cmp(&a.parts.score()));
}

fn keep_best(candidates: &mut Vec<(Place, Parts)>, limit: usize) {
    candidates.sort_by(|(_, a), (_, b)| b.score().total_cmp(&a.score()));
    candidates.truncate(limit);
}

/// Never zero, so that it can divide.
fn highest(scores: &[f32]) -> f32 {
    scores.iter().fold(f32::EPSILON, |best, &score| if score > best { score } else { best })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::item::Kind;
    use crate::store::testing::{message, with_store};

    /// Each text is a session's only message.
    fn ranked(texts: &[String], query: &str, limit: usize) -> Vec<Found> {
        with_store(|store| {
            store.write(|| {
                for (number, text) in texts.iter().enumerate() {
                    store.add(&message(&number.to_string(), number, Kind::Assistant, text))?;
                }
                Ok(rank(store, &Query::new(query), &[], limit)?.found)
            })
        })
    }

    #[test]
    fn the_best_few_are_the_start_of_the_whole_order() {
        let text =
            |n: usize| format!("{}{}pad{n}", "walrus ".repeat(n % 7), "fjord pad ".repeat(n % 23));
        let texts: Vec<String> = (0..400).map(text).collect();
        let places = |limit| -> Vec<Place> {
            ranked(&texts, "walrus fjord", limit).iter().take(30).map(|found| found.place).collect()
        };
        assert_eq!(places(30), places(400));
    }

    #[test]
    fn words_that_stand_together_outrank_the_same_words_far_apart() {
        let padding = "padding ".repeat(100);
        let texts = [format!("walrus fjord {padding}"), format!("walrus {padding} fjord")];
        let found = ranked(&texts, "walrus fjord", 2);
        assert_eq!(found[0].item.text, texts[0]);
        assert!(found[0].parts.evidence > 2.0 * found[1].parts.evidence);
    }
}
