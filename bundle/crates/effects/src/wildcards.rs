//! The shell's patterns, matched against text.

/// Each group of a pattern, such as `!(a|b)`, multiplies the work by the number of its choices.
const GROUP_LIMIT: usize = 4;
const GROUPED_LENGTH_LIMIT: usize = 256;

/// A pattern that matches only `text`.
pub fn escaped(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for character in text.chars() {
        if matches!(character, '*' | '?' | '[' | '(' | '\\') {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}

/// The text of a pattern that has no wildcard.
pub fn literal(pattern: &str) -> Option<String> {
    let (mut text, mut characters) = (String::new(), pattern.chars());
    while let Some(character) = characters.next() {
        match character {
            '*' | '?' | '[' | '(' => return None,
            '\\' => text.extend(characters.next()),
            _ => text.push(character),
        }
    }
    Some(text)
}

/// Matches as `case` does: a `*` crosses slashes, and braces are text.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((before, choices, after)) = first_group(pattern) else {
        return matches_plain(pattern, text);
    };
    let start = before.strip_suffix(['!', '@', '+', '?']).unwrap_or(before);
    let is_any = choices.split('|').any(|choice| matches(&format!("{start}{choice}{after}"), text));
    match before.chars().last() {
        Some('!') => !is_any && matches(&format!("{start}*{after}"), text),
        Some('?' | '*') => is_any || matches(&format!("{start}{after}"), text),
        _ => is_any,
    }
}

/// What stands before, in and after the first brackets.
fn first_group(pattern: &str) -> Option<(&str, &str, &str)> {
    let mut openings = pattern.match_indices('(').filter(|(at, _)| !pattern[..*at].ends_with('\\'));
    let (at, _) = openings.next()?;
    if pattern.len() > GROUPED_LENGTH_LIMIT || openings.count() >= GROUP_LIMIT {
        return None;
    }
    let (choices, after) = pattern[at + 1..].split_once(')')?;
    Some((&pattern[..at], choices, after))
}

fn matches_plain(pattern: &str, text: &str) -> bool {
    let plain = pattern.replace('/', "\0").replace('{', "\\{").replace('}', "\\}");
    // The leading letter keeps a `!` from negating the pattern.
    fast_glob::glob_match(format!("x{plain}"), format!("x{}", text.replace('/', "\0")))
}
