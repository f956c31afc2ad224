//! One name for many values: the head of a table's column or of a section, and a Kubernetes secret.

use std::ops::Range;

use crate::name::{LABELS, Name};
use crate::text::{is_base64, line_before, line_from, offset_in, run_before, words};
use crate::value::{self, Tie};
use crate::{Found, SECRET};

const HEAD_LIMIT: usize = 400;
const ROW_LIMIT: usize = 4096;
/// Two spaces stand for any more, as in the output of a command.
const SEPARATORS: &[&str] = &["|", "│", "\t", ",", ";", "  "];
/// How many columns of one table are searched.
const COLUMN_LIMIT: usize = 4;
const MANIFEST_LINES: usize = 200;

#[derive(Default)]
pub struct Tables {
    /// The rows that were read last. A name among them heads no table, so no row is read again and again.
    rows: Range<usize>,
    /// The same for the entries of a section.
    section_end: usize,
    columns: usize,
}

impl Tables {
    /// Says whether the name heads a column of secrets.
    pub fn search(
        &mut self,
        text: &str,
        name: &Range<usize>,
        kind: Name,
        found: &mut Vec<Found>,
    ) -> bool {
        if &text[name.clone()] == "Secret"
            && run_before(&text[..name.start], 10, |byte| b"kind\": ".contains(&byte))
                .contains("kind")
        {
            manifest(text, name.start, found);
            return false;
        }
        let written = &text[name.clone()];
        let names_several =
            written.ends_with(['s', 'S']) && (kind != Name::Vague || written == "tokens");
        if names_several && name.start >= self.section_end {
            self.section_end = section(text, name, found);
        }
        let is_cell = |rest: &str| {
            rest.is_empty() || rest.starts_with(['|', '│', '\t', ',', ';', '\r', '\n'])
        };
        let after = &text[name.end..];
        let ends_a_cell =
            after.starts_with("  ") || is_cell(after.trim_start_matches([' ', '"', '*', '`']));
        if !ends_a_cell || self.rows.contains(&name.start) || kind == Name::Login {
            return false;
        }
        let start = name.start - line_before(&text[..name.start], HEAD_LIMIT).len();
        let head = line_from(&text[start..], HEAD_LIMIT);
        let is_label = |c: char| c.is_alphanumeric() || " \t_-.\"*`#|│,;".contains(c);
        let Some(separator) = SEPARATORS.iter().find(|separator| head.trim().contains(**separator))
        else {
            return false;
        };
        let rows_start = start + head.len();
        self.columns = if self.rows.start == rows_start { self.columns + 1 } else { 0 };
        if head.len() == HEAD_LIMIT || !head.chars().all(is_label) || self.columns >= COLUMN_LIMIT {
            return false;
        }
        let column = cells(head, separator)
            .take_while(|cell| offset_in(text, cell) <= name.start)
            .count()
            .saturating_sub(1);
        let width = cells(head, separator).count();
        // A list in code has a comma after each line too.
        if *separator != "|"
            && cells(head, separator).filter(|cell| !cell.trim().is_empty()).count() < 2
        {
            return false;
        }
        let (found_before, mut end) = (found.len(), rows_start);
        while let Some(rest) = text[end..].strip_prefix('\n').or(text[end..].strip_prefix("\r\n")) {
            let row = line_from(rest, ROW_LIMIT);
            let is_rule = !row.is_empty() && !row.contains(char::is_alphanumeric);
            if !is_rule && (cells(row, separator).count() != width || width < 2) {
                break;
            }
            end = offset_in(text, row) + row.len();
            let cell = cells(row, separator)
                .nth(column)
                .unwrap_or_default()
                .trim()
                .trim_matches(['"', '`']);
            if !is_rule && !cell.is_empty() && value::is_secret(kind, cell, Tie::Pointed) {
                let start = offset_in(text, cell);
                found.push(Found { range: start..start + cell.len(), kind: kind.kind() });
            }
        }
        self.rows = rows_start..end;
        found.len() > found_before && width > 3
    }
}

