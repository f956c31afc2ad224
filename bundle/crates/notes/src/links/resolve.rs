//! Finds what a link names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_base::files;
use unicode_normalization::UnicodeNormalization;

use super::graph::Contents;
use crate::{Library, Note, Notebook, notebook};

const PAGE_LIMIT: u64 = 16 << 20;

/// From the note's folder or, after a leading slash, from the project's root or the notes folder.
/// The extension may be left out.
pub fn by_path(book: &Notebook, from: &str, file: &str) -> Option<PathBuf> {
    let own = book.path(notebook::split(from).0);
    let places = match file.strip_prefix('/') {
        Some(below) => vec![book.library.project.root.join(below), book.path(below), file.into()],
        None => vec![files::tidy(&own.join(file))],
    };
    let spellings = |path: PathBuf| [path.with_added_extension("md"), path];
    places.into_iter().flat_map(spellings).find(|path| path.exists())
}

/// Every name by which a wiki link or a field can mean a file.
#[derive(Default)]
pub struct Names(BTreeMap<String, String>);

fn fold(name: &str) -> String {
    let lower: String = name.trim().nfc().flat_map(char::to_lowercase).collect();
    let bare = lower.trim_end_matches(".md").trim_end_matches(".markdown");
    bare.replace(|c: char| c.is_whitespace() || c == '_', "-")
}

impl Names {
    /// Each ending of its path names a file, and the one nearest the top keeps a shared name.
    pub fn add_file(&mut self, name: &str) {
        let depth = |name: &str| name.matches('/').count();
        for start in std::iter::once(0).chain(name.match_indices('/').map(|(at, _)| at + 1)) {
            let known = self.0.entry(fold(&name[start..])).or_insert_with(|| name.to_owned());
            if depth(name) < depth(known) {
                name.clone_into(known);
            }
        }
    }

    /// These give way to file names, so add them last.
    pub fn add_aliases(&mut self, name: &str, note: &Note) {
        let fields = ["id", "aliases"].into_iter().flat_map(|key| note.field(key));
        for alias in fields.chain([note.title.clone()]) {
            self.0.entry(fold(&alias)).or_insert_with(|| name.to_owned());
        }
    }

    pub fn exact(&self, target: &str) -> Option<&str> {
        self.0.get(&fold(target)).map(String::as_str)
    }

    /// As `0007` names `0007-use-sqlite.md`.
    pub fn by_number(&self, target: &str) -> Option<&str> {
        let prefix = format!("{}-", fold(target));
        let (key, name) = self
            .0
            .range(prefix.clone()..)
            .find(|(key, _)| !key.contains('/') || !key.starts_with(&prefix))?;
        (key.starts_with(&prefix) && target.contains(|c: char| c.is_ascii_digit())).then_some(name)
    }
}

/// The files that exist and that a page does not link, by path or by name. All paths are resolved.
pub fn unlinked(library: Library, page: &Path, files: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut missing: BTreeSet<&PathBuf> =
        files.iter().filter(|file| *file != page && file.exists()).collect();
    let (book, name) = match library.holding(page, &library.linked_folders()) {
        Some(held) if missing.iter().all(|file| file.starts_with(&held.0.root)) => held,
        _ => notebook_around(library, page, files),
    };
    let note = Note::parse(&name, &files::read_page(page, PAGE_LIMIT)?.unwrap_or_default());
    let mut names = Vec::new();
    for link in note.distinct_links() {
        let Some(file) = link.file() else { continue };
        match by_path(&book, &name, &file) {
            Some(path) if path.is_file() => drop(missing.remove(&files::resolve(&path))),
            _ if link.is_wiki => names.push(file),
            _ => {}
        }
    }
    // Only a wiki link needs the names of all notes.
    if !missing.is_empty() && !names.is_empty() {
        let contents = Contents::read(&book)?;
        for linked in names.iter().filter_map(|name| contents.names.exact(name)) {
            missing.remove(&book.path(linked));
        }
    }
    Ok(missing.into_iter().cloned().collect())
}

/// The deepest folder that holds a page and some files, and the page's name there.
fn notebook_around<'a>(
    library: Library<'a>,
    page: &Path,
    files: &[PathBuf],
) -> (Notebook<'a>, String) {
    let mut folders = page.ancestors().skip(1);
    let root = folders.find(|folder| files.iter().all(|file| file.starts_with(folder)));
    let root = root.unwrap_or(&library.project.root);
    let name = page.strip_prefix(root).unwrap_or(page).to_string_lossy().into_owned();
    (Notebook { root: root.to_owned(), library }, name)
}
