//! Tells from a project's files which tools it works with: its formatters, linters, package managers,
//! slow checks and git hooks. It also says whether a shell call goes against them. `init` writes a
//! config from a [`survey`], and the handlers ask again at each call, so a tool that is added later
//! needs no new setting. Nothing here runs one of those tools.

pub mod commit_hooks;
pub mod dependencies;
pub mod git_call;
pub mod package_manager;
pub mod packages;
pub mod slow_checks;
pub mod survey;
mod tools;

use std::path::{Path, PathBuf};

use hookwright_base::{files, text};

pub use tools::{Formatter, Job, TOOLS, Tool, chosen_in};

const PROJECT_BINS: &[&str] = &["node_modules/.bin", ".venv/bin", "venv/bin"];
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

/// Empty if the file is missing or unreadable.
pub fn manifest(file: &Path) -> String {
    files::read_page(file, MANIFEST_LIMIT).ok().flatten().unwrap_or_default()
}

/// Where a program would be found once the project is trusted.
pub fn locate_program(name: &Path, folders: &[&Path]) -> Option<PathBuf> {
    own_program(name, folders).or_else(|| which::which(name).ok())
}

/// A program in the project's own tool folders, below the first of `folders` that has it.
pub fn own_program(name: &Path, folders: &[&Path]) -> Option<PathBuf> {
    let bins = folders.iter().flat_map(|folder| PROJECT_BINS.iter().map(|bin| folder.join(bin)));
    bins.map(|bin| bin.join(name)).find(|path| path.is_file())
}
