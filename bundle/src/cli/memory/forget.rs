//! `hookwright memory forget`.

use std::io::Write;

use anyhow::{Result, bail, ensure};
use hookwright_base::project::Project;
use hookwright_base::text;
use hookwright_memory::forget::{Selection, forget};
use hookwright_memory::item::Item;
use hookwright_memory::store::{self, Caller, Filter, Store};
use hookwright_memory::{folder, global_folder};

use crate::config::Period;

/// With less of an id, a slip would hit something else.
const LEAST_DIGITS: usize = 6;

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Args {
    /// Messages or facts, by the ids that `search` and `facts` show
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Every message of an agent session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Every message older than this, such as 90d; facts stay
    #[arg(long, value_name = "PERIOD")]
    older_than: Option<Period>,
    /// Every message and fact of this project
    #[arg(long)]
    project: bool,
}

pub fn run(args: &Args, project: &Project, out: &mut dyn Write) -> Result<()> {
    super::catch_up(project);
    let (own_folder, global_folder) = (folder(project)?, global_folder()?);
    let (mut own, mut global) = (Vec::new(), Vec::new());
    for id in &args.ids {
        let find = |folder| Store::if_any(folder, Caller::Command, |store| with_id(store, id));
        let (in_own, in_global) = (find(&own_folder)?, find(&global_folder)?);
        match in_own.len() + in_global.len() {
            0 => bail!("nothing here has the id {id}"),
            1 => (own.extend(in_own), global.extend(in_global)),
            _ => bail!("several ids start with {id}; `search --json` shows them whole"),
        };
    }
    let erase_copies =
        |selection: &Selection| crate::services::memory::erase_copies(project, selection);
    let mut count = Store::with(&own_folder, Caller::Command, |store| {
        let selection = match (&args.session, args.older_than) {
            (Some(start), _) => Selection::Session(session(store, project, start)?),
            (_, Some(Period(age))) => {
                Selection::MessagesBefore(jiff::Timestamp::now().saturating_sub(age)?)
            }
            _ if args.project => Selection::Project,
            _ => Selection::Items(own),
        };
        forget(store, &selection, &erase_copies)
    })?;
    if !global.is_empty() {
        count += Store::with(&global_folder, Caller::Command, |it| {
            forget(it, &Selection::Items(global), &erase_copies)
        })?;
    }
    writeln!(out, "Forgot {}.", text::count(count, "item"))?;
    for copy in store::kept_copies(&own_folder)? {
        if args.project {
            fs_err::remove_file(copy)?;
        } else {
            writeln!(
                out,
                "{} is corrupt and cannot be edited; delete it to be sure.",
                copy.display()
            )?;
        }
    }
    super::share_soon(project)
}

fn with_id(store: &Store, start: &str) -> Result<Vec<Item>> {
    ensure!(start.len() >= LEAST_DIGITS, "give at least {LEAST_DIGITS} digits of the id {start}");
    store.items(Filter::IdStartingWith(&start.to_ascii_lowercase()))
}

fn session(store: &Store, project: &Project, start: &str) -> Result<String> {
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
