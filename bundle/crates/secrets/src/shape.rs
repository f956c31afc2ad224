//! Secrets known by their own shape: vendors' tokens and private keys.

use crate::formats::{FORMATS, Format, PRIVATE_KEY_OPENING};
use crate::text::{at_word_start, has_capital, is_base64, run_before, run_of};
use crate::{Found, chance, value};

/// How much of a field is read until the token is known to be one.
const FIELD_SAMPLE: usize = 600;
/// Room for a key's header fields, before its first line of Base64.
const KEY_PREAMBLE: usize = 240;
const KEY_LIMIT: usize = 16 << 10;

/// The token whose anchor starts at `at`.
pub fn at(text: &str, at: usize) -> Option<Found> {
    let rest = &text[at..];
    if let Some(rest) = rest.strip_prefix(PRIVATE_KEY_OPENING) {
        let end = at + PRIVATE_KEY_OPENING.len() + private_key_length(rest)?;
        return Some(Found { range: at..end, kind: "private-key" });
    }
    let mut index = CHAINS.first[usize::from(rest.as_bytes()[0])];
    while let Some(format) = FORMATS.get(usize::from(index)) {
        if rest.as_bytes().get(1) == format.anchor.as_bytes().get(1)
            && rest.starts_with(format.anchor)
            && let Some(found) = matches(format, text, at)
        {
            return Some(found);
        }
        index = CHAINS.next[usize::from(index)];
    }
    None
}

/// The formats whose anchors start with the same byte, linked in the order of the table.
struct Chains {
    first: [u16; 256],
    next: [u16; FORMATS.len()],
}

static CHAINS: Chains = {
    let mut chains = Chains { first: [u16::MAX; _], next: [u16::MAX; _] };
    let mut index = FORMATS.len();
    while index > 0 {
        index -= 1;
        let byte = FORMATS[index].anchor.as_bytes()[0] as usize;
        chains.next[index] = chains.first[byte];
        chains.first[byte] = index as u16;
    }
    chains
};

/// A part of a format in braces, such as `{h32}` or `{a20+}`.
#[derive(Clone, Copy)]
pub struct Field {
    /// Its bit in [`CLASSES`].
    class: u8,
    pub least: usize,
    pub is_open: bool,
}

const CLASS_LETTERS: &[u8; 8] = b"dhxCaubt";

/// For each byte, one bit for each class that holds it.
static CLASSES: [u8; 256] = {
    const fn holds(class: u8, byte: u8) -> bool {
        match class {
            b'd' => byte.is_ascii_digit(),
            b'h' => byte.is_ascii_hexdigit(),
            b'x' => byte.is_ascii_hexdigit() || byte == b'-',
            b'C' => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            b'a' => byte.is_ascii_alphanumeric(),
            b'u' => byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'),
            b'b' => is_base64(byte) || matches!(byte, b'-' | b'_'),
            _ => is_base64(byte) || matches!(byte, b'-' | b'_' | b'.' | b'~' | b'%'),
        }
    }
    let (mut table, mut cell) = ([0; 256], 0);
    while cell < 8 * 256 {
        table[cell / 8] |= (holds(CLASS_LETTERS[cell % 8], (cell / 8) as u8) as u8) << (cell % 8);
        cell += 1;
    }
    table
};

impl Field {
    /// The field that a shape starts with, and the rest of the shape.
    pub fn parse(shape: &str) -> Option<(Self, &str)> {
        let (field, rest) = shape.strip_prefix('{')?.split_once('}')?;
        let least = field[1..].trim_end_matches('+').parse().ok()?;
        let class = 1 << CLASS_LETTERS.iter().position(|letter| *letter == field.as_bytes()[0])?;
        Some((Self { class, least, is_open: field.ends_with('+') }, rest))
    }

    pub fn holds(self, byte: u8) -> bool {
        CLASSES[usize::from(byte)] & self.class != 0
    }

