//! What a prompt or a search asks for.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::dates;
use crate::words::{self, Term};

/// Of a long prompt, the start and the end say what is wanted; between them is pasted matter.
const WORDS_FROM_EACH_END: usize = 40;
const BYTES_FROM_EACH_END: usize = 2000;

/// Words that only keep a conversation going.
const CHATTER: &str = "ahead alright anything better carry continue cool everything fine go going \
    good great hello hey hi hmm let lets lgtm like look looks need nice nope ok okay one perfect \
    please proceed right see seems something sounds still sure thank thanks thing think wait want \
    well yeah yep yes";

/// Words of any coding session. They name no subject, but they say what is wanted of one.
const ROUTINE: &str = "add apply build change changes check code commit correct error errors \
    explain fail failed failing fails file files finish first fix fixed help issue keep last make \
    next option pass passing push redo rerun rest resume retry revert review run running second \
    show start step stop summarise summarize test tests try undo update use work working works \
    wrong";

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    Chatter,
    Routine,
    /// It can be evidence that a message is on the prompt's subject.
    Subject,
}

pub struct Word {
    pub text: String,
    pub term: Term,
    pub weight: Weight,
}

pub struct Query {
    /// One for each term, sorted by term.
    pub words: Vec<Word>,
    /// The days on which something that the text dates may have been said.
    pub days: Vec<RangeInclusive<u16>>,
    is_question: bool,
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
        let is_question = text.contains(['?', '？']);
        Self { words, is_question, days: dates::named_in(&text, jiff::Timestamp::now()) }
    }

    /// The words that name a subject. Beside one, two routine words count as another, and in a
    /// question one does: "how do we test migrations?" has substance, "run the linter" has not.
    pub fn substance(&self) -> usize {
        let count = |weight| self.words.iter().filter(|word| word.weight == weight).count();
        match count(Weight::Subject) {
            0 => 0,
            subjects => subjects + count(Weight::Routine) / if self.is_question { 1 } else { 2 },
        }
    }

    /// The index of a term's word.
    pub fn find(&self, term: Term) -> Option<usize> {
        self.words.binary_search_by_key(&term, |word| word.term).ok()
    }
}

impl Word {
    fn new(text: String) -> Option<Self> {
        static LISTS: LazyLock<[HashSet<&str>; 2]> =
            LazyLock::new(|| [CHATTER, ROUTINE].map(words::set_of));
        let weight = match LISTS.each_ref().map(|list| list.contains(text.as_str())) {
            [false, false] if text.chars().nth(1).is_some() => Weight::Subject,
            [_, true] => Weight::Routine,
            _ => Weight::Chatter,
        };
        Some(Self { term: Term::of(&text)?, weight, text })
    }
}
