//! Finds the part of a message that matters to a query, and quotes it.

use std::ops::Range;

use hookwright_base::text;

use super::query::Query;
use crate::wording::Wording;
use crate::words::{self, Vocabulary};

/// The most bytes of an excerpt.
pub const LIMIT: usize = 700;
/// Words within this many bytes of each other, two or three sentences, are about one thing.
const SPAN: usize = 300;
/// An excerpt starts at most this far before its first matching word.
const LEAD_IN: usize = 200;
/// The headings of the lists that close a plan. They repeat all its words and explain none.
#[rustfmt::skip]
const CHECKLISTS: &[&str] = &[
    "verification", "verify", "test plan", "testing", "checklist", "acceptance criteria",
    "files to modify", "files to change", "files modified", "files changed", "critical files",
];
/// A passage before a checklist is preferred if it has this share of the best passage's weight.
const SHARE_BEFORE_A_CHECKLIST: f32 = 0.5;

/// Where a query's words stand in a text: the offset and the word's index, in order.
pub struct Matches(Vec<(usize, usize)>);

#[derive(Clone, Copy, Default)]
pub struct Passage {
    start: usize,
    /// The sum of the weights of the different words in it.
    pub weight: f32,
}

impl Matches {
    pub fn find(text: &str, query: &Query, vocabulary: &Vocabulary) -> Self {
        let mut found = Vec::new();
        words::each_word(text, |word, offset| {
            if query.may_hold(word)
                && let Some(index) = vocabulary.term(word).and_then(|term| query.find(term))
            {
                found.push((offset, index));
            }
        });
        found.sort_unstable();
        Self(found)
    }

    /// The indexes of the words that were found, with repeats.
    pub fn words(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|(_, word)| *word)
    }

    /// The first of the passages with the most weight.
    pub fn densest(&self, weights: &[f32]) -> Passage {
        densest(&self.0, weights)
    }

    /// The bytes of `text` that are worth quoting.
    pub fn excerpt(&self, text: &str, weights: &[f32]) -> Range<usize> {
        if text.len() <= LIMIT {
            return 0..text.len();
        }
        let (anywhere, checklist) = (self.densest(weights), checklist_start(text));
        let before =
            densest(&self.0[..self.0.partition_point(|(offset, _)| *offset < checklist)], weights);
        let (passage, end) = if before.weight >= SHARE_BEFORE_A_CHECKLIST * anywhere.weight {
            (before, checklist)
        } else {
            (anywhere, text.len())
        };
        around(&text[..end], passage.start)
    }
}

/// An excerpt's worth of a text, from the start of a sentence a little before an offset.
pub fn around(text: &str, offset: usize) -> Range<usize> {
    let earliest = offset.saturating_sub(LEAD_IN).min(text.len().saturating_sub(LIMIT));
    let start = sentence_start(text, text.ceil_char_boundary(earliest)..offset);
    start..word_end(text, start + LIMIT)
}

fn densest(matches: &[(usize, usize)], weights: &[f32]) -> Passage {
    let mut best = Passage::default();
    for (first, (start, _)) in matches.iter().enumerate() {
        // A query has fewer words than this has bits.
        let (mut counted, mut weight) = (0_u128, 0.0);
        for (_, word) in matches[first..].iter().take_while(|(offset, _)| offset - start <= SPAN) {
            if counted & 1 << word == 0 {
                counted |= 1 << word;
                weight += weights[*word];
            }
        }
        // The margin keeps the order of the additions from deciding a tie.
        if weight > best.weight + 1e-4 {
            best = Passage { start: *start, weight };
        }
    }
    best
}

/// Where the checklists that end a text start, or else its end.
fn checklist_start(text: &str) -> usize {
    let mut start = text.len();
    for (offset, _) in text.rmatch_indices("\n##") {
        let heading = text[offset + 1..].lines().next().unwrap_or_default();
        if Wording::of(heading).starts_with_any(CHECKLISTS) {
            start = offset;
        } else if !heading.starts_with("###") {
            break;
        }
    }
    start
}

/// The first start of a sentence within a stretch; failing that of a word, or the stretch's end.
fn sentence_start(text: &str, stretch: Range<usize>) -> usize {
    if stretch.start == 0 {
        return 0;
    }
    let lead_in = &text[stretch.clone()];
    let sentence =
        [lead_in.find('\n'), lead_in.find(". ").map(|stop| stop + 1)].into_iter().flatten().min();
    sentence.or_else(|| lead_in.find(' ')).map_or(stretch.end, |before| stretch.start + before + 1)
}

/// The end of the last whole word up to `limit`.
pub fn word_end(text: &str, limit: usize) -> usize {
    const LONGEST_WORD: usize = 40;
    if limit >= text.len() {
        return text.len();
    }
    let end = text.floor_char_boundary(limit);
    text[..end].rfind([' ', '\n']).filter(|space| end - space < LONGEST_WORD).unwrap_or(end)
}

/// Part of a text as a [`quoted`] line, with an ellipsis for what is left out.
pub fn quote(text: &str, part: &Range<usize>) -> String {
    let before = if part.start > 0 { "…" } else { "" };
    let after = if part.end < text.len() { "…" } else { "" };
    format!("{before}{}{after}", quoted(text.get(part.clone()).unwrap_or_default()))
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

    fn excerpt(text: &str, query: &str) -> String {
        let query = Query::new(query);
        let matches = Matches::find(text, &query, &Vocabulary::default());
        quote(text, &matches.excerpt(text, &vec![1.0; query.words.len()]))
    }

    #[test]
    fn a_plan_is_quoted_at_its_reason_and_not_at_its_closing_checklist() {
        let steps = "Edit another module.\n".repeat(60);
        let plan = format!(
            "# Plan\n{steps}## Context\nThe busy timeout is a minute, since imports hold locks.\n{steps}\
             ## Verification\n### By hand\n1. Check the busy timeout of the database.\n"
        );
        let quoted = excerpt(&plan, "busy timeout database");
        assert!(
            quoted.starts_with("…Edit another") && quoted.contains("since imports"),
            "{quoted}"
        );
        assert!(excerpt(&plan, "database").contains("of the database"));
    }

    #[test]
    fn an_irregular_form_is_a_match() {
        let matches = Matches::find("We went back.", &Query::new("go"), &Vocabulary::default());
        assert_eq!(matches.words().count(), 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn an_excerpt_in_any_script_is_short_and_holds_the_match(
            filler in "(\\PC|[a-zA-Z_.é日 -]|ing|ies|may 8|\n|\n## Verification\n){1,24}",
            before in 0..2 * LIMIT,
            after in 0..2 * LIMIT,
        ) {
            let padding = |bytes: usize| format!("{filler} ").repeat(bytes / (filler.len() + 1));
            let text = format!("{} xylograph {}", padding(before), padding(after));
            prop_assert!(excerpt(&text, "xylographs").contains("xylograph"));
            prop_assert!(excerpt(&text, &filler).len() < 2 * LIMIT);
        }
    }
}
