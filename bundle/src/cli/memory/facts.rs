//! `hookwright memory remember` and `facts`.

use std::io::Write;

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::text;
use hookwright_memory as memory;
use hookwright_memory::facts;
use hookwright_memory::item::{MOST_IMPORTANT, USUAL_IMPORTANCE};
use hookwright_memory::store::{Caller, Filter, Store};

use super::{Listing, Scoped};
use crate::cli::warn;
use crate::config::Loaded;

#[derive(clap::Args)]
pub struct Remember {
    /// For every project, and never shared
    #[arg(long)]
    global: bool,
    /// From 1 to 10; the highest is shown first
    #[arg(long, value_name = "N", default_value_t = USUAL_IMPORTANCE)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=i64::from(MOST_IMPORTANT)))]
    importance: u8,
    /// The fact
    #[arg(required = true)]
    text: Vec<String>,
}

pub fn remember(args: &Remember, project: &Project, out: &mut dyn Write) -> Result<()> {
    let folder = if args.global { memory::global_folder() } else { memory::folder(project) }?;
    let fact = Store::with(&folder, Caller::Command, |store| {
        let fact = facts::remember(store, &args.text.join(" "), args.importance)?;
        store.tidy().map(|()| fact)
    })?;
    let scope = if args.global { "every project".into() } else { project.root.to_string_lossy() };
    writeln!(out, "Remembered {} for {scope}.", fact.id.short())?;
    if !Loaded::read(project, &project.root).config.memory.enabled {
        warn("memory is switched off here, so no session of this project gets it");
    }
    super::share_soon(project)
}

pub fn list(listing: &Listing, project: &Project, out: &mut dyn Write) -> Result<()> {
    let own = Store::if_any(&memory::folder(project)?, Caller::Command, |store| {
        store.items(Filter::Facts)
    })?;
    let facts = facts::in_order(own, Caller::Command)?.into_iter();
    let facts: Vec<_> = facts.map(|(item, global)| Scoped { item, global }).collect();
    if listing.json {
        return crate::cli::print_json(&facts, out);
    }
    if facts.is_empty() {
        warn("There are no facts yet.");
    }
    for Scoped { item, global } in facts {
        let (importance, scope) =
            (item.importance.unwrap_or_default(), if global { "global" } else { "project" });
        let author = item.author.map(|author| format!(" (shared by {author})")).unwrap_or_default();
        writeln!(
            out,
            "{}  {importance:>2}  {scope:<7}  {}{author}",
            item.id.short(),
            text::one_line(&item.text)
        )?;
    }
    Ok(())
}
