//! One notes folder, and what each file in it is. A file's name is its path from that folder.

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hookwright_base::stamp::Stamp;
use hookwright_base::state::Folder;
use hookwright_base::values::Glob;
use hookwright_base::{files, globs, text};
use walkdir::{DirEntry, WalkDir};

use crate::{Library, Settings};

const FILE_LIMIT: usize = 100_000;

#[derive(Clone)]
pub struct Notebook<'a> {
    /// Symlinks are resolved.
    pub root: PathBuf,
    pub library: Library<'a>,
}

pub struct File {
    pub name: String,
    pub stamp: Stamp,
}

pub fn is_markdown(path: impl AsRef<Path>) -> bool {
    let extension = path.as_ref().extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown")
}

/// A name's folder, which is empty at the top, and its last part.
pub fn split(name: &str) -> (&str, &str) {
    name.rsplit_once('/').unwrap_or(("", name))
}

pub fn stem(name: &str) -> &str {
    let file = split(name).1;
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}

impl<'a> Notebook<'a> {
    pub fn settings(&self) -> &'a Settings<dyn Debug> {
        self.library.notes
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// A file as people name it. An empty name is the folder itself.
    pub fn shown(&self, name: &str) -> String {
        let path: PathBuf = self.path(name).components().collect();
        let shown =
            self.library.project.relative(&path).to_string_lossy().replace(char::is_control, " ");
        if shown.is_empty() { ".".into() } else { shown }
    }

    /// Tells something of this folder from the same of any other.
    pub fn key(&self, what: &str) -> String {
        format!("{} {what}", self.root.display())
    }

    pub fn state(&self) -> Result<Folder> {
        Ok(self.library.project.state()?.child("notes").child(text::digest(self.key(""))))
    }

    pub fn matches(&self, globs: &[Glob], name: &str) -> bool {
        globs.iter().any(|glob| glob.matches(&self.path(name), &self.root))
    }

    pub(crate) fn includes(&self, name: &str) -> bool {
        let drafts = self.settings().drafts.as_str();
        let visible = if self.is_staged(name) { &name[drafts.len()..] } else { name };
        !visible.split('/').any(is_hidden) && !self.matches(&self.settings().exclude, name)
    }

    pub fn is_sealed(&self, name: &str) -> bool {
        self.library.seals.is_sealed(&self.path(name), self.library.project)
    }

    pub fn ensure_unsealed(&self, name: &str) -> Result<()> {
        ensure!(!self.is_sealed(name), "{} is in a sealed scope", self.shown(name));
        Ok(())
    }

    /// Whether it holds a generated list.
    pub fn is_page(&self, name: &str) -> bool {
        self.settings().index.iter().any(|page| match page.as_str().strip_prefix("*/") {
            Some(page) => name.split_once('/').is_some_and(|(_, rest)| rest == page),
            None => page.as_str() == name,
        })
    }

    pub fn is_note(&self, name: &str) -> bool {
        is_markdown(name) && !self.is_page(name)
    }

    pub fn is_staged(&self, name: &str) -> bool {
        self.settings().drafts.holds(name)
    }

    /// Staged, or left at the top where notes belong in folders. A name such as README.md belongs there.
    pub fn is_draft(&self, name: &str) -> bool {
        let settings = self.settings();
        let is_loose = || {
            let stem = stem(name);
            let in_capitals =
                stem.contains(char::is_uppercase) && !stem.contains(char::is_lowercase);
            !name.contains('/') && !in_capitals && !stem.eq_ignore_ascii_case("index")
        };
        let has_folders = settings.filed.is_some() || !settings.sections.is_empty();
        self.is_note(name) && (self.is_staged(name) || (has_folders && is_loose()))
    }

    fn walk(&self) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
        let drafts = self.path(self.settings().drafts.as_str());
        WalkDir::new(&self.root).min_depth(1).into_iter().filter_entry(move |entry| {
            let is_skipped =
                entry.file_name().to_str().is_some_and(is_hidden) || globs::is_tool_folder(entry);
            !is_skipped || drafts.starts_with(entry.path())
        })
    }

    /// Counts files and folders, and no further than it must.
    pub fn holds_at_most(&self, limit: usize) -> bool {
        self.walk().nth(limit).is_none()
    }

    /// Every file, sorted by name. Symlinks are not followed.
    pub fn files(&self) -> Result<Vec<File>> {
        let mut found = Vec::new();
        for entry in self.walk() {
            // A file may go between the listing and the look at it.
            let entry = files::if_present(entry.map_err(std::io::Error::from))?;
            found.extend(entry.and_then(|entry| self.file(&entry)));
            ensure!(found.len() <= FILE_LIMIT, "{} has over {FILE_LIMIT} files", self.shown(""));
        }
        found.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(found)
    }

    /// The notes that [`Self::files`] leaves out, since no link could name them.
    pub fn misnamed(&self) -> impl Iterator<Item = String> {
        self.walk().flatten().filter(|entry| entry.file_type().is_file()).filter_map(|entry| {
            let path = entry.path().strip_prefix(&self.root).ok()?;
            let name = path.to_str().is_none().then(|| path.to_string_lossy().into_owned())?;
            (is_markdown(&name) && self.includes(&name)).then_some(name)
        })
    }

    fn file(&self, entry: &DirEntry) -> Option<File> {
        let name = entry.path().strip_prefix(&self.root).ok()?.to_str()?;
        if !entry.file_type().is_file() || !self.includes(name) {
            return None;
        }
        Some(File { name: name.to_owned(), stamp: Stamp::of(entry.path())? })
    }
}

fn is_hidden(part: &str) -> bool {
    part.starts_with('.') || globs::is_tool_name(part.as_ref())
}
