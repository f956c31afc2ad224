//! What a prompt or a search asks for.

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};

use super::dates;
use super::intent::Intent;
use crate::words::{self, Term};

/// Of a long prompt, the start and the end say what is wanted; between them is pasted matter.
const WORDS_FROM_EACH_END: usize = 40;
const BYTES_FROM_EACH_END: usize = 2000;

/// Words that keep a conversation going, or that ask to recall without saying what. Sorted.
#[rustfmt::skip]
const CHATTER: &[&str] = &[
    "actually", "ahead", "already", "alright", "anymore", "anything", "better", "carry", "cause",
    "continue", "cool", "decide", "earlier", "ever", "everything", "fine", "get", "go", "good",
    "great", "happen", "hello", "hey", "hi", "hmm", "know", "last", "let", "lgtm", "like", "look",
    "maybe", "need", "nice", "nope", "ok", "okay", "one", "perfect", "please", "previously",
    "proceed", "really", "reason", "recall", "remember", "remind", "right", "see", "seem", "settle",
    "something", "sorry", "sound", "still", "sure", "thank", "thing", "think", "time", "wait",
    "want", "way", "well", "yeah", "yep", "yes",
];

/// Words of any coding session and of its chores. They name no subject, but they say what is
/// wanted of one. Sorted.
#[rustfmt::skip]
const ROUTINE: &[&str] = &[
    "add", "apply", "branch", "build", "change", "changelog", "check", "choose", "ci", "code",
    "comment", "commit", "conflict", "correct", "create", "delete", "doc", "error", "explain",
    "fail", "file", "finish", "first", "fix", "help", "implement", "issue", "keep", "latest",
    "lint", "linter", "main", "make", "md", "merge", "new", "next", "open", "option", "origin",
    "pass", "pick", "plan", "pr", "pull", "push", "readme", "ready", "rebase", "redo", "remove",
    "rerun", "rest", "resume", "retry", "revert", "review", "run", "second", "show", "start",
    "status", "step", "stop", "summarise", "summarize", "test", "todo", "try", "undo", "update",
    "use", "work", "wrong",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Chatter,
    Routine,
    /// It can be evidence that a message is on the prompt's subject.
    Subject,
}

pub struct Word {
    pub text: String,
    stem: String,
    pub term: Term,
    pub role: Role,
}

pub struct Query {
    /// One for each term, sorted by term.
    pub words: Vec<Word>,
    /// The days on which something that the text dates may have been said.
    pub days: Vec<RangeInclusive<u16>>,
    pub intent: Intent,
    /// How the forms of its words can start. They are sorted, and none starts with another.
    starts: Vec<String>,
}

impl Query {
    pub fn new(text: &str) -> Self {
        let text = without_command(text.trim_start());
        let (head, rest) = text.split_at(text.floor_char_boundary(2 * BYTES_FROM_EACH_END));
        let tail =
            &rest[rest.floor_char_boundary(rest.len().saturating_sub(BYTES_FROM_EACH_END))..];
        let text = [head, tail].join(" ");
        let (mut seen, mut distinct) = (HashSet::new(), Vec::new());
        let (addresses, mut outside_addresses) = (addresses(&text), HashSet::new());
        words::each_word(&text, |word, offset| {
            if words::is_stop_word(word) {
                return;
            }
            if seen.insert(words::hash(word)) {
                distinct.push(word.to_owned());
            }
            if !addresses.iter().any(|address| address.contains(&offset)) {
                outside_addresses.insert(words::hash(word));
            }
        });
        if distinct.len() > 2 * WORDS_FROM_EACH_END {
            distinct.drain(WORDS_FROM_EACH_END..distinct.len() - WORDS_FROM_EACH_END);
        }
        let mut words: Vec<Word> = distinct.into_iter().map(Word::new).collect();
        for word in &mut words {
            if !outside_addresses.contains(&words::hash(&word.text)) {
                word.role = Role::Chatter;
            }
        }
        words.sort_by_key(|word| word.term);
        words.dedup_by_key(|word| word.term);
        let days = dates::named_in(&text, jiff::Timestamp::now());
        let mut starts: Vec<_> =
            words.iter().flat_map(|word| words::starts_of(&word.stem)).collect();
        starts.sort_unstable();
        starts.dedup_by(|longer, shorter| longer.starts_with(shorter.as_str()));
        Self { words, days, starts, intent: Intent::of(&text) }
    }

