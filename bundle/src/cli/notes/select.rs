//! Which folders and notes a command line means.

use std::path::Path;

use anyhow::{Context, Result, bail};
use hookwright_base::files;
use hookwright_base::values::Glob;
use hookwright_notes::{Library, Notebook, notebook};

/// A glob that matches this one folder.
pub fn exactly(folder: &Path) -> Result<Glob> {
    let escape = |c| "*?[]{}\\".contains(c).then_some('\\').into_iter().chain([c]);
    Glob::try_from(
        files::resolve(folder).to_string_lossy().chars().flat_map(escape).collect::<String>(),
    )
}

/// From inside a notes folder, only that one.
pub fn books<'a>(folders: &[Glob], library: Library<'a>) -> Result<Vec<Notebook<'a>>> {
    let (here, all) = (files::resolve(&crate::cli::current_folder()?), library.notebooks(folders));
    let (around, others): (Vec<_>, _) =
        all.into_iter().partition(|book| here.starts_with(&book.root));
    Ok(if around.is_empty() { others } else { around })
}

/// A note by its path from here or from the project's root, or by the end of its name.
pub fn locate<'a>(books: &[Notebook<'a>], wanted: &Path) -> Result<(Notebook<'a>, String)> {
    let (mut by_name, from_here) = (Vec::new(), files::resolve(wanted));
    for book in books {
        let from_root = files::resolve(&book.library.project.root.join(wanted));
        for file in book.files()?.into_iter().filter(|file| notebook::is_markdown(&file.name)) {
            let path = book.path(&file.name);
            if path == from_here || path == from_root {
                return Ok((book.clone(), file.name));
            }
            let is_named = path.ends_with(wanted) || path.with_extension("").ends_with(wanted);
            if is_named {
                by_name.push((book.clone(), file.name));
            }
        }
    }
    if let [(book, a), (other, b), ..] = &by_name[..] {
        bail!("{} could be {} or {}", wanted.display(), book.shown(a), other.shown(b));
    }
    by_name.pop().with_context(|| format!("no notes folder holds a note {}", wanted.display()))
}