fn cells<'a>(row: &'a str, separator: &'a str) -> impl Iterator<Item = &'a str> {
    row.split(separator).filter(move |cell| separator != "  " || !cell.trim().is_empty())
}

/// The generated values of the entries under a name such as `api_keys:` or `[secrets]`. Says where
/// those end.
fn section(text: &str, name: &Range<usize>, found: &mut Vec<Found>) -> usize {
    let mut line = line_from(&text[name.end..], HEAD_LIMIT);
    let opening = line.trim_start_matches(['"', '\'', ' ', ':', '=']).trim_end();
    let is_bracketed = opening == "]";
    if !(is_bracketed || opening.starts_with('{') || opening.is_empty() && line.contains(':')) {
        return name.end;
    }
    let depth = indent(line_before(&text[..name.start], HEAD_LIMIT));
    for entry in opening.trim_start_matches('{').split('}').next().unwrap_or_default().split(',') {
        found.extend(secret_of_entry(text, entry));
    }
    loop {
        let end = offset_in(text, line) + line.len();
        let Some(rest) = text[end..].strip_prefix('\n').or(text[end..].strip_prefix("\r\n")) else {
            return end;
        };
        line = line_from(rest, ROW_LIMIT);
        let is_inside = if is_bracketed { line.contains('=') } else { indent(line) > depth };
        if !is_inside {
            return end;
        }
        found.extend(secret_of_entry(text, line));
    }
}

fn secret_of_entry(text: &str, entry: &str) -> Option<Found> {
    let (key, value) = entry.split_once([':', '='])?;
    let value = value.trim().trim_end_matches(',').trim_matches(['"', '\'']);
    let is_secret = value::is_secret(Name::Secret, value, Tie::Distant)
        && !words(key).any(|word| LABELS.has(word));
    let start = offset_in(text, value);
    is_secret.then_some(Found { range: start..start + value.len(), kind: SECRET })
}

/// The values under `data` and `stringData`, which stand just before or somewhere after `kind: Secret`.
fn manifest(text: &str, kind: usize, found: &mut Vec<Found>) {
    let kind_line = kind - line_before(&text[..kind], HEAD_LIMIT).len();
    let depth = indent(&text[kind_line..]);
    let (mut start, mut lines) = (kind_line, 0);
    while lines < MANIFEST_LINES && text[..start].ends_with('\n') {
        let line = line_before(&text[..start - 1], ROW_LIMIT);
        (start, lines) = (start - 1 - line.len(), lines + 1);
        if indent(line) <= depth && !line.trim().starts_with('}') || line.contains("kind") {
            break;
        }
    }
    let mut is_data = false;
    for _ in 0..lines + MANIFEST_LINES {
        let line = line_from(&text[start..], ROW_LIMIT);
        let (key, value) = line.split_once(':').unwrap_or((line, &line[line.len()..]));
        let (key, value) = (
            key.trim().trim_matches('"'),
            value.trim().trim_end_matches(',').trim_matches(['"', '\'']),
        );
        if start > kind_line && (key == "kind" || key == "---" || indent(line) < depth) {
            return;
        }
        if indent(line) <= depth {
            is_data = key == "data" || key == "stringData";
        } else if is_data && is_manifest_value(value) {
            let at = offset_in(text, value);
            found.push(Found { range: at..at + value.len(), kind: SECRET });
        }
        let rest = &text[start + line.len()..];
        let Some(next) = rest.strip_prefix('\n').or(rest.strip_prefix("\r\n")) else { return };
        start = offset_in(text, next);
    }
}

fn is_manifest_value(value: &str) -> bool {
    let is_encoded =
        value.len() >= 12 && value.len().is_multiple_of(4) && value.bytes().all(is_base64);
    is_encoded && !value::is_stand_in(value) || value::is_secret(Name::Login, value, Tie::Bare)
}

fn indent(line: &str) -> usize {
    line.bytes().take(HEAD_LIMIT).take_while(|byte| *byte == b' ').count()
}
