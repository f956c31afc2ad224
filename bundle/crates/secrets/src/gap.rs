//! The spaces and signs between two words, and what they say about the second.

use crate::text::{is_quote, run_before, run_of};

const GAP_LIMIT: usize = 96;

pub struct Gap<'a> {
    pub text: &'a str,
    pub lines: usize,
    /// Where an `=` or `:` ends that assigns what follows to the word before.
    pub assignment_end: Option<usize>,
    /// The quote that opens the next word, and where that word starts.
    pub opening_quote: Option<(u8, usize)>,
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
                [b'%', b'2', b'2', ..] | [b'%', b'3', b'A' | b'D', ..] | [b'r', b'#', b'"', ..] => {
                    3
                }
                [b'&', b'n', b'b', b's', b'p', b';', ..] => 6,
                // A string's prefix, as in `b"` and `N'`.
                [b'b' | b'r' | b'u' | b'f' | b'N' | b'E' | b'L', b'"' | b'\'', ..]
                    if length > 0 && !is_quote(bytes[length - 1]) =>
                {
                    2
                }
                [byte, ..] if byte.is_ascii_alphanumeric() => break,
                _ => 1,
            };
        }
        let text = &text[..text.floor_char_boundary(length)];
        if text == " " {
            return Self { text, lines, assignment_end: None, opening_quote: None };
        }
        Self {
            text,
            lines,
            assignment_end: assignment_end(text),
            opening_quote: opening_quote(text),
        }
    }

    pub fn has(&self, signs: &[char]) -> bool {
        self.text.contains(signs)
    }

    pub fn ends_the_phrase(&self) -> bool {
        let is_encoded_sign = self.text.starts_with('%') && self.text.contains(['2', '3']);
        let is_left_out = self.assignment_end.is_some_and(|end| {
            ["… ", "... "].iter().any(|dots| self.text[end..].starts_with(dots))
        });
        let is_other_syntax = !is_encoded_sign
            && self.text.starts_with([';', '}', '/', '@', '+', '#', '%', '$', '!', '^', '~']);
        let is_closed = self.text != ". "
            && [". ", ".\n", "]@", ");\n"].iter().any(|end| self.text.starts_with(end));
        is_left_out || is_other_syntax || is_closed
    }

    /// Where the next word starts if the signs that it touches are a part of it.
    pub fn word_start(&self) -> usize {
        let mut after_space = self.text.len()
            - run_before(self.text, GAP_LIMIT, |byte| {
                byte.is_ascii_graphic() && !b"|,".contains(&byte)
            })
            .len();
        if self.text.contains(['\\', '\x1b']) || self.text.ends_with("&nbsp;") {
            after_space = self.text.len();
        }
        let is_tag_end =
            after_space == 0 && self.text.trim_start_matches(['"', '\'']).starts_with('>');
        let after_tag = if is_tag_end { self.text.find('>').map_or(0, |at| at + 1) } else { 0 };
        after_space.max(after_tag).max(self.assignment_end.unwrap_or(0))
    }
}

fn assignment_end(gap: &str) -> Option<usize> {
    let signs = gap.trim_start_matches([' ', '\t', '"', '\'', '`', '\\', ']', '[', '*', '_', '?']);
    let sign = ["::", "==", ":=", "=>", ":-", ":", "=", "：", "<-"]
        .into_iter()
        .find(|sign| signs.starts_with(sign))?;
    (!["::", "=="].contains(&sign)).then_some(gap.len() - signs.len() + sign.len())
}

fn opening_quote(gap: &str) -> Option<(u8, usize)> {
    let at = gap.bytes().rposition(is_quote)?;
    let rest = &gap[at + 1..];
    // What follows a closing quote is a space or a separator.
    let is_closing = rest.contains(char::is_whitespace)
        || rest.starts_with([',', ';', ':'])
        || at == 0 && rest.starts_with(['=', '>']);
    (!is_closing).then(|| (gap.as_bytes()[at], at + 1))
}
