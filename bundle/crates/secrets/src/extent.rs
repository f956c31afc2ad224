//! Where a value begins and ends. Each function gives it only if it is a secret.

use std::ops::Range;

use crate::chance;
use crate::gap::Gap;
use crate::name::Name;
use crate::text::{is_base64, is_name_byte, is_quote, run_of};
use crate::value::{self, LENGTH_LIMIT, Tie};

/// The value that follows the gap at `at`, if it is a secret.
pub fn value_after(
    text: &str,
    at: usize,
    gap: &Gap,
    kind: Name,
    tie: Tie,
    is_in_code: bool,
) -> Option<Range<usize>> {
    // What stands in a template's braces is a reference.
    if gap.text.ends_with("{{ ") {
        return None;
    }
    if let Some((quote, offset)) = gap.opening_quote {
        return quoted(text, at + offset, quote, kind, tie);
    }
    let start = at + gap.text.len();
    let tag = run_of(&text[start..], 12, |byte| byte.is_ascii_lowercase());
    if gap.text.ends_with('<') && tag.len() > 1 && text[start + tag.len()..].starts_with('>') {
        return None;
    }
    // Minified code and patterns have no spaces, and their signs look like those of a password.
    let is_dense = is_in_code && !gap.text.contains(' ') && !gap.has(&['>']);
    let word = bare(text, at + gap.word_start());
    if !is_dense && value::is_secret(kind, &text[word.clone()], tie) && !is_type(text, &word, tie) {
        return Some(word);
    }
    // Signs may have run the value together with the text around it.
    let plain = run_of(&text[start..], 512, |byte| is_base64(byte) || is_name_byte(byte))
        .trim_end_matches('.');
    let is_whole = !text[start + plain.len()..].starts_with(['(', ':']);
    (is_whole
        && plain.len() >= 16
        && chance::is_surely_generated(plain)
        && value::is_secret(kind, plain, tie))
    .then_some(start..start + plain.len())
}

pub fn value_at(text: &str, start: usize, kind: Name, tie: Tie) -> Option<Range<usize>> {
    let opening = run_of(&text[start..], 2, |byte| byte == b'\\' || is_quote(byte));
    match opening.bytes().position(is_quote) {
        Some(at) => quoted(text, start + at + 1, opening.as_bytes()[at], kind, tie),
        None => {
            Some(bare(text, start)).filter(|word| value::is_secret(kind, &text[word.clone()], tie))
        }
    }
}

fn quoted(text: &str, start: usize, quote: u8, kind: Name, tie: Tie) -> Option<Range<usize>> {
    let belongs = |byte| ![quote, b'\n', b'\r', b'\\'].contains(&byte);
    let sample = run_of(&text[start..], 200, belongs);
    value::is_secret(kind, sample, tie)
        .then(|| start..start + run_of(&text[start..], LENGTH_LIMIT, belongs).len())
}

/// A word without quotes, less the punctuation and markup around it.
fn bare(text: &str, mut start: usize) -> Range<usize> {
    let belongs = |byte: u8| byte.is_ascii_graphic() && !is_quote(byte) && byte != b'\\';
    let mut word = run_of(&text[start..], 200, belongs);
    if word.len() == 200
        && chance::is_generated(word)
        && word.bytes().all(|byte| is_base64(byte) || is_name_byte(byte))
    {
        word = run_of(&text[start..], LENGTH_LIMIT, belongs);
    }
    if let Some(inner) = word
        .trim_end_matches(['.', ','])
        .strip_prefix("**")
        .and_then(|word| word.strip_suffix("**"))
    {
        (start, word) = (start + 2, inner);
    }
    let next_field =
        word.match_indices([',', ';', '&', '|', '<']).find(|(at, _)| is_next_field(&word[*at..]));
    word =
        next_field.map_or(word, |(at, _)| &word[..at]).trim_end_matches([',', ';', '.', ':', '|']);
    for (opening, closing) in [('(', ')'), ('{', '}'), ('[', ']')] {
        if !word.contains(opening) {
            word = word.trim_end_matches(closing);
        }
    }
    start..start + word.len()
}

/// Whether a separator inside a word starts the next field, as in `;Pooling=true` or `</td>`.
fn is_next_field(rest: &str) -> bool {
    let name = run_of(&rest[1..], 32, |byte| byte.is_ascii_alphabetic() || byte == b'_');
    let after = &rest[1 + name.len()..];
    match rest.as_bytes()[0] {
        b'<' => rest.starts_with("</") || rest.starts_with("<br"),
        b'&' => {
            after.starts_with('=') && name.len() >= 3 && chance::bits_per_character(name) < 0.0
                || rest.starts_with("&quot;")
        }
        b';' => after.starts_with('=') || after.is_empty() && name.len() >= 4,
        _ => after.starts_with(['=', ':']),
    }
}

/// In `token: Sha256Digest,` and `const KEY: Type2 = 1` the word is a type.
fn is_type(text: &str, word: &Range<usize>, tie: Tie) -> bool {
    let written = &text[word.clone()];
    let is_declared = [",\n", ",\r", ";\n", " = ", ")", " |"]
        .iter()
        .any(|next| text[word.end..].starts_with(next));
    tie == Tie::Bare
        && is_declared
        && written.bytes().all(is_name_byte)
        && !chance::is_surely_generated(written)
}

/// The next item of a list of secrets, the next line of one that is wrapped, or the one that replaces it.
pub fn next_of_list(text: &str, last: &Range<usize>) -> Option<Range<usize>> {
    let gap = Gap::at(&text[last.end..]);
    let is_separator = gap.lines <= 1
        && gap.has(&[',', '\n', '>'])
        && gap.text.chars().all(|c| c.is_whitespace() || "\"',-+/=>".contains(c));
    let start = last.end + gap.text.len();
    let next = run_of(&text[start..], last.len() + 1, |byte| is_base64(byte) || is_name_byte(byte));
    let is_alike =
        next.len() == last.len() && value::is_hex(next) == value::is_hex(&text[last.clone()]);
    let is_item = is_separator
        && is_alike
        && !next.trim_end_matches('=').contains('=')
        && value::is_secret(Name::Key, next, Tie::Pointed);
    is_item.then_some(start..start + next.len())
}
