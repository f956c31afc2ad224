//! Finds the value that belongs to a secret's name, in any layout.
//!
//! The text after a name is read as words with gaps between them. A gap's signs and the words passed
//! so far say how firmly the next word is tied to the name, and `value` judges the word by that.

use std::ops::Range;

use crate::name::{LABELS, Name};
use crate::text::{
    has_small_letter, is_among, is_base64, is_name_byte, is_quote, line_before, run_before, run_of,
    words,
};
use crate::value::{self, LENGTH_LIMIT, Tie};
use crate::{Found, chance};

const GAP_LIMIT: usize = 96;
const WORD_LIMIT: usize = 12;
const LINE_LIMIT: usize = 3;

/// After these comes a value, whatever stood between them and the name.
const VALUE_WORDS: &[&str] =
    &["default", "string", "secretstring", "secret-string", "body", "plaintext", "cdata"];
/// In prose, these point at a value.
const POINTERS: &[&str] = &[
    "is", "was", "are", "to", "be", "as", "by", "ist", "est", "es", "lautet", "becomes", "use",
    "remains",
];
/// These say nothing, and leave the next word beside the name.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "now", "generated", "created", "set", "changed", "reset", "updated", "has", "been", "should", "will", "still", "currently", "here", "below",
    "follows", "following", "the", "this", "it", "s", "new", "bearer", "basic", "token", "bot", "apikey", "key", "or", "td", "th", "dt", "dd",
    "b", "r", "br", "code", "strong", "span", "str", "some", "secretstr", "from", "quot", "provided", "text", "bash", "sh", "env",
];
/// These open an aside in prose, as in "the password for the staging database is".
const ASIDES: &[&str] = &[
    "for", "of", "on", "in", "at", "that", "i", "we", "you", "used", "with", "für", "pour", "para",
    "de", "du",
];

pub fn search(text: &str, name: Range<usize>, kind: Name, found: &mut Vec<Found>) {
    match after(text, &name, kind) {
        Some(mut range) => loop {
            found.push(Found { range: range.clone(), kind: kind.kind() });
            let Some(next) = next_of_list(text, &range) else { break };
            range = next;
        },
        None => {
            found.extend(before(text, &name, kind).map(|range| Found { range, kind: kind.kind() }))
        }
    }
}

/// What stands between two words.
struct Gap<'a> {
    text: &'a str,
    lines: usize,
}

