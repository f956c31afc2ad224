//! Command patterns: a program, the words that must follow it, and flags that may stand anywhere.

use std::fmt;
use std::path::Path;

use anyhow::{Error, ensure};
use hookwright_base::{places, text};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Invocation, UNKNOWN};

/// Stands for any number of words.
const GAP: &str = "...";
/// Stands for a word that only running the command would tell.
const COMPUTED: &str = "$?";

#[rustfmt::skip]
const REHEARSALS: &[&str] = &[
    "--help", "-help", "--dry-run", "-dry-run", "--dryrun", "--dryRun", "--dry_run", "--dry",
    "--pretend", "--what-if", "-WhatIf", "--preview-only", "--no-act", "--noop", "--simulate",
    "--diff-run", "--dump-sql",
];
const REHEARSING_WITH_N: &[&str] = &["make", "gmake", "just", "task", "rake", "mise"];
/// Programs whose first word names the script that does the work.
const INTERPRETERS: &[&str] = &["python*", "php*", "ruby", "node", "bun", "sail", "symfony"];

/// A program, then its subcommands and flags: `"kubectl delete ns|namespace !--dry-run"`.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct CommandPattern(pub String);

impl TryFrom<String> for CommandPattern {
    type Error = Error;

    fn try_from(pattern: String) -> Result<Self, Error> {
        let program = pattern.split_whitespace().next().unwrap_or(GAP);
        let names_program = program != GAP && !program.starts_with(['-', '!']);
        ensure!(names_program, "`{pattern}` does not start with a program's name");
        Ok(Self(pattern))
    }
}

impl CommandPattern {
    pub fn matches(&self, command: &Command) -> bool {
        matches(&self.0, command)
    }
}

/// An invocation, or a statement that one hands to a data store.
#[derive(Clone)]
pub struct Command<'a> {
    pub program: &'a str,
    pub args: &'a [String],
    /// Where it runs, if that is known.
    pub cwd: Option<&'a Path>,
}

impl<'a> Command<'a> {
    pub fn of(invocation: &'a Invocation) -> Self {
        let cwd = (!invocation.remote).then_some(invocation.cwd.as_path());
        Self { program: &invocation.program, args: &invocation.args, cwd }
    }

    /// A verb and its object, as a subcommand names them.
    pub fn of_reading(words: &'a [String]) -> Self {
        Self { program: "cli:", args: words, cwd: None }
    }

    pub fn deletes_only_scratch(&self) -> bool {
        super::subcommand::deletes_only_scratch(self.program, self.args)
    }

    /// `manage.py flush`, for `python manage.py flush`.
    pub fn script(&self) -> Option<Self> {
        let start = self.args.iter().position(|arg| !arg.starts_with('-'))?;
        let program = file_name(&self.args[start]);
        INTERPRETERS.iter().any(|name| text::is_like(name, self.program)).then(|| Self {
            program,
            args: &self.args[start + 1..],
            ..*self
        })
    }

    /// Whether it only prints help, or what it would do.
    pub fn is_rehearsal(&self) -> bool {
        let is_help = |arg: Option<&String>| arg.is_some_and(|arg| arg == "help" || arg == "-h");
        // A leading `-h` with more after it names a host.
        is_help(self.args.last())
            || self.args.first().is_some_and(|arg| arg == "help")
            || REHEARSALS.iter().any(|flag| self.has_flag(flag))
            || (REHEARSING_WITH_N.contains(&self.program) && self.has_flag("-n"))
    }

    /// Whether `spelling` is this very command. A last word of `*` stands for any further words.
    pub fn is_spelled(&self, spelling: &str) -> bool {
        match shlex::split(spelling).unwrap_or_default().as_slice() {
            [program, ..] if file_name(program) != self.program => false,
            [_, start @ .., last] if last == "*" => self.args.starts_with(start),
            [_, args @ ..] => self.args == args,
            [] => false,
        }
    }

