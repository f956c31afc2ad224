//! Brace expansion.

use rable::{Node, NodeKind};

use crate::UNKNOWN;

/// A longer range, as in `for i in {1..1000}`, counts as one unknown item.
pub const RANGE_LIMIT: u64 = 64;

/// The words, as source text, that the first braces of `word` expand to.
pub fn alternatives(word: &Node) -> Option<Vec<String>> {
    let NodeKind::Word { value, parts, .. } = &word.kind else { return None };
    parts.iter().find_map(|part| {
        let NodeKind::BraceExpansion { content } = &part.kind else { return None };
        let inner = content.strip_prefix('{')?.strip_suffix('}')?;
        let items = Some(split_at_commas(inner)).filter(|items| items.len() > 1);
        let items = items.or_else(|| range(inner))?;
        Some(items.iter().map(|item| value.replacen(content, item, 1)).collect())
    })
}

fn split_at_commas(list: &str) -> Vec<String> {
    let (mut depth, mut quote, mut escaped) = (0, None, false);
    let items = list.split(|character| {
        match (character, quote) {
            _ if std::mem::take(&mut escaped) => {}
            ('\\', None | Some('"')) => escaped = true,
            (_, Some(open)) => quote = (character != open).then_some(open),
            ('\'' | '"', None) => quote = Some(character),
            ('{', None) => depth += 1,
            ('}', None) => depth -= 1,
            (_, None) => return character == ',' && depth == 0,
        }
        false
    });
    items.map(str::to_owned).collect()
}

fn range(inner: &str) -> Option<Vec<String>> {
    let mut bounds = inner.split("..");
    let (first, last) = (bounds.next()?, bounds.next()?);
    let step =
        bounds.next().map_or(Some(1), |step| step.parse::<isize>().ok())?.unsigned_abs().max(1);
    let is_padded = |bound: &str| bound.len() > 1 && bound.starts_with('0');
    let width = if is_padded(first) || is_padded(last) { first.len().max(last.len()) } else { 0 };
    // `format!` panics at a greater width.
    let width = usize::from(u16::try_from(width).ok()?);
    let letter = |bound: &str| bound.parse().ok().filter(char::is_ascii_alphabetic);
    let (from, to, letters) = match (letter(first), letter(last)) {
        (Some(from), Some(to)) => (from as i64, to as i64, true),
        _ => (first.parse().ok()?, last.parse().ok()?, false),
    };
    if from.abs_diff(to) > RANGE_LIMIT {
        return Some(vec![UNKNOWN.into()]);
    }
    let numbers = (0..=(to - from).abs()).step_by(step).map(|n| from + n * (to - from).signum());
    let item = |n: i64| if letters { char::from(n as u8).into() } else { format!("{n:0width$}") };
    Some(numbers.map(item).collect())
}
