//! Finds and masks secrets in text: for the data guard, and in everything that Hookwright stores.
//!
//! A secret is known by its `shape`, as a vendor's token or a private key is, or by a `name` near
//! it, in whatever layout (`nearby`). `commands` and `tables` cover the places where the name is
//! implied or far away. `value` tells a secret from code, a placeholder or prose.
//!
//! This runs on every call and result, so it is one pass with nothing to compile: a table of byte
//! triples, built at compile time, picks the few places worth a look. A look that finds nothing
//! reads a bounded stretch, which keeps the pass linear.

mod chance;
mod commands;
mod extent;
mod formats;
mod gap;
mod name;
mod nearby;
mod scan;
mod shape;
mod tables;
#[cfg(test)]
mod tests;
mod text;
mod value;

use std::borrow::Cow;
use std::ops::Range;

/// Opens every mask, which is `[masked:KIND]`.
pub const MASK_OPENING: &str = "[masked:";
/// The kind of a stretch that there was no time to search.
pub const UNSEARCHED: &str = "unsearched";
const PASSWORD: &str = "password";
const SECRET: &str = "secret";
/// How far past a value its name may stand.
const LOOK_AHEAD: usize = 4 << 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub range: Range<usize>,
    pub kind: &'static str,
}

impl Found {
    /// Whether its own shape marks it as a secret, rather than the words around it.
    pub fn is_certain(&self) -> bool {
        ![PASSWORD, SECRET].contains(&self.kind)
    }
}

/// Every secret, in order. No two overlap.
pub fn find(text: &str) -> impl Iterator<Item = Found> {
    find_while(text, || true).into_iter()
}

/// As [`find`], but it asks now and then whether to go on. What is left unsearched comes last, as one
/// stretch of the kind [`UNSEARCHED`].
pub fn find_while(text: &str, has_time: impl Fn() -> bool) -> Vec<Found> {
    scan::until(text, text.len(), &has_time)
}

/// The whole value of a field of structured data, if the field's name makes it a secret.
pub fn in_field(field: &str, value: &str) -> Option<Found> {
    let name = name::of_field(field)?;
    let is_secret =
        value.len() <= value::LENGTH_LIMIT && value::is_secret(name, value, value::Tie::Quoted);
    is_secret.then(|| Found { range: 0..value.len(), kind: name.kind() })
}

/// The text with every secret masked.
pub fn scrub(text: &str) -> Cow<'_, str> {
    mask(text, find(text))
}

/// The text with the given stretches masked. They come ordered by their start, and may overlap.
/// Their line breaks stay, so that every other line keeps its number.
pub fn mask(text: &str, stretches: impl IntoIterator<Item = Found>) -> Cow<'_, str> {
    let (mut masked, mut done) = (String::new(), 0);
    for Found { range, kind } in stretches {
        if masked.is_empty() {
            masked.reserve(text.len() + text.len() / 8);
        }
        if range.start >= done {
            masked.extend([&text[done..range.start], MASK_OPENING, kind, "]"]);
        }
        let hidden = &text[range.start.max(done)..range.end.max(done)];
        if kind != UNSEARCHED {
            masked.extend(hidden.matches(['\r', '\n']));
        }
        done = done.max(range.end);
    }
    if masked.is_empty() { text.into() } else { (masked + &text[done..]).into() }
}

/// At most `limit` bytes of the text, scrubbed before it is cut. Of a long text only the start is read.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut reach = limit.saturating_add(1);
    loop {
        let end = text.ceil_char_boundary(reach);
        let found = scan::until(text, end.saturating_add(LOOK_AHEAD), &|| true);
        let within = found.into_iter().filter(|found| found.range.start < end);
        let within = within
            .map(|Found { range, kind }| Found { range: range.start..range.end.min(end), kind });
        let masked = mask(&text[..end], within);
        if masked.len() > limit || end == text.len() {
            return hookwright_base::text::cut(&masked, limit).into_owned();
        }
        reach = reach.saturating_mul(2);
    }
}
