//! Works out what a shell command would do, without running it.
//!
//! The parsed command is walked as bash would walk it, with each program replaced by a model of
//! what it prints and destroys. Where an exit status is not known, both branches are taken.
//! Text that is not known holds marks: [`UNKNOWN`] and the private ones below.

mod args;
mod braces;
mod builtins;
mod condition;
mod disk;
mod expand;
mod glob;
mod inline;
mod parameter;
mod parse;
mod programs;
mod record;
mod redirect;
#[cfg(test)]
pub(crate) mod tests;
mod walk;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use rable::Node;

use crate::{Effects, Selection, UNKNOWN};

pub use glob::matches_text;

/// The value of a variable that we cannot see. It may be empty.
const UNSEEN: char = '\u{10f000}';
/// Text that names nothing worth guarding, such as an unseen variable that the command has checked.
const HARMLESS: char = '\u{10f001}';
/// What a program has printed into a variable. In quotes it is a single name, not a list.
const ONE_NAME: char = '\u{10f002}';
/// The body of a heredoc that was kept from the parser.
const LONG_DOCUMENT: &str = "\u{10efff}\n";
/// From here on, a mark stands for the lines of one entry of `Shell::listings`.
const FIRST_LISTING: u32 = 0x0010_f003;

const STEP_LIMIT: usize = 50_000;
const WRITE_LIMIT: usize = 10_000;
const DEPTH_LIMIT: usize = 100;
/// Each folder above a path is looked up, at a cost that grows with the square of their number.
const PATH_PARTS_LIMIT: usize = 256;
/// Bytes of expanded text, beyond a few copies of the command itself.
const TEXT_LIMIT: usize = 32 << 20;

/// Adds what `command` does to `effects`. `is_own_script` knows the scripts that the agent wrote.
pub fn evaluate(
    command: &str,
    cwd: &Path,
    is_own_script: &(dyn Fn(&Path) -> bool + Sync),
    effects: &mut Effects,
) {
    let (code, document) = match parse::long_document(command) {
        Some(body) => {
            let code = [&command[..body.start], LONG_DOCUMENT, &command[body.end..]].concat();
            (Cow::from(code), &command[body])
        }
        None => (command.into(), ""),
    };
    let mut shell = Shell {
        document,
        effects,
        is_own_script,
        scope: Scope { cwd: cwd.to_owned(), ..Scope::default() },
        disk: disk::Disk::default(),
        git: programs::git::Progress::default(),
        place: Place::Local,
        output: None,
        jump: None,
        running: None,
        listings: Vec::new(),
        unseen: Vec::new(),
        traps: Vec::new(),
        budget: Budget {
            steps: STEP_LIMIT,
            text: TEXT_LIMIT + 8 * command.len(),
            depth: 0,
            path_too_deep: false,
        },
    };
    if let Err(error) = shell.script(&code, None) {
        effects.unevaluated = Some(format!("{error:#}"));
    }
}

struct Shell<'a> {
    /// What [`LONG_DOCUMENT`] stands for.
    document: &'a str,
    effects: &'a mut Effects,
    is_own_script: &'a (dyn Fn(&Path) -> bool + Sync),
    scope: Scope,
    disk: disk::Disk,
    git: programs::git::Progress,
    place: Place,
    /// What has been printed, while something captures it.
    output: Option<String>,
    jump: Option<Jump>,
    /// The index of the invocation under way.
    running: Option<usize>,
    /// Lists of files, such as `find` prints. They are only looked up if they get deleted.
    listings: Vec<Vec<Selection>>,
    /// The unseen variables that the current command has expanded.
    unseen: Vec<String>,
    /// Code that runs when the shell that set it ends.
    traps: Vec<String>,
    budget: Budget,
}

/// What a subshell copies. The maps are copied only once it changes one.
#[derive(Clone, Default)]
struct Scope {
    cwd: PathBuf,
    /// Where we still are if the last `cd`, to a folder that is not there yet, fails.
    cwd_on_failure: Option<PathBuf>,
    pushed: Arc<Vec<PathBuf>>,
    /// Every variable is an array. `@` holds the arguments.
    variables: Arc<BTreeMap<String, Arc<[String]>>>,
    functions: Arc<BTreeMap<String, Arc<Node>>>,
    exits_on_error: bool,
    exits_on_unset: bool,
    globs_match_dots: bool,
}

#[derive(Clone)]
enum Place {
    Local,
    /// Another machine or a running container, whose files we cannot see.
    Remote,
    /// A new container. Only its mounts, each an inner and a local path, outlive it.
    Container(Vec<(PathBuf, PathBuf)>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Status {
    Success,
    Failure,
    Unsure,
}

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Continue,
    Break,
    Return,
    Exit,
}

struct Budget {
    steps: usize,
    text: usize,
    depth: usize,
    path_too_deep: bool,
}

/// What a command reads on its standard input, if anything.
type Input<'a> = Option<&'a str>;

impl Status {
    fn of(success: bool) -> Self {
        if success { Self::Success } else { Self::Failure }
    }

