//! Finding the files and folders that a glob names.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::{DirEntry, WalkDir};

use crate::values::Glob;
use crate::{files, places};

/// Entries visited in one walk.
const WALK_LIMIT: usize = 20_000;
const TOOL_FOLDERS: &[&str] = &[".git", "node_modules", ".venv", "__pycache__"];
/// Cargo and many other tools mark their caches so, and Python its environments.
const TOOL_FOLDER_MARKS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg"];

/// The folder above a glob's first wildcard, and the rest of it.
fn split<'a>(glob: &'a Glob, root: &Path) -> (PathBuf, &'a str) {
    let pattern = glob.as_str().trim_end_matches('/');
    let Some(wildcard) = pattern.find(['*', '?', '[', '{', '\\']) else {
        return (places::expand(pattern, root), "");
    };
    let (folder, rest) = pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |at| at + 1));
    (places::expand(folder, root), rest)
}

/// A glob whose fixed part is an absolute folder.
pub struct Anchored<'a> {
    folder: PathBuf,
    rest: &'a str,
}

impl<'a> Anchored<'a> {
    /// Follows the links in the fixed part, so that it matches resolved paths.
    pub fn new(glob: &'a Glob, root: &Path) -> Self {
        let (folder, rest) = split(glob, root);
        Self { folder: files::resolve(&folder), rest }
    }

    pub(crate) fn as_written(glob: &'a Glob, root: &Path) -> Self {
        let (folder, rest) = split(glob, root);
        Self { folder: files::tidy(&folder), rest }
    }

    pub fn matches(&self, resolved: &Path) -> bool {
        resolved.strip_prefix(&self.folder).is_ok_and(|below| {
            let below = below.as_os_str().as_encoded_bytes();
            below.is_empty() == self.rest.is_empty() && fast_glob::glob_match(self.rest, below)
        })
    }

    /// As `matches`, but a plain folder also stands for all that is in it.
    fn covers(&self, resolved: &Path) -> bool {
        if self.rest.is_empty() {
            resolved.starts_with(&self.folder)
        } else {
            self.matches(resolved)
        }
    }

    /// What exists and matches, sorted.
    pub fn expand(&self) -> Vec<PathBuf> {
        self.find(|_| true)
    }

    /// As `expand`, but a plain path need not exist yet.
    pub fn watchable(&self) -> Vec<PathBuf> {
        if self.rest.is_empty() { vec![self.folder.clone()] } else { self.expand() }
    }

    /// As `expand`, without the plain files that a wildcard matches.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.find(|entry| !entry.file_type().is_file())
    }

    /// Every file that matches, however many there are.
    pub fn files(self) -> impl Iterator<Item = PathBuf> {
        let itself = self.folder.clone();
        let below = walk(&self.folder, self.depth()).map(DirEntry::into_path);
        std::iter::once(itself)
            .chain(below)
            .filter(move |path| self.matches(path) && path.is_file())
    }

    fn depth(&self) -> usize {
        if self.rest.contains("**") { usize::MAX } else { self.rest.split('/').count() }
    }

    fn find(&self, wanted: fn(&DirEntry) -> bool) -> Vec<PathBuf> {
        if self.rest.is_empty() {
            return self.folder.exists().then(|| self.folder.clone()).into_iter().collect();
        }

        let entries = walk(&self.folder, self.depth())
            .take(WALK_LIMIT)
            .filter(wanted)
            .map(DirEntry::into_path);
        let mut found: Vec<PathBuf> = entries.filter(|path| self.matches(path)).collect();
        found.sort();
        found
    }
}

/// What exists and matches any of the globs.
pub fn expand(globs: &[Glob], root: &Path) -> Vec<PathBuf> {
    globs.iter().flat_map(|glob| Anchored::new(glob, root).expand()).collect()
}

/// Fails if a link leads out of the folder. Trust in a config does not cover a checked-in link.
pub fn ensure_inside(file: &Path, folder: &Path) -> Result<()> {
    let real = files::resolve(file);
    ensure!(
        real.starts_with(folder),
        "a link leads out of {} to {}",
        folder.display(),
        real.display()
    );
    Ok(())
}

/// The resolved paths that match any of the globs.
pub fn matching(paths: Vec<PathBuf>, globs: &[Glob], root: &Path) -> Vec<PathBuf> {
    partition(paths, globs, root).0
}

/// The resolved paths that match any of the globs, and the others.
pub fn partition(paths: Vec<PathBuf>, globs: &[Glob], root: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    if paths.is_empty() {
        return Default::default();
    }
    let globs: Vec<Anchored> = globs.iter().map(|glob| Anchored::new(glob, root)).collect();
    paths.into_iter().partition(|path| globs.iter().any(|glob| glob.covers(path)))
}

/// `None` if there are too many.
pub fn all_files(folder: &Path) -> Option<Vec<PathBuf>> {
    let entries: Vec<DirEntry> = walk(folder, usize::MAX).take(WALK_LIMIT).collect();
    let complete = entries.len() < WALK_LIMIT;
    let files = entries.into_iter().filter(|entry| !entry.file_type().is_dir());
    complete.then(|| files.map(DirEntry::into_path).collect())
}

/// Whether a tool fills this folder, so that a search for people's files need not enter it.
pub fn is_tool_folder(entry: &DirEntry) -> bool {
    let is_marked = |mark: &&str| entry.path().join(mark).exists();
    is_tool_name(entry.file_name())
        || (entry.file_type().is_dir() && TOOL_FOLDER_MARKS.iter().any(is_marked))
}

/// Whether the name alone says so.
pub fn is_tool_name(name: &OsStr) -> bool {
    TOOL_FOLDERS.iter().any(|known| name == *known)
}

/// What is below a folder, down to a depth, without the folders that tools fill.
pub fn walk(folder: &Path, depth: usize) -> impl Iterator<Item = DirEntry> + use<> {
    let entries = WalkDir::new(folder).min_depth(1).max_depth(depth).into_iter();
    entries.filter_entry(|entry| !is_tool_folder(entry)).flatten()
}
