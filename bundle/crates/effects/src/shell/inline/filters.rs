//! What the shape of the code says about which files it means.

use super::tokens::Token::{self, Name, Symbol, Text};
use crate::names;

/// How far around a comparison its `not` and its `continue` are looked for.
const REACH: usize = 8;

/// Whether it compares names with one such as `.pyc`, and only ever to pick them.
pub fn picks_waste(tokens: &[Token]) -> bool {
    let mut comparisons =
        (0..tokens.len()).filter(|at| compares_with_waste(&tokens[*at..])).peekable();
    comparisons.peek().is_some() && comparisons.all(|at| !is_negated(tokens, at))
}

fn compares_with_waste(tokens: &[Token]) -> bool {
    match tokens {
        [Name("endswith" | "endsWith"), Symbol('('), Text(end, _), ..] => {
            names::is_waste(&format!("name{end}"))
        }
        [Symbol('=' | '!'), Symbol('='), Text(name, _), ..] => {
            names::is_waste(name) || names::is_waste(&format!("name{name}"))
        }
        _ => false,
    }
}

fn is_negated(tokens: &[Token], at: usize) -> bool {
    let mut before =
        tokens[..=at].iter().rev().take(REACH).take_while(|token| {
            !matches!(token, Name("if" | "and" | "or") | Symbol('&' | '|' | '\n'))
        });
    let mut after =
        tokens[at + 3..].iter().filter(|token| !matches!(token, Symbol(')' | ':' | '{' | '\n')));
    before.any(|token| matches!(token, Name("not" | "unless") | Symbol('!')))
        != matches!(after.next(), Some(Name("continue" | "next" | "return" | "pass")))
}

/// Whether a test may have moved the home folder, or replaced the functions that it calls.
pub fn has_stand_ins(tokens: &[Token]) -> bool {
    (0..tokens.len()).any(|at| match &tokens[at..] {
        [Name("monkeypatch" | "patch" | "mock" | "spyOn" | "stubEnv" | "stub"), ..]
        | [Name("HOME"), Symbol('='), ..] => true,
        [Text(name, _), Symbol(']'), Symbol('='), ..] => name == "HOME",
        _ => false,
    })
}

pub fn is_test(file_name: &str) -> bool {
    file_name
        .split(['.', '_', '-'])
        .any(|part| matches!(part, "test" | "tests" | "spec" | "conftest"))
}
