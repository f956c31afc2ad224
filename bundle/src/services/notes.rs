//! Joins the notes to the rest: the config, a hook's event, and the inbox.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use hookwright_agents::event::Kind;
use hookwright_base::project::Project;
use hookwright_base::values::Glob;
use hookwright_base::{files, globs, text};
use hookwright_notes::catalog::Catalog;
use hookwright_notes::sweep::{self, Plan, Swept};
use hookwright_notes::{Library, Notebook, Seals, drafts, notebook};

use super::inbox::{self, Item, ItemKind, Remedy};
use crate::config::Config;
use crate::hook::Hook;
use crate::workflow::scopes;

/// How long the worker waits for the next write before it looks at a folder.
pub const SETTLE: Duration = Duration::from_secs(2);
/// Notes of one call that are checked at once. The sweep finds the rest.
const NOTES_A_CALL: usize = 20;
/// Notes that a hook reads itself. More are left to the worker.
pub const HOOK_LIMIT: usize = 64;
pub const NAMED_PROBLEMS: usize = 3;

impl Seals for Config {
    fn is_sealed(&self, path: &Path, project: &Project) -> bool {
        scopes::Map::new(self, &project.root).scopes_above(path).any(|scope| scope.is_sealed())
    }
}

pub fn library<'a>(project: &'a Project, config: &'a Config) -> Library<'a> {
    Library { project, notes: &config.notes, links: &config.links, seals: config }
}

pub fn library_of(hook: &Hook) -> Library<'_> {
    library(&hook.project, &hook.config)
}

pub fn follows_links(config: &Config) -> bool {
    config.links.enabled && (config.notes.is_on() || !config.links.folders.is_empty())
}

/// Of many folders outside the project, a session looks after only those that it works in.
pub fn in_use<'a>(hook: &'a Hook, folders: &[Glob]) -> Result<Vec<Notebook<'a>>> {
    let (session, cwd) = (hook.session()?, files::resolve(&hook.event.cwd));
    let named: Vec<Glob> = folders.iter().filter(|glob| !glob.has_wildcard()).cloned().collect();
    let named = globs::expand(&named, &hook.project.root);
    let mut books = library_of(hook).notebooks(folders);
    books.retain(|book| {
        named.contains(&book.root)
            || book.root.starts_with(&hook.project.root)
            || cwd.starts_with(&book.root)
            || session.is_marked(&book.key("used"))
    });
    Ok(books)
}

/// The notes that a successful call wrote.
pub fn written<'a>(hook: &'a Hook, folders: &[Glob]) -> Vec<(Notebook<'a>, String)> {
    if !matches!(&hook.event.kind, Kind::AfterTool(_, result) if result.error.is_none()) {
        return Vec::new();
    }
    let mut paths: Vec<_> =
        hook.effects().changed_paths().filter(|path| notebook::is_markdown(path)).collect();
    paths.sort();
    paths.dedup();
    paths
        .into_iter()
        .filter_map(|path| library_of(hook).holding(path, folders))
        .filter(|(book, name)| book.is_note(name) && book.path(name).is_file())
        .take(NOTES_A_CALL)
        .collect()
}

/// Waits for its turn, and reads all that changed.
pub fn sweep_all(book: &Notebook, flatten: bool) -> Result<Swept> {
    let _lock = sweep::lock(book)?;
    sweep_and_report(book, Plan { limit: usize::MAX, flatten })
}

/// Reads as much as a hook has time for. `None` if somebody else is sweeping the folder.
pub fn sweep_briefly(book: &Notebook, flatten: bool) -> Result<Option<Swept>> {
    let Some(_lock) = sweep::try_lock(book)? else { return Ok(None) };
    sweep_and_report(book, Plan { limit: HOOK_LIMIT, flatten }).map(Some)
}

fn sweep_and_report(book: &Notebook, plan: Plan) -> Result<Swept> {
    let swept = sweep::run(book, plan)?;
    if let Some(catalog) = &swept.catalog {
        inbox::replace(book.library.project, &book.key("notes"), items(book, catalog)?)?;
    }
    Ok(swept)
}

fn items(book: &Notebook, catalog: &Catalog) -> Result<Vec<Item>> {
    let (mut items, mut problems) = (Vec::new(), Vec::new());
    let well_read = drafts::well_read(book)?;
    for (name, entry) in &catalog.entries {
        let item = |kind: ItemKind, says: &str| {
            let text = format!("{} (\"{}\") {says}.", book.shown(name), entry.title);
            Item::new(kind, &book.key(name), &text)
        };
        if book.is_draft(name) {
            items.push(item(ItemKind::Draft, "is a draft").with(Remedy::Groom(book.path(name))));
        } else if !well_read.is_empty()
            && well_read.contains(&text::digest(name))
            && !drafts::has_graduated(book, name)
        {
            let ready = item(ItemKind::Graduate, "is read often enough to become a skill");
            items.push(ready.with(Remedy::Graduate(book.path(name))));
        }
        items
            .extend(entry.review.iter().map(|why| item(ItemKind::Review, &format!("has `{why}`"))));
        problems.extend(entry.problems.first().map(|first| (name, first)));
    }
    if !problems.is_empty() {
        let named = problems.iter().take(NAMED_PROBLEMS);
        let named: Vec<_> =
            named.map(|(name, first)| format!("{}: {first}", book.shown(name))).collect();
        let count = text::count(problems.len(), "note");
        let text = format!("`notes check` finds fault with {count}. {}", named.join("; "));
        items.push(Item::new(ItemKind::Problem, &book.key(&named.concat()), &text));
    }
    Ok(items)
}

/// The first few, and how many more there are.
pub fn some_of(items: &[String], limit: usize) -> String {
    let rest = items.len().saturating_sub(limit);
    let named = items[..items.len() - rest].join("; ");
    if rest == 0 { named } else { format!("{named}; and {rest} more") }
}
