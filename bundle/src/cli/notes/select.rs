//! Which folders and notes a command line means.

use std::path::Path;

use anyhow::{Context, Result, bail};
use hookwright_base::files;
use hookwright_base::project::Project;

use crate::config::{Config, Glob};
use crate::handlers::notes::book::{self, Book};

/// A glob that matches this one folder.
pub fn exactly(folder: &Path) -> Result<Glob> {
    let escape = |c| "*?[]{}\\".contains(c).then_some('\\').into_iter().chain([c]);
    Glob::try_from(
        files::resolve(folder).to_string_lossy().chars().flat_map(escape).collect::<String>(),
    )
}

/// From inside a notes folder, only that one.
pub fn books<'a>(
    folders: &[Glob],
    project: &'a Project,
    config: &'a Config,
) -> Result<Vec<Book<'a>>> {
    let (here, all) =
        (files::resolve(&crate::cli::current_folder()?), Book::all(folders, project, config));
    let (around, others): (Vec<_>, _) =
        all.into_iter().partition(|book| here.starts_with(&book.root));
    Ok(if around.is_empty() { others } else { around })
}

/// A note by its path from here or from the project's root, or by the end of its name.
pub fn locate<'a>(books: &[Book<'a>], wanted: &Path) -> Result<(Book<'a>, String)> {
    let (mut by_name, from_here) = (Vec::new(), files::resolve(wanted));
    for book in books {
        let from_root = files::resolve(&book.project.root.join(wanted));
        for file in book.files()?.into_iter().filter(|file| book::is_markdown(&file.name)) {
            let path = book.path(&file.name);
            if path == from_here || path == from_root {
                return Ok((book.clone(), file.name));
            }
            let is_named = path.ends_with(wanted) || path.with_extension("").ends_with(wanted);
            by_name.extend(is_named.then(|| (book.clone(), file.name)));
        }
    }
    if let [(book, a), (other, b), ..] = &by_name[..] {
        bail!("{} could be {} or {}", wanted.display(), book.shown(a), other.shown(b));
    }
    by_name.pop().with_context(|| format!("no notes folder holds a note {}", wanted.display()))
}
