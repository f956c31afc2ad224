//! Cuts a long note into pieces that are parsed one at a time.
//!
//! The parser builds a tree of all it is given, which for dense markup is fifty times the text.

use std::collections::HashMap;
use std::ops::Range;

use pulldown_cmark::Parser;

use crate::source;

/// A piece ends at the first paragraph after this many bytes, or at twice as many in any case.
const SIZE: usize = 64 << 10;

/// The places of the pieces. None ends inside a block of code.
pub fn of(body: &str) -> Vec<Range<usize>> {
    let mut cuts = vec![0];
    let (mut fence, mut follows_blank) = (None, false);
    for (line, place) in source::placed_lines(body, 0) {
        if fence.is_none() {
            let length = place.start - cuts[cuts.len() - 1];
            let opens_block = follows_blank && !line.starts_with([' ', '\t']);
            if length >= 2 * SIZE || (length >= SIZE && opens_block) {
                cuts.push(place.start);
            }
            cuts.extend(cuts_in_line(line).map(|at| place.start + at));
        }
        fence = fence_after(line, fence);
        follows_blank = line.is_empty();
    }
    cuts.push(body.len());
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// A very long line is cut after a link if possible, so that none is lost.
fn cuts_in_line(line: &str) -> impl Iterator<Item = usize> {
    let next_cut = move |&start: &usize| {
        let window = line.get(start..line.floor_char_boundary(start + SIZE))?;
        let after_link =
            window.rfind("]]").map(|at| at + 2).max(window.rfind(')').map(|at| at + 1));
        (line.len() - start > SIZE).then(|| start + after_link.unwrap_or(window.len()))
    };
    std::iter::successors(Some(0), next_cut).skip(1)
}

/// The mark that opened the block of code which is open after this line.
fn fence_after<'a>(line: &'a str, open: Option<&'a str>) -> Option<&'a str> {
    let line = line.trim_start();
    let rest = line.trim_start_matches(['`', '~']);
    let mark = &line[..line.len() - rest.len()];
    match open {
        Some(open) if mark.starts_with(open) && rest.is_empty() => None,
        None if mark.len() >= 3 && !rest.contains('`') => Some(mark),
        _ => open,
    }
}

/// A line such as `[label]: target`.
pub struct Definition {
    pub target: String,
    pub span: Range<usize>,
}

/// By their labels in lower case, since a link may be in another piece than its definition.
pub fn definitions(body: &str, pieces: &[Range<usize>]) -> HashMap<String, Definition> {
    let mut all = HashMap::new();
    for piece in pieces.iter().filter(|piece| body[(*piece).clone()].contains("]:")) {
        for (label, found) in Parser::new(&body[piece.clone()]).reference_definitions().iter() {
            let span = piece.start + found.span.start..piece.start + found.span.end;
            all.entry(label.to_lowercase())
                .or_insert(Definition { target: found.dest.to_string(), span });
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use crate::Note;

    fn targets(text: &str) -> Vec<String> {
        Note::parse("", text).links.iter().map(|link| link.target.to_string()).collect()
    }

    #[test]
    fn no_link_is_lost_at_a_cut() {
        for one in ["[[é]]", "[a b](é) ", "- [a](é)\n", "[a][far]\r\n\r\n"] {
            let count = 3 * super::SIZE / one.len();
            let text = one.repeat(count) + "\n\n[Far]: é\n";
            assert!(super::of(&text).len() > 1);
            assert_eq!(targets(&text), vec!["é"; count], "{one}");
        }
    }

    #[test]
    fn a_long_block_of_code_stays_code() {
        let code = "[a](code)\n\n```\n".repeat(super::SIZE / 4);
        assert_eq!(
            targets(&format!("````\n{code}````\n[a](real) <a href=\"tag\">b</a>")),
            ["real", "tag"]
        );
    }
}