    fn limit(self) -> usize {
        if self.is_open { FIELD_SAMPLE } else { self.least }
    }
}

fn matches(format: &Format, text: &str, anchor: usize) -> Option<Found> {
    let mut start = anchor;
    if let Some((field, _)) = Field::parse(format.before) {
        let lead = run_before(&text[..anchor], field.limit(), |byte| field.holds(byte));
        if lead.len() < field.least {
            return None;
        }
        start -= lead.len();
    }
    let before = &text.as_bytes()[..start];
    if !at_word_start(before) {
        return None;
    }
    let (mut shape, mut end) = (format.after, anchor + format.anchor.len());
    let (mut longest, mut open_end) = (&text[start..anchor], None);
    while !shape.is_empty() {
        if let Some((field, rest)) = Field::parse(shape) {
            let read = run_of(&text[end..], field.limit(), |byte| field.holds(byte));
            if read.len() < field.least {
                return None;
            }
            longest = if read.len() > longest.len() { read } else { longest };
            (shape, end, open_end) = (rest, end + read.len(), field.is_open.then_some(field));
        } else {
            let literal = shape.split('{').next()?;
            text[end..].strip_prefix(literal)?;
            (shape, end, open_end) = (&shape[literal.len()..], end + literal.len(), None);
        }
    }
    let goes_on =
        open_end.is_none() && text[end..].starts_with(|c: char| c.is_ascii_alphanumeric());
    if goes_on || !is_drawn(longest) || value::is_blanked(longest) || is_inside_encoded_data(before)
    {
        return None;
    }
    if let Some(field) = open_end {
        end += run_of(&text[end..], usize::MAX, |byte| field.holds(byte)).len();
    }
    Some(Found {
        range: start..start + text[start..end].trim_end_matches('.').len(),
        kind: format.kind,
    })
}

/// Some tokens are mostly numbers, whose digits surprise nobody.
fn is_drawn(field: &str) -> bool {
    field.bytes().filter(u8::is_ascii_digit).count() >= 12 || chance::is_generated(field)
}

/// In a long stretch of Base64, every short prefix turns up by chance.
fn is_inside_encoded_data(before: &[u8]) -> bool {
    let Some(stretch) = before.last_chunk::<24>() else { return false };
    let is_encoded = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    stretch.iter().all(is_encoded)
        && str::from_utf8(stretch)
            .is_ok_and(|stretch| has_capital(stretch) && chance::is_generated(stretch))
}

/// To the end line or, where the text was cut short, to the last line of Base64.
fn private_key_length(rest: &str) -> Option<usize> {
    let label = run_of(rest, 40, |byte| byte != b'-' && byte != b'\n');
    let body = rest[label.len()..].strip_prefix("-----")?;
    // Code that only names the header has brackets before anything like Base64.
    let preamble = run_of(body, KEY_PREAMBLE, |byte| !b"(){}<$".contains(&byte));
    let preamble = preamble.split("-----").next().unwrap_or_default();
    if !label.contains("PRIVATE KEY") || !has_key_material(preamble) {
        return None;
    }
    let body_start = rest.len() - body.len();
    let reach = &body[..body.floor_char_boundary(KEY_LIMIT)];
    let end_line = format!("-----END {label}-----");
    if let Some(end) = reach.find("-----")
        && body[end..].starts_with(&end_line)
    {
        return Some(body_start + end + end_line.len());
    }
    let mut lines = reach.split_inclusive('\n').peekable();
    let mut length = 0;
    while let Some(line) = lines.next_if(|line| !has_key_material(line)) {
        length += line.len();
    }
    length += lines.take_while(|line| has_key_material(line)).map(str::len).sum::<usize>();
    Some(body_start + body[..length].trim_end().len())
}

fn has_key_material(text: &str) -> bool {
    let mut runs = text.as_bytes().split(|byte| !is_base64(*byte));
    runs.any(|run| run.len() >= 16 && run.iter().any(u8::is_ascii_uppercase))
}
