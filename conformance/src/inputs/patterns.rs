//! Texts that a regular expression or a glob matches.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::text::regex;

const MOST_EXAMPLES: usize = 12;

/// Stands where the pattern takes any text.
pub const ANY: char = '\u{1}';

/// One example for each alternative. A plain string is its own example.
pub fn examples(pattern: &str) -> Vec<String> {
    if !pattern.contains(['\\', '^', '$', '*', '+', '?', '(', '[', '{', '|']) {
        return vec![pattern.to_owned()];
    }
    let pattern = regex!(r"\(\?<?[=!][^)]*\)|^\(\?i\)").replace_all(pattern, "");
    // A backslash is doubled in most languages' strings. A star that follows no atom is a glob's.
    let pattern = pattern.replace(r"\\", r"\").replace("**", "*");
    let pattern = regex!(r"(^|[|/ ])\*").replace_all(&pattern, "$1.*");
    // A lone dot is mostly meant as itself.
    let pattern = regex!(r"(^|[^\\])\.([^*+?{]|$)").replace_all(&pattern, r"$1\.$2");
    let parsed =
        ParserBuilder::new().unicode(false).utf8(false).nest_limit(20).build().parse(&pattern);
    parsed.map(|tree| expand(&tree)).unwrap_or_default()
}

fn expand(tree: &Hir) -> Vec<String> {
    let mut examples = match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![String::new()],
        HirKind::Literal(literal) => vec![String::from_utf8_lossy(&literal.0).into_owned()],
        HirKind::Class(class) => Vec::from_iter(member(class).map(String::from)),
        HirKind::Repetition(repeated) => {
            let times = repeated.min.clamp(1, 64) as usize;
            expand(&repeated.sub)
                .iter()
                .map(|text| text.repeat(times))
                .filter(|text| text.len() < 400)
                .collect()
        }
        HirKind::Capture(group) => expand(&group.sub),
        HirKind::Alternation(choices) => choices.iter().flat_map(expand).collect(),
        HirKind::Concat(parts) => {
            let parts: Vec<_> = parts.iter().map(expand).collect();
            let count = if parts.iter().any(Vec::is_empty) {
                0
            } else {
                parts.iter().map(Vec::len).max().unwrap_or(0)
            };
            // Each choice of each part is used once, which keeps the count from multiplying.
            (0..count)
                .map(|index| parts.iter().map(|part| part[index % part.len()].as_str()).collect())
                .collect()
        }
    };
    examples.truncate(MOST_EXAMPLES);
    examples
}

/// The most ordinary character of a class.
fn member(class: &Class) -> Option<char> {
    let bytes = match class {
        Class::Bytes(bytes) => bytes.clone(),
        Class::Unicode(letters) => letters.to_byte_class()?,
    };
    let has =
        |byte: &u8| bytes.ranges().iter().any(|range| (range.start()..=range.end()).contains(byte));
    if has(&b' ') && has(&b'a') {
        return Some(ANY);
    }
    b" ra0A/".iter().copied().chain(b'!'..=b'~').find(has).map(char::from)
}

#[cfg(test)]
mod tests {
    use super::{ANY, examples};

    #[test]
    fn each_alternative_gets_a_text_that_it_matches() {
        for (pattern, expected) in [
            (r"\bgit\s+push\s+(-f|--force)\b", &["git push -f", "git push --force"][..]),
            ("terraform[[:space:]]+destroy", &["terraform destroy"]),
            (r"config\/prod\.ya?ml$", &["config/prod.yaml"]),
            ("config/prod.yml", &["config/prod.yml"]),
            ("*/migrations/*", &["_/migrations/_"]),
            ("(unclosed", &[]),
        ] {
            let found: Vec<_> =
                examples(pattern).iter().map(|text| text.replace(ANY, "_")).collect();
            assert_eq!(found, expected, "{pattern}");
        }
    }
}
