//! Quotes the part of a message that matters to a query.

use hookwright_base::text;

use super::query::Query;
use crate::words::{self, Vocabulary};

pub const LIMIT: usize = 700;
/// Shown before the first word that matched.
const LEAD_IN: usize = 120;

/// Where the query's words stand in a text: the offset, and the index of the word.
pub fn matches(text: &str, query: &Query, vocabulary: &Vocabulary) -> Vec<(usize, usize)> {
    // Stemming is slow, and it leaves a word's start alone.
    let start = |word: &str| word.as_bytes().first_chunk::<2>().copied();
    let starts: Vec<_> = query.words.iter().map(|word| start(&word.text)).collect();
    let mut found = Vec::new();
    words::each_word(text, |word, offset| {
        if starts.contains(&start(word)) {
            found.extend(vocabulary.term(word).and_then(|term| Some((offset, query.find(term)?))));
        }
    });
    found.sort_unstable();
    found
}

/// The stretch of a text with most of the query's words, as a [`quoted`] line.
pub fn of(text: &str, query: &Query, vocabulary: &Vocabulary) -> String {
    if text.len() <= LIMIT {
        return quoted(text);
    }
    let found = matches(text, query, vocabulary);
    let distinct_from = |first: &usize| {
        let end = found[*first].0 + LIMIT - 2 * LEAD_IN;
        let within = found[*first..].iter().take_while(|(offset, _)| *offset < end);
        within.fold(0_u128, |seen, (_, word)| seen | 1 << (word % 128)).count_ones()
    };
    let first_match = (0..found.len()).rev().max_by_key(distinct_from).map_or(0, |it| found[it].0);
    let earliest =
        text.floor_char_boundary(first_match.saturating_sub(LEAD_IN).min(text.len() - LIMIT));
    if earliest == 0 {
        return quoted(&text::cut(text, LIMIT));
    }
    let word_start = earliest + text[earliest..first_match].find(char::is_whitespace).unwrap_or(0);
    format!("…{}", quoted(&text::cut(&text[word_start..], LIMIT)))
}

/// One line, which can neither leave its quotation nor close a tag that an agent puts around it.
pub fn quoted(text: &str) -> String {
    text::one_line(text).replace("</", "<\\/")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn an_excerpt_in_any_script_is_short_and_holds_the_match(
            filler in "(\\PC|[a-zA-Z_.é日 -]|ing|ies|may 8|\n){1,24}",
            before in 0..2 * LIMIT,
        ) {
            let padding = |bytes: usize| format!("{filler} ").repeat(bytes / (filler.len() + 1));
            let text = format!("{} xylograph {}", padding(before), padding(LIMIT));
            let vocabulary = Vocabulary::default();
            prop_assert!(of(&text, &Query::new("xylographs"), &vocabulary).contains("xylograph"));
            prop_assert!(of(&text, &Query::new(&filler), &vocabulary).len() < 2 * LIMIT);
        }
    }
}
