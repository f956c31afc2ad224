//! A set of files, described without listing it.

use std::ops::{BitAnd, BitOr, Not, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use regex_lite::{Regex, RegexBuilder};

use super::{TEXT_LIMIT, UNKNOWN};
use crate::files;
use crate::shell::matches_text;

#[derive(Clone, Debug)]
pub struct Selection {
    pub root: PathBuf,
    /// Whether a chosen folder takes its content with it.
    pub deep: bool,
    pub states: States,
    pub filters: Vec<Filter>,
}

/// A set of the ways in which a file can differ from what git holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct States(u8);

#[derive(Clone, Debug)]
pub enum Filter {
    Find(Find),
    /// What `ls` shows.
    Children {
        hidden: bool,
    },
    /// A pattern from the root, in which `**` crosses folders.
    Glob(String),
    /// A pattern from the root, in which `*` crosses folders.
    Pathspec(String),
    /// `grep` on the path as it was printed in the folder `from`.
    Printed {
        pattern: LinePattern,
        from: PathBuf,
    },
    /// `grep -l`, with the patterns that limit it to some names.
    Containing {
        pattern: LinePattern,
        names: Vec<String>,
    },
    /// Those that a copy of this folder replaces.
    PresentIn(PathBuf),
    /// All but those with one of these patterns as a name or as the start of their path.
    Except(Vec<String>),
}

/// The files for which one action of a `find` may run.
#[derive(Clone, Debug)]
pub struct Find {
    /// The root as the command spells it.
    pub spelled: String,
    pub test: Arc<Test>,
    pub action: usize,
    pub depths: RangeInclusive<usize>,
}

#[derive(Debug)]
pub enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    Name {
        pattern: String,
        any_case: bool,
    },
    Path {
        pattern: String,
        any_case: bool,
    },
    NameRegex(LinePattern),
    PathRegex(LinePattern),
    Type(String),
    Empty,
    Prune,
    Action(usize),
    /// It may go either way, as a test of age or size does.
    Unsure,
}

/// What `grep` is asked to find. It is compiled on first use.
#[derive(Clone, Debug, Default)]
pub struct LinePattern {
    pub alternatives: Vec<String>,
    pub extended: bool,
    pub fixed: bool,
    pub whole_line: bool,
    pub any_case: bool,
    pub inverted: bool,
    pub compiled: OnceLock<Option<Regex>>,
}

