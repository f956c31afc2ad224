//! The expression of a `find`, tried on one file at a time.

use std::ops::{Not, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::selection::below;
use super::{LinePattern, UNKNOWN, names};
use crate::wildcards;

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

/// One file's way through a `find` expression.
struct Trial<'a> {
    path: PathBuf,
    printed: &'a str,
    actions: Vec<usize>,
    pruned: bool,
}

impl Find {
    /// Whether it wants only names such as `*.pyc` or `*.log`.
    pub(super) fn wants_only_waste(&self) -> bool {
        self.test.only_waste_reaches(self.action)
    }

    pub(super) fn reaches(&self, root: &Path, chosen: &Path) -> bool {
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

impl Test {
    fn only_waste_reaches(&self, action: usize) -> bool {
        match self {
            Self::Action(number) => *number != action,
            Self::All(tests) => tests
                .iter()
                .take_while(|test| !test.is_for_waste())
                .all(|test| test.only_waste_reaches(action)),
            Self::Any(tests) => tests.iter().all(|test| test.only_waste_reaches(action)),
            Self::Not(test) => test.only_waste_reaches(action),
            _ => true,
        }
    }

    fn is_for_waste(&self) -> bool {
        match self {
            Self::Name { pattern, .. } => names::is_waste(pattern),
            Self::Empty => true,
            Self::All(tests) => tests.iter().any(Self::is_for_waste),
            Self::Any(tests) => tests.iter().all(Self::is_for_waste),
            _ => false,
        }
    }
}

impl Trial<'_> {
    /// `None` if the test may go either way. `surely` says whether it is sure to be reached.
    fn run(&mut self, test: &Test, mut surely: bool) -> Option<bool> {
        let glob = |pattern: &str, text: &str, any_case: bool| match any_case {
            _ if pattern.contains(UNKNOWN) => None,
            true => Some(wildcards::matches(&pattern.to_lowercase(), &text.to_lowercase())),
            false => Some(wildcards::matches(pattern, text)),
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
            Test::Empty => {
                Some(self.path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0))
            }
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
