//! The statements of an SQL script that take effect, as lists of words.
//!
//! A parser would refuse the dialects it does not know, and a guard must read them all, so this
//! only splits the text into words. It leaves out comments, work that is rolled back, statements
//! on tables that the script itself makes or that are named `tmp_…`, and a `WHERE` that holds for every row.

use std::collections::HashSet;

use super::Language;

/// Statements within one that are looked at, each of which costs a pass over it.
const NESTED_LIMIT: usize = 64;

pub fn statements(script: &str, dialect: Language) -> Vec<Vec<String>> {
    let words = words(script, dialect);
    let mut kept: Vec<Vec<&str>> = Vec::new();
    let mut made: HashSet<&str> = HashSet::new();
    let (mut transaction, mut in_routine) = (None, false);
    for statement in words.split(|word| *word == ";").filter(|words| !words.is_empty()) {
        let has = |wanted: &[&str]| statement.iter().any(|word| is_any(wanted, word));
        let is_block = statement
            .get(1)
            .is_some_and(|word| is_any(&["delete", "update", "drop", "truncate"], word));
        match statement[0].to_ascii_lowercase().as_str() {
            first if in_routine => in_routine = first != "end",
            "begin" | "start" if !is_block => transaction = Some(kept.len()),
            "commit" | "end" => transaction = None,
            "rollback" if !has(&["to"]) => kept.truncate(transaction.take().unwrap_or(kept.len())),
            "explain" if !has(&["analyze", "analyse"]) => {}
            "create" if has(&["trigger", "procedure", "function"]) => {
                in_routine = has(&["begin"]) && !has(&["end"]);
            }
            "create" if has(&["replace"]) => kept.push(statement.to_vec()),
            "create" if !has(&["exists"]) => made.extend(table(statement)),
            "grant" | "revoke" | "create" => {}
            // A dump is mostly rows, which no rule looks at.
            "insert" => kept.push(
                statement
                    .iter()
                    .copied()
                    .take_while(|word| !word.eq_ignore_ascii_case("values"))
                    .collect(),
            ),
            _ => {
                let changes = parts(statement).filter(|part| {
                    table(part).is_none_or(|name| !made.contains(name) && !is_scratch(name))
                });
                kept.extend(changes.map(without_idle_where));
            }
        }
        // These commit by themselves in MySQL, so a later ROLLBACK undoes nothing.
        if dialect == Language::MySql && is_any(&["drop", "truncate", "alter"], statement[0]) {
            transaction = None;
        }
    }
    kept.dedup();
    kept.into_iter().map(|words| words.into_iter().map(str::to_owned).collect()).collect()
}

/// The statement, and those inside it: in a `WITH`, a block, a condition or an `EXPLAIN ANALYZE`.
fn parts<'a>(statement: &'a [&'a str]) -> impl Iterator<Item = &'a [&'a str]> {
    let is_wrapper = is_any(&["with", "explain", "do", "begin", "if", "for"], statement[0]);
    let starts = (1..statement.len()).filter(move |&at| {
        let is_clause = is_any(&["for", "do", "on", "key"], statement[at - 1])
            && is_any(&["update", "delete"], statement[at]);
        is_wrapper && !is_clause && is_any(&["delete", "update", "drop", "truncate"], statement[at])
    });
    let inner = starts.take(NESTED_LIMIT).map(|at| {
        let mut depth = 0;
        let length = statement[at..].iter().take_while(|word| nest(&mut depth, word) >= 0).count();
        &statement[at..at + length]
    });
    [statement].into_iter().chain(inner)
}

fn nest(depth: &mut i32, word: &str) -> i32 {
    *depth += i32::from(word == "(") - i32::from(word == ")");
    *depth
}

fn is_scratch(table: &str) -> bool {
    let name = table.rsplit('.').next().unwrap_or(table).trim_matches(['"', '`', '_']);
    name.split_once('_').is_some_and(|(first, _)| is_any(&["tmp", "scratch"], first))
}

/// The one table that a statement names first.
fn table<'a>(statement: &[&'a str]) -> Option<&'a str> {
    let is_keyword = |word: &&str| {
        is_any(&["table", "temp", "temporary", "unlogged", "from", "only", "if", "exists"], word)
    };
    let mut names = statement.iter().copied().skip(1).skip_while(is_keyword);
    let name = names
        .next()
        .filter(|name| !is_any(&["database", "schema", "index", "view", "or", "unique"], name))?;
    names.next().is_none_or(|next| next != ",").then_some(name)
}

