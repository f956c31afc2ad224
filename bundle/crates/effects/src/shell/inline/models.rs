//! The ways in which Django, SQLAlchemy, Active Record, Eloquent, Drizzle and Knex empty a whole table.

use super::tokens::Token::{self, Name, Symbol, Text};

/// The model or table that loses every row by the call that starts here.
pub fn emptied<'a>(tokens: &'a [Token<'a>]) -> Option<&'a str> {
    if let [Name("db" | "tx"), Symbol('.'), Name("delete"), Symbol('('), rest @ ..] = tokens
        && let [Name(table), Symbol(')'), rest @ ..]
        | [Name("schema"), Symbol('.'), Name(table), Symbol(')'), rest @ ..] = rest
    {
        // SQLAlchemy's `db.delete(row)` is spelled the same, but with no `;` and no plural.
        let is_unfiltered = rest.first() == Some(&Symbol(';'));
        return (is_unfiltered && (table.ends_with('s') || table.ends_with("Table")))
            .then_some(table);
    }
    let (model, rest) = all_rows(tokens)?;
    match member(unfiltered(rest))? {
        (Name("delete_all" | "destroy_all"), _)
        | (Name("delete" | "del" | "truncate"), [Symbol('('), Symbol(')'), ..]) => Some(model),
        _ => None,
    }
}

/// A model or table at the start, and the tokens after it.
fn all_rows<'a>(tokens: &'a [Token<'a>]) -> Option<(&'a str, &'a [Token<'a>])> {
    match tokens {
        [Name("query"), Symbol('('), Name(model), Symbol(')'), rest @ ..] => Some((model, rest)),
        [Name("table" | "knex"), Symbol('('), Text(table, _), Symbol(')'), rest @ ..] => {
            Some((table, rest))
        }
        [Name(model), rest @ ..] if is_class(model) => Some((model, rest)),
        _ => None,
    }
}

fn is_class(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

/// Steps over the members that narrow nothing down.
fn unfiltered<'a>(mut tokens: &'a [Token<'a>]) -> &'a [Token<'a>] {
    while let Some((Name("objects" | "all" | "query" | "unscoped"), rest)) = member(tokens) {
        tokens = rest.strip_prefix(&[Symbol('('), Symbol(')')]).unwrap_or(rest);
    }
    tokens
}

/// The token after a leading `.`, `::` or `->`, and the rest.
fn member<'a>(tokens: &'a [Token<'a>]) -> Option<(&'a Token<'a>, &'a [Token<'a>])> {
    match tokens {
        [Symbol('.'), rest @ ..]
        | [Symbol(':'), Symbol(':'), rest @ ..]
        | [Symbol('-'), Symbol('>'), rest @ ..] => rest.split_first(),
        _ => None,
    }
}
