//! Brace expansion.

use super::syntax::tree::{Part, Word};
use super::text::Text;

/// A longer range, as in `for i in {1..1000}`, counts as one unknown item.
pub const RANGE_LIMIT: u64 = 64;

/// The words that the first braces of `word` expand to.
pub fn alternatives(word: &[Part]) -> Option<Vec<Word>> {
    // The offset of each `{` that is still open, followed by those of its commas.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut first: Option<Vec<usize>> = None;
    for (at, part) in word.iter().enumerate() {
        let Part::Bare(text) = part else { continue };
        match (text.as_str(), open.last_mut()) {
            ("{", _) => open.push(vec![at]),
            (",", Some(marks)) => marks.push(at),
            ("}", Some(marks)) => {
                marks.push(at);
                let expands = marks.len() > 2 || range(&word[marks[0] + 1..at]).is_some();
                let marks = open.pop()?;
                if expands && first.as_ref().is_none_or(|first| marks[0] < first[0]) {
                    first = Some(marks);
                }
            }
            _ => {}
        }
    }
    let marks = first?;
    let (before, after) = (&word[..marks[0]], &word[marks.last()? + 1..]);
    let items: Vec<Word> = match marks[..] {
        [start, end] => {
            range(&word[start + 1..end])?.into_iter().map(|item| vec![Part::Bare(item)]).collect()
        }
        _ => marks.windows(2).map(|pair| word[pair[0] + 1..pair[1]].to_vec()).collect(),
    };
    Some(items.iter().map(|item| [before, item, after].concat()).collect())
}

fn range(inner: &[Part]) -> Option<Vec<Text>> {
    let mut bounds = super::syntax::tree::bare(inner)?.split("..");
    let (first, last) = (bounds.next()?, bounds.next()?);
    let step =
        bounds.next().map_or(Some(1), |step| step.parse::<isize>().ok())?.unsigned_abs().max(1);
    let is_padded = [first, last].iter().any(|bound| bound.len() > 1 && bound.starts_with('0'));
    let width = if is_padded { first.len().max(last.len()) } else { 0 };
    // `format!` panics at a greater width.
    let width = usize::from(u16::try_from(width).ok()?);
    let (from, to, is_letters) = match (letter(first), letter(last)) {
        (Some(from), Some(to)) => (from as i64, to as i64, true),
        _ => (first.parse().ok()?, last.parse().ok()?, false),
    };
    if from.abs_diff(to) > RANGE_LIMIT {
        return Some(vec![Text::unknown()]);
    }
    let numbers = (0..=(to - from).abs()).step_by(step).map(|n| from + n * (to - from).signum());
    let items = numbers
        .map(|n| if is_letters { char::from(n as u8).into() } else { format!("{n:0width$}") });
    Some(items.map(Text::from).collect())
}

fn letter(bound: &str) -> Option<char> {
    bound.parse().ok().filter(char::is_ascii_alphabetic)
}
