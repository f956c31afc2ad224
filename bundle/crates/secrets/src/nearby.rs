//! Finds the value that belongs to a secret's name, in any layout.
//!
//! The text after a name is read as words with gaps between them. A gap's signs and the words passed
//! so far say how firmly the next word is tied to the name, and `value` judges the word by that.

use std::ops::Range;

use crate::extent::{next_of_list, value_after};
use crate::gap::Gap;
use crate::name::{self, LABELS, Name};
use crate::text::{
    Words, has_small_letter, is_among, is_name_byte, is_quote, line_before, line_from, offset_in,
    run_before, run_of, words,
};
use crate::value::{self, Tie};
use crate::{Found, chance, commands};

const WORD_LIMIT: usize = 18;
const LINE_LIMIT: usize = 3;

/// After these comes a value, whatever stood between them and the name.
static VALUE_WORDS: Words = Words::of(&[
    "default",
    "string",
    "secretstring",
    "secret-string",
    "body",
    "plaintext",
    "cdata",
]);
/// In prose, these point at a value.
static POINTERS: Words = Words::of(&[
    "is", "was", "are", "to", "be", "as", "by", "ist", "est", "es", "lautet", "becomes", "use",
    "remains",
]);
/// These say nothing, and leave the next word beside the name.
#[rustfmt::skip]
static FILLERS: Words = Words::of(&[
    "now", "generated", "created", "set", "changed", "reset", "updated", "has", "been", "should", "will", "still", "currently", "here", "below",
    "follows", "following", "the", "this", "it", "s", "new", "bearer", "basic", "token", "bot", "apikey", "key", "or", "td", "th", "dt", "dd",
    "b", "br", "code", "strong", "span", "str", "string", "some", "secretstr", "from", "quot", "provided", "text", "bash", "sh", "env",
]);
/// These open an aside in prose, as in "the password for the staging database is".
static ASIDES: Words = Words::of(&[
    "for", "of", "on", "in", "at", "that", "i", "we", "you", "used", "with", "für", "pour", "para",
    "de", "du", "del", "do", "da", "des", "von", "di",
]);

static ASIDE_ENDS: Words = Words::of(&["is", "was", "are", "to", "ist", "est", "es"]);
const POINTING_SIGNS: &[char] = &['|', '>', '-', '→', '│', '—', '–', '*', '是', '为', 'は'];

