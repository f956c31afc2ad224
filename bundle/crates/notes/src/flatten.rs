//! Lifts nested front matter to the top level. It moves lines, so comments and quoting stay, and
//! it keeps the result only if that reads back as the intended fields.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::note::{self, Fields};
use crate::settings::Flatten;
use crate::source::{self, NO_BREAK_SPACE};

/// A key with the lines of its value or, without a key, comments and blank lines.
struct Chunk<'a> {
    key: Option<String>,
    lines: Vec<&'a str>,
}

#[derive(PartialEq)]
enum Fate {
    Lift,
    Drop,
    /// The top level has another value under this key, and neither may be lost.
    Stay,
}

impl Flatten {
    pub fn applies_to(&self, fields: &Fields) -> bool {
        self.intended(fields) != *fields
    }

    pub fn apply(&self, source: &str) -> Result<String> {
        let Some(front) = source::layout(source)?.0 else { return Ok(source.to_owned()) };
        let yaml = &source[front.clone()];
        let fields = note::parse_fields(yaml)?;
        if !self.applies_to(&fields) {
            return Ok(source.to_owned());
        }
        let mut flat = String::new();
        for chunk in chunks(source::lines(yaml), 0) {
            match &chunk.key {
                Some(key) if *key == self.key => flat += &self.lift(&chunk.lines, &fields),
                Some(key) if self.is_blank(key, &fields) => flat += &comments(&chunk.lines),
                _ => flat.extend(chunk.lines),
            }
        }
        let reads_back = note::parse_fields(&flat).is_ok_and(|read| read == self.intended(&fields));
        ensure!(reads_back, "`{}` is written in a way that cannot be lifted safely", self.key);
        Ok([&source[..front.start], &flat, &source[front.end..]].concat())
    }

    fn is_blank(&self, key: &str, top: &Fields) -> bool {
        self.drop.iter().any(|dropped| dropped == key)
            && top.get(key).is_some_and(|value| value.is_null() || value == "")
    }

    fn fate(&self, key: &str, top: &Fields) -> Fate {
        match top.get(key) {
            _ if self.drop.iter().any(|dropped| dropped == key) => Fate::Drop,
            None => Fate::Lift,
            Some(value) if Some(value) == top.get(&self.key).and_then(|nested| nested.get(key)) => {
                Fate::Drop
            }
            Some(_) => Fate::Stay,
        }
    }

    fn intended(&self, top: &Fields) -> Fields {
        let mut flat = top.clone();
        let Some(Value::Object(nested)) = top.get(&self.key) else { return flat };
        let with_fate = |fate| -> Fields {
            nested.clone().into_iter().filter(|(key, _)| self.fate(key, top) == fate).collect()
        };
        flat.retain(|key, _| *key != self.key && !self.is_blank(key, top));
        flat.extend(with_fate(Fate::Lift));
        let staying = with_fate(Fate::Stay);
        if !staying.is_empty() {
            flat.insert(self.key.clone(), staying.into());
        }
        flat
    }

    fn lift(&self, lines: &[&str], top: &Fields) -> String {
        let header = lines[0];
        let has_braces = header.split('#').next().is_some_and(|code| code.contains('{'));
        // Writing them anew would turn no-break spaces into plain ones.
        if has_braces && !lines.iter().any(|line| line.contains(NO_BREAK_SPACE)) {
            return comments(lines) + &self.written_out(top, source::line_ending(header));
        }
        let depth = lines[1..].iter().find(|line| !is_comment(line)).map_or(0, |line| indent(line));
        let (mut lifted, mut staying) = (String::new(), String::new());
        for Chunk { key, lines } in chunks(lines[1..].iter().copied(), depth) {
            match key.map_or(Fate::Lift, |key| self.fate(&key, top)) {
                Fate::Lift => lifted.extend(lines.iter().map(|line| unindented(line, depth))),
                Fate::Drop => lifted += &comments(&lines),
                Fate::Stay => staying.extend(lines),
            }
        }
        if staying.is_empty() { comments(&[header]) + &lifted } else { lifted + header + &staying }
    }

