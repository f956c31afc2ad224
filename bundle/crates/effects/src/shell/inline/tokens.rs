//! Splits Python, JavaScript, Ruby and Perl into just enough tokens to tell calls from text.

use super::Language;
use crate::shell::syntax::unescaped;
use crate::shell::text::Text;

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// Without a `$` or `@` in front.
    Name(&'a str),
    Text(Text, Form),
    /// Shell code in backticks.
    Command(Text),
    /// With the number of lines that end in it.
    Comment(usize),
    Symbol(char),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Form {
    /// Whether expressions in braces are filled in.
    pub is_template: bool,
    line_ends: usize,
}

impl Token<'_> {
    pub fn line_ends(&self) -> usize {
        match self {
            Self::Symbol('\n') => 1,
            Self::Comment(line_ends) | Self::Text(_, Form { line_ends, .. }) => *line_ends,
            _ => 0,
        }
    }
}

pub fn of(code: &Text, language: Language) -> Vec<Token<'_>> {
    let comment = if language == Language::JavaScript { "//" } else { "#" };
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut rest) = (Vec::new(), code.as_str());
    while let Some(first) = rest.chars().next() {
        rest = match first {
            ' ' | '\t' | '\r' | '$' | '@' => &rest[1..],
            _ if rest.starts_with(comment) => &rest[rest.find('\n').unwrap_or(rest.len())..],
            '/' if rest.starts_with("/*") => {
                let (comment, later) = rest[1..].split_once("*/").unwrap_or((rest, ""));
                tokens.push(Token::Comment(comment.matches('\n').count()));
                later
            }
            '/' if starts_regex(&tokens, language) => {
                tokens.push(Token::Text(Text::default(), Form::default()));
                quoted(rest, "/").1
            }
            '\'' | '"' | '`' => text(code, rest, language, &mut tokens),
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
            Token::Text(text.into(), Form::default())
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

fn text<'a>(code: &Text, source: &'a str, language: Language, tokens: &mut Vec<Token>) -> &'a str {
    let is_python = language == Language::Python;
    let is_triple = is_python && (source.starts_with("'''") || source.starts_with("\"\"\""));
    let quote = &source[..if is_triple { 3 } else { 1 }];
    let prefix = tokens.pop_if(|token| {
        is_python && matches!(token, Token::Name("f" | "r" | "b" | "rb" | "fr" | "rf"))
    });
    let (inside, rest) = quoted(source, quote);
    let text = unescaped(&code.part(inside));
    let is_template = match language {
        Language::Python => matches!(prefix, Some(Token::Name(letters)) if letters.contains('f')),
        Language::JavaScript => quote == "`",
        _ if quote == "`" => {
            tokens.push(Token::Command(text));
            return rest;
        }
        _ => quote == "\"",
    };
    tokens.push(Token::Text(text, Form { is_template, line_ends: inside.matches('\n').count() }));
    rest
}

/// What stands between quotes, and what follows them.
fn quoted<'a>(source: &'a str, quote: &str) -> (&'a str, &'a str) {
    let inside = &source[quote.len()..];
    let mut rest = inside.chars();
    loop {
        if let Some(after) = rest.as_str().strip_prefix(quote) {
            return (&inside[..inside.len() - rest.as_str().len()], after);
        }
        match rest.next() {
            None => return (inside, ""),
            Some('\\') => _ = rest.next(),
            Some(_) => {}
        }
    }
}
