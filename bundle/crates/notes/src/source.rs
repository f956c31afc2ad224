//! A note's text as it is saved: any line ending, a BOM, and no-break spaces from a web page.
//!
//! Offsets here are those of the file, so that a rewrite changes nothing else in it.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::{Context, Result};
use hookwright_base::text;
use regex_lite::{Captures, Regex};

pub const NO_BREAK_SPACE: char = '\u{a0}';
/// Where YAML needs a real space: in indentation, after a key or a comma, in braces, and at a line's end.
const YAML_SPACING: &str =
    "(?m)^[ \u{a0}-]*(?:[^:\n]*:[ \u{a0}]+)?|\\{.*\\}|,[ \u{a0}]+|[ \u{a0}]+(?:#[ \u{a0}]|$)";
/// The mark of a heading or a list item.
const MARKDOWN_SPACING: &str = "(?m)^ *(?:#{1,6}|[-*+]|[0-9]+[.)])\u{a0}";

/// Each line with its ending, which is LF, CRLF or CR.
pub fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = match memchr::memchr2(b'\n', b'\r', text.as_bytes()) {
            Some(at) if text[at..].starts_with("\r\n") => at + 2,
            Some(at) => at + 1,
            None => text.len(),
        };
        let line;
        (line, text) = text.split_at(length);
        (!line.is_empty()).then_some(line)
    })
}

/// Each line, trimmed at its end, with the place of the whole line.
pub fn placed_lines(text: &str, start: usize) -> impl Iterator<Item = (&str, Range<usize>)> {
    lines(&text[start..]).scan(start, |at, line| {
        *at += line.len();
        Some((line.trim_end(), *at - line.len()..*at))
    })
}

/// That of the first line.
pub fn line_ending(text: &str) -> &'static str {
    let first = lines(text).next().unwrap_or_default();
    ["\r\n", "\r"].into_iter().find(|ending| first.ends_with(ending)).unwrap_or("\n")
}

/// Where a file's front matter lies, between its fences, and where its body starts.
pub fn layout(source: &str) -> Result<(Option<Range<usize>>, usize)> {
    let start = source.len() - source.trim_start_matches('\u{feff}').len();
    let mut lines = placed_lines(source, start).skip_while(|(line, _)| line.is_empty());
    let Some(("---", opening)) = lines.next() else { return Ok((None, start)) };
    let closing = lines.find(|(line, _)| matches!(*line, "---" | "..."));
    let (_, closing) = closing.context("the front matter has no closing `---`")?;
    Ok((Some(opening.end..closing.start), closing.end))
}

/// YAML as its writer meant it, with the same line numbers.
pub fn as_yaml(yaml: &str) -> String {
    respaced(text::with_line_feeds(yaml.to_owned()).into(), YAML_SPACING, " ").into_owned()
}

/// A body as its writer meant it, with the same offsets.
pub fn as_markdown(body: &str) -> Cow<'_, str> {
    let mut body = Cow::from(body);
    if lines(&body).any(|line| line.ends_with('\r')) {
        let pieces = lines(&body)
            .map(|line| line.strip_suffix('\r').map_or([line, ""], |bare| [bare, "\n"]));
        body = pieces.flatten().collect::<String>().into();
    }
    respaced(body, MARKDOWN_SPACING, "  ")
}

fn respaced<'a>(text: Cow<'a, str>, places: &str, space: &str) -> Cow<'a, str> {
    if !text.contains(NO_BREAK_SPACE) {
        return text;
    }
    let Ok(places) = Regex::new(places) else { return text };
    let respace = |found: &Captures| found[0].replace(NO_BREAK_SPACE, space);
    places.replace_all(&text, respace).into_owned().into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::note::Note;
    use crate::settings::Flatten;

    const PIECES: &str = "[~]~[[~]]~(~)~|~!~#~^~:~- ~---~`~*~<~>~\\~&~\n~\n\n~\r~\r\n~ ~  ~\t~\u{a0}~\u{feff}~é~a~a.md~[a]: ~meta:~{~}~'~,";

    #[test]
    fn a_no_break_space_inside_a_value_is_not_syntax() {
        let yaml = "title:_Note:_issue_#3_\ntags:\n__-_a\nlist: [a,_'b']_#_why\nmap: {a:_1}\n";
        let meant = "title: Note:_issue_#3 \ntags:\n  - a\nlist: [a, 'b'] # why\nmap: {a: 1}\n";
        assert_eq!(as_yaml(&yaml.replace('_', "\u{a0}")), meant.replace('_', "\u{a0}"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_is_read_with_its_links_in_place(
            pieces in prop::collection::vec(prop::sample::select(PIECES.split('~').collect::<Vec<_>>()), 0..16),
        ) {
            let text = pieces.concat();
            prop_assert_eq!(lines(&text).collect::<String>(), &*text);
            prop_assert!(Note::parse("", &text).links.iter().all(|link| text.get(link.span.clone()).is_some()));
            let nested = format!("---\nmeta:\n  a: 1\n  {text}\n---\nBody");
            let flatten = Flatten { key: "meta".into(), drop: Vec::new() };
            prop_assert!(flatten.apply(&nested).ok().is_none_or(|flat| flat.ends_with("\n---\nBody")));
        }
    }
}
