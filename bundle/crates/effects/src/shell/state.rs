//! All that depends on which way the command has gone so far, and how two ways are joined.
//!
//! A danger survives a join if either way has it, and a protection only if both do.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Status;
use super::disk::Disk;
use super::programs::git::Progress;
use super::syntax::tree::Command;
use super::text::{Text, Unknown};

/// With more values than this, a variable or the current folder may be anything.
const CANDIDATE_LIMIT: usize = 8;

/// Its parts are shared between copies until one of them changes.
#[derive(Clone, Default)]
pub struct State {
    pub scope: Rc<Scope>,
    pub disk: Rc<Disk>,
    pub git: Rc<Progress>,
    /// Each text that may have been printed, while something captures it.
    pub output: Rc<Vec<Text>>,
    /// Only the failure of something like `mkdir -p` leads here. The code that handles such a
    /// failure is walked, but where the ways meet again, the other one counts.
    is_unlikely: bool,
}

/// What a subshell cannot change for its parent.
#[derive(Clone, Default)]
pub struct Scope {
    /// Where the shell may be. While a command runs there is only one.
    pub folders: Vec<Cwd>,
    pub pushed: Vec<Cwd>,
    pub variables: BTreeMap<Rc<str>, Variable>,
    pub functions: Rc<BTreeMap<String, Function>>,
    /// Code that runs when the shell ends.
    pub traps: Vec<Text>,
    pub options: Options,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Options {
    pub exits_on_error: bool,
    pub exits_on_unset: bool,
    pub exports_all: bool,
    pub globs_match_dots: bool,
    /// Code that we have not read has run in this shell, so any variable may be set.
    pub has_unread_code: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cwd {
    pub path: Rc<Path>,
    /// What the parts of the path that are not known are, if it has any.
    pub unknown: Option<Unknown>,
}

/// Every variable is an array. One with no items is not set, and `@` holds the arguments.
pub type Values = Rc<[Text]>;

#[derive(Clone, PartialEq)]
pub struct Variable {
    /// The values that it may have. `None` is the one that it had before the command.
    pub candidates: Rc<[Option<Values>]>,
    pub is_exported: bool,
}

#[derive(Clone)]
pub struct Function {
    pub body: Rc<Command>,
    /// The index of the script whose text defines it.
    pub script: Option<usize>,
}

/// The states in which a command may succeed and fail. With neither, it never ends.
#[derive(Clone, Default)]
pub struct Outcome {
    pub success: Option<State>,
    pub failure: Option<State>,
}

impl State {
    pub fn at(cwd: &Path) -> Self {
        Self { scope: Rc::new(Scope::at(cwd)), ..Self::default() }
    }

    fn join(mut self, other: Self) -> Self {
        if self.is_unlikely != other.is_unlikely {
            return if self.is_unlikely { other } else { self };
        }
        join_part(&mut self.scope, &other.scope, Scope::join);
        join_part(&mut self.disk, &other.disk, Disk::join);
        join_part(&mut self.git, &other.git, Progress::join);
        join_part(&mut self.output, &other.output, |own, other| {
            add_missing(own, other);
            if own.len() > CANDIDATE_LIMIT {
                *own = vec![all_lines(own)];
            }
        });
        self
    }

    /// How much a copy has to copy once it changes.
    pub fn size(&self) -> usize {
        self.scope.variables.len() + self.disk.made.len() + self.disk.spared.len()
    }
}

fn join_part<T: Clone>(own: &mut Rc<T>, other: &Rc<T>, join: impl FnOnce(&mut T, &T)) {
    if !Rc::ptr_eq(own, other) {
        join(Rc::make_mut(own), other);
    }
}

pub fn either(one: Option<State>, other: Option<State>) -> Option<State> {
    match (one, other) {
        (Some(one), Some(other)) => Some(one.join(other)),
        (one, other) => one.or(other),
    }
}

pub fn add_missing<T: Clone + PartialEq>(own: &mut Vec<T>, other: &[T]) {
    for item in other {
        if !own.contains(item) {
            own.push(item.clone());
        }
    }
}

/// One text with every line that any of these has.
pub fn all_lines(texts: &[Text]) -> Text {
    let Some((first, others)) = texts.split_first() else { return Text::default() };
    let mut all = first.clone();
    let mut seen: BTreeSet<&str> = BTreeSet::new();
    if !others.is_empty() {
        seen.extend(first.split_inclusive(['\n', '\0']));
    }
    for text in others {
        for line in text.split_inclusive(['\n', '\0']) {
            let part = text.part(line);
            // Two listings look alike.
            let is_new_listing =
                part.lists_files() && !all.items().any(|item| part.items().eq([item]));
            if seen.insert(line) || is_new_listing {
                if !all.is_empty() && !all.ends_with(['\n', '\0']) {
                    all.push_str("\n");
                }
                all.push(&part);
            }
        }
    }
    all
}

impl Scope {
    pub fn at(cwd: &Path) -> Self {
        Self { folders: vec![Cwd::known(cwd)], ..Self::default() }
    }

    fn join(&mut self, other: &Self) {
        add_missing(&mut self.folders, &other.folders);
        if self.folders.len() > CANDIDATE_LIMIT {
            self.folders.truncate(CANDIDATE_LIMIT - 1);
            let path = PathBuf::from(Text::unknown().as_str());
            self.folders
                .push(Cwd { path: Path::new("/").join(path).into(), unknown: Some(Unknown::Any) });
        }
        if other.pushed.len() > self.pushed.len() {
            self.pushed.clone_from(&other.pushed);
        }
        let untouched = Variable { candidates: [None].into(), is_exported: false };
        for name in other.variables.keys() {
            self.variables.entry(Rc::clone(name)).or_insert_with(|| untouched.clone());
        }
        for (name, variable) in &mut self.variables {
            variable.join(other.variables.get(name).unwrap_or(&untouched));
        }
        join_part(&mut self.functions, &other.functions, |own, other| own.extend(other.clone()));
        add_missing(&mut self.traps, &other.traps);
        let (own, other) = (&mut self.options, other.options);
        own.exits_on_error &= other.exits_on_error;
        own.exits_on_unset &= other.exits_on_unset;
        own.exports_all &= other.exports_all;
        own.globs_match_dots |= other.globs_match_dots;
        own.has_unread_code |= other.has_unread_code;
    }

    /// Whether one more round of a loop would see the same folders and variables.
    pub fn is_like(&self, other: &Self) -> bool {
        self.folders == other.folders && self.variables == other.variables
    }
}

impl Cwd {
    pub fn known(path: &Path) -> Self {
        Self { path: path.into(), unknown: None }
    }
}

impl Variable {
    fn join(&mut self, other: &Self) {
        if self == other {
            return;
        }
        // The way on which it was never set says nothing about whether it is exported.
        self.is_exported = match (&*self.candidates, &*other.candidates) {
            ([None], _) | (_, [None]) => self.is_exported || other.is_exported,
            _ => self.is_exported && other.is_exported,
        };
        let mut candidates = self.candidates.to_vec();
        add_missing(&mut candidates, &other.candidates);
        if candidates.len() > CANDIDATE_LIMIT {
            candidates = vec![Some([Text::unknown()].into())];
        }
        self.candidates = candidates.into();
    }
}

impl Outcome {
    pub fn of(state: State, status: Status) -> Self {
        let (success, failure) = match status {
            Status::Success => (Some(state), None),
            Status::Expected => (Some(state.clone()), Some(State { is_unlikely: true, ..state })),
            Status::Failure => (None, Some(state)),
            Status::Unsure => (Some(state.clone()), Some(state)),
        };
        Self { success, failure }
    }

    pub fn add(&mut self, other: Self) {
        self.success = either(self.success.take(), other.success);
        self.failure = either(self.failure.take(), other.failure);
    }

    pub fn status(&self) -> Status {
        match (&self.success, &self.failure) {
            (Some(_), None) => Status::Success,
            (None, Some(_)) => Status::Failure,
            (Some(success), Some(failure)) if failure.is_unlikely && !success.is_unlikely => {
                Status::Expected
            }
            _ => Status::Unsure,
        }
    }

    /// The state after it, whatever its status.
    pub fn any(self) -> Option<State> {
        either(self.success, self.failure)
    }

    pub fn change_scopes(&mut self, change: impl Fn(&mut Scope)) {
        for state in [&mut self.success, &mut self.failure].into_iter().flatten() {
            change(Rc::make_mut(&mut state.scope));
        }
    }
}
