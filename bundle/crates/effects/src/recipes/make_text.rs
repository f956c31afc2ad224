//! Make's variables and functions.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::Request;
use crate::UNKNOWN;

const DEPTH_LIMIT: usize = 16;
/// Bytes that one text may expand to, on the way included.
const EXPANSION_LIMIT: usize = 256 << 10;
/// Passes the command line's settings on to a `$(MAKE)` in a recipe.
const OVERRIDES: &str = "MAKEOVERRIDES";

#[derive(Clone)]
pub struct Variables<'a> {
    environment: &'a dyn Fn(&str) -> Option<String>,
    /// Not yet expanded.
    values: BTreeMap<String, String>,
    /// Set on the command line, which a Makefile cannot change.
    fixed: BTreeSet<String>,
    exported: BTreeSet<String>,
    pub has_unread_file: bool,
    bytes_left: Cell<usize>,
}

impl<'a> Variables<'a> {
    pub fn new(
        request: &Request<'a>,
        folder: &Path,
        settings: &[(&str, &str)],
        goals: &[&str],
    ) -> Self {
        let inherited = (request.variable)(OVERRIDES)
            .and_then(|words| shlex::split(&words))
            .unwrap_or_default();
        let settings: Vec<(&str, &str)> = inherited
            .iter()
            .filter_map(|word| word.split_once('='))
            .chain(settings.iter().copied())
            .collect();
        let passed: Vec<String> =
            settings.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let (passed, folder, goals) = (
            shlex::try_join(passed.iter().map(String::as_str)).unwrap_or_default(),
            folder.to_string_lossy(),
            goals.join(" "),
        );
        let given = [
            ("RM", "rm -f"),
            ("MAKE", "make"),
            ("CC", "cc"),
            ("CXX", "c++"),
            ("CURDIR", &folder),
            ("MAKECMDGOALS", &goals),
            ("MAKEFILE_LIST", "Makefile"),
            (OVERRIDES, &passed),
        ];
        let fixed: BTreeSet<String> = settings.iter().map(|(name, _)| (*name).to_owned()).collect();
        Self {
            environment: request.variable,
            values: given
                .iter()
                .chain(&settings)
                .map(|(name, value)| ((*name).to_owned(), (*value).to_owned()))
                .collect(),
            exported: fixed.iter().cloned().chain([OVERRIDES.to_owned()]).collect(),
            fixed,
            has_unread_file: false,
            bytes_left: Cell::new(0),
        }
    }

    /// Carries out a line if it is an assignment or an `export`, and says whether it was.
    pub fn assign(&mut self, line: &str) -> bool {
        let Some((target, value)) = assignment(line) else {
            let names = line.strip_prefix("export").filter(|names| !names.contains(':'));
            self.exported
                .extend(names.into_iter().flat_map(str::split_whitespace).map(str::to_owned));
            self.has_unread_file |= names == Some("");
            return names.is_some();
        };
        let name = self.expand(name_in(target));
        if target.starts_with("export ") {
            self.exported.insert(name.clone());
        }
        let value = match target.chars().last() {
            _ if self.fixed.contains(&name) && !target.starts_with("override ") => return true,
            Some('?') if self.raw(&name).is_some() => return true,
            Some('+') => format!("{} {value}", self.raw(&name).unwrap_or_default()),
            Some('!') => format!("$(shell {value})"),
            Some(':') => self.expand(value).replace('$', "$$"),
            _ => value.to_owned(),
        };
        self.values.insert(name, value);
        true
    }

    /// Takes note of a line that may or may not count.
    pub fn doubt(&mut self, line: &str) {
        if let Some((target, _)) = assignment(line) {
            self.assign(&format!("{} = {UNKNOWN}", name_in(target)));
        }
    }

    pub fn decide(&self, keyword: &str, rest: &str) -> Option<bool> {
        let (left, right) = if keyword.ends_with("def") {
            (self.expand(&format!("$({})", rest.trim())), String::new())
        } else {
            let (left, right) =
                split_outside_references(rest.trim().strip_prefix('(')?.strip_suffix(')')?, ',')?;
            (self.expand(left), self.expand(right))
        };
        let is_known = !left.contains([UNKNOWN, '$']) && !right.contains([UNKNOWN, '$']);
        is_known.then_some((left.trim() == right.trim()) == matches!(keyword, "ifeq" | "ifndef"))
    }

    pub fn for_target(
        &self,
        target: &str,
        stem: &str,
        prerequisites: &str,
        settings: &[String],
    ) -> Self {
        let mut own = self.clone();
        let first = prerequisites.split_whitespace().next().unwrap_or_default();
        let folder = target.rsplit_once('/').map_or(".", |(folder, _)| folder);
        for (name, value) in
            [("@", target), ("@D", folder), ("*", stem), ("<", first), ("^", prerequisites)]
        {
            own.values.insert(name.to_owned(), value.to_owned());
        }
        for setting in settings {
            own.assign(setting);
        }
        own
    }

    /// What is left for the shell to work out cannot go in its environment.
    pub fn exported(&self) -> Vec<(String, String)> {
        let values =
            self.exported.iter().filter_map(|name| Some((name.clone(), self.defined(name)?)));
        values
            .map(|(name, value)| (name, if value.contains("$(") { UNKNOWN.into() } else { value }))
            .collect()
    }

    pub fn defined(&self, name: &str) -> Option<String> {
        self.values.get(name).map(|value| self.expand(value))
    }

