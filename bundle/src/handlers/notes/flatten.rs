//! Lifts nested front matter to the top level. It moves lines, so comments and quoting stay, and
//! it keeps the result only if that reads back as the intended fields.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::note::{self, Fields};
use super::rewrite::line_ending;
use super::settings::Flatten;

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
        let Some(front) = note::layout(source)?.0 else { return Ok(source.to_owned()) };
        let yaml = &source[front.clone()];
        let fields = note::parse_fields(yaml)?;
        if !self.applies_to(&fields) {
            return Ok(source.to_owned());
        }
        let mut flat = String::new();
        for chunk in chunks(yaml.split_inclusive('\n'), 0) {
            match &chunk.key {
                Some(key) if *key == self.key => flat += &self.lift(&chunk.lines, &fields),
                Some(key) if self.is_blank(key, &fields) => flat += &comments(&chunk.lines),
                _ => flat.extend(chunk.lines),
            }
        }
        let reads_back = note::parse_fields(&flat).is_ok_and(|it| it == self.intended(&fields));
        ensure!(reads_back, "`{}` is written in a way that cannot be lifted safely", self.key);
        Ok([&source[..front.start], &flat, &source[front.end..]].concat())
    }

    fn is_blank(&self, key: &str, top: &Fields) -> bool {
        self.drop.iter().any(|it| it == key)
            && top.get(key).is_some_and(|it| it.is_null() || it == "")
    }

    fn fate(&self, key: &str, top: &Fields) -> Fate {
        match top.get(key) {
            _ if self.drop.iter().any(|it| it == key) => Fate::Drop,
            None => Fate::Lift,
            Some(value) if Some(value) == top[&self.key].get(key) => Fate::Drop,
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
        flat.extend((!staying.is_empty()).then(|| (self.key.clone(), staying.into())));
        flat
    }

    fn lift(&self, lines: &[&str], top: &Fields) -> String {
        let (header, newline) = (lines[0], line_ending(lines[0]));
        if header.split('#').next().is_some_and(|code| code.contains('{')) {
            let intended = self.intended(top);
            let moved =
                intended.iter().filter(|(key, _)| **key == self.key || !top.contains_key(*key));
            let line = |(key, value): (&String, &Value)| match key
                .chars()
                .all(|c| c.is_alphabetic() || c == '_')
            {
                true => format!("{key}: {value}{newline}"),
                false => format!("{}: {value}{newline}", Value::from(key.as_str())),
            };
            return comments(lines) + &moved.map(line).collect::<String>();
        }
        let depth = lines[1..].iter().find(|line| !is_comment(line)).map_or(0, |line| indent(line));
        let (mut lifted, mut staying) = (String::new(), String::new());
        for Chunk { key, lines } in chunks(lines[1..].iter().copied(), depth) {
            match key.map_or(Fate::Lift, |key| self.fate(&key, top)) {
                Fate::Lift => lifted.extend(lines.iter().map(|it| &it[indent(it).min(depth)..])),
                Fate::Drop => lifted += &comments(&lines),
                Fate::Stay => staying.extend(lines),
            }
        }
        match staying.is_empty() {
            true => comments(&[header]) + &lifted,
            false => lifted + header + &staying,
        }
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_comment(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

/// What may be a comment in lines that are about to go.
fn comments(lines: &[&str]) -> String {
    let start = |line: &str| {
        if line.starts_with('#') {
            Some(0)
        } else {
            Some(line.find(" #").or(line.find("\t#"))? + 1)
        }
    };
    lines.iter().filter_map(|line| Some(&line[start(line)?..])).collect()
}

fn chunks<'a>(lines: impl Iterator<Item = &'a str>, depth: usize) -> Vec<Chunk<'a>> {
    let mut chunks: Vec<Chunk> = Vec::new();
    for line in lines {
        let code = line.trim_start();
        let opens =
            indent(line) == depth && !is_comment(line) && !code.starts_with(['-', '}', ']']);
        let key = code.split_once(": ").or(code.rsplit_once(':')).filter(|_| opens);
        match (
            key.map(|(key, _)| key.trim().trim_matches(['"', '\'']).to_owned()),
            chunks.last_mut(),
        ) {
            (None, Some(open)) => open.lines.push(line),
            (key, _) => chunks.push(Chunk { key, lines: vec![line] }),
        }
    }
    chunks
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
            ("id: mine\nmeta: text\n", "id: mine\nmeta: text\n"),
        ] {
            for newline in ["\n", "\r\n"] {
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
    }
}