    /// The words that name a subject. Beside one, two routine words count as another, and in a
    /// question one does: "how do we test migrations?" has substance, "run the linter" has not.
    pub fn substance(&self) -> usize {
        let (subjects, routine) = (self.count(Role::Subject), self.count(Role::Routine));
        match self.intent {
            _ if subjects == 0 => 0,
            Intent::Recollection => subjects + routine + 1,
            Intent::Question => subjects + routine,
            Intent::Statement | Intent::FollowUp => subjects + routine / 2,
        }
    }

    fn count(&self, role: Role) -> usize {
        self.words.iter().filter(|word| word.role == role).count()
    }

    /// A quick test that spares most words of a text the stemmer.
    pub fn may_hold(&self, word: &str) -> bool {
        let before = &self.starts[..self.starts.partition_point(|start| start.as_str() <= word)];
        before.last().is_some_and(|start| word.starts_with(start.as_str()))
    }

    /// The index of a term's word.
    pub fn find(&self, term: Term) -> Option<usize> {
        self.words.binary_search_by_key(&term, |word| word.term).ok()
    }
}

/// Each URL of a text, up to its last slash. All of a project's links have that part in common.
fn addresses(text: &str) -> Vec<Range<usize>> {
    let mut addresses = Vec::new();
    for (start, _) in text.match_indices("http") {
        let url = text[start..].split(char::is_whitespace).next().unwrap_or_default();
        if url.contains("://") {
            addresses.push(start..start + url.trim_end_matches('/').rfind('/').unwrap_or(0));
        }
    }
    addresses
}

/// The name of a slash command is the same whatever it is used on. A path keeps its first folder.
fn without_command(text: &str) -> &str {
    let Some(command) = text.strip_prefix('/') else { return text };
    let (name, arguments) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
    if name.contains(['/', '.']) { text } else { arguments }
}

impl Word {
    /// `text` is folded, and is no stop word.
    pub fn new(text: String) -> Self {
        let stem = words::stem(&text).into_owned();
        let is_tiny =
            text.chars().nth(1).is_none() || text.len() == 2 && text.parse::<u8>().is_ok();
        let role = if lists(CHATTER, &text, &stem) || is_tiny {
            Role::Chatter
        } else if lists(ROUTINE, &text, &stem) {
            Role::Routine
        } else {
            Role::Subject
        };
        Self { term: Term::of_stem(&stem), role, stem, text }
    }
}

/// Whether a sorted list has a form of a word. A stem may have lost its final `e`, as "merg" has.
fn lists(list: &[&str], word: &str, stem: &str) -> bool {
    let from_stem = list[list.partition_point(|listed| *listed < stem)..].first();
    list.binary_search(&word).is_ok()
        || from_stem.is_some_and(|listed| matches!(listed.strip_prefix(stem), Some("" | "e")))
}

impl Role {
    /// What a word counts for in a score.
    pub fn weight(self) -> f32 {
        match self {
            Self::Chatter => 0.5,
            Self::Routine => 0.75,
            Self::Subject => 1.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lists_are_sorted() {
        assert!(CHATTER.is_sorted() && ROUTINE.is_sorted());
    }

    #[test]
    fn chores_in_any_form_have_no_substance() {
        for prompt in [
            "Merging failed, so rebase and push the branches",
            "fix 12 and 3, then update the docs",
            "/github-pr-review",
            "what did we decide?",
            "review https://example.com/acme/shop/pull/12",
        ] {
            assert_eq!(Query::new(prompt).substance(), 0, "{prompt}");
        }
        for prompt in
            ["how do we test migrations?", "why redis?", "/plan billing queue", "/etc/hosts"]
        {
            assert!(Query::new(prompt).substance() >= 2, "{prompt}");
        }
    }
}
