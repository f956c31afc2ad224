//! A path on the command line, which may go on to name one hook by its line and column.

use std::path::{Path, PathBuf};

use crate::finding::Location;
use crate::lint::tidy;
use crate::text::regex;

pub(super) struct Place {
    pub path: PathBuf,
    pub line: Option<usize>,
    column: Option<usize>,
}

impl Place {
    pub fn of(argument: &Path) -> Self {
        let text = argument.to_string_lossy();
        match regex!(r"^(.+?):(\d+)(?::(\d+))?$").captures(&text) {
            Some(found) if !argument.exists() => Self {
                path: tidy(Path::new(&found[1])),
                line: found[2].parse().ok(),
                column: found.get(3).and_then(|column| column.as_str().parse().ok()),
            },
            _ => Self { path: tidy(argument), line: None, column: None },
        }
    }

    /// Whether it names the hook that is registered there. With no line, it names every hook.
    pub fn holds(&self, location: Option<&Location>) -> bool {
        let Some(line) = self.line else { return true };
        location.is_some_and(|at| {
            at.file == self.path
                && at.line == line
                && self.column.is_none_or(|column| column == at.column)
        })
    }
}
