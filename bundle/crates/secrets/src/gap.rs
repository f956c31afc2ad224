//! The spaces and signs between two words, and what they say about the second.

use crate::text::{is_quote, run_before, run_of};

const GAP_LIMIT: usize = 96;

pub struct Gap<'a> {
    pub text: &'a str,
    pub lines: usize,
}

impl<'a> Gap<'a> {
    pub fn at(text: &'a str) -> Self {
        let (bytes, mut length, mut lines) = (text.as_bytes(), 0, 0);
        while length < GAP_LIMIT.min(bytes.len()) {
            lines += usize::from(matches!(bytes[length..], [b'\n', ..] | [b'\\', b'n', ..]));
            length += match bytes[length..] {
                [b'\\', b'n' | b't' | b'r', ..] => 2,
                [0x1b, b'[', ..] => {
                    3 + run_of(&text[length + 2..], 12, |byte| !byte.is_ascii_alphabetic()).len()
                }
                [byte, ..] if byte.is_ascii_alphanumeric() => break,
                _ => 1,
            };
        }
        Self { text: &text[..text.floor_char_boundary(length)], lines }
    }

    pub fn has(&self, signs: &[char]) -> bool {
        self.text.contains(signs)
    }

    pub fn ends_the_phrase(&self) -> bool {
        self.text.starts_with([';', '}', '/', '@', '+', '#', '%', '$', '!', '^', '~'])
            || [". ", ".\n", "]@"].iter().any(|end| self.text.starts_with(end))
    }

    /// Where an `=` or `:` ends that assigns what follows to the word before.
    pub fn assignment_end(&self) -> Option<usize> {
        let signs = self
            .text
            .trim_start_matches([' ', '\t', '"', '\'', '`', '\\', ']', '[', '*', '_', '?']);
        let sign = ["::", "==", ":=", "=>", ":-", ":", "=", "：", "<-"]
            .into_iter()
            .find(|sign| signs.starts_with(sign))?;
        (!["::", "=="].contains(&sign)).then_some(self.text.len() - signs.len() + sign.len())
    }

    /// The quote that opens the next word, and where that word starts.
    pub fn opening_quote(&self) -> Option<(u8, usize)> {
        let at = self.text.bytes().rposition(is_quote)?;
        let rest = &self.text[at + 1..];
        // What follows a closing quote is a space or a separator.
        let is_closing = rest.contains(char::is_whitespace)
            || rest.starts_with([',', ';', ':'])
            || at == 0 && rest.starts_with(['=', '>']);
        (!is_closing).then(|| (self.text.as_bytes()[at], at + 1))
    }

    /// Where the next word starts if the signs that it touches are a part of it.
    pub fn word_start(&self) -> usize {
        let mut after_space = self.text.len()
            - run_before(self.text, GAP_LIMIT, |byte| {
                byte.is_ascii_graphic() && !b"|,".contains(&byte)
            })
            .len();
        if self.text.contains(['\\', '\x1b']) {
            after_space = self.text.len();
        }
        let is_tag_end =
            after_space == 0 && self.text.trim_start_matches(['"', '\'']).starts_with('>');
        let after_tag = if is_tag_end { self.text.find('>').map_or(0, |at| at + 1) } else { 0 };
        after_space.max(after_tag).max(self.assignment_end().unwrap_or(0))
    }
}
