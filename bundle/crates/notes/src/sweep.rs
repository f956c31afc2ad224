//! Brings a folder's pages up to date with its notes, whoever changed them.

use std::collections::HashSet;

use anyhow::{Context, Result};
use fs_err::File;
use hookwright_base::git;

use crate::catalog::Catalog;
use crate::{Notebook, index, rewrite};

const CATALOG: &str = "catalog.json";
const LOCK: &str = "catalog.lock";

#[derive(Clone, Copy)]
pub struct Plan {
    pub limit: usize,
    /// Only when the agent has stopped editing, since it refuses to edit a file that changed under it.
    pub flatten: bool,
}

pub struct Swept {
    /// `None` if more notes changed than the plan allows.
    pub catalog: Option<Catalog>,
    pub written: Vec<String>,
    pub failure: Option<anyhow::Error>,
}

/// Waits until nobody else sweeps the folder.
pub fn lock(book: &Notebook) -> Result<File> {
    book.state()?.lock(LOCK)
}

/// `None` at once if somebody else sweeps the folder.
pub fn try_lock(book: &Notebook) -> Result<Option<File>> {
    book.state()?.try_lock(LOCK)
}

/// The caller holds [`lock`] or [`try_lock`].
pub fn run(book: &Notebook, plan: Plan) -> Result<Swept> {
    let state = book.state()?;
    let mut catalog: Catalog = state.load(CATALOG)?;
    let mut refreshed = catalog.refresh(book, plan.limit)?;
    let mut outcomes = Vec::new();
    if plan.flatten && catalog.entries.values().any(|entry| entry.nested) {
        match flatten(book, &mut catalog) {
            Ok(flattened) => outcomes = flattened,
            Err(error) => refreshed.failure = Some(error),
        }
        refreshed.complete = catalog.refresh(book, plan.limit)?.complete;
        refreshed.changed = true;
    }
    if refreshed.complete {
        outcomes.extend(index::write(book, &catalog));
    }
    if refreshed.changed {
        state.save(CATALOG, &catalog)?;
    }
    let catalog = refreshed.complete.then_some(catalog);
    let mut swept = Swept { catalog, written: Vec::new(), failure: refreshed.failure };
    for (name, outcome) in outcomes {
        match outcome {
            Ok(true) => swept.written.push(name),
            Ok(false) => {}
            Err(error) => swept.failure = Some(error),
        }
    }
    Ok(swept)
}

fn flatten(book: &Notebook, catalog: &mut Catalog) -> Result<Vec<(String, Result<bool>)>> {
    let Some(flatten) = &book.settings().flatten else { return Ok(Vec::new()) };
    let uncommitted = git::top(&book.root).map(|_| uncommitted(book)).transpose();
    let uncommitted = uncommitted.context("no note is flattened, since any may be committed")?;
    let mut outcomes = Vec::new();
    for (name, entry) in &mut catalog.entries {
        // Outside git, no note is committed.
        if std::mem::take(&mut entry.nested)
            && uncommitted.as_ref().is_none_or(|names| names.contains(name))
            && !book.is_sealed(name)
        {
            let outcome = rewrite::rewrite(&book.path(name), |old| flatten.apply(old));
            // A full disk passes, unlike a fault of the note.
            entry.nested = outcome.as_ref().is_err_and(anyhow::Error::is::<std::io::Error>);
            outcomes.push((name.clone(), outcome));
        }
    }
    Ok(outcomes)
}

fn uncommitted(book: &Notebook) -> Result<HashSet<String>> {
    let mut names = HashSet::new();
    let unstaged: &[&str] = &["ls-files", "-z", "--modified", "--others"];
    for query in [unstaged, &["diff", "-z", "--cached", "--name-only", "--relative"]] {
        let listing = git::output(&book.root, query)?;
        names.extend(String::from_utf8_lossy(&listing).split('\0').map(str::to_owned));
    }
    Ok(names)
}