    fn raw(&self, name: &str) -> Option<String> {
        self.values.get(name).cloned().or_else(|| (self.environment)(name))
    }

    pub fn expand(&self, text: &str) -> String {
        self.bytes_left.set(EXPANSION_LIMIT);
        self.expand_at(text, &[], 0)
    }

    /// `params` are those of a `$(call …)`.
    fn expand_at(&self, text: &str, params: &[String], depth: usize) -> String {
        let cost = text.len() + 16;
        if depth >= DEPTH_LIMIT || cost > self.bytes_left.get() {
            return UNKNOWN.into();
        }
        self.bytes_left.set(self.bytes_left.get() - cost);
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            let (reference, later) = match after.chars().next() {
                Some('(') => split_outside_references(&after[1..], ')').unwrap_or(("", "")),
                Some('{') => split_outside_references(&after[1..], '}').unwrap_or(("", "")),
                other => after.split_at(other.map_or(0, char::len_utf8)),
            };
            expanded.push_str(
                &self.reference(reference, params, depth + 1).unwrap_or_else(|| UNKNOWN.into()),
            );
            rest = later;
        }
        expanded + rest
    }

    fn reference(&self, reference: &str, params: &[String], depth: usize) -> Option<String> {
        if reference == "$" {
            return Some("$".into());
        }
        if let Some((function, rest)) =
            reference.split_once(' ').filter(|(name, _)| !name.contains('$'))
        {
            return self.function(function, rest, params, depth);
        }
        let reference = self.expand_at(reference, params, depth);
        let (name, substitution) = reference.split_once(':').unwrap_or((&reference, ""));
        let value = match (name.parse::<usize>(), self.raw(name)) {
            (Ok(position), _) => params.get(position).cloned().unwrap_or_default(),
            (_, Some(raw)) => self.expand_at(&raw, params, depth),
            _ if self.has_unread_file || name.contains(UNKNOWN) => return None,
            _ => String::new(),
        };
        match substitution.split_once('=') {
            Some((from, to)) if from.contains('%') => substituted(from, to, &value),
            Some((from, to)) => substituted(&format!("%{from}"), &format!("%{to}"), &value),
            None => Some(value),
        }
    }

    fn function(
        &self,
        function: &str,
        mut rest: &str,
        params: &[String],
        depth: usize,
    ) -> Option<String> {
        let mut args = Vec::new();
        while function != "shell"
            && let Some((arg, later)) = split_outside_references(rest, ',')
        {
            args.push(self.expand_at(arg, params, depth));
            rest = later;
        }
        args.push(self.expand_at(rest, params, depth));
        match (function, &args[..]) {
            // The shell's own evaluator works this out, if a recipe uses it.
            ("shell", [code]) => Some(format!("$( {code})")),
            ("wildcard", [patterns]) if patterns.contains('*') => Some(patterns.clone()),
            ("strip" | "sort" | "abspath" | "realpath", [words]) => Some(words.trim().to_owned()),
            ("info" | "warning" | "eval", _) => Some(String::new()),
            ("call", [name, ..]) => Some(self.expand_at(&self.raw(name.trim())?, &args, depth)),
            _ if args.iter().any(|arg| arg.contains([UNKNOWN, '$'])) => None,
            ("addprefix", [start, words]) => substituted("%", &format!("{start}%"), words),
            ("addsuffix", [end, words]) => substituted("%", &format!("%{end}"), words),
            ("patsubst", [from, to, words]) => substituted(from, to, words),
            ("subst", [from, to, text]) if text.len() * to.len() < EXPANSION_LIMIT => {
                Some(text.replace(from, to))
            }
            ("if", [condition, choices @ ..]) => Some(
                choices.get(usize::from(condition.trim().is_empty())).cloned().unwrap_or_default(),
            ),
            ("or", choices) => Some(
                choices
                    .iter()
                    .find(|choice| !choice.trim().is_empty())
                    .cloned()
                    .unwrap_or_default(),
            ),
            _ => None,
        }
    }
}

/// What stands before the `=` of an assignment, and after it.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (target, value) = split_outside_references(line, '=')?;
    split_outside_references(target.trim_end_matches(':'), ':')
        .is_none()
        .then_some((target, value.trim()))
}

fn name_in(target: &str) -> &str {
    target.trim_end_matches([':', '?', '+', '!', ' ', '\t']).rsplit(' ').next().unwrap_or_default()
}

/// A pattern or a command that is left to the shell does not take a substitution as its files would.
fn substituted(from: &str, to: &str, words: &str) -> Option<String> {
    let (start, end) = from.split_once('%')?;
    if words.contains('$') || words.len() * to.len() > EXPANSION_LIMIT {
        return None;
    }
    let changed = words.split_whitespace().map(|word| {
        match word.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) {
            Some(stem) => to.replacen('%', stem, 1),
            None if word.contains('*') => UNKNOWN.into(),
            None => word.to_owned(),
        }
    });
    Some(changed.collect::<Vec<_>>().join(" "))
}

/// Splits at the first `separator` that is not within `$(…)`.
pub fn split_outside_references(text: &str, separator: char) -> Option<(&str, &str)> {
    let mut depth = 0;
    text.split_once(|character| {
        let is_it = character == separator && depth == 0;
        depth +=
            i32::from(matches!(character, '(' | '{')) - i32::from(matches!(character, ')' | '}'));
        is_it
    })
}
