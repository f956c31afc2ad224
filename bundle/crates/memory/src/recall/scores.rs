//! BM25 for every message and for every session.

use std::ops::Range;

use anyhow::Result;

use super::query::Query;
use crate::index::{Layout, Posting, Shape};
use crate::store::{Place, Store, damaged};

/// Repeats and length count for less than in the usual BM25 (1.2 and 0.75), since a long reply is
/// mostly long because it explains.
const K1: f32 = 0.75;
const B: f32 = 0.4;
const SESSION_K1: f32 = 1.2;
const SESSION_B: f32 = 0.75;
/// The rarest words are read first, up to this many postings in all.
const POSTING_BUDGET: u32 = 60_000;
/// In a new store every word looks common, so rarity is judged as if it held this many messages.
const LEAST_MESSAGES: f32 = 300.0;

pub struct Scores {
    pub layout: Layout,
    pub rarity: Rarity,
    /// For each word of the query, how many messages hold it.
    pub frequencies: Vec<u32>,
    /// For each word of the query, whether a message in the agent's context holds it.
    pub is_in_context: Vec<bool>,
    pub by_slot: Vec<f32>,
    pub by_session: Vec<f32>,
}

/// Says how rare a word is in a store with this many messages.
#[derive(Clone, Copy)]
pub struct Rarity {
    messages: f32,
}

impl Rarity {
    /// The inverse document frequency, scaled so that a word in one message alone has about 1.
    pub fn of(self, frequency: u32) -> f32 {
        let judged = self.messages.max(LEAST_MESSAGES);
        // A word that a small store lacks says little, as it lacks most words.
        let unscaled = match frequency {
            0 => (2.0 * self.messages).ln(),
            _ => inverse_frequency(judged, frequency as f32),
        };
        unscaled / judged.ln()
    }

    /// Words whose rarities add up to this meet in no message by chance. A larger store holds more
    /// of any prompt's words, and the words of one trade meet far more often than their frequencies
    /// say. So it asks for more, at the pace that keeps other projects' prompts from passing more often.
    pub fn convincing(self) -> f32 {
        const SMALL: f32 = 500.0;
        const WHEN_SMALL: f32 = 1.32;
        const PACE: f32 = 1.5;
        WHEN_SMALL * self.messages.max(SMALL).log(SMALL).powf(PACE)
    }
}

/// The lengths that counts are measured against, and each session's count of the term in hand.
struct Scorer {
    mean_length: f32,
    session_norms: Vec<f32>,
    live_sessions: f32,
    session_counts: Vec<u32>,
    /// The sessions whose count is not zero.
    counted: Vec<u32>,
}

impl Scores {
    pub fn of(store: &Store, query: &Query, in_context: &[Range<Place>]) -> Result<Self> {
        let (fresh, fresh_postings) = store.fresh(|term| query.find(term).is_some())?;
        let layout = Layout::load(store, &fresh, !query.days.is_empty())?;
        let mut frequencies = Vec::with_capacity(query.words.len());
        for word in &query.words {
            let unmerged = fresh_postings.of(word.term).len() as u32;
            frequencies.push(store.frequency(word.term)? + unmerged);
        }
        let mut rarest_first: Vec<_> =
            frequencies.iter().copied().zip(0..query.words.len()).collect();
        rarest_first.retain(|(frequency, _)| *frequency > 0);
        rarest_first.sort_by_key(|(frequency, _)| *frequency);

        let messages = layout.shapes.iter().filter(|shape| **shape != 0).count().max(1) as f32;
        let mut scorer = Scorer::new(&layout, messages);
        let mut scores = Self {
            rarity: Rarity { messages },
            is_in_context: vec![false; frequencies.len()],
            frequencies,
            by_slot: vec![0.0; layout.shapes.len()],
            by_session: vec![0.0; layout.sessions.len()],
            layout,
        };
        let (mut read, mut sum_in_context) = (0, 0.0);
        for (frequency, index) in rarest_first {
            let word = &query.words[index];
            if read > 0 && read + frequency > POSTING_BUDGET {
                break;
            }
            read += frequency;
            let weight = word.role.weight() * scores.rarity.of(frequency);
            store.each_posting(word.term, |posting| scorer.add(&mut scores, posting, weight))?;
            for posting in fresh_postings.of(word.term) {
                scorer.add(&mut scores, posting, weight).ok_or_else(damaged)?;
            }
            scorer.finish_term(&mut scores.by_session, word.role.weight());
            let slots = in_context.iter().flat_map(|places| scores.layout.slots(places));
            let sum = slots.map(|slot| scores.by_slot[slot]).sum::<f32>();
            scores.is_in_context[index] = sum > sum_in_context;
            sum_in_context = sum;
        }
        Ok(scores)
    }
}

