//! Finds the later message that took back what an excerpt says. The old decision often matches a
//! question best, since it was made in the question's words.

use std::collections::HashSet;

use anyhow::Result;

use super::passage;
use super::query::{Role, Word};
use super::rank::{Found, Ranking};
use super::{Excerpt, Reason};
use crate::store::Store;
use crate::wording::Wording;
use crate::words::{self, Term};

#[rustfmt::skip]
const TAKING_BACK: &[&str] = &[
    "no longer", "revert", "reverted", "rolled back", "go back", "went back", "mistake", "switched",
    "switch from", "replaced", "removed", "dropped", "abandoned", "superseded", "deprecated",
    "moved off", "stop using", "stopped using", "any more", "anymore", "instead of",
];
/// What is taken back is named in the same sentence, within this many bytes of the phrase.
const NEARBY: usize = 40;
/// The word that both messages share must be at least this rare.
const LEAST_RARITY: f32 = 0.7;

/// The best of the ranked messages that comes after `old` and takes back something in it.
pub fn of(store: &Store, old: &Excerpt, ranking: &Ranking) -> Result<Option<Excerpt>> {
    let mut later = ranking.found.iter().filter(|found| is_later(found, old)).peekable();
    if later.peek().is_none() {
        return Ok(None);
    }
    let mut named = Vec::new();
    for (word, _) in subjects(&old.item.text[old.part.clone()]) {
        named.push(word);
    }
    // What the excerpt takes back itself is no decision of its own.
    let given_up: HashSet<Term> =
        taken_back(&old.item.text, &named).into_iter().map(|(term, _)| term).collect();
    named.retain(|word| !given_up.contains(&word.term));

    for Found { item, parts, .. } in later {
        for (term, offset) in taken_back(&item.text, &named) {
            if ranking.rarity.of(store.frequency(term)?.max(1)) >= LEAST_RARITY {
                let part = passage::around(&item.text, offset);
                return Ok(Some(Excerpt {
                    item: item.clone(),
                    part,
                    score: Some(parts.score()),
                    reason: Reason::Reversal,
                }));
            }
        }
    }
    Ok(None)
}

/// A reply to the same prompt is no change of mind.
fn is_later(found: &Found, old: &Excerpt) -> bool {
    const ONE_TURN: jiff::SignedDuration = jiff::SignedDuration::from_mins(10);
    let since = found.item.at.duration_since(old.item.at);
    if found.item.session == old.item.session { since > ONE_TURN } else { since.is_positive() }
}

/// Each subject word of a text, with its offset.
fn subjects(text: &str) -> Vec<(Word, usize)> {
    let mut found = Vec::new();
    words::each_word(text, |word, offset| {
        if !words::is_stop_word(word) {
            found.push((Word::new(word.to_owned()), offset));
        }
    });
    found.retain(|(word, _)| {
        word.role == Role::Subject && !Wording::of(&word.text).has_any(TAKING_BACK)
    });
    found
}

/// Those of the `named` words that stand beside a phrase of taking back, with their offsets.
fn taken_back(text: &str, named: &[Word]) -> Vec<(Term, usize)> {
    let lower = text.to_ascii_lowercase();
    let mut found = Vec::new();
    for (at, phrase) in TAKING_BACK.iter().flat_map(|phrase| lower.match_indices(phrase)) {
        // In "A instead of B" only B is given up.
        let reach_back = if phrase == "instead of" { 0 } else { NEARBY };
        let start = text.ceil_char_boundary(at.saturating_sub(reach_back));
        let start = text[start..at]
            .rfind(['\n', '.', ',', ';', ':'])
            .map_or(start, |stop| start + stop + 1);
        let end = text.floor_char_boundary(at + phrase.len() + NEARBY);
        let end = text[at..end].find(['\n', ',', ';']).map_or(end, |stop| at + stop);
        for (word, offset) in subjects(&text[start..end]) {
            if named.iter().any(|named| named.term == word.term) {
                found.push((word.term, start + offset));
            }
        }
    }
    found
}
