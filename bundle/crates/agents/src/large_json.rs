//! JSON that holds very long strings. A parser copies a string twice, so these are taken out first.

use std::io::Read;
use std::ops::Range;

use anyhow::{Result, ensure};
use hookwright_base::json;
use serde_json::Value;

/// A string of this many bytes is long, and is decoded in pieces of this size.
pub const LONG: usize = 1 << 20;
/// Stands for a long string, with its number after it. No real text starts so.
const TOKEN: &str = "\u{fdd0}long:";

pub fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    let long = long_strings(bytes);
    let mut value = json::parse(&with_tokens(bytes, &long))?;
    let mut texts = Vec::new();
    for range in long {
        texts.push(decode(&bytes[range])?);
    }
    json::edit_strings(&mut value, &mut |text| {
        let number = text.strip_prefix(TOKEN).and_then(|number| number.parse::<usize>().ok());
        if let Some(whole) = number.and_then(|number| texts.get_mut(number)) {
            *text = std::mem::take(whole);
        }
    });
    Ok(value)
}

/// Reads on from `start` to the end of JSON that is too large to hold, and drops its long strings.
pub fn outline(start: Vec<u8>, mut rest: impl Read) -> Result<Vec<u8>> {
    const PORTION: usize = 16 * LONG;
    let mut bytes = start;
    loop {
        bytes = with_tokens(&bytes, &long_strings(&bytes));
        ensure!(bytes.len() < PORTION, "it is too large even without its long strings");
        if rest.by_ref().take(PORTION as u64).read_to_end(&mut bytes)? == 0 {
            return Ok(bytes);
        }
    }
}

/// What stands between the quotes of each long value. The last may have no end yet.
fn long_strings(bytes: &[u8]) -> Vec<Range<usize>> {
    let (mut long, mut at) = (Vec::new(), 0);
    while let Some(quote) = bytes.get(at..).and_then(|rest| memchr::memchr(b'"', rest)) {
        let start = at + quote + 1;
        let end = string_end(bytes, start);
        let is_key =
            bytes.get(end + 1..).is_some_and(|rest| rest.trim_ascii_start().starts_with(b":"));
        if end - start >= LONG && !is_key {
            long.push(start..end);
        }
        at = end + 1;
    }
    long
}

/// The closing quote. Without one it is the end, or a last backslash, which has yet to escape something.
fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(offset) = memchr::memchr2(b'"', b'\\', &bytes[at..]) {
        at += offset;
        if bytes[at] == b'"' || at + 1 == bytes.len() {
            return at;
        }
        at += 2;
    }
    bytes.len()
}

fn with_tokens(bytes: &[u8], long: &[Range<usize>]) -> Vec<u8> {
    let (mut short, mut done) = (Vec::new(), 0);
    for (number, range) in long.iter().enumerate() {
        short.extend_from_slice(&bytes[done..range.start]);
        short.extend(format!("{TOKEN}{number}").bytes());
        done = range.end;
    }
    short.extend_from_slice(&bytes[done..]);
    short
}

fn decode(mut escaped: &[u8]) -> serde_json::Result<String> {
    let mut text = String::with_capacity(escaped.len());
    while !escaped.is_empty() {
        // Neither sign can be a part of an escape.
        let further = escaped.get(LONG..).and_then(|rest| memchr::memchr2(b' ', b'=', rest));
        let piece;
        (piece, escaped) = escaped.split_at(further.map_or(escaped.len(), |at| LONG + at));
        text += &json::parse::<String>(&[b"\"", piece, b"\""].concat())?;
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with_a_long_string() -> Value {
        let line = format!("{}\"é\" \\\n\u{1}", "x".repeat(1000));
        json!({ "before": "\\", "texts": [line.repeat(LONG / 900)], "after": true })
    }

    #[test]
    fn a_long_string_is_read_as_any_other() {
        let value = with_a_long_string();
        assert!(parse(value.to_string().as_bytes()).unwrap() == value);
    }

    #[test]
    fn an_outline_keeps_the_shape_wherever_the_start_ends() {
        let bytes = with_a_long_string().to_string().into_bytes();
        for cut in bytes.len() - 36..bytes.len() {
            let outline = outline(bytes[..cut].to_vec(), &bytes[cut..]).unwrap();
            let value: Value = json::parse(&outline).unwrap();
            assert!(outline.len() < 100 && value["texts"][0].is_string() && value["after"] == true);
        }
    }
}
