//! Searching a hook's text, and making it fit to print.

const EXCERPT: usize = 600;

/// A regular expression that is compiled on first use.
macro_rules! regex {
    ($source:expr) => {{
        static COMPILED: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
            regex_lite::Regex::new($source).expect("the pattern is a valid literal")
        });
        &*COMPILED
    }};
}
pub(crate) use regex;

/// Declares a regular expression as a function that searches the start of a text.
macro_rules! pattern {
    ($(#[$doc:meta])* $name:ident = $source:expr) => {
        $(#[$doc])*
        fn $name(text: &str) -> bool {
            $crate::text::regex!($source).is_match($crate::text::head(text, 8_000))
        }
    };
}
pub(crate) use pattern;

pub(crate) fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The distinct texts of the first group that takes part in each match, in order.
pub(crate) fn captured(pattern: &regex_lite::Regex, text: &str) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for groups in pattern.captures_iter(head(text, 24_000)) {
        let group = groups.iter().skip(1).flatten().next().map(|group| group.as_str().to_owned());
        found.extend(group.filter(|group| !found.contains(group)));
    }
    found
}

/// The two ends of a long text: errors say most at their end.
pub(crate) fn excerpt(text: &str) -> String {
    if text.len() <= EXCERPT {
        return text.to_owned();
    }
    let (head, tail) =
        (text.floor_char_boundary(EXCERPT / 2), text.ceil_char_boundary(text.len() - EXCERPT / 2));
    format!("{} […{} bytes…] {}", &text[..head], tail - head, &text[tail..])
}

/// Text with every character that could steer a terminal or break XML written out as an escape.
pub(crate) fn printable(text: &str) -> String {
    escape(text, |c| c.escape_default().to_string())
}

pub(crate) fn escape(text: &str, spell: impl Fn(char) -> String) -> String {
    let is_unsafe = |c: char| {
        (c.is_control() && c != '\n')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}')
    };
    text.chars().map(|c| if is_unsafe(c) { spell(c) } else { c.to_string() }).collect()
}

/// Whether `text` has `word`, as it is or all in one letter case, with no letter or digit next to it.
pub(crate) fn has_word(text: &str, word: &str) -> bool {
    let spellings = [word.to_owned(), word.to_lowercase(), word.to_uppercase()];
    let mut places = spellings.iter().flat_map(|spelling| text.match_indices(spelling.as_str()));
    !word.is_empty()
        && places.any(|(start, found)| {
            let before = &text[..start];
            // In a pattern, `\b` or `\s` may stand right before a word.
            let opens = !before.ends_with(char::is_alphanumeric)
                || before.ends_with("\\b")
                || before.ends_with("\\s");
            opens && !text[start + found.len()..].starts_with(char::is_alphanumeric)
        })
}
