//! Bounded looks at text.

/// The longest start of `text`, up to `limit` bytes, whose bytes all pass.
pub fn run_of(text: &str, limit: usize, passes: impl Fn(u8) -> bool) -> &str {
    let length = text.bytes().take(limit).take_while(|byte| passes(*byte)).count();
    &text[..text.floor_char_boundary(length)]
}

/// The same, from the end.
pub fn run_before(text: &str, limit: usize, passes: impl Fn(u8) -> bool) -> &str {
    let length = text.bytes().rev().take(limit).take_while(|byte| passes(*byte)).count();
    &text[text.ceil_char_boundary(text.len() - length)..]
}

pub fn line_from(text: &str, limit: usize) -> &str {
    run_of(text, limit, |byte| byte != b'\n' && byte != b'\r')
}

pub fn line_before(text: &str, limit: usize) -> &str {
    run_before(text, limit, |byte| byte != b'\n')
}

/// Where a slice of `text` starts in it.
pub fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// Whether a word can start after `before`, which may end in `\n`, `%3D` or a colour code.
pub fn at_word_start(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b't' | b'r'] | [.., b'%', b'0'..=b'7', _] => true,
        [.., b'[' | b';', b'0'..=b'9', b'm'] | [.., b'[' | b';', _, b'0'..=b'9', b'm'] => true,
        [.., b'[', b'm' | b'K'] | [.., b'/', b'b', b'o', b't'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// The runs of letters, with `camelCase` and `APIKey` taken apart.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[rest.bytes().position(|byte| byte.is_ascii_alphabetic())?..];
        let capitals = run_of(rest, usize::MAX, |byte| byte.is_ascii_uppercase()).len();
        let small = run_of(&rest[capitals..], usize::MAX, |byte| byte.is_ascii_lowercase()).len();
        let length = if capitals > 1 && small > 1 { capitals - 1 } else { capitals + small };
        let word;
        (word, rest) = rest.split_at(length);
        Some(word)
    })
}

pub fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| word.eq_ignore_ascii_case(listed))
}

/// A list of lower-case words, which turns away most others by their first letter and their length.
pub struct Words {
    listed: &'static [&'static str],
    /// For each first letter, one bit for each length.
    lengths: [u32; 32],
}

impl Words {
    pub const fn of(listed: &'static [&'static str]) -> Self {
        let (mut lengths, mut index) = ([0; 32], 0);
        while index < listed.len() {
            lengths[listed[index].as_bytes()[0] as usize % 32] |= 1 << listed[index].len();
            index += 1;
        }
        Self { listed, lengths }
    }

    pub fn has(&self, word: &str) -> bool {
        let Some(first) = word.bytes().next() else { return false };
        word.len() < 32
            && self.lengths[usize::from(first) % 32] & 1 << word.len() != 0
            && is_among(word, self.listed)
    }
}

pub fn starts_like(text: &[u8], start: &str) -> bool {
    text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start.as_bytes()))
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

pub const fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

pub fn has_letter(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_alphabetic())
}

pub fn has_small_letter(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_lowercase())
}

pub fn has_capital(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_uppercase())
}