    /// Fields in braces have no lines to move, so they are written anew, as JSON.
    fn written_out(&self, top: &Fields, newline: &str) -> String {
        let line = |(key, value): (String, Value)| {
            let is_plain = key.chars().all(|c| c.is_alphabetic() || c == '_');
            let key = if is_plain { key } else { Value::from(key).to_string() };
            format!("{key}: {value}{newline}")
        };
        let intended = self.intended(top).into_iter();
        intended.filter(|(key, _)| *key == self.key || !top.contains_key(key)).map(line).collect()
    }
}

fn indent(line: &str) -> usize {
    line.chars().take_while(|c| matches!(*c, ' ' | NO_BREAK_SPACE)).count()
}

fn unindented(line: &str, depth: usize) -> &str {
    line.char_indices().nth(indent(line).min(depth)).map_or("", |(at, _)| &line[at..])
}

fn is_comment(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

/// What may be a comment in lines that are about to go.
fn comments(lines: &[&str]) -> String {
    let start = |line: &str| {
        let follows_space =
            |at: &usize| line[..*at].chars().next_back().is_none_or(char::is_whitespace);
        line.match_indices('#').map(|(at, _)| at).find(follows_space)
    };
    lines.iter().filter_map(|line| Some(&line[start(line)?..])).collect()
}

fn chunks<'a>(lines: impl Iterator<Item = &'a str>, depth: usize) -> Vec<Chunk<'a>> {
    let mut chunks: Vec<Chunk> = Vec::new();
    for line in lines {
        match (key_at(depth, line), chunks.last_mut()) {
            (None, Some(open)) => open.lines.push(line),
            (key, _) => chunks.push(Chunk { key, lines: vec![line] }),
        }
    }
    chunks
}

fn key_at(depth: usize, line: &str) -> Option<String> {
    let code = line.trim_start();
    if indent(line) != depth || is_comment(line) || code.starts_with(['-', '}', ']']) {
        return None;
    }
    let mut colons = code.match_indices(':').map(|(at, _)| at);
    let end = colons.find(|at| code[at + 1..].starts_with(char::is_whitespace))?;
    Some(code[..end].trim().trim_matches(['"', '\'']).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lifting_keeps_every_comment_and_value() {
        let flatten = Flatten { key: "meta".into(), drop: vec!["id".into()] };
        for (nested, flat) in [
            (
                "meta: # why\n  id: 1 # whose\n  # on a\n  a: 'x'\n",
                "# why\n# whose\n# on a\na: 'x'\n",
            ),
            ("a: 1\nmeta:\n  a: 2\n  b:\n  - 3\n", "a: 1\nb:\n- 3\nmeta:\n  a: 2\n"),
            ("a: 1\nmeta:\n    a: 1\n# next\nz: 2\n", "a: 1\n# next\nz: 2\n"),
            ("meta:\n  a: |\n    # text\n\n    id: 2\n", "a: |\n  # text\n\n  id: 2\n"),
            ("id: ''\nmeta: { a: [x], id: 1 } # why\n", "# why\na: [\"x\"]\n"),
            ("meta:\u{a0}\n\u{a0} a:\u{a0}1,\u{a0}2\n", "a:\u{a0}1,\u{a0}2\n"),
            ("id: mine\nmeta: text\n", "id: mine\nmeta: text\n"),
        ] {
            for newline in ["\n", "\r\n", "\r"] {
                let file =
                    |yaml| format!("\u{feff}---\n{yaml}---\nmeta:\n  b").replace('\n', newline);
                assert_eq!(flatten.apply(&file(nested)).unwrap(), file(flat));
                assert_eq!(flatten.apply(&file(flat)).unwrap(), file(flat));
            }
        }
    }

    #[test]
    fn what_would_read_back_differently_is_refused() {
        let flatten = Flatten { key: "meta".into(), drop: Vec::new() };
        assert!(flatten.apply("---\nmeta: &all\n  a: 1\ncopy: *all\n---\n").is_err());
        assert!(flatten.apply("---\nmeta: { a: 1\u{a0}km }\n---\n").is_err());
    }
}
