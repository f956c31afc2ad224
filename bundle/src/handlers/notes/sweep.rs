//! Brings a folder's pages and inbox items up to date with its notes, whoever changed them.

use std::collections::HashSet;

use anyhow::{Context, Result};
use hookwright_base::{git, text};

use super::book::Book;
use super::catalog::Catalog;
use super::{NAMED_PROBLEMS, drafts, index, rewrite};
use crate::handlers::inbox::{self, Item, Kind, Remedy};

const CATALOG: &str = "catalog.json";
pub const LOCK: &str = "catalog.lock";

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

/// Waits for its turn, and reads all that changed.
pub fn whole(book: &Book, flatten: bool) -> Result<Swept> {
    let _lock = book.state()?.lock(LOCK)?;
    run(book, Plan { limit: usize::MAX, flatten })
}

/// The caller holds [`LOCK`].
pub fn run(book: &Book, plan: Plan) -> Result<Swept> {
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
        inbox::replace(book.project, &book.key("notes"), items(book, &catalog)?)?;
    }
    if refreshed.changed {
        state.save(CATALOG, &catalog)?;
    }
    let catalog = refreshed.complete.then_some(catalog);
    let mut swept = Swept { catalog, written: Vec::new(), failure: refreshed.failure };
    for (name, outcome) in outcomes {
        match outcome {
            Ok(changed) => swept.written.extend(changed.then_some(name)),
            Err(error) => swept.failure = Some(error),
        }
    }
    Ok(swept)
}

fn flatten(book: &Book, catalog: &mut Catalog) -> Result<Vec<(String, Result<bool>)>> {
    let Some(flatten) = &book.settings().flatten else { return Ok(Vec::new()) };
    let uncommitted = git::top(&book.root).map(|_| uncommitted(book)).transpose();
    let uncommitted = uncommitted.context("no note is flattened, since any may be committed")?;
    let mut outcomes = Vec::new();
    for (name, entry) in &mut catalog.entries {
        // Outside git, no note is committed.
        if std::mem::take(&mut entry.nested)
            && uncommitted.as_ref().is_none_or(|it| it.contains(name))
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

fn uncommitted(book: &Book) -> Result<HashSet<String>> {
    let mut names = HashSet::new();
    for query in ["ls-files -z --modified --others", "diff -z --cached --name-only --relative"] {
        let listing = git::output(&book.root, query.split(' '))?;
        names.extend(String::from_utf8_lossy(&listing).split('\0').map(str::to_owned));
    }
    Ok(names)
}

fn items(book: &Book, catalog: &Catalog) -> Result<Vec<Item>> {
    let (mut items, mut problems) = (Vec::new(), Vec::new());
    let well_read = drafts::well_read(book)?;
    for (name, entry) in &catalog.entries {
        let item = |kind: Kind, says: &str| {
            let text = format!("{} (\"{}\") {says}.", book.shown(name), entry.title);
            Item::new(kind, &book.key(name), text)
        };
        if book.is_draft(name) {
            items.push(item(Kind::Draft, "is a draft").with(Remedy::Groom(book.path(name))));
        } else if !well_read.is_empty()
            && well_read.contains(&text::digest(name))
            && !drafts::has_graduated(book, name)
        {
            let ready = item(Kind::Graduate, "is read often enough to become a skill");
            items.push(ready.with(Remedy::Graduate(book.path(name))));
        }
        items.extend(entry.review.iter().map(|why| item(Kind::Review, &format!("has `{why}`"))));
        problems.extend(entry.problems.first().map(|first| (name, first)));
    }
    if !problems.is_empty() {
        let named = problems.iter().take(NAMED_PROBLEMS);
        let named: Vec<_> =
            named.map(|(name, first)| format!("{}: {first}", book.shown(name))).collect();
        let count = text::count(problems.len(), "note");
        let text = format!("`notes check` finds fault with {count}. {}", named.join("; "));
        items.push(Item::new(Kind::Problem, &book.key(&named.concat()), text));
    }
    Ok(items)
}
