//! Finds what a link names.

use std::collections::BTreeMap;
use std::path::PathBuf;

use unicode_normalization::UnicodeNormalization;

use crate::handlers::notes::book::{self, Book};
use crate::handlers::notes::markdown;
use crate::handlers::notes::note::Note;

/// From the note's folder or, after a leading slash, from the project's root or the notes folder.
/// The extension may be left out.
pub fn by_path(book: &Book, from: &str, file: &str) -> Option<PathBuf> {
    let own = book.path(book::split(from).0);
    let places = match file.strip_prefix('/') {
        Some(below) => vec![book.project.root.join(below), book.path(below), file.into()],
        None => vec![markdown::follow(&own, file)],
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
