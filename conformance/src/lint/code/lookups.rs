//! Finds the keys that code looks up in JSON, in the spellings of jq, Python, JavaScript and Ruby.

use super::{Code, Language};
use crate::text::{head, regex};

fn is_name_char(next: char) -> bool {
    next.is_alphanumeric() || next == '_'
}

/// Where `word` stands on its own.
pub fn places<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    text.match_indices(word).map(|(at, _)| at).filter(move |&at| {
        !text[..at].ends_with(is_name_char) && !text[at + word.len()..].starts_with(is_name_char)
    })
}

/// Where the code looks `key` up in something.
pub fn first_lookup(code: &Code, key: &str) -> Option<usize> {
    places(&code.text, key).find(|&at| {
        let (before, after) = (&code.text[..at], &code.text[at + key.len()..]);
        if let Some(before) = before.strip_suffix(['"', '\'']) {
            // In a shell script, `grep '"key"'` and `sed` pick fields out too.
            let is_searched = code.language == Language::Shell && before.ends_with(['\'', '\\']);
            let is_index = before.strip_suffix('[').is_some_and(|holder| {
                holder.ends_with(|last| is_name_char(last) || ")].".contains(last))
            });
            return is_index || before.ends_with("get(") || before.ends_with("dig(") || is_searched;
        }
        let is_member = before.ends_with('.')
            && code.language != Language::Python
            && !before.ends_with("this.")
            && !before.ends_with("/.")
            && !after.starts_with(['(', '/', '-']);
        is_member || (code.language == Language::JavaScript && is_destructured(before, after))
    })
}

/// Whether the name stands in `const { name, other } = …`.
fn is_destructured(before: &str, after: &str) -> bool {
    before.trim_end().ends_with(['{', ','])
        && regex!(r"^[\w\s,:=]*(?:\{\}[\w\s,:=]*)?\}\s*=[^=>]").is_match(head(after, 200))
}

/// Whether the code may read `key`. It errs towards yes.
pub fn may_read(code: &Code, key: &str) -> bool {
    first_lookup(code, key).is_some()
        || places(&code.text, key).any(|at| {
            let after = &code.text[at + key.len()..];
            // A name in quotes, or a field of a declared type.
            after.starts_with(['"', '\''])
                || after.starts_with("\\\"")
                || (code.language == Language::Python && code.text[..at].ends_with('.'))
        })
}

/// The keys that the code looks up in the payload's object `holder`, with where it does so.
pub fn keys_of(code: &Code, holder: &str) -> Vec<(String, usize)> {
    let text = code.text.as_str();
    let closers = regex!(
        r#"^\\?["']?(?:\s*,\s*(?:\{\}|None))?[\])]?(?:\s*(?:or|\|\||\?\?|//)\s*\{\})?\)?(?:\s*\|\s*)?"#
    );
    let mut keys = Vec::new();
    let mut variables = Vec::new();
    for at in places(text, holder) {
        let after = head(&text[at + holder.len()..], 200);
        let rest = &after[closers.find(after).map_or(0, |found| found.end())..];
        if let Some(key) = key_at(rest) {
            keys.push((key, at));
            continue;
        }
        let line_start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        let statement = text[line_start..at].rsplit(';').next().unwrap_or_default();
        let assignment =
            regex!(r"^\s*(?:(?:const|let|var|local) +)?(?:(\w+)|\{([^}]*)\})[^=(]*=[^=]");
        let Some(found) = assignment.captures(head(statement, 200)) else { continue };
        // What a function makes of the object is another object.
        let value = statement.split_once('=').map_or("", |(_, value)| value);
        if code.language != Language::Shell && regex!(r"\w\(").is_match(&value.replace("get(", ""))
        {
            continue;
        }
        variables.extend(found.get(1).map(|name| name.as_str()).filter(|name| *name != holder));
        if let Some(names) = found.get(2) {
            let names = names.as_str().split(',').filter_map(|part| part.split([':', '=']).next());
            keys.extend(names.map(|name| (name.trim().to_owned(), at)));
        }
    }
    for variable in variables {
        for at in places(text, variable) {
            let after = head(&text[at + variable.len()..], 200);
            let key = if code.language != Language::Shell {
                key_at(after)
            } else if text[..at].ends_with(['$', '{']) {
                let filter = regex!(r#"jq(?: +-\w+)* +['"]?\(?\.(\w+)"#).captures(code.line_at(at));
                filter.map(|found| found[1].to_owned())
            } else {
                None
            };
            keys.extend(key.map(|key| (key, at)));
        }
    }
    keys.retain(|(key, _)| !["", "length", "json", "jsonl", "log", "txt"].contains(&key.as_str()));
    keys
}

/// The key that `text` starts by looking up: `.key`, `?.key`, `["key"]` or `.get("key"`.
fn key_at(text: &str) -> Option<String> {
    let lookup = regex!(
        r#"^(?:\??\.get\(\s*\\?["'](\w+)|(?:\?\.)?\[\\?["'](\w+)|\??\.([A-Za-z_]\w*)(?:[^\w(]|$))"#
    );
    let found = lookup.captures(text)?;
    found.iter().skip(1).flatten().next().map(|key| key.as_str().to_owned())
}
