//! What the subcommand of any tool says that it does, as `db:drop` or `delete cluster` do.

use crate::stores::names_test_database;

/// How many words may name a subcommand.
const LENGTH_LIMIT: usize = 5;
/// These come after their object only: `npm rm table` removes a package.
const REMOVING: &[&str] = &["rm", "remove"];
#[rustfmt::skip]
const DESTROYING: &[&str] = &[
    "delete", "destroy", "drop", "terminate", "deprovision", "purge", "wipe", "truncate", "nuke",
    "reset", "restore",
];
/// What follows one of these is a name or a text.
#[rustfmt::skip]
const NAMING: &[&str] = &[
    "test", "bench", "build", "create", "new", "add", "generate", "g", "make", "install", "search",
    "find", "help", "man", "docs", "explain", "list", "show", "get", "describe", "auth", "config",
    "cache",
];

/// Each way to read the arguments as a verb and its object, which is made singular.
pub fn readings(args: &[String]) -> Vec<Vec<String>> {
    let words = words(args);
    let Some(at) =
        words.iter().position(|word| DESTROYING.contains(word) || REMOVING.contains(word))
    else {
        return Vec::new();
    };
    let before = words[..at].last();
    let after = words.get(at + 1).filter(|_| !REMOVING.contains(&words[at]));
    let reading = |object: &&str| vec![words[at].to_owned(), object.trim_end_matches('s').into()];
    before.into_iter().chain(after).map(reading).collect()
}

/// The words of the subcommand. Options may come before it, and the first one after it ends it.
fn words(args: &[String]) -> Vec<&str> {
    let mut words = Vec::new();
    let mut may_be_value = false;
    for arg in args {
        let is_plain = arg.bytes().all(|byte| byte.is_ascii_lowercase() || b":-".contains(&byte));
        if arg.starts_with('-') && words.is_empty() {
            may_be_value = !arg.contains('=');
        } else if is_plain && !arg.starts_with('-') {
            words.extend(arg.split([':', '-']));
        } else if !std::mem::take(&mut may_be_value) || !words.is_empty() {
            break;
        }
    }
    words.into_iter().take_while(|word| !NAMING.contains(word)).take(LENGTH_LIMIT).collect()
}

/// Whether it says which things it deletes, and all are named for tests or as caches.
pub fn deletes_only_scratch(program: &str, args: &[String]) -> bool {
    let is_compose = program.ends_with("compose") || args.iter().any(|arg| arg == "compose");
    let is_verb = |word: &str| DESTROYING.contains(&word) || REMOVING.contains(&word);
    let (mut projects, mut named) = (Vec::new(), Vec::new());
    let (mut previous, mut is_after_verb) = ("", false);
    for arg in args {
        let (option, value) = arg.split_once('=').unwrap_or((previous, arg));
        match option {
            "-p" | "--project-name" if is_compose => projects.push(value),
            "-f" | "--file" if is_compose && !value.starts_with('-') => named.push(value),
            "--name" => named.push(value),
            // In `delete cluster NAME`, the first operand is a kind and no name.
            _ if is_after_verb && !arg.starts_with('-') && arg != "cluster" => named.push(value),
            _ => {}
        }
        is_after_verb |= arg.split(':').any(is_verb);
        previous = arg;
    }
    // A project's name is part of each volume's, whichever files describe it.
    let named = if projects.is_empty() { named } else { projects };
    let is_cache = |name: &str| name.ends_with("node_modules") || name.ends_with("cache");
    !named.is_empty() && named.iter().all(|name| names_test_database(name) || is_cache(name))
}
