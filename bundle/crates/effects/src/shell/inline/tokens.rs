//! Splits Python, JavaScript, Ruby and Perl into just enough tokens to tell calls from text.

use super::Language;

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// Without a `$` or `@` in front.
    Name(&'a str),
    /// With whether expressions in braces are filled in.
    Text(String, bool),
    /// Shell code in backticks.
    Command(String),
    Symbol(char),
}

pub fn of(code: &str, language: Language) -> Vec<Token<'_>> {
    let comment = if language == Language::JavaScript { "//" } else { "#" };
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut rest) = (Vec::new(), code);
    while let Some(first) = rest.chars().next() {
        let after = |end: &str| rest[1..].split_once(end).map_or("", |(_, after)| after);
        rest = match first {
            ' ' | '\t' | '\r' | '$' | '@' => &rest[1..],
            _ if rest.starts_with(comment) => &rest[rest.find('\n').unwrap_or(rest.len())..],
            '/' if rest.starts_with("/*") => after("*/"),
            '/' if starts_regex(&tokens, language) => {
                tokens.push(Token::Text(String::new(), false));
                quoted(rest, "/").1
            }
            '\'' | '"' | '`' => text(rest, language, &mut tokens),
            _ if let Some((token, later)) = bracket_quoted(rest, language) => {
                tokens.push(token);
                later
            }
            _ if is_name(first) => {
                let (name, later) = rest.split_at(rest.find(|c| !is_name(c)).unwrap_or(rest.len()));
                tokens.push(Token::Name(name));
                later
            }
            _ => {
                tokens.push(Token::Symbol(first));
                &rest[first.len_utf8()..]
            }
        };
    }
    tokens
}

/// Perl's `qw(…)` and Ruby's `%x(…)`, and their like.
fn bracket_quoted(source: &str, language: Language) -> Option<(Token<'static>, &str)> {
    let prefixes: &[&str] = match language {
        Language::Perl => &["qw", "qq", "qx", "q"],
        Language::Ruby => &["%w", "%x", "%q"],
        _ => &[],
    };
    let prefix = prefixes.iter().find(|prefix| source.starts_with(**prefix))?;
    let mut rest = source[prefix.len()..].chars();
    let closing = [('(', ')'), ('{', '}'), ('[', ']')]
        .into_iter()
        .find(|(opening, _)| rest.as_str().starts_with(*opening))?
        .1;
    rest.next();
    let (text, later) = rest.as_str().split_once(closing).unwrap_or((rest.as_str(), ""));
    Some((
        if prefix.ends_with('x') {
            Token::Command(text.into())
        } else {
            Token::Text(text.into(), false)
        },
        later,
    ))
}

fn starts_regex(before: &[Token], language: Language) -> bool {
    let follows_value = !matches!(
        before.last(),
        None | Some(Token::Symbol('(' | ',' | '=' | '~' | '!' | ';' | '\n'))
    );
    language != Language::Python && !follows_value
}

fn text<'a>(source: &'a str, language: Language, tokens: &mut Vec<Token>) -> &'a str {
    let is_triple =
        language == Language::Python && (source.starts_with("'''") || source.starts_with("\"\"\""));
    let quote = &source[..if is_triple { 3 } else { 1 }];
    let is_prefix = |token: &mut Token| {
        language == Language::Python
            && matches!(token, Token::Name("f" | "r" | "b" | "rb" | "fr" | "rf"))
    };
    let prefix = tokens.pop_if(is_prefix);
    let (text, rest) = quoted(source, quote);
    tokens.push(match language {
        Language::Python => {
            Token::Text(text, matches!(prefix, Some(Token::Name(it)) if it.contains('f')))
        }
        Language::JavaScript => Token::Text(text, quote == "`"),
        _ if quote == "`" => Token::Command(text),
        _ => Token::Text(text, quote == "\""),
    });
    rest
}

/// The text between quotes, and what follows it.
fn quoted<'a>(source: &'a str, quote: &str) -> (String, &'a str) {
    let (mut text, mut rest) = (String::new(), source[quote.len()..].chars());
    loop {
        if let Some(after) = rest.as_str().strip_prefix(quote) {
            return (text, after);
        }
        match rest.next() {
            None => return (text, ""),
            Some('\\') => {
                text.extend(rest.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped }));
            }
            Some(character) => text.push(character),
        }
    }
}