/// Keeps `WHERE` only at the top level, and only where it can spare a row.
fn without_idle_where<'a>(statement: &'a [&'a str]) -> Vec<&'a str> {
    let mut clauses = split_at_top(statement, &["where"]).into_iter();
    let head = clauses.next().unwrap_or_default();
    let mut words: Vec<&str> =
        head.iter().filter(|word| !is_any(&["where"], word)).copied().collect();
    let condition =
        clauses.next().map(|rest| split_at_top(rest, &["returning", "order", "limit"])[0]);
    if condition.is_some_and(|condition| !always_holds(condition, 0)) {
        words.extend_from_slice(&statement[head.len()..]);
    } else if let Some(limit) = statement[head.len()..].iter().find(|word| is_any(&["limit"], word))
    {
        words.push(limit);
    }
    words
}

fn split_at_top<'a>(words: &'a [&'a str], separators: &[&str]) -> Vec<&'a [&'a str]> {
    let mut depth = 0;
    words.split(|word| nest(&mut depth, word) == 0 && is_any(separators, word)).collect()
}

fn always_holds(condition: &[&str], depth: usize) -> bool {
    let holds = |term: &[&str]| match *term {
        ["(", .., ")"] => depth < 8 && always_holds(&term[1..term.len() - 1], depth + 1),
        [only] => is_any(&["true", "1"], only),
        [left, "=", right] => left == right,
        [left, "<" | "!", ">" | "=", right] => left != right && is_number(left) && is_number(right),
        [left, ">", "0"] | [left, ">", "=", "0" | "1"] => is_any(&["id", "rowid", "1"], left),
        [_, like, "'%'"] => is_any(&["like", "ilike"], like),
        [left, is, not, null] => {
            is_any(&["id"], left) && [is, not, null].join(" ").eq_ignore_ascii_case("is not null")
        }
        _ => false,
    };
    split_at_top(condition, &["or"])
        .iter()
        .any(|choice| split_at_top(choice, &["and"]).into_iter().all(holds))
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Names, strings with their quotes, and single signs. A client's own commands end a statement.
fn words(script: &str, dialect: Language) -> Vec<&str> {
    let mut words: Vec<&str> = Vec::new();
    let mut rest = script.trim_start();
    // The tag that closes a `DO` block, whose body runs and so is read as SQL.
    let mut block_end = "";
    while let Some(first) = rest.chars().next() {
        let tail = &rest[first.len_utf8()..];
        let follows = |wanted: &[&str]| words.last().is_none_or(|last| is_any(wanted, last));
        let name = &rest[..rest
            .find(|c: char| !c.is_alphanumeric() && !"_.".contains(c))
            .unwrap_or(rest.len())];
        let (word, left) = match (first, dollar_tag(rest)) {
            (_, Some(tag)) if tag == block_end || follows(&["do", "plpgsql"]) => {
                block_end = if tag == block_end { "" } else { tag };
                ("", &rest[tag.len()..])
            }
            (_, Some(tag)) => ("''", after(&rest[tag.len()..], tag)),
            ('-', _) if tail.starts_with('-') => ("", after_line(tail)),
            ('#', _) if dialect == Language::MySql => ("", after_line(tail)),
            ('/', _) if tail.starts_with('*') => ("", after(tail, "*/")),
            ('\\', _) => (";", after_line(tail)),
            ('.', _) if follows(&[";"]) => (";", after_line(tail)),
            ('\'' | '"' | '`', _) => {
                let has_escapes = dialect == Language::MySql || follows(&["e"]);
                let left = after_quote(tail, first, has_escapes);
                (&rest[..rest.len() - left.len()], left)
            }
            _ if name.eq_ignore_ascii_case("go") => (";", &rest[name.len()..]),
            _ => rest.split_at(name.len().max(first.len_utf8())),
        };
        if !word.is_empty() {
            words.push(word);
        }
        rest = left.trim_start();
    }
    words
}

fn dollar_tag(text: &str) -> Option<&str> {
    let name = text.strip_prefix('$')?;
    let length = name.find(|c: char| !c.is_ascii_alphabetic() && c != '_')?;
    name[length..].starts_with('$').then(|| &text[..length + 2])
}

/// A line may also end in a lone CR.
pub fn after_line(text: &str) -> &str {
    text.split_once(['\n', '\r']).map_or("", |(_, rest)| rest)
}

/// What follows the first `end`.
pub fn after<'a>(text: &'a str, end: &str) -> &'a str {
    text.split_once(end).map_or("", |(_, rest)| rest)
}

/// What follows the closing quote.
pub fn after_quote(text: &str, quote: char, has_escapes: bool) -> &str {
    let mut escaped = false;
    let closes = |c: char| {
        let closes = c == quote && !escaped;
        escaped = has_escapes && c == '\\' && !escaped;
        closes
    };
    text.split_once(closes).map_or("", |(_, rest)| rest)
}

fn is_any(keywords: &[&str], word: &str) -> bool {
    keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
}
