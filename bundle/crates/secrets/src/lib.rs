//! The one set of secret detectors.
//!
//! It runs on every call and result, so it is one pass with nothing to compile: a table of byte
//! pairs, built at compile time, picks the few places worth a look. A detector that finds nothing
//! reads a bounded stretch, which keeps the pass linear.

mod named;
mod shaped;
#[cfg(test)]
mod tests;
mod value;

use std::borrow::Cow;
use std::ops::Range;

pub use named::in_field;

/// Opens every mask, which is `[masked:KIND]`.
pub const MASK_OPENING: &str = "[masked:";

#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub range: Range<usize>,
    pub kind: &'static str,
}

impl Found {
    /// Whether its own shape marks it as a secret, rather than the words around it.
    pub fn is_certain(&self) -> bool {
        ![named::PASSWORD, named::SECRET].contains(&self.kind)
    }
}

/// Every secret, in order.
pub fn find(text: &str) -> impl Iterator<Item = Found> {
    let first = next(text, 0..text.len());
    std::iter::successors(first, |last| next(text, last.range.end..text.len()))
}

/// The text with every secret masked.
pub fn scrub(text: &str) -> Cow<'_, str> {
    mask(text, find(text))
}

/// The text with the given stretches masked. They come ordered by their start, and may overlap.
pub fn mask(text: &str, stretches: impl IntoIterator<Item = Found>) -> Cow<'_, str> {
    let (mut masked, mut done) = (String::new(), 0);
    for Found { range, kind } in stretches {
        if range.start >= done {
            masked.extend([&text[done..range.start], MASK_OPENING, kind, "]"]);
        }
        done = done.max(range.end);
    }
    if masked.is_empty() { text.into() } else { (masked + &text[done..]).into() }
}

/// At most `limit` bytes of the text, scrubbed before it is cut.
pub fn excerpt(text: &str, limit: usize) -> String {
    let (mut kept, mut done) = (String::new(), 0);
    while kept.len() <= limit && done < text.len() {
        let end = text.ceil_char_boundary((done + 1).saturating_add(limit - kept.len()));
        if let Some(Found { range, kind }) = next(text, done..end) {
            kept.extend([&text[done..range.start], MASK_OPENING, kind, "]"]);
            done = range.end;
        } else {
            kept.push_str(&text[done..end]);
            done = end;
        }
    }
    hookwright_base::text::cut(&kept, limit).into_owned()
}

/// The first secret announced within `stretch`. No secret starts before what announces it.
fn next(text: &str, stretch: Range<usize>) -> Option<Found> {
    let bytes = text.as_bytes();
    let end = stretch.end.min(bytes.len().saturating_sub(1));
    let mut at = stretch.start;
    while at < end {
        if PAIRS[usize::from(bytes[at])] & second_bit(bytes[at + 1]) != 0
            && let Some(found) = shaped::at(text, at).or_else(|| named::at(text, at))
        {
            let shape = shaped::at(text, found.range.start).filter(|_| !found.is_certain());
            return Some(shape.map_or(found.clone(), |Found { range, kind }| Found {
                range: range.start..range.end.max(found.range.end),
                kind,
            }));
        }
        at += 1;
    }
    None
}

const fn second_bit(byte: u8) -> u128 {
    1 << (byte & 0x7f)
}

/// For each byte, the bytes after it with which a detector could start.
static PAIRS: [u128; 256] = {
    const fn add(pairs: &mut [u128; 256], opening: &str) {
        pairs[opening.as_bytes()[0] as usize] |= match opening.as_bytes() {
            [_, second, ..] => second_bit(*second),
            _ => u128::MAX,
        };
    }
    let mut pairs = [0; 256];
    let mut index = 0;
    while index < shaped::TOKENS.len() {
        add(&mut pairs, shaped::TOKENS[index].prefix);
        index += 1;
    }
    index = 0;
    while index < named::OPENINGS.len() {
        add(&mut pairs, named::OPENINGS[index].0);
        index += 1;
    }
    pairs
};

/// The longest start of `text`, up to `limit` bytes, whose bytes all pass.
fn run_of(text: &str, limit: usize, passes: impl Fn(u8) -> bool) -> &str {
    let length = text.bytes().take(limit).take_while(|byte| passes(*byte)).count();
    &text[..text.floor_char_boundary(length)]
}

/// The same, from the end.
fn run_before(text: &str, limit: usize, passes: impl Fn(u8) -> bool) -> &str {
    let length = text.bytes().rev().take(limit).take_while(|byte| passes(*byte)).count();
    &text[text.ceil_char_boundary(text.len() - length)..]
}

/// Whether a word can start after `before`, which may end in `\n`, `%3D` or a colour code.
fn at_word_start(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', b'n' | b't' | b'r'] | [.., b'%', b'0'..=b'7', _] => true,
        [.., b'[' | b';', b'0'..=b'9', b'm'] | [.., b'[' | b';', _, b'0'..=b'9', b'm'] => true,
        [.., b'[', b'm' | b'K'] | [.., b'/', b'b', b'o', b't'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}
