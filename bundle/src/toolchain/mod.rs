//! Tells from a project's files which tools it works with: its formatters, linters, package managers
//! and slow checks. `init` writes a config from that, and the handlers ask again at each call, so a
//! tool that is added later needs no new setting.

mod command;
pub mod packages;
pub mod slow_checks;
mod tools;

use std::path::{Path, PathBuf};

use hookwright_base::{files, text};

pub use command::{Run, runs_on};
pub use tools::{Formatter, Job, Tool, chosen_in};

const MANIFEST_LIMIT: u64 = 1 << 20;

/// A folder in which tools may be configured. It is listed once, however many signs are looked for.
pub struct Place {
    pub path: PathBuf,
    names: Vec<String>,
}

/// A file's name, in which `*` is anything, and text that the file must hold.
pub type Sign = (&'static str, &'static str);

impl Place {
    pub fn at(path: &Path) -> Self {
        let entries = path.read_dir().into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        Self { path: path.to_owned(), names }
    }

    pub fn has(&self, pattern: &str) -> bool {
        self.named(pattern).next().is_some()
    }

    pub fn shows(&self, signs: &[Sign]) -> bool {
        signs.iter().any(|(pattern, text)| {
            self.named(pattern).any(|name| text.is_empty() || self.text_of(name).contains(text))
        })
    }

    fn named(&self, pattern: &str) -> impl Iterator<Item = &String> {
        self.names.iter().filter(move |name| text::is_like(pattern, name))
    }

    /// Empty if the file is missing or unreadable.
    pub fn text_of(&self, name: &str) -> String {
        manifest(&self.path.join(name))
    }

    /// Null if there is no readable package.json.
    pub fn package_json(&self) -> serde_json::Value {
        serde_json::from_str(&self.text_of("package.json")).unwrap_or_default()
    }
}

fn manifest(file: &Path) -> String {
    files::read_page(file, MANIFEST_LIMIT).ok().flatten().unwrap_or_default()
}