impl States {
    pub const STAGED: Self = Self(1);
    pub const UNSTAGED: Self = Self(2);
    pub const CONFLICTED: Self = Self(4);
    pub const CHANGED: Self = Self(7);
    pub const UNTRACKED: Self = Self(8);
    pub const IGNORED: Self = Self(16);
    /// A `.git` folder.
    pub const REPOSITORY: Self = Self(32);
    pub const OUTSIDE_GIT: Self = Self(64);
    pub const ALL: Self = Self(u8::MAX);

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for States {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for States {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for States {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl Selection {
    pub fn of(root: PathBuf) -> Self {
        Self { root, deep: true, states: States::ALL, filters: Vec::new() }
    }

    pub fn shallow(self) -> Self {
        Self { deep: false, ..self }
    }

    pub fn filtered(mut self, filter: Filter) -> Self {
        self.filters.push(filter);
        self
    }

    /// Whether it is the root and all that is in it.
    pub fn is_whole(&self) -> bool {
        self.deep && self.filters.is_empty() && self.states == States::ALL
    }

    /// Whether a file at or below the root is among them, its state aside.
    pub fn holds(&self, file: &Path) -> bool {
        let Ok(below) = file.strip_prefix(&self.root) else { return false };
        if self.filters.is_empty() {
            return self.deep || below.as_os_str().is_empty() || self.states != States::ALL;
        }
        let names_folders =
            |it: &Filter| matches!(it, Filter::Find(_) | Filter::Children { .. } | Filter::Glob(_));
        let reach =
            if self.deep && self.filters.iter().any(names_folders) { usize::MAX } else { 1 };
        below
            .ancestors()
            .take(reach)
            .any(|chosen| self.filters.iter().all(|it| self.passes(it, chosen, below)))
    }

    /// `chosen` is `file` or a folder above it. Both start at the root.
    fn passes(&self, filter: &Filter, chosen: &Path, file: &Path) -> bool {
        let text = chosen.to_string_lossy();
        match filter {
            Filter::Find(find) => find.reaches(&self.root, chosen),
            Filter::Children { hidden } => {
                chosen.iter().count() == 1 && (*hidden || !text.starts_with('.'))
            }
            Filter::Glob(pattern) => !text.is_empty() && fast_glob::glob_match(pattern, &*text),
            Filter::Pathspec(pattern) => {
                file.ancestors().any(|it| matches_text(pattern, &it.to_string_lossy()))
            }
            Filter::Printed { pattern, from } => pattern.keeps(&self.printed(chosen, from)),
            Filter::Containing { pattern, names } => {
                let path = below(&self.root, file);
                let is_named = names.is_empty()
                    || names.iter().any(|it| it.starts_with('!') || matches_text(it, &name(&path)));
                is_named
                    && files::read_text(&path, TEXT_LIMIT)
                        .ok()
                        .flatten()
                        .is_none_or(|it| pattern.keeps(&it))
            }
            Filter::PresentIn(source) => source.join(file).exists(),
            Filter::Except(patterns) => !file.ancestors().any(|part| {
                let matches = |it: &String| {
                    matches_text(it, &part.to_string_lossy()) || matches_text(it, &name(part))
                };
                !part.as_os_str().is_empty() && patterns.iter().any(matches)
            }),
        }
    }

    fn printed(&self, chosen: &Path, from: &Path) -> String {
        let path = match self.filters.first() {
            Some(Filter::Find(find)) => below(Path::new(&find.spelled), chosen),
            Some(Filter::Children { .. }) => chosen.to_owned(),
            _ => below(self.root.strip_prefix(from).unwrap_or(&self.root), chosen),
        };
        path.to_string_lossy().into_owned()
    }
}

/// One file's way through a `find` expression.
struct Trial<'a> {
    path: PathBuf,
    printed: &'a str,
    actions: Vec<usize>,
    pruned: bool,
}

impl Find {
    fn reaches(&self, root: &Path, chosen: &Path) -> bool {
        let trial = |part: &Path| {
            let printed = below(Path::new(&self.spelled), part).to_string_lossy().into_owned();
            let mut trial = Trial {
                path: below(root, part),
                printed: &printed,
                actions: Vec::new(),
                pruned: false,
            };
            if self.depths.contains(&part.iter().count()) {
                trial.run(&self.test, true);
            }
            (trial.actions.contains(&self.action), trial.pruned)
        };
        trial(chosen).0 && !chosen.ancestors().skip(1).any(|folder| trial(folder).1)
    }
}

impl Trial<'_> {
    /// `None` if the test may go either way. `surely` says whether it is sure to be reached.
    fn run(&mut self, test: &Test, mut surely: bool) -> Option<bool> {
        let glob = |pattern: &str, text: &str, any_case: bool| match any_case {
            _ if pattern.contains(UNKNOWN) => None,
            true => Some(matches_text(&pattern.to_lowercase(), &text.to_lowercase())),
            false => Some(matches_text(pattern, text)),
        };
        let last = self.printed.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        match test {
            Test::All(tests) | Test::Any(tests) => {
                let decisive = matches!(test, Test::Any(_));
                let mut result = Some(!decisive);
                for test in tests {
                    match self.run(test, surely) {
                        Some(outcome) if outcome == decisive => return Some(decisive),
                        Some(_) => {}
                        None => (result, surely) = (None, false),
                    }
                }
                result
            }
            Test::Not(test) => self.run(test, surely).map(Not::not),
            Test::Name { pattern, any_case } => glob(pattern, last, *any_case),
            Test::Path { pattern, any_case } => glob(pattern, self.printed, *any_case),
            Test::NameRegex(pattern) => pattern.finds(last),
            Test::PathRegex(pattern) => pattern.finds(self.printed),
            Test::Type(letters) => {
                let kind = self.path.symlink_metadata().ok()?.file_type();
                Some(letters.contains(if kind.is_dir() {
                    'd'
                } else if kind.is_file() {
                    'f'
                } else {
                    'l'
                }))
            }
            // A folder with something to lose in it is not empty.
            Test::Empty => Some(self.path.metadata().is_ok_and(|it| it.is_file() && it.len() == 0)),
            Test::Prune => {
                self.pruned |= surely;
                Some(true)
            }
            Test::Action(number) => {
                self.actions.push(*number);
                Some(true)
            }
            Test::Unsure => None,
        }
    }
}

impl LinePattern {
    /// Whether `grep` may print the line.
    pub fn keeps(&self, line: &str) -> bool {
        self.finds(line) != Some(self.inverted)
    }

    fn finds(&self, text: &str) -> Option<bool> {
        Some(self.compiled.get_or_init(|| self.compile()).as_ref()?.is_match(text))
    }

    fn compile(&self) -> Option<Regex> {
        let translated = self.alternatives.iter().map(|source| match (self.fixed, self.extended) {
            (true, _) => regex_lite::escape(source),
            (_, true) => source.clone(),
            // In a basic expression these have their meaning only after a backslash.
            _ => "|(){}+?".chars().fold(source.clone(), |source, special| {
                let escaped = format!("\\{special}");
                let parts = source.split(&escaped).map(|part| part.replace(special, &escaped));
                parts.collect::<Vec<_>>().join(&special.to_string())
            }),
        });
        let any = translated.collect::<Vec<_>>().join("|");
        let source = if self.whole_line { format!("^(?:{any})$") } else { any };
        let regex =
            RegexBuilder::new(&source).case_insensitive(self.any_case).multi_line(true).build();
        regex.ok().filter(|_| crate::shell::is_known(&source))
    }
}

/// Like `join`, but with no slash at the end if `rest` is empty.
fn below(root: &Path, rest: &Path) -> PathBuf {
    if rest.as_os_str().is_empty() { root.to_owned() } else { root.join(rest) }
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
