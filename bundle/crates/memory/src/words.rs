//! Turns text into the terms that are indexed and searched for.
//!
//! The index holds what this file made of a text, so a change here needs a migration.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Sorted.
#[rustfmt::skip]
const STOP_WORDS: &[&str] = &[
    "a", "about", "above", "after", "again", "against", "all", "also", "am", "an", "and", "any",
    "are", "aren", "as", "at", "be", "because", "been", "before", "being", "below", "between",
    "both", "but", "by", "can", "cannot", "could", "couldn", "d", "did", "didn", "do", "does",
    "doesn", "doing", "don", "done", "down", "during", "each", "else", "few", "for", "from",
    "further", "had", "hadn", "has", "hasn", "have", "haven", "having", "he", "her", "here", "hers",
    "herself", "him", "himself", "his", "how", "i", "if", "in", "into", "is", "isn", "it", "its",
    "itself", "just", "ll", "m", "may", "me", "might", "more", "most", "must", "my", "myself", "no",
    "nor", "not", "now", "of", "off", "on", "once", "only", "or", "other", "our", "ours",
    "ourselves", "out", "over", "own", "re", "s", "same", "shall", "she", "should", "shouldn", "so",
    "some", "such", "t", "than", "that", "the", "their", "theirs", "them", "themselves", "then",
    "there", "these", "they", "this", "those", "through", "to", "too", "under", "until", "up", "us",
    "ve", "very", "was", "wasn", "we", "were", "weren", "what", "when", "where", "which", "while",
    "who", "whom", "whose", "why", "will", "with", "would", "wouldn", "you", "your", "yours",
    "yourself", "yourselves",
];

/// Past forms that no stemmer reaches, with their present. Sorted.
#[rustfmt::skip]
const IRREGULAR: &[(&str, &str)] = &[
    ("became", "become"), ("began", "begin"), ("begun", "begin"), ("bought", "buy"),
    ("broke", "break"), ("broken", "break"), ("brought", "bring"), ("built", "build"),
    ("came", "come"), ("caught", "catch"), ("chose", "choose"), ("chosen", "choose"),
    ("drew", "draw"), ("felt", "feel"), ("forgot", "forget"), ("found", "find"),
    ("froze", "freeze"), ("gave", "give"), ("given", "give"), ("gone", "go"), ("got", "get"),
    ("grew", "grow"), ("held", "hold"), ("hid", "hide"), ("hung", "hang"), ("kept", "keep"),
    ("knew", "know"), ("lost", "lose"), ("made", "make"), ("meant", "mean"), ("met", "meet"),
    ("paid", "pay"), ("ran", "run"), ("rebuilt", "rebuild"), ("rewritten", "rewrite"),
    ("rewrote", "rewrite"), ("said", "say"), ("saw", "see"), ("seen", "see"), ("sent", "send"),
    ("spent", "spend"), ("taken", "take"), ("thought", "think"), ("threw", "throw"),
    ("thrown", "throw"), ("told", "tell"), ("took", "take"), ("went", "go"), ("won", "win"),
    ("written", "write"), ("wrote", "write"),
];

/// Longer runs are encoded data, which nobody searches for.
const WORD_LIMIT: usize = 128;
const MEMO_LIMIT: usize = 1 << 18;

/// A hash of a word's stem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub i64);

impl Term {
    pub const BITS: u32 = 44;

    /// `None` for a stop word.
    pub fn of(word: &str) -> Option<Self> {
        if is_stop_word(word) { None } else { Some(Self::of_stem(&stem(word))) }
    }

    pub(crate) fn of_stem(stem: &str) -> Self {
        Self((hash(stem) >> (64 - Self::BITS)) as i64)
    }
}

pub(crate) fn stem(word: &str) -> Cow<'_, str> {
    let irregular = IRREGULAR.binary_search_by_key(&word, |(past, _)| past);
    Stemmer::create(Algorithm::English).stem(irregular.map_or(word, |index| IRREGULAR[index].1))
}

/// How the words with this stem can start. A stemmer changes at most the last letter that it keeps.
pub(crate) fn starts_of(stem: &str) -> Vec<String> {
    let start =
        if stem.len() > 2 { &stem[..stem.floor_char_boundary(stem.len() - 1)] } else { stem };
    let start = if start.is_empty() { stem } else { start };
    let pasts = IRREGULAR.iter().filter(|(_, present)| present.starts_with(start));
    pasts.map(|(past, _)| *past).chain([start]).map(str::to_owned).collect()
}

/// Remembers the terms of words, since stemming is most of the cost of indexing.
#[derive(Default)]
pub struct Vocabulary(RefCell<HashMap<u64, Option<Term>>>);

impl Vocabulary {
    pub fn term(&self, word: &str) -> Option<Term> {
        let mut memo = self.0.borrow_mut();
        if memo.len() >= MEMO_LIMIT {
            memo.clear();
        }
        *memo.entry(hash(word)).or_insert_with(|| Term::of(word))
    }
}