    /// `-f` is found in `-uf`, and `--name=value` also as two words.
    fn has_flag(&self, flag: &str) -> bool {
        let (name, wanted) = flag.split_once('=').map_or((flag, None), |(a, b)| (a, Some(b)));
        let is_short = name.len() == 2;
        self.args.iter().enumerate().filter(|(_, arg)| arg.starts_with('-')).any(|(index, arg)| {
            let (given, value) = arg.split_once('=').map_or((&**arg, None), |(a, b)| (a, Some(b)));
            let next = self.args.get(index + 1).map(String::as_str);
            match wanted {
                Some(wanted) if given == name => {
                    value.or(next).is_some_and(|value| is_like(wanted, value))
                }
                Some(wanted) => {
                    is_short && arg.strip_prefix(name).is_some_and(|value| is_like(wanted, value))
                }
                None if given == name => !matches!(value, Some("false" | "none")),
                None => is_short && is_cluster(arg) && arg.contains(&name[1..]),
            }
        })
    }

    fn has(&self, word: &str) -> bool {
        word.split('|').any(|choice| {
            if choice.starts_with('-') {
                self.has_flag(choice)
            } else {
                self.args.iter().any(|arg| is_like(choice, arg))
            }
        })
    }

    /// Whether a path such as `.` or `/usr/local/..` is one of the absolute paths among `choices`.
    fn leads_to(&self, choices: &str, arg: &str) -> bool {
        let is_roundabout = arg.split('/').any(|part| part == "." || part == "..");
        let mut paths = choices.split('|').filter(|choice| choice.starts_with(['/', '~']));
        is_roundabout
            && self.cwd.is_some_and(|cwd| {
                let place = hookwright_base::files::tidy(&cwd.join(arg));
                paths.any(|path| is_like(path, &place.to_string_lossy()))
            })
    }

    /// Whether the words come in order from the start. Flags are stepped over, and so may be the
    /// word after a flag, which could be its value.
    fn has_in_order<'p>(&self, words: impl Iterator<Item = &'p str>) -> bool {
        // `reached[n]`: the words so far can end just before argument `n`.
        let mut reached = vec![false; self.args.len() + 1];
        reached[0] = true;
        for word in words {
            let (mut is_open, mut matched, mut after_flag) = (false, false, false);
            for (arg, here) in self.args.iter().zip(&mut reached) {
                is_open |= *here;
                *here = matched || word == GAP && is_open;
                let is_flag = arg.starts_with('-');
                matched = is_open && !is_flag && (is_any(word, arg) || self.leads_to(word, arg));
                is_open &= is_flag || after_flag || word == GAP;
                after_flag = is_flag && !arg.contains('=');
            }
            reached[self.args.len()] =
                matched || word == GAP && (is_open || reached[self.args.len()]);
            if !reached.contains(&true) {
                return false;
            }
        }
        true
    }
}

impl fmt::Display for Command<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.program, self.args.join(" "))
    }
}

pub fn matches(pattern: &str, command: &Command) -> bool {
    let mut words = pattern.split_ascii_whitespace();
    let is_condition = |word: &&str| word.starts_with(['-', '!']);
    let holds = |word: &str| {
        word.strip_prefix('!').map_or_else(|| command.has(word), |word| !command.has(word))
    };
    words.next().is_some_and(|programs| {
        programs.split('|').any(|name| is_like(file_name(name), command.program))
    }) && command.has_in_order(words.clone().filter(|word| !is_condition(word)))
        && words.filter(is_condition).all(holds)
}

fn is_any(choices: &str, word: &str) -> bool {
    choices.split('|').any(|choice| is_like(choice, word))
}

fn is_like(pattern: &str, word: &str) -> bool {
    match pattern {
        COMPUTED => word.contains(UNKNOWN),
        "~" => word == "~" || places::home().is_some_and(|home| home == Path::new(word)),
        _ if pattern.starts_with('/') && Path::new(pattern) == Path::new(word) => true,
        _ => text::is_like(pattern, word),
    }
}

fn is_cluster(arg: &str) -> bool {
    arg.len() <= 6 && arg[1..].bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
