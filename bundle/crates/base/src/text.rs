//! Small text helpers.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// At most `limit` bytes, ending in an ellipsis where text was cut.
pub fn cut(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let end = text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()));
    format!("{}…", &text[..end]).into()
}

/// The text with each CRLF and each lone CR as LF.
pub fn with_line_feeds(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// One line that cannot send escape sequences to a terminal.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The runs of letters and digits, in lower case.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// Whether the text fits a pattern in which `*` is anything, whatever the case of ASCII letters.
pub fn is_like(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern.eq_ignore_ascii_case(text);
    };
    if !text.get(..start.len()).is_some_and(|opening| opening.eq_ignore_ascii_case(start)) {
        return false;
    }
    let (text, rest) = (text[start.len()..].to_ascii_lowercase(), rest.to_ascii_lowercase());
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", &rest));
    let left = middle.split('*').try_fold(&*text, |left, part| Some(left.split_once(part)?.1));
    left.is_some_and(|left| left.ends_with(end))
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// 128 bits of SHA-256, in hex: stable across releases, and safe in a file name.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(bytes)[..16])
}
