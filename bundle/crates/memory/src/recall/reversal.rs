//! Finds the later message that took back what an excerpt says. The old decision often matches a
//! question best, since it was made in the question's words.
//!
//! Nearly every report of a change has removed or replaced something, and shares words with any
//! long message. So what is taken back must be what the excerpt is quoted for.

use std::ops::Range;

use anyhow::Result;

use super::intent::Intent;
use super::passage::{self, Matches};
use super::query::{Query, Role, Word};
use super::rank::Ranking;
use super::{Excerpt, InContext, Reason};
use crate::item::Item;
use crate::store::{Place, Store};
use crate::wording::Wording;
use crate::words::{self, Term, Vocabulary};

/// What is given up follows these.
#[rustfmt::skip]
const BEFORE_IT: &[&str] = &[
    "no longer", "revert", "reverted", "roll back", "rolled back", "switch from", "switched from",
    "replace", "replaced", "remove", "removed", "drop", "dropped", "abandon", "abandoned",
    "moved off", "move off", "away from", "migrated from", "rid of", "stop using", "stopped using",
    "do not use", "don t use", "never use", "instead of",
];
/// What is given up comes before these.
#[rustfmt::skip]
const AFTER_IT: &[&str] = &[
    "a mistake", "no longer", "any more", "anymore", "is gone", "is out", "reverted", "rolled back",
    "replaced", "removed", "dropped", "abandoned", "superseded", "deprecated",
];
/// After these comes what takes its place, or where it was.
const OBJECT_ENDS: &[&str] =
    &["to", "with", "by", "for", "from", "in", "and", "so", "since", "because"];
/// What is taken back stands within this many words of the phrase.
const NEARBY: usize = 4;
/// A shorter message says one thing, so each of its words is its subject.
const STATEMENT_BYTES: usize = 300;
/// The rarities of the words that are taken back must add up to this.
const LEAST_RARITY: f32 = 0.7;
/// How many messages are read besides the ranked ones.
const FURTHER: usize = 8;

/// A word of what the excerpt is quoted for, with its rarity.
struct Topic {
    term: Term,
    rarity: f32,
}

/// The best of the messages that come after `old` and take back its subject.
pub fn of(
    store: &Store,
    old: &Excerpt,
    query: &Query,
    ranking: &Ranking,
    seen: &InContext,
) -> Result<Option<Excerpt>> {
    let is_statement = old.item.text.len() <= STATEMENT_BYTES;
    // A task shares a few words with any long report, and is about none of them in particular.
    if !is_statement && !matches!(query.intent, Intent::Recollection | Intent::Question) {
        return Ok(None);
    }
    let mut terms: Vec<Term> = if is_statement {
        subjects(&old.item.text)
    } else {
        let matches = Matches::find(old.text(), query, &Vocabulary::default());
        let asked = matches.words().map(|index| &query.words[index]);
        asked.filter(|word| word.role == Role::Subject).map(|word| word.term).collect()
    };
    // What the excerpt takes back itself is no decision of its own.
    let given_up: Vec<Term> =
        objects(old.text()).into_iter().flat_map(|(_, terms)| terms).collect();
    terms.retain(|term| !given_up.contains(term));
    terms.sort_unstable();
    terms.dedup();
    let mut topics = Vec::new();
    for term in terms {
        topics.push(Topic { term, rarity: ranking.rarity.of(store.frequency(term)?.max(1)) });
    }

    let mut candidates: Vec<Item> = ranking.found.iter().map(|found| found.item.clone()).collect();
    if is_statement {
        candidates.extend(latest_about(store, &topics)?);
    }
    for item in candidates {
        if is_later(&item, &old.item)
            && !seen.holds(&item)
            && let Some(offset) = takes_back(&item.text, &topics)
        {
            let part = passage::around(&item.text, offset);
            return Ok(Some(Excerpt { item, part, score: None, reason: Reason::Reversal }));
        }
    }
    Ok(None)
}

/// "Redis was a mistake" has no word of a question about the queue, so it is found by "Redis".
fn latest_about(store: &Store, topics: &[Topic]) -> Result<Vec<Item>> {
    let rare: Vec<Term> = topics
        .iter()
        .filter(|topic| topic.rarity >= LEAST_RARITY)
        .map(|topic| topic.term)
        .collect();
    let (_, fresh) = store.fresh(|term| rare.contains(&term))?;
    let mut places: Vec<Place> = Vec::new();
    for term in rare {
        places.extend(fresh.of(term).map(|posting| posting.place));
        store.each_posting(term, |posting| {
            places.push(posting.place);
            Some(())
        })?;
    }
    places.sort_unstable();
    places.dedup();
    let mut items = Vec::new();
    for place in places.into_iter().rev().take(FURTHER) {
        items.extend(store.item_at(place)?);
    }
    Ok(items)
}

