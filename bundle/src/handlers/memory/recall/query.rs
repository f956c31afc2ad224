//! What a prompt or a search asks for.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::dates;
use crate::handlers::memory::index::{Term, words};

/// Of a long prompt, the start and the end say what is wanted; between them is pasted matter.
const WORDS_FROM_EACH_END: usize = 40;
const BYTES_FROM_EACH_END: usize = 2000;

/// Words that steer any coding session and name no subject.
const FILLER: &str = "add ahead alright anything apply better build carry change changes check \
    code commit continue cool correct error errors everything explain fail failed failing fails \
    file files fine finish first fix fixed go going good great hello help hey hi hmm issue keep \
    last let lets lgtm like look looks make need next nice nope ok okay one option pass passing \
    perfect please proceed push redo rerun rest resume retry revert review right run running \
    second see seems show something sounds start step still stop summarise summarize sure test \
    tests thank thanks thing think try undo update use wait want well work working works wrong \
    yeah yep yes";

pub struct Word {
    pub text: String,
    pub term: Term,
    /// It can be evidence that a message is on the prompt's subject.
    pub has_substance: bool,
}

pub struct Query {
    /// One for each term, sorted by term.
    pub words: Vec<Word>,
    /// The days on which something that the text dates may have been said.
    pub days: Vec<RangeInclusive<u16>>,
}

impl Query {
    pub fn new(text: &str) -> Self {
        let (head, rest) = text.split_at(text.floor_char_boundary(2 * BYTES_FROM_EACH_END));
        let tail =
            &rest[rest.floor_char_boundary(rest.len().saturating_sub(BYTES_FROM_EACH_END))..];
        let text = [head, tail].join(" ");
        let (mut seen, mut distinct) = (HashSet::new(), Vec::new());
        words::each_word(&text, |word, _| {
            if !words::is_stop_word(word) && seen.insert(words::hash(word)) {
                distinct.push(word.to_owned());
            }
        });
        if distinct.len() > 2 * WORDS_FROM_EACH_END {
            distinct.drain(WORDS_FROM_EACH_END..distinct.len() - WORDS_FROM_EACH_END);
        }
        let mut words: Vec<Word> = distinct.into_iter().filter_map(Word::new).collect();
        words.sort_by_key(|word| word.term);
        words.dedup_by_key(|word| word.term);
        Self { words, days: dates::named_in(&text, jiff::Timestamp::now()) }
    }

    pub fn substance(&self) -> usize {
        self.words.iter().filter(|word| word.has_substance).count()
    }

    /// The index of a term's word.
    pub fn find(&self, term: Term) -> Option<usize> {
        self.words.binary_search_by_key(&term, |word| word.term).ok()
    }
}

impl Word {
    fn new(text: String) -> Option<Self> {
        static FILLERS: LazyLock<HashSet<&str>> = LazyLock::new(|| words::set_of(FILLER));
        let is_filler = text.chars().nth(1).is_none() || FILLERS.contains(text.as_str());
        Some(Self { term: Term::of(&text)?, has_substance: !is_filler, text })
    }
}
