//! Finds the item or session that a person names by the start of its id.

use anyhow::{Result, bail, ensure};
use hookwright_base::project::Project;
use hookwright_memory::store::{Caller, Filter, Store};
use hookwright_memory::{folder, global_folder};

use super::Scoped;

/// With less of an id, a slip would hit something else.
const LEAST_DIGITS: usize = 6;

pub fn item(project: &Project, start: &str) -> Result<Scoped> {
    ensure!(start.len() >= LEAST_DIGITS, "give at least {LEAST_DIGITS} digits of the id {start}");
    let (digits, mut found) = (start.to_ascii_lowercase(), Vec::new());
    for (folder, global) in [(folder(project)?, false), (global_folder()?, true)] {
        let items = Store::if_any(&folder, Caller::Command, |store| {
            store.items(Filter::IdStartingWith(&digits))
        })?;
        found.extend(items.into_iter().map(|item| Scoped { item, global }));
    }
    match found.pop() {
        None => bail!("nothing here has the id {start}"),
        Some(only) if found.is_empty() => Ok(only),
        Some(_) => bail!("several ids start with {start}; `search --json` shows them whole"),
    }
}

pub fn session(store: &Store, project: &Project, start: &str) -> Result<String> {
    // It may have left nothing but a journal.
    if store.next_place(start)?.is_some() || project.session(start)?.path().exists() {
        return Ok(start.to_owned());
    }
    match store.sessions_starting_with(start)?.as_slice() {
        [only] if start.len() >= LEAST_DIGITS => Ok(only.clone()),
        [] => bail!("this project has no session {start}"),
        _ => bail!("give more of the session's id than {start}"),
    }
}
