//! Finding whole words and phrases, without a regular expression to compile at every event.

use anyhow::{Error, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

/// Text in lower case, with every run of spaces and hyphens as one space.
#[derive(Debug)]
pub struct Folded(String);

impl Folded {
    pub fn new(text: &str) -> Self {
        let lower = text.to_lowercase().replace('’', "'");
        let words = lower.split(|c: char| c.is_whitespace() || c == '-');
        Self(words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
    }

    pub fn has(&self, phrase: &Phrase) -> bool {
        self.has_folded(&phrase.0)
    }

    /// For a phrase that is folded already.
    pub fn has_folded(&self, phrase: &str) -> bool {
        let stem = phrase.trim_end_matches('*');
        let open_ended = stem.len() < phrase.len() || !stem.ends_with(joins_words);
        let is_whole = |at: usize| {
            let (before, after) = (&self.0[..at], &self.0[at + stem.len()..]);
            let mut rests = ["", "s", "es"].iter().filter_map(|plural| after.strip_prefix(plural));
            !(before.ends_with(joins_words) && stem.starts_with(joins_words))
                && (open_ended || rests.any(|rest| !rest.starts_with(joins_words)))
        };
        self.0.match_indices(stem).any(|(at, _)| is_whole(at))
    }
}

/// Chinese, Japanese and Thai put no spaces between words, and Korean none before a particle.
fn joins_words(c: char) -> bool {
    let unspaced = matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{2e80}'..='\u{d7ff}');
    (c.is_alphanumeric() || c == '_') && !unspaced
}

/// A whole word or phrase, in any letter case, singular or plural. A final `*` stands for any ending.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Phrase(String);

impl TryFrom<String> for Phrase {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let Folded(folded) = Folded::new(&text);
        ensure!(!folded.trim_end_matches('*').is_empty(), "`{text}` holds no word");
        Ok(Self(folded))
    }
}

impl AsRef<str> for Phrase {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_matches_whole_words_only() {
        for (phrase, text, found) in [
            ("trace", "Trace the call", true),
            ("trace", "two traces.", true),
            ("trace", "a traceback in stack_trace", false),
            ("how does", "How\r\n  does it work", true),
            ("sign-up", "the sign up page", true),
            ("investigat*", "Investigating", true),
            ("c++", "port it to C++17", true),
            ("c++", "plain c", false),
            ("ÜBER", "über alles", true),
            ("调查", "请调查这个问题", true),
        ] {
            let phrase = Phrase::try_from(phrase.to_owned()).unwrap();
            assert_eq!(Folded::new(text).has(&phrase), found, "{phrase:?} in {text}");
        }
    }
}