impl<'a> Gap<'a> {
    fn at(text: &'a str) -> Self {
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

    fn has(&self, signs: &[char]) -> bool {
        self.text.contains(signs)
    }

    fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    fn ends_the_phrase(&self) -> bool {
        self.text.starts_with([';', '}', '/', '@', '+', '#', '%', '$', '!', '^', '~'])
            || [". ", ".\n", "]@"].iter().any(|end| self.text.starts_with(end))
    }

    /// Where an `=` or `:` ends that assigns what follows to the word before.
    fn assignment_end(&self) -> Option<usize> {
        let signs = self
            .text
            .trim_start_matches([' ', '\t', '"', '\'', '`', '\\', ']', '[', '*', '_', '?']);
        let sign = ["::", "==", ":=", "=>", ":-", ":", "=", "：", "<-"]
            .into_iter()
            .find(|sign| signs.starts_with(sign))?;
        (!["::", "=="].contains(&sign)).then_some(self.text.len() - signs.len() + sign.len())
    }

    /// The quote that opens the next word, and where that word starts.
    fn opening_quote(&self) -> Option<(u8, usize)> {
        let at = self.text.bytes().rposition(is_quote)?;
        let rest = &self.text[at + 1..];
        // What follows a closing quote is a space or a separator.
        let is_closing = rest.contains(char::is_whitespace)
            || rest.starts_with([',', ';', ':'])
            || at == 0 && rest.starts_with(['=', '>']);
        (!is_closing).then(|| (self.text.as_bytes()[at], at + 1))
    }

    /// Where the next word starts if the signs that it touches are a part of it.
    fn word_start(&self) -> usize {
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

/// What the words since the name have been.
#[derive(Clone, Copy, PartialEq)]
enum Passed {
    Nothing,
    Fillers,
    /// Prose that still speaks of the name.
    Aside,
    /// What may be the name's type, or a login's user.
    FewWords(usize),
    OtherText,
}

fn after(text: &str, name: &Range<usize>, kind: Name) -> Option<Range<usize>> {
    let written = &text[name.clone()];
    let (mut at, mut lines, mut passed, mut previous) = (name.end, 0, Passed::Nothing, "");
    let mut is_pointed = false;
    let is_in_code = run_before(&text[..name.start], 64, |byte| byte.is_ascii_graphic())
        .contains(['{', '}', '(', ')', '[', '|']);
    for _ in 0..WORD_LIMIT {
        let gap = Gap::at(&text[at..]);
        let start = at + gap.text.len();
        let word = run_of(&text[start..], 64, is_name_byte).trim_end_matches(['.', '-']);
        lines += gap.lines;
        if word.is_empty()
            || lines > LINE_LIMIT
            || gap.ends_the_phrase()
                && previous != "quot"
                && !(passed != Passed::Nothing && gap.text == "@")
        {
            return None;
        }
        let is_assigned = gap.assignment_end().is_some();
        let is_quoted = gap.opening_quote().is_some();
        is_pointed |= is_assigned
            || gap.text.starts_with('>')
            || gap.lines == 0
                && !gap.is_blank()
                && (is_quoted
                    || gap.has(&['|', '>', '-', '→', '│', '—', '–', '*', '是', '为', 'は']));
        let tie = match passed {
            Passed::Nothing if is_assigned && gap.lines == 0 => Some(assigned(text, name, &gap)),
            _ if lines == 0 && gap.text.starts_with("\">") => Some(Tie::Pointed),
            _ if is_value_word(previous)
                && gap.lines == 0
                && !text[..at - previous.len()].ends_with("</") =>
            {
                Some(Tie::Pointed)
            }
            Passed::Nothing
                if is_quoted
                    && gap.lines == 0
                    && gap.text.len() == 2
                    && is_among(written, &["PASSWORD"])
                    && !has_small_letter(written) =>
            {
                Some(Tie::Plain)
            }
            Passed::Nothing | Passed::Fillers if is_pointed => Some(Tie::Pointed),
            Passed::Nothing if lines == 0 && written.contains(['_', '-']) => Some(Tie::Pointed),
            Passed::Nothing | Passed::Fillers => Some(Tie::Beside),
            Passed::Aside
                if is_among(previous, &["is", "was", "are", "to", "ist", "est", "es"])
                    || gap.text.contains(": ")
                    || gap.text.contains(":\n")
                    || gap.text.contains(" = ") =>
            {
                Some(Tie::Pointed)
            }
            Passed::FewWords(_) if is_quoted && lines == 0 && gap.text.contains(" = ") => {
                Some(Tie::Quoted)
            }
            Passed::FewWords(_)
                if kind == Name::Login
                    && lines == 0
                    && (is_quoted && gap.has(&[',']) || gap.text == " / " || gap.text == ":") =>
            {
                Some(Tie::Pointed)
            }
            _ => None,
        };
        if let Some(tie) = tie
            && let Some(value) =
                value_after(text, at, &gap, kind_for(kind, written, &gap), tie, is_in_code)
            && (gap.lines == 0 || stands_alone(text, &value))
        {
            return Some(value);
        }

        let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
        let is_closing_tag = gap.text.ends_with("</");
        let is_label = words(word).last().is_some_and(|last| is_among(last, LABELS));
        if is_label && !is_closing_tag && !(kind == Name::Login && word == "url")
            || is_among(word, &["valueFrom"])
        {
            return None;
        }
        let is_prose = gap.lines == 0 && !gap.has(&['=', ':', '{', '[', '<', ';', '|']);
        is_pointed |= is_among(word, POINTERS);
        let is_filler =
            is_number || is_closing_tag || is_among(word, FILLERS) || is_among(word, POINTERS);
        passed = match passed {
            Passed::Nothing | Passed::Fillers
                if is_filler && !(is_assigned && text[start + word.len()..].starts_with(" = ")) =>
            {
                Passed::Fillers
            }
            Passed::Nothing | Passed::Fillers
                if is_prose && (is_among(word, ASIDES) || gap.text == " (" || previous == "to") =>
            {
                Passed::Aside
            }
            Passed::Aside if is_prose => Passed::Aside,
            Passed::Nothing | Passed::Fillers
                if lines == 0
                    && (gap.text.starts_with(": ") || kind == Name::Login || gap.text == " ") =>
            {
                Passed::FewWords(1)
            }
            Passed::FewWords(count)
                if count < 3
                    && lines == 0
                    && (kind == Name::Login || !gap.has(&[',', ':', '=', ')'])) =>
            {
                Passed::FewWords(count + 1)
            }
            _ => Passed::OtherText,
        };
        (at, previous) = (start + word.len(), word);
    }
    None
}

fn is_value_word(word: &str) -> bool {
    is_among(word, VALUE_WORDS)
        || words(word).last().is_some_and(|last| last.eq_ignore_ascii_case("value"))
}

/// A variable called `SERVICE_KEY` holds a secret even where that looks like a hash, and so does `token`.
fn kind_for(kind: Name, written: &str, gap: &Gap) -> Name {
    let last = words(written).last().unwrap_or_default();
    let is_variable =
        !has_small_letter(written) && ["KEY", "PAT"].contains(&last) && written != "KEY";
    if kind == Name::Vague
        && gap.assignment_end().is_some()
        && (is_variable || written.eq_ignore_ascii_case("token"))
    {
        Name::Key
    } else {
        kind
    }
}

fn assigned(text: &str, name: &Range<usize>, gap: &Gap) -> Tie {
    let written = &text[name.clone()];
    let is_tight = gap.text.starts_with('=') && !gap.text[1..].starts_with([' ', '>']);
    let is_variable = !has_small_letter(written) || written.starts_with("--");
    let is_call = run_of(text[name.end..].trim_start_matches('='), 48, |byte| {
        is_name_byte(byte) || b"([".contains(&byte)
    })
    .contains(['(', '[']);
    if is_tight && (text[..name.start].ends_with(['?', '&', ';']) || is_variable && !is_call) {
        Tie::Plain
    } else if gap.opening_quote().is_some() {
        Tie::Quoted
    } else {
        Tie::Bare
    }
}

/// On a later line than the name, a value is all that the line holds. Anything else is another entry.
fn stands_alone(text: &str, value: &Range<usize>) -> bool {
    let rest = text[value.end..].trim_start_matches(['"', '\'', '`', ',', ';', ')', ']', '}']);
    let written = &text[value.clone()];
    let is_entry = written.split_once(['=', ':']).is_some_and(|(name, rest)| {
        !rest.trim_matches('=').is_empty()
            && name.len() > 2
            && name.bytes().all(is_name_byte)
            && chance::bits_per_character(name) < 0.6
    });
    (rest.is_empty() || rest.starts_with(['\n', '\r', '\\', '<']))
        && written.len() >= 12
        && chance::is_generated(written)
        && !is_entry
}

/// The value that follows the gap at `at`, if it is a secret.
fn value_after(
    text: &str,
    at: usize,
    gap: &Gap,
    kind: Name,
    tie: Tie,
    is_in_code: bool,
) -> Option<Range<usize>> {
    if let Some((quote, offset)) = gap.opening_quote() {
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
    word = next_field.map_or(word, |(at, _)| &word[..at]).trim_end_matches([',', ';', '.', '|']);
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

/// The next item of a list of secrets, or the next line of one that is wrapped.
fn next_of_list(text: &str, last: &Range<usize>) -> Option<Range<usize>> {
    let gap = Gap::at(&text[last.end..]);
    let is_separator = gap.lines <= 1
        && gap.has(&[',', '\n'])
        && gap.text.chars().all(|c| c.is_whitespace() || "\"',-+/".contains(c));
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

/// A value that comes first: "use X as the API key", or `value="X" key="ApiKey"`.
fn before(text: &str, name: &Range<usize>, kind: Name) -> Option<Range<usize>> {
    if kind == Name::Vague {
        return None;
    }
    let mut line = line_before(&text[..name.start], 200);
    if let Some(earlier) = text[..name.start - line.len()].strip_suffix('\n') {
        let above = line_before(earlier, 200);
        if above.trim_start().starts_with("- value")
            || above.contains("\"value\"")
                && above.trim_end().ends_with(',')
                && !above.contains('}')
        {
            line = &text[earlier.len() - above.len()..name.start];
        }
    }
    if ![" is ", " as ", " for ", "value", " # ", " // ", " ("]
        .iter()
        .any(|sign| line.contains(sign))
    {
        return None;
    }
    let (mut rest, mut is_linked) = (line, false);
    for _ in 0..6 {
        let gap = run_before(rest, 40, |byte| b" \t\r\n\"'`,:=#(;".contains(&byte));
        rest = &rest[..rest.len() - gap.len()];
        let word = run_before(rest, 160, |byte| byte.is_ascii_graphic() && !is_quote(byte));
        rest = &rest[..rest.len() - word.len()];
        let start = name.start - line.len() + rest.len();
        let is_comment = gap.contains('#') || word == "//";
        is_linked |= is_comment;
        if word.len() >= 12
            && is_linked
            && chance::is_surely_generated(word)
            && !value::is_hex(word)
        {
            let label = words(rest).last().unwrap_or_default();
            let is_secret = !is_among(label, LABELS)
                && value::is_secret(
                    if kind == Name::Password { Name::Login } else { Name::Vague },
                    word,
                    Tie::Pointed,
                );
            return is_secret.then_some(start..start + word.len());
        }
        if word.is_empty() || !word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'/') {
            return None;
        }
        is_linked |= is_among(word, &["is", "as", "for"])
            || is_among(word, &["name", "key"]) && line.contains("value");
    }
    None
}