impl Scorer {
    fn new(layout: &Layout, messages: f32) -> Self {
        let length = |slots: &Range<u32>| {
            Shape::total_length(&layout.shapes[slots.start as usize..slots.end as usize])
        };
        let lengths: Vec<f32> = layout.sessions.iter().map(length).collect();
        let live_sessions = lengths.iter().filter(|length| **length > 0.0).count() as f32;
        let total = lengths.iter().sum::<f32>().max(1.0);
        let norm = |length: f32| {
            SESSION_K1 * (1.0 - SESSION_B + SESSION_B * length * live_sessions / total)
        };
        Self {
            mean_length: total / messages,
            session_norms: lengths.into_iter().map(norm).collect(),
            live_sessions,
            session_counts: vec![0; layout.sessions.len()],
            counted: Vec::new(),
        }
    }

    /// `None` if the posting is of no known message.
    #[inline]
    fn add(&mut self, scores: &mut Scores, posting: Posting, weight: f32) -> Option<()> {
        let slot = scores.layout.slot(posting.place)?;
        let length = Shape(scores.layout.shapes[slot]).length();
        let (count, norm) =
            (f32::from(posting.count), K1 * (1.0 - B + B * length / self.mean_length));
        scores.by_slot[slot] += weight * (K1 + 1.0) * count / (count + norm);
        let in_session = &mut self.session_counts[posting.place.session() as usize];
        if *in_session == 0 {
            self.counted.push(posting.place.session());
        }
        *in_session += u32::from(posting.count);
        Some(())
    }

    fn finish_term(&mut self, by_session: &mut [f32], weight: f32) {
        let weight = weight * inverse_frequency(self.live_sessions, self.counted.len() as f32);
        for session in self.counted.drain(..).map(|session| session as usize) {
            let count = std::mem::take(&mut self.session_counts[session]) as f32;
            by_session[session] +=
                weight * (SESSION_K1 + 1.0) * count / (count + self.session_norms[session]);
        }
    }
}