    fn negated(self) -> Self {
        match self {
            Self::Success => Self::Failure,
            Self::Failure => Self::Success,
            Self::Unsure => Self::Unsure,
        }
    }
}

impl Shell<'_> {
    /// Runs shell code in the current scope.
    fn source(&mut self, code: &str, input: Input) -> Result<Status> {
        self.spend_text(code.len())?;
        parse::with_tree(code, |nodes| self.sequence(nodes, input))
    }

    /// Runs `work` so that it cannot change this shell's folder or variables, or end it.
    fn subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.scope.clone();
        let result = self.with_traps(work);
        (self.scope, self.jump) = (outer, None);
        result
    }

    /// What `work` prints.
    fn capture(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<Status>,
    ) -> Result<(String, Status)> {
        let outer = self.output.replace(String::new());
        let status = work(self);
        let printed = std::mem::replace(&mut self.output, outer).unwrap_or_default();
        self.spend_text(printed.len())?;
        Ok((printed, status?))
    }

    /// Runs shell code that cannot change this shell.
    fn source_apart(&mut self, code: &str) -> Result<()> {
        self.subshell(|shell| shell.source(code, None)).map(drop)
    }

    fn print(&mut self, text: &str) {
        if let Some(output) = &mut self.output {
            output.push_str(text);
        }
    }

    fn print_line(&mut self, line: impl std::fmt::Display) {
        if self.output.is_some() {
            self.print(&format!("{line}\n"));
        }
    }

    /// The mark that stands for the paths of these files.
    fn listing(&mut self, selections: Vec<Selection>) -> char {
        let mark = char::from_u32(FIRST_LISTING + self.listings.len() as u32);
        self.listings.push(selections);
        mark.filter(|_| self.is_local()).unwrap_or(UNKNOWN)
    }

    /// The files that `word` stands for, if it is a listing's mark.
    fn listed(&self, word: &str) -> Option<&[Selection]> {
        let mark: char = word.trim_start_matches("./").trim_end_matches('/').parse().ok()?;
        self.listings.get(u32::from(mark).checked_sub(FIRST_LISTING)? as usize).map(Vec::as_slice)
    }

    fn is_local(&self) -> bool {
        matches!(self.place, Place::Local)
    }

    fn spend_steps(&mut self, steps: usize) -> Result<()> {
        ensure!(steps <= self.budget.steps, "it takes more than {STEP_LIMIT} steps");
        self.budget.steps -= steps;
        Ok(())
    }

    fn spend_text(&mut self, bytes: usize) -> Result<()> {
        ensure!(bytes <= self.budget.text, "it expands to more than {} MiB", TEXT_LIMIT >> 20);
        self.budget.text -= bytes;
        Ok(())
    }

    /// Past the limit no more writes are recorded, and the step under way fails.
    fn ensure_few_writes(&self) -> Result<()> {
        ensure!(
            self.effects.writes.len() <= WRITE_LIMIT,
            "it writes more than {WRITE_LIMIT} files"
        );
        Ok(())
    }

    /// If so, the step under way fails.
    fn is_too_deep(&mut self, path: &Path) -> bool {
        self.budget.path_too_deep |= path.components().nth(PATH_PARTS_LIMIT).is_some();
        self.budget.path_too_deep
    }

    /// One step, one level deeper.
    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend_steps(1)?;
        self.descend()?;
        let result = work(self);
        self.ascend();
        ensure!(!self.budget.path_too_deep, "it has a path of more than {PATH_PARTS_LIMIT} parts");
        self.ensure_few_writes().and(result)
    }

    fn descend(&mut self) -> Result<()> {
        self.budget.depth += 1;
        ensure!(self.budget.depth <= DEPTH_LIMIT, "it is nested too deeply");
        Ok(())
    }

    fn ascend(&mut self) {
        self.budget.depth -= 1;
    }
}

fn is_mark(character: char) -> bool {
    character == UNKNOWN || character >= UNSEEN
}

pub fn is_known(text: &str) -> bool {
    text.is_ascii() || !text.contains(is_mark)
}

/// Text as [`Effects`] shows it, with one mark for all that is not known.
fn published(text: &str) -> String {
    if is_known(text) { text.to_owned() } else { text.replace(is_mark, &UNKNOWN.to_string()) }
}

/// Whether `word` is one of the space-separated `names`.
fn among(word: &str, names: &str) -> bool {
    !word.is_empty()
        && names.as_bytes().split(|byte| *byte == b' ').any(|name| name == word.as_bytes())
}
