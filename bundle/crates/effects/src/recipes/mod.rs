//! Reads what a task runner would run, from the project's files. No tool is ever started to find
//! out, and what cannot be resolved comes out as [`UNKNOWN`](crate::UNKNOWN) or not at all.

mod just;
mod make;
mod make_text;
mod package;
mod tables;
mod task;
mod workspaces;

use std::path::{Path, PathBuf};

use hookwright_base::{files, text};

/// A larger file has been generated, as `configure` is.
const FILE_LIMIT: u64 = 128 << 10;
/// Of the recipes that one call runs.
const RECIPE_LIMIT: usize = 200;

/// A call of a task runner.
pub struct Request<'a> {
    pub program: &'a str,
    pub args: &'a [&'a str],
    pub cwd: &'a Path,
    /// Looks a name up in the runner's environment.
    pub variable: &'a dyn Fn(&str) -> Option<String>,
}

#[derive(Default)]
pub struct Recipe {
    pub file: PathBuf,
    pub name: String,
    /// Where it runs.
    pub folder: PathBuf,
    pub environment: Vec<(String, String)>,
    /// Whether the runner sets more variables from a file such as `.env`.
    pub loads_environment: bool,
    /// What its code sees as `$1` and so on.
    pub args: Vec<String>,
    pub steps: Vec<Step>,
}

/// Code that runs in a shell of its own.
#[derive(Clone)]
pub struct Step {
    /// Counted from 1.
    pub line: usize,
    pub code: String,
}

type Reader = fn(&Request) -> Option<Vec<Recipe>>;

fn reader(program: &str) -> Option<Reader> {
    Some(match program {
        "npm" | "pnpm" | "yarn" | "bun" | "node" => package::of_manager,
        "run-s" | "run-p" | "npm-run-all" | "npm-run-all2" | "nr" => package::of_names,
        "turbo" | "lerna" | "nx" => package::of_monorepo,
        "composer" | "composer.phar" => package::of_composer,
        "deno" => package::of_deno,
        "make" | "gmake" => make::recipes,
        "just" => just::recipes,
        "task" | "go-task" => task::recipes,
        "mise" | "poe" | "pdm" | "pipenv" | "pixi" | "rye" => tables::recipes,
        _ => return None,
    })
}

pub fn is_runner(program: &str) -> bool {
    reader(program).is_some()
}

/// The recipes that the call runs, in order.
pub fn find(request: &Request) -> Vec<Recipe> {
    if request
        .args
        .iter()
        .take_while(|arg| **arg != "--")
        .any(|arg| matches!(*arg, "--help" | "--version"))
    {
        return Vec::new();
    }
    let mut recipes = reader(request.program).and_then(|read| read(request)).unwrap_or_default();
    recipes.truncate(RECIPE_LIMIT);
    recipes
}

/// The text of a script. A program's file is turned away by its size or its first bytes.
pub fn read(file: &Path) -> Option<String> {
    if file.metadata().ok()?.len() > FILE_LIMIT {
        return None;
    }
    let text = crate::text_at(file, FILE_LIMIT + 1)?;
    (!text.contains('\0')).then(|| text::with_line_feeds(text))
}

/// The first of these files in `start` or a folder above it, with its text.
fn nearest(start: &Path, names: &[&str]) -> Option<(PathBuf, String)> {
    let file = start.ancestors().find_map(|folder| {
        names.iter().map(|name| folder.join(name)).find(|file| file.is_file())
    })?;
    let text = read(&file)?;
    Some((file, text))
}

fn folder_of(file: &Path) -> PathBuf {
    file.parent().unwrap_or(file).to_owned()
}

/// The line on which `needle` first stands from line `from` on, or else `from`.
fn line_of(text: &str, from: usize, needle: &str) -> usize {
    let needle = needle.lines().next().unwrap_or_default().trim();
    text.lines()
        .skip(from.saturating_sub(1))
        .position(|line| line.contains(needle))
        .map_or(from, |offset| from.max(1) + offset)
}

/// Words for the end of a command line.
fn quoted(words: &[&str]) -> String {
    words.iter().map(|word| format!(" {}", shlex::try_quote(word).unwrap_or_default())).collect()
}

/// The text with each `{{…}}` replaced by what `value` makes of it.
fn interpolated(text: &str, mut value: impl FnMut(&str) -> Option<String>) -> String {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("{{")
        && let Some((inner, later)) = after.split_once("}}")
    {
        filled.push_str(before);
        match value(inner.trim_matches([' ', '-'])) {
            Some(value) if filled.len() < FILE_LIMIT as usize => filled.push_str(&value),
            _ => filled.push(crate::UNKNOWN),
        }
        rest = later;
    }
    filled + rest
}

/// A runner's command line.
#[derive(Default)]
struct Line<'a> {
    options: Vec<(&'a str, &'a str)>,
    operands: Vec<&'a str>,
    after_dashes: &'a [&'a str],
}

impl<'a> Line<'a> {
    /// The options in `valued`, which are spelled with their dashes, take a value.
    fn parse(mut words: &'a [&'a str], valued: &[&str]) -> Self {
        let mut line = Self::default();
        while let Some(&word) = words.split_off_first() {
            let attached = word
                .split_at_checked(2)
                .filter(|(option, value)| valued.contains(option) && !value.is_empty());
            match word.split_once('=').or(attached) {
                _ if word == "--" => line.after_dashes = std::mem::take(&mut words),
                _ if !word.starts_with('-') => line.operands.push(word),
                Some(pair) => line.options.push(pair),
                None if valued.contains(&word) => {
                    line.options.push((word, words.split_off_first().unwrap_or(&"")));
                }
                None => line.options.push((word, "")),
            }
        }
        line
    }

    fn values(&self, names: &[&str]) -> Vec<&'a str> {
        self.options
            .iter()
            .filter(|(name, _)| names.contains(name))
            .map(|(_, value)| *value)
            .collect()
    }

    fn has(&self, names: &[&str]) -> bool {
        !self.values(names).is_empty()
    }

    /// Where options such as `-C` lead from `cwd`.
    fn folder(&self, cwd: &Path, names: &[&str]) -> PathBuf {
        files::tidy(
            &self.values(names).iter().fold(cwd.to_owned(), |folder, next| folder.join(next)),
        )
    }

    /// The operands such as `NAME=value`, and the others.
    fn settings(&self) -> (Vec<(&'a str, &'a str)>, Vec<&'a str>) {
        let settings = self.operands.iter().filter_map(|operand| operand.split_once('=')).collect();
        (settings, self.operands.iter().copied().filter(|operand| !operand.contains('=')).collect())
    }
}

/// A value that is one string or a list of them.
fn strings(value: &serde_json::Value) -> Vec<&str> {
    match value.as_array() {
        Some(items) => items.iter().filter_map(serde_json::Value::as_str).collect(),
        None => value.as_str().into_iter().collect(),
    }
}
