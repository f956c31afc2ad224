//! `hookwright memory forget`.

use std::io::Write;

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::text;
use hookwright_memory::forget::{Selection, forget};
use hookwright_memory::store::{self, Caller, Store};
use hookwright_memory::{folder, global_folder};

use super::lookup;
use crate::config::Period;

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
        let found = lookup::item(project, id)?;
        if found.global { global.push(found.item) } else { own.push(found.item) }
    }
    let erase_copies =
        |selection: &Selection| crate::services::memory::erase_copies(project, selection);
    let mut count = Store::with(&own_folder, Caller::Command, |store| {
        let selection = match (&args.session, args.older_than) {
            (Some(start), _) => Selection::Session(lookup::session(store, project, start)?),
            (_, Some(Period(age))) => {
                Selection::MessagesBefore(jiff::Timestamp::now().saturating_sub(age)?)
            }
            _ if args.project => Selection::Project,
            _ => Selection::Items(own),
        };
        forget(store, &selection, &erase_copies)
    })?;
    if !global.is_empty() {
        count += Store::with(&global_folder, Caller::Command, |store| {
            forget(store, &Selection::Items(global), &erase_copies)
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
    if Store::if_any(&own_folder, Caller::Command, Store::has_traces)? {
        crate::services::memory::tidy_soon(project)?;
    }
    super::share_soon(project)
}