/// A reply to the same prompt is no change of mind.
fn is_later(item: &Item, old: &Item) -> bool {
    const ONE_TURN: jiff::SignedDuration = jiff::SignedDuration::from_mins(10);
    let since = item.at.duration_since(old.at);
    if item.session == old.session { since > ONE_TURN } else { since.is_positive() }
}

/// Where the text gives up something that is mostly made of the topics.
fn takes_back(text: &str, topics: &[Topic]) -> Option<usize> {
    for (offset, object) in objects(text) {
        let shared: Vec<&Topic> =
            topics.iter().filter(|topic| object.contains(&topic.term)).collect();
        let rarity: f32 = shared.iter().map(|topic| topic.rarity).sum();
        if rarity >= LEAST_RARITY && 2 * shared.len() >= object.len() {
            return Some(offset);
        }
    }
    None
}

/// The subject words of each thing that a text gives up, and where its clause starts.
fn objects(text: &str) -> Vec<(usize, Vec<Term>)> {
    let mut found = Vec::new();
    for clause in clauses(text) {
        let wording = Wording::of(&text[clause.clone()]);
        if !wording.has_any(BEFORE_IT) && !wording.has_any(AFTER_IT) {
            continue;
        }
        let mut written: Vec<&str> = text[clause.clone()].split_whitespace().collect();
        written.retain(|word| word.contains(char::is_alphanumeric));
        for at in 0..written.len() {
            let (before, after) =
                (written[at.saturating_sub(3)..at].join(" "), written[at..].join(" "));
            if Wording::of(&before).ends_with_any(BEFORE_IT) {
                let object = written[at..]
                    .iter()
                    .take(NEARBY)
                    .take_while(|word| !OBJECT_ENDS.contains(word));
                found
                    .push((clause.start, subjects(&object.copied().collect::<Vec<_>>().join(" "))));
            }
            // In "the script removed it", what comes before is not what goes.
            let is_active = Wording::of(written[at]).has_any(BEFORE_IT)
                && written.get(at + 1).is_some_and(|next| !OBJECT_ENDS.contains(next));
            if Wording::of(&after).starts_with_any(AFTER_IT) && !is_active {
                found.push((
                    clause.start,
                    subjects(&written[at.saturating_sub(NEARBY)..at].join(" ")),
                ));
            }
        }
    }
    found
}

fn clauses(text: &str) -> Vec<Range<usize>> {
    const LONGEST: usize = 400;
    let (mut clauses, mut start) = (Vec::new(), 0);
    for (at, sign) in text.match_indices(['\n', '.', ',', ';', ':', '|', '(', '—']) {
        let end = at + sign.len();
        if sign != "." || text[end..].starts_with(char::is_whitespace) {
            clauses.push(start..at);
            start = end;
        }
    }
    clauses.push(start..text.len());
    clauses.retain(|clause| clause.len() <= LONGEST);
    clauses
}

fn subjects(text: &str) -> Vec<Term> {
    let mut found = Vec::new();
    words::each_word(text, |word, _| {
        let wording = Wording::of(word);
        if !words::is_stop_word(word) && !wording.has_any(BEFORE_IT) && !wording.has_any(AFTER_IT) {
            let word = Word::new(word.to_owned());
            if word.role == Role::Subject && !found.contains(&word.term) {
                found.push(word.term);
            }
        }
    });
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn takes_back_redis(text: &str) -> bool {
        takes_back(text, &[Topic { term: Term::of("redis").unwrap(), rarity: 1.0 }]).is_some()
    }

    #[test]
    fn only_what_is_given_up_counts() {
        for text in [
            "Redis was a mistake, go back to Postgres.",
            "We switched from Redis to Postgres.",
            "Use Postgres instead of Redis.",
            "Don't use Redis any more.",
            "- **Removed** `redis`",
            "Replace Redis with Postgres",
        ] {
            assert!(takes_back_redis(text), "{text}");
        }
        for text in [
            "We switched from Postgres to Redis.",
            "Use Redis instead of Postgres.",
            "Replaced the polling with Redis.",
            "Removed the stale locks from Redis.",
            "Removed the noisy Redis heartbeat logging.",
            "`redis.go` - Removed the skip logic",
            "The flag is removed. Redis stays.",
        ] {
            assert!(!takes_back_redis(text), "{text}");
        }
    }
}
