//! Payloads and findings always name the same scratch paths and session. A run may use others.

use std::path::{Path, PathBuf};

use super::SESSION;
use crate::sandbox::SCRATCH;

/// The folders that a trial can give a name with a space.
pub const SPACED: [(&str, &str); 2] = [("project", "my project"), ("plugin", "my plugin")];

/// Pairs of how payloads spell a thing and how this run does.
pub struct Spelling(Vec<(String, String)>);

impl Spelling {
    pub fn new(spaced: bool) -> Self {
        let renamed = if spaced { &SPACED[..] } else { &[] };
        let pairs = renamed
            .iter()
            .map(|(plain, spaced)| (format!("{SCRATCH}/{plain}"), format!("{SCRATCH}/{spaced}")));
        let mut spelling = Self(pairs.collect());
        if spaced {
            // The plugin's data folder keeps its name.
            spelling
                .0
                .push((format!("{SCRATCH}/my plugin-data"), format!("{SCRATCH}/plugin-data")));
        }
        spelling
    }

    /// For a run that sees the scratch folder at its real path, and shares `/tmp` with other runs.
    pub fn move_to(&mut self, scratch: &Path, session_ending: &str) {
        self.0.push((format!("{SCRATCH}/"), format!("{}/", scratch.display())));
        self.0.push((SESSION[24..].to_owned(), session_ending.to_owned()));
    }

    pub fn actual(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (usual, actual)| text.replace(usual, actual))
    }

    pub fn usual(&self, text: &str) -> String {
        self.0
            .iter()
            .rev()
            .fold(text.to_owned(), |text, (usual, actual)| text.replace(actual, usual))
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.actual(path).into()
    }

    /// A variable's value, in which real paths may also pass through some folder named `scratch`.
    pub fn variable(&self, value: &str) -> String {
        let parts = value.split(':').map(|part| {
            if part.starts_with(SCRATCH) { self.actual(part) } else { part.to_owned() }
        });
        parts.collect::<Vec<_>>().join(":")
    }
}