fn inverse_frequency(all: f32, holding: f32) -> f32 {
    ((all - holding + 0.5) / (holding + 0.5)).ln_1p()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::item::{Item, Kind};
    use crate::store::Filter;
    use crate::store::testing::{message, with_store};

    const WORDS: [&str; 6] = ["quartz", "walrus", "fjord", "zephyr", "nymph", "sphinx"];

    #[derive(Clone, Debug)]
    enum Change {
        Add { session: u8, words: Vec<&'static str> },
        Remove(prop::sample::Index),
        Merge,
        Rebuild,
    }

    fn change() -> impl Strategy<Value = Change> {
        let words = prop::collection::vec(prop::sample::select(&WORDS[..]), 1..30);
        prop_oneof![
            12 => (0..4_u8, words).prop_map(|(session, words)| Change::Add { session, words }),
            3 => any::<prop::sample::Index>().prop_map(Change::Remove),
            3 => Just(Change::Merge),
            1 => Just(Change::Rebuild),
        ]
    }

    /// Counts a word in the text itself, as far as the index counts.
    fn count(item: &Item, word: &str) -> f32 {
        item.text.matches(word).count().min(8) as f32
    }

    /// The number of words, rounded as the index rounds it.
    fn length(item: &Item) -> f32 {
        ((item.text.split(' ').count() as f32).sqrt() * 3.0).round().powi(2) / 9.0
    }

    /// BM25 from its definition, over documents that are each a group of messages.
    fn naive(documents: &[Vec<&Item>], asked: &[&str], k1: f32, b: f32, least: f32) -> Vec<f32> {
        let size = |document: &Vec<&Item>| document.iter().map(|item| length(item)).sum::<f32>();
        let mean = documents.iter().map(size).sum::<f32>() / documents.len() as f32;
        let mut scores = vec![0.0; documents.len()];
        for word in asked {
            let counts: Vec<f32> = documents
                .iter()
                .map(|items| items.iter().map(|item| count(item, word)).sum())
                .collect();
            let holding = counts.iter().filter(|count| **count > 0.0).count() as f32;
            let rarity = (1.0
                + ((documents.len() as f32).max(least) - holding + 0.5) / (holding + 0.5))
                .ln();
            for (index, count) in counts.into_iter().enumerate() {
                let norm = k1 * (1.0 - b + b * size(&documents[index]) / mean);
                scores[index] += rarity * count * (k1 + 1.0) / (count + norm);
            }
        }
        scores
    }

    fn apply(store: &Store, changes: Vec<Change>) -> Result<Vec<(Place, Item)>> {
        let mut held = Vec::new();
        for (number, change) in changes.into_iter().enumerate() {
            match change {
                Change::Add { session, words } => {
                    let item =
                        message(&format!("s{session}"), number, Kind::User, &words.join(" "));
                    held.push((store.add(&item)?, item));
                }
                Change::Remove(_) if held.is_empty() => {}
                Change::Remove(index) => {
                    store.remove(&held.remove(index.index(held.len())).1.id)?;
                }
                Change::Merge => store.merge()?,
                Change::Rebuild => store.rebuild_index()?,
            }
        }
        assert_eq!(store.items(Filter::After(0))?.len(), held.len());
        Ok(held)
    }

    #[test]
    fn words_as_common_as_before_convince_less_in_a_larger_store() {
        let share = |messages: u32| {
            let rarity = Rarity { messages: messages as f32 };
            rarity.of(messages / 100) / rarity.convincing()
        };
        assert!(share(1000) < 0.85 * share(500) && share(10_000) < 0.5 * share(1000));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

        #[test]
        fn after_any_changes_the_index_scores_as_the_texts_do(
            changes in prop::collection::vec(change(), 1..60),
            asked in prop::sample::subsequence(&WORDS[..], 1..4),
        ) {
            let (held, scores) = with_store(|store| {
                let held = store.write(|| apply(store, changes))?;
                Ok((held, Scores::of(store, &Query::new(&asked.join(" ")), &[])?))
            });
            let messages: Vec<_> = held.iter().map(|(_, item)| vec![item]).collect();
            let mut expected = vec![0.0; scores.by_slot.len()];
            for ((place, _), score) in held.iter().zip(naive(&messages, &asked, K1, B, LEAST_MESSAGES)) {
                expected[scores.layout.slot(*place).unwrap()] = score / LEAST_MESSAGES.ln();
            }
            for (found, expected) in scores.by_slot.iter().zip(expected) {
                prop_assert!((found - expected).abs() < 1e-4, "{found} against {expected}");
            }

            let mut sessions = std::collections::BTreeMap::<u32, Vec<&Item>>::new();
            for (place, item) in &held {
                sessions.entry(place.session()).or_default().push(item);
            }
            let documents: Vec<_> = sessions.values().cloned().collect();
            for (session, expected) in sessions.keys().zip(naive(&documents, &asked, SESSION_K1, SESSION_B, 0.0)) {
                prop_assert!((scores.by_session[*session as usize] - expected).abs() < 1e-4);
            }
        }
    }
}
