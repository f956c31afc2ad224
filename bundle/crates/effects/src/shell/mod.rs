//! Works out what a shell command would do, without running it.
//!
//! The parsed command is walked as the shell would walk it, with each program replaced by a model
//! of what it prints and destroys. Where an exit status is not known both ways are walked, and
//! their [`State`]s are joined where they meet again.

mod args;
mod braces;
mod budget;
mod builtins;
mod choices;
mod condition;
mod disk;
mod expand;
mod glob;
mod inline;
mod loops;
mod parameter;
mod programs;
mod record;
mod redirect;
mod scripts;
mod state;
mod subshell;
mod syntax;
#[cfg(test)]
pub(crate) mod tests;
mod text;
mod variables;
mod walk;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::{Cause, Effects, Selection};
use budget::Budget;
use choices::Choices;
use state::{Outcome, State};
use text::{Text, Unknown};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Bash,
    Zsh,
}

/// Where a command runs.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub cwd: &'a Path,
    pub dialect: Dialect,
    /// Whether it runs on another machine, as the command of an MCP server for SSH does.
    pub is_remote: bool,
    /// Whether the agent has written the whole of a file.
    pub is_own_script: &'a dyn Fn(&Path) -> bool,
}

impl<'a> Setting<'a> {
    /// Bash, with no scripts of the agent's own.
    pub fn at(cwd: &'a Path) -> Self {
        Self { cwd, dialect: Dialect::Bash, is_remote: false, is_own_script: &|_| false }
    }
}

/// Adds what `command` does to `effects`.
pub fn evaluate(command: &str, setting: Setting, effects: &mut Effects) {
    let mut shell = Shell::new(setting, command.len(), effects);
    let code = Text::from(command);
    if let Err(error) = shell.subshell(|shell| shell.source(&code, None)) {
        effects.unevaluated = Some(format!("{error:#}"));
    }
}

/// The same for text that may be something else, which is then no reason to stop.
pub(crate) fn evaluate_if_shell(text: &str, setting: Setting, effects: &mut Effects) {
    if syntax::parse(&text.into(), setting.dialect).is_ok() {
        evaluate(text, setting, effects);
    }
}

/// Adds what a piece of Python or JavaScript does to `effects`. `program` names its interpreter.
pub(crate) fn evaluate_code(program: &str, code: &str, setting: Setting, effects: &mut Effects) {
    let mut shell = Shell::new(setting, code.len(), effects);
    if let Err(error) = shell.run(&text::words(&[program]), Some(&code.into())) {
        effects.unevaluated = Some(format!("{error:#}"));
    }
}

struct Shell<'a> {
    effects: &'a mut Effects,
    is_own_script: &'a dyn Fn(&Path) -> bool,
    state: State,
    jumps: Jumps,
    choices: Choices,
    dialect: Dialect,
    place: Place,
    /// The invocation under way, and the line of the script that it is on.
    cause: Cause,
    /// Whether the code being walked is a script's own text, whose lines are worth counting.
    counts_lines: bool,
    /// Whether it is a file of Python or the like. What cannot be followed there is left alone.
    in_code_file: bool,
    /// Whether a failure is being tested for, so that `set -e` ends nothing.
    in_condition: bool,
    /// The status of the last `$(…)`, which is that of an assignment too.
    last_substitution: Status,
    /// Lists of files, such as `find` prints. They are only looked up if they get deleted.
    listings: Vec<Vec<Selection>>,
    /// The unset variables that the current command has expanded.
    expanded_unset: Vec<String>,
    /// For each function under way, the variables that it has made local, with their outer values.
    locals: Vec<Vec<variables::Saved>>,
    budget: Budget,
}

/// The paths that have left the statements being walked, and wait to be taken up again.
#[derive(Clone, Default)]
struct Jumps {
    exited: Outcome,
    returned: Outcome,
    /// One for each loop under way.
    loops: Vec<loops::Exits>,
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
    /// It fails only on a machine in trouble, as `mkdir -p` does.
    Expected,
    Failure,
    Unsure,
}

/// What a command reads on its standard input, if anything.
type Input<'a> = Option<&'a Text>;

impl Status {
    fn of(success: bool) -> Self {
        if success { Self::Success } else { Self::Failure }
    }

    fn negated(self) -> Self {
        match self {
            Self::Success => Self::Failure,
            Self::Failure => Self::Success,
            Self::Expected | Self::Unsure => Self::Unsure,
        }
    }
}

impl<'a> Shell<'a> {
    fn new(setting: Setting<'a>, code_length: usize, effects: &'a mut Effects) -> Self {
        Self {
            effects,
            is_own_script: setting.is_own_script,
            state: State::at(if setting.is_remote { Path::new("/home/user") } else { setting.cwd }),
            jumps: Jumps::default(),
            choices: Choices::default(),
            dialect: setting.dialect,
            place: if setting.is_remote { Place::Remote } else { Place::Local },
            cause: Cause::default(),
            counts_lines: false,
            in_code_file: false,
            in_condition: false,
            last_substitution: Status::Success,
            listings: Vec::new(),
            expanded_unset: Vec::new(),
            locals: Vec::new(),
            budget: Budget::for_code(code_length),
        }
    }

    /// Runs shell code in the current scope.
    fn source(&mut self, code: &Text, input: Input) -> Result<Outcome> {
        let outer = std::mem::replace(&mut self.counts_lines, false);
        let outcome = self.source_lines(code, input);
        self.counts_lines = outer;
        outcome
    }

    fn source_lines(&mut self, code: &Text, input: Input) -> Result<Outcome> {
        self.spend_text(code.len())?;
        let list = syntax::parse(code, self.dialect)?;
        self.list(&list, input)
    }

    fn is_shell_code(&self, code: &Text) -> bool {
        syntax::parse(code, self.dialect).is_ok()
    }

    /// The word that stands for the paths of these files.
    fn listing(&mut self, selections: Vec<Selection>) -> Text {
        if !self.is_local() {
            return Text::unknown();
        }
        self.listings.push(selections);
        Unknown::Files(self.listings.len() - 1).into()
    }

    /// The files that `word` stands for, if it is a listing.
    fn listed(&self, word: &Text) -> Option<&[Selection]> {
        if word.is_known() {
            return None;
        }
        match word.part(word.trim_start_matches("./").trim_end_matches('/')).only()? {
            Unknown::Files(index) => Some(&self.listings[index]),
            _ => None,
        }
    }

    fn is_local(&self) -> bool {
        matches!(self.place, Place::Local)
    }
}