pub fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.binary_search(&word).is_ok()
}

/// FNV-1a, mixed so that its high bits are good too. Unlike the standard hasher it never changes.
pub fn hash(word: &str) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = word.bytes().fold(0xcbf2_9ce4_8422_2325, step);
    (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Visits each word, folded to lower case without accents, with its offset in the text.
///
/// An identifier gives its parts and then all of them joined, so that `parse_config`,
/// `parseConfig` and "parse the config" find each other. A script without spaces gives pairs of
/// characters.
pub fn each_word(text: &str, mut visit: impl FnMut(&str, usize)) {
    let mut folded = String::new();
    let mut emit = |word: &str| {
        if word.len() <= WORD_LIMIT {
            fold(word, &mut folded);
            visit(&folded, word.as_ptr().addr() - text.as_ptr().addr());
        }
    };
    let in_name = |c: char| !is_unspaced(c) && (is_letter(c) || matches!(c, '_' | '-' | '.'));
    let names = text.split(|c| !in_name(c)).map(|name| name.trim_matches(['_', '-', '.']));
    for name in names.filter(|name| !name.is_empty()) {
        // Most names are plain words.
        if name.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()) {
            emit(name);
            continue;
        }
        for piece in name.split('.') {
            each_part(piece, &mut emit);
        }
        if name.contains('.') {
            emit(name);
        }
    }
    if !text.is_ascii() {
        for run in text.split(|c| !is_unspaced(c)) {
            each_pair(run, &mut emit);
        }
    }
}

fn each_part(identifier: &str, emit: &mut impl FnMut(&str)) {
    let mut parts = 0;
    for mut rest in identifier.split(['_', '-']) {
        while !rest.is_empty() {
            let part;
            (part, rest) = rest.split_at(first_hump(rest));
            emit(part);
            parts += 1;
        }
    }
    if parts > 1 {
        emit(identifier);
    }
}

/// The length of `parse` in `parseConfig` and of `HTTP` in `HTTPServer`, but of all of `URLs`.
fn first_hump(word: &str) -> usize {
    let bytes = word.as_bytes();
    let is_lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    let starts_part = |at: &usize| {
        bytes[*at].is_ascii_uppercase()
            && (is_lower(at - 1) || is_lower(at + 1) && is_lower(at + 2))
    };
    (1..bytes.len()).find(starts_part).unwrap_or(bytes.len())
}

fn each_pair(run: &str, emit: &mut impl FnMut(&str)) {
    let mut previous = None;
    for (start, c) in run.char_indices() {
        let end = start + c.len_utf8();
        if let Some(previous) = previous.replace(start) {
            emit(&run[previous..end]);
        }
        if is_ideograph(c) {
            emit(&run[start..end]);
        }
    }
}

fn fold(word: &str, folded: &mut String) {
    folded.clear();
    if word.is_ascii() {
        folded.extend(word.chars().filter(char::is_ascii_alphanumeric));
        folded.make_ascii_lowercase();
        return;
    }
    let is_accent = |c: char| matches!(c, '\u{300}'..='\u{36f}');
    // By way of upper case, which also unifies ß with ss and the two sigmas.
    let letters = word.nfkd().filter(|c| is_letter(*c) && !is_accent(*c));
    folded.extend(letters.flat_map(char::to_uppercase).flat_map(char::to_lowercase));
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric()
        || !c.is_ascii() && is_combining_mark(c) && !matches!(c, '\u{fe00}'..='\u{fe0f}')
}

fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Also Thai, Lao, Burmese, Khmer and kana; and Hangul, whose words carry their particles.
fn is_unspaced(c: char) -> bool {
    is_ideograph(c)
        || matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
        || matches!(c, '\u{3041}'..='\u{30ff}' | '\u{ac00}'..='\u{d7a3}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> String {
        let mut words = Vec::new();
        each_word(text, |word, _| words.push(word.to_owned()));
        words.join(" ")
    }

    #[test]
    fn identifiers_and_paths_give_their_parts_and_their_whole() {
        assert_eq!(
            words("parse_config parseConfig"),
            "parse config parseconfig parse config parseconfig"
        );
        assert_eq!(words("HTTPServer URLs."), "http server httpserver urls");
        assert_eq!(words("src/rate-limit.rs"), "src rate limit ratelimit rs ratelimitrs");
    }

    #[test]
    fn other_scripts_fold_and_split() {
        assert_eq!(words("Größe CAFE\u{301} Очередь ＡＰＩ"), "grosse cafe очередь api");
        assert_eq!(words("用Redis缓存"), "redis 用 缓 缓存 存");
    }

    #[test]
    fn the_lists_are_sorted() {
        assert!(STOP_WORDS.is_sorted() && IRREGULAR.is_sorted());
    }

    #[test]
    fn forms_of_a_word_share_a_term() {
        assert_eq!(Term::of("chose"), Term::of("choosing"));
        assert_ne!(Term::of("cache"), Term::of("queue"));
        assert_eq!(Term::of("the"), None);
    }
}