pub fn search(text: &str, name: Range<usize>, kind: Name, found: &mut Vec<Found>) {
    let mut next = after(text, &name, kind)
        .or_else(|| below(text, &name, kind))
        .or_else(|| before(text, &name, kind));
    while let Some(range) = next {
        next = next_of_list(text, &range);
        found.push(Found { range, kind: kind.kind() });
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

/// The way from a name to its value, one word at a time.
struct Walk<'a> {
    text: &'a str,
    name: Range<usize>,
    kind: Name,
    passed: Passed,
    /// The last word, and where it ends.
    previous: &'a str,
    at: usize,
    lines: usize,
    /// Whether a sign or a word has announced a value.
    is_pointed: bool,
}

fn after(text: &str, name: &Range<usize>, kind: Name) -> Option<Range<usize>> {
    let lead = run_before(&text[..name.start], 64, |byte| byte.is_ascii_graphic());
    let is_in_code =
        lead.contains(['{', '}', '(', ')', '[', '|']) || text[name.clone()].starts_with("this.");
    let mut walk = Walk {
        text,
        name: name.clone(),
        kind,
        passed: Passed::Nothing,
        previous: "",
        at: name.end,
        lines: 0,
        is_pointed: false,
    };
    for _ in 0..WORD_LIMIT {
        let gap = Gap::at(&text[walk.at..]);
        let word = run_of(&text[walk.at + gap.text.len()..], 64, is_name_byte)
            .trim_end_matches(['.', '-']);
        if word.is_empty() || !walk.cross(&gap) {
            return None;
        }
        let kind = kind_for(kind, &text[name.clone()], &gap);
        if let Some(tie) = walk.tie(&gap)
            && (tie > Tie::Pointed || word.len() < 3 || !FILLERS.has(word))
            && let Some(value) = value_after(text, walk.at, &gap, kind, tie, is_in_code)
            && (gap.lines == 0 || stands_alone(text, &value))
            && !is_key_of_an_entry(text, name, &value, tie)
        {
            return Some(value);
        }
        // The same name again starts a walk of its own, so a text full of it is read only once.
        if word == &text[name.clone()] || !walk.pass(&gap, word) {
            return None;
        }
    }
    None
}

impl<'a> Walk<'a> {
    /// Says whether the name's value can still come after this gap.
    fn cross(&mut self, gap: &Gap) -> bool {
        self.lines += gap.lines;
        let points_on_its_line =
            gap.opening_quote.is_some() || gap.has(POINTING_SIGNS) || gap.text == "\t";
        self.is_pointed |= gap.assignment_end.is_some()
            || gap.text.starts_with('>')
            || gap.lines == 0 && points_on_its_line;
        let is_in_an_address = self.passed != Passed::Nothing && gap.text == "@";
        let is_escaped_quote = self.previous == "quot";
        // Only a word such as "value" leads on from the next sentence, as it does from the next line.
        if gap.text == ". " {
            (self.lines, self.passed) = (self.lines + 1, Passed::OtherText);
        }
        self.lines <= LINE_LIMIT && (!gap.ends_the_phrase() || is_in_an_address || is_escaped_quote)
    }

    /// How the word after this gap is tied to the name, if at all.
    fn tie(&self, gap: &Gap) -> Option<Tie> {
        let written = &self.text[self.name.clone()];
        let (is_quoted, is_on_first_line) = (gap.opening_quote.is_some(), self.lines == 0);
        if self.passed == Passed::Nothing && is_on_first_line {
            if gap.assignment_end.is_some() {
                return Some(assigned(self.text, &self.name, gap));
            }
            // As SQL has it.
            if written == "PASSWORD" && gap.text == " '" {
                return Some(Tie::Plain);
            }
            // Prose has no such names, so this is a command that sets one.
            if written.contains(['_', '-']) {
                return Some(Tie::Pointed);
            }
        }
        let follows_closing_tag = self.text[..self.at - self.previous.len()].ends_with("</");
        let follows_value_word = (gap.lines == 0 || gap.lines == 1 && gap.has(&['>', '|']))
            && is_value_word(self.previous)
            && !gap.text.starts_with('{')
            && !follows_closing_tag;
        let is_element_content = self.lines <= 1 && gap.text.starts_with("\">")
            || self.previous == "data" && gap.text.starts_with('>')
            || self.previous == "content" && gap.text == "=\"";
        if follows_value_word || is_element_content {
            return Some(Tie::Pointed);
        }
        let is_pointed = match self.passed {
            Passed::Nothing | Passed::Fillers if !self.is_pointed => return Some(Tie::Beside),
            Passed::Nothing | Passed::Fillers => true,
            Passed::Aside => {
                ASIDE_ENDS.has(self.previous)
                    || [": ", ":\n", " = ", "=> ", "-> ", "→", " - "]
                        .iter()
                        .any(|sign| gap.text.contains(sign))
            }
            Passed::FewWords(_) if !is_on_first_line => false,
            Passed::FewWords(_) if is_quoted && gap.text.contains(" = ") => {
                return Some(Tie::Quoted);
            }
            Passed::FewWords(_) => {
                self.kind == Name::Login
                    && (is_quoted && gap.has(&[','])
                        || gap.text.starts_with(" / ")
                        || [":", " ", " >"].contains(&gap.text))
            }
            Passed::OtherText => false,
        };
        if is_pointed {
            return Some(Tie::Pointed);
        }
        if !is_on_first_line || !self.kind.is_strong() {
            return None;
        }
        // A row of settings has its value in some later cell, which may look like a hash.
        let is_setting = !has_small_letter(written) && written.contains('_');
        if is_setting && gap.text.contains(" | ") && self.is_next_generated(gap) {
            return Some(Tie::Pointed);
        }
        self.is_set_off(gap).then_some(Tie::Distant)
    }

    fn is_next_generated(&self, gap: &Gap) -> bool {
        chance::is_surely_generated(run_of(
            &self.text[self.at + gap.text.len()..],
            64,
            is_name_byte,
        ))
    }

    /// Whether the next word is a cell, an argument or stands after a dash. Any other belongs
    /// to the word before it, as in "for customer X" and `"owner": "X"`.
    fn is_set_off(&self, gap: &Gap) -> bool {
        let is_last_of_command = self.text[self.name.clone()].contains(['_', '-'])
            && self.text[self.name.end..].starts_with(' ')
            && self.passed == Passed::FewWords(1);
        let is_argument = gap.opening_quote.is_some() && gap.has(&['(', ',']);
        gap.assignment_end.is_none()
            && (is_last_of_command || is_argument || gap.has(&['|', '│', '—', '–', '→']))
    }

    /// Goes past a word that is not the value. Says whether the text is still about the name.
    fn pass(&mut self, gap: &Gap, word: &'a str) -> bool {
        let is_login = self.kind == Name::Login;
        let is_closing_tag = gap.text.ends_with("</");
        let is_label = words(word).last().is_some_and(|last| LABELS.has(last));
        if is_label && !is_closing_tag && !(is_login && word == "url") || word == "valueFrom" {
            return false;
        }
        self.at += gap.text.len() + word.len();
        self.is_pointed |= POINTERS.has(word);
        let is_type = gap.assignment_end.is_some() && self.text[self.at..].starts_with(" = ");
        let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
        let is_filler = is_number || is_closing_tag || FILLERS.has(word) || POINTERS.has(word);
        let is_prose =
            gap.lines == 0 && (gap.text == " [" || !gap.has(&['=', ':', '{', '[', '<', ';', '|']));
        let opens_aside =
            ASIDES.has(word) || [" (", " ["].contains(&gap.text) || self.previous == "to";
        self.passed = match self.passed {
            Passed::Nothing | Passed::Fillers if is_filler && !is_type => Passed::Fillers,
            Passed::Nothing | Passed::Fillers if is_prose && opens_aside => Passed::Aside,
            Passed::Aside
                if is_prose && (is_filler || !is_among(self.previous, &["is", "was", "are"])) =>
            {
                Passed::Aside
            }
            _ if self.lines > 0 => Passed::OtherText,
            Passed::Nothing | Passed::Fillers
                if is_login || gap.text.starts_with(": ") || gap.text == " " =>
            {
                Passed::FewWords(1)
            }
            Passed::FewWords(count)
                if count < 3 && (is_login || !gap.has(&[',', ':', '=', ')'])) =>
            {
                Passed::FewWords(count + 1)
            }
            _ => Passed::OtherText,
        };
        self.previous = word;
        true
    }
}

fn is_value_word(word: &str) -> bool {
    VALUE_WORDS.has(word)
        || words(word).last().is_some_and(|last| last.eq_ignore_ascii_case("value"))
}

/// A variable called `SERVICE_KEY` holds a secret even where that looks like a hash, and so does `token`.
fn kind_for(kind: Name, written: &str, gap: &Gap) -> Name {
    let last = words(written).last().unwrap_or_default();
    let is_variable =
        !has_small_letter(written) && ["KEY", "PAT"].contains(&last) && written != "KEY";
    if kind == Name::Vague
        && gap.assignment_end.is_some()
        && (is_variable || written.eq_ignore_ascii_case("token"))
    {
        Name::Key
    } else {
        kind
    }
}

fn assigned(text: &str, name: &Range<usize>, gap: &Gap) -> Tie {
    let written = &text[name.clone()];
    // After a comma comes the argument of a format string, which may be any expression.
    let is_tight = gap.text.starts_with('=')
        && !gap.text[1..].starts_with([' ', '>'])
        && !gap.text.contains(", ");
    let is_variable = !has_small_letter(written) || written.starts_with("--");
    let is_call = run_of(text[name.end..].trim_start_matches('='), 48, |byte| {
        is_name_byte(byte) || b"([".contains(&byte)
    })
    .contains(['(', '[']);
    if is_tight && (text[..name.start].ends_with(['?', '&', ';']) || is_variable && !is_call) {
        Tie::Plain
    } else if gap.opening_quote.is_some() {
        Tie::Quoted
    } else {
        Tie::Bare
    }
}

/// A field that is just called `key` mostly holds the key of a cache, a map or a list's element.
fn is_key_of_an_entry(text: &str, name: &Range<usize>, value: &Range<usize>, tie: Tie) -> bool {
    if &text[name.clone()] != "key" {
        return false;
    }
    let tag =
        run_before(&text[..name.start], 32, |byte| byte.is_ascii_alphabetic() || byte == b' ');
    if text[..name.start - tag.len()].ends_with('<') && !tag.is_empty() {
        return name::of_field(&format!("{tag}key")) == Some(Name::Vague);
    }
    let is_field = matches!(tie, Tie::Bare | Tie::Quoted)
        && !text[..name.start].trim_end_matches(' ').ends_with(char::is_alphabetic);
    is_field && value::is_hex(&text[value.clone()])
}

/// On a later line than the name, a value is all that the line holds. Anything else is another entry.
fn stands_alone(text: &str, value: &Range<usize>) -> bool {
    let rest = text[value.end..].trim_start_matches(['"', '\'', '`', ',', ';', ')', ']', '}']);
    let written = &text[value.clone()];
    let is_entry = written.split_once(['=', ':']).is_some_and(|(name, rest)| {
        !rest.trim_matches('=').is_empty()
            && name.len() > 2
            && name.bytes().all(is_name_byte)
            && (chance::bits_per_character(name) < 0.6
                || name.len() > 5 && name.bytes().all(|byte| byte.is_ascii_lowercase()))
    });
    (rest.is_empty() || rest.starts_with(['\n', '\r', '\\', '<']))
        && written.len() >= 12
        && chance::is_generated(written)
        && !is_entry
}

/// A generated word that has the next line to itself, whatever else the name's own line says.
fn below(text: &str, name: &Range<usize>, kind: Name) -> Option<Range<usize>> {
    if !kind.is_strong() {
        return None;
    }
    let rest_of_line = line_from(&text[name.end..], 120);
    let line_end = name.end + rest_of_line.len();
    if !text[line_end..].starts_with(['\r', '\n']) || rest_of_line.ends_with([',', ';']) {
        return None;
    }
    let gap = Gap::at(&text[line_end..]);
    let value = value_after(text, line_end, &gap, kind, Tie::Distant, false)?;
    let is_labelled = words(rest_of_line).any(|word| LABELS.has(word));
    (gap.lines <= LINE_LIMIT && !is_labelled && stands_alone(text, &value)).then_some(value)
}

/// A value that comes first: "use X as the API key", `value="X" key="ApiKey"`, or a string in a
/// line whose comment names it.
fn before(text: &str, name: &Range<usize>, kind: Name) -> Option<Range<usize>> {
    if kind == Name::Vague {
        return None;
    }
    let mut line = line_before(&text[..name.start], 200);
    if line.contains(" | ") && !line.trim_start().starts_with('|') {
        return commands::piped(text, name.clone());
    }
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
    if let Some((code, comment)) = line.rsplit_once(" # ").or(line.rsplit_once(" // "))
        && words(comment).count() <= 2
        && let Some(string) = code
            .split(['"', '\''])
            .skip(1)
            .step_by(2)
            .find(|string| value::is_secret(kind, string, Tie::Distant))
    {
        let start = offset_in(text, string);
        return Some(start..start + string.len());
    }
    let (mut rest, mut is_linked) = (line, false);
    for _ in 0..6 {
        let gap = run_before(rest, 40, |byte| b" \t\r\n\"'`,:=#();".contains(&byte));
        rest = &rest[..rest.len() - gap.len()];
        let word = run_before(rest, 160, |byte| byte.is_ascii_graphic() && !is_quote(byte));
        rest = &rest[..rest.len() - word.len()];
        let start = name.start - line.len() + rest.len();
        let is_comment = gap.contains('#') || word == "//";
        is_linked |= is_comment;
        if word.len() >= 12 && is_linked && !value::is_hex(word) {
            let label = words(rest).last().unwrap_or_default();
            let is_secret = !LABELS.has(label)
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
