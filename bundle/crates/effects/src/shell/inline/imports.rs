//! The names under which code imports modules and functions.

use std::collections::BTreeMap;

use super::Language;
use super::tokens::Token::{self, Name, Symbol};

/// Each local name with its usual one, such as `wipe` with `shutil.rmtree`.
pub fn of(tokens: &[Token], language: Language) -> BTreeMap<String, String> {
    let mut imports = BTreeMap::new();
    let mut in_list = false;
    let ends_statement = |token: &Token| {
        in_list = *token == Symbol('(') || in_list && *token != Symbol(')');
        !in_list && matches!(token, Symbol(';' | '\n'))
    };
    for statement in tokens.split(ends_statement) {
        let Some((module, list)) = imported(statement, language) else { continue };
        for item in list.split(|token| matches!(token, Symbol(',' | '(' | ')' | '{' | '}' | '\n')))
        {
            let (name, local) = match item {
                [.., Name(name), Name("as") | Symbol(':'), Name(local)] => (name, local),
                [Name(name)] => (name, name),
                _ => continue,
            };
            imports.insert(
                (*local).to_owned(),
                module.map_or(name.to_string(), |module| format!("{module}.{name}")),
            );
        }
    }
    imports
}

/// The last part of the module's name, where it matters, and the list of what is taken.
fn imported<'a>(
    statement: &'a [Token<'a>],
    language: Language,
) -> Option<(Option<&'a str>, &'a [Token<'a>])> {
    match (language, statement) {
        (Language::Python, [Name("from"), ..]) => {
            let at = statement.iter().position(|token| *token == Name("import"))?;
            let [.., Name(module)] = statement[..at] else { return None };
            Some((Some(module), &statement[at + 1..]))
        }
        (Language::Python, [Name("import"), list @ ..]) => Some((None, list)),
        (
            Language::JavaScript,
            [Name("import" | "const" | "let" | "var"), Symbol('{'), rest @ ..],
        ) => Some((None, rest.split(|token| *token == Symbol('}')).next()?)),
        _ => None,
    }
}
