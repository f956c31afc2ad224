//! The functions that the code defines, so that a call can be followed with its arguments.

use std::collections::BTreeMap;

use super::Language;
use super::tokens::Token::{self, Name, Symbol};

/// How far a function's body is followed.
const BODY_LIMIT: usize = 2000;

pub struct Function<'a> {
    pub parameters: Vec<&'a str>,
    pub body: &'a [Token<'a>],
}

pub fn of<'a>(tokens: &'a [Token<'a>], language: Language) -> BTreeMap<&'a str, Function<'a>> {
    let mut functions = BTreeMap::new();
    for (at, window) in tokens.windows(4).enumerate() {
        if let [Name("def" | "function"), Name(name), Symbol('('), _]
        | [Name("const"), Name(name), Symbol('='), Symbol('(') | Name("async")] = window
        {
            let end = tokens.len().min(at + BODY_LIMIT);
            functions.extend(read(name, &tokens[at + 2..end], language).map(|read| (*name, read)));
        }
    }
    functions
}

/// Indentation is not among the tokens, so a body with no braces ends at the next definition or
/// at the first call of the function itself.
fn read<'a>(name: &str, tokens: &'a [Token<'a>], language: Language) -> Option<Function<'a>> {
    let mut parts = tokens.splitn(2, |token| *token == Symbol(')'));
    let (head, rest) = (parts.next()?, parts.next()?);
    let parameters = head.windows(2).filter_map(|pair| match pair {
        [Symbol('(' | ','), Name(parameter)] => Some(*parameter),
        _ => None,
    });
    let mut depth = 0;
    let length = rest.iter().position(|token| {
        depth += i32::from(*token == Symbol('{')) - i32::from(*token == Symbol('}'));
        match language {
            Language::JavaScript => depth == 0 && matches!(token, Symbol('}' | ';' | '\n')),
            _ => *token == Name("def") || *token == Name(name),
        }
    })?;
    Some(Function { parameters: parameters.collect(), body: &rest[..length] })
}
