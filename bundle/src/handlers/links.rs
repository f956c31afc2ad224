//! Warns of broken links in a written note, and has folders surveyed when that is due.

use std::time::Duration;

use anyhow::Result;
use hookwright_agents::event::Moment;
use hookwright_agents::reply::Reply;
use hookwright_base::project::Project;
use hookwright_base::text;
pub use hookwright_notes::links::Settings;
use hookwright_notes::links::resolve;
use hookwright_notes::note::Link;
use hookwright_notes::{Note, Notebook};
use hookwright_schemas::Host;

use super::{Diagnosis, Handler, Phase};
use crate::config::Config;
use crate::hook::Hook;
use crate::services::notes::{self, HOOK_LIMIT};
use crate::services::queue::{self, Task};
use crate::services::survey;

pub const HANDLER: Handler = Handler {
    name: "links",
    about: "Warns of broken links in a written note, and finds related notes, clusters and orphans.",
    phase: Phase::Act,
    moments: &[Moment::SessionStart, Moment::AfterTool, Moment::Stop],
    enabled: notes::follows_links,
    run,
    diagnose: Some(diagnose),
    ..Handler::DEFAULTS
};

const NAMED_LINKS: usize = 5;
/// Each takes a look at the disk. `notes broken` checks them all.
const CHECKED_AT_ONCE: usize = 5000;
const LINKS_LIMIT: usize = 1000;

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let (moment, folders) = (hook.event.moment(), notes::library_of(hook).linked_folders());
    if moment == Moment::AfterTool {
        for (book, name) in notes::written(hook, &folders) {
            after_write(hook, &book, &name, reply)?;
        }
        return Ok(());
    }
    if !hook.config.links.surveys() || hook.workflow.is_dry() {
        return Ok(());
    }
    let starting = moment == Moment::SessionStart;
    let delay = if starting { Duration::ZERO } else { notes::SETTLE };
    for book in notes::in_use(hook, &folders)? {
        let due = survey::Due::of(&book)?;
        if !(due.suggestion || (starting && (due.report || due.clusters))) {
            continue;
        }
        reply.acted();
        // What is found in a small folder is in time for this session's start.
        if starting && book.holds_at_most(HOOK_LIMIT) {
            survey::run(&book)?;
        } else {
            queue::enqueue(&hook.project, Task::Survey { folder: book.root }, delay)?;
        }
    }
    Ok(())
}

/// Only links by path are followed here, since a wiki link needs the names of all notes.
fn after_write(hook: &Hook, book: &Notebook, name: &str, reply: &mut Reply) -> Result<()> {
    let note = Note::read(book, name);
    let by_path = note.distinct_links().into_iter().filter(|link| !link.is_wiki);
    let files = by_path.filter_map(Link::file).take(CHECKED_AT_ONCE);
    let broken: Vec<String> =
        files.filter(|file| resolve::by_path(book, name, file).is_none()).collect();
    if !broken.is_empty() {
        let broken = text::one_line(&hookwright_secrets::excerpt(
            &notes::some_of(&broken, NAMED_LINKS),
            LINKS_LIMIT,
        ));
        reply.add_context(&format!("{} links to what does not exist: {broken}", book.shown(name)));
    }
    if !hook.workflow.is_dry()
        && hook.config.links.suggest.is_some()
        && survey::Due::of(book)?.suggestion
    {
        reply.acted();
        queue::enqueue(&hook.project, Task::Survey { folder: book.root.clone() }, notes::SETTLE)?;
    }
    Ok(())
}

fn diagnose(project: &Project, config: &Config, _: &[Host]) -> Result<Vec<Diagnosis>> {
    let has_no_folder = notes::library(project, config).linked_folders().is_empty();
    if config.links.enabled && config.links.surveys() && has_no_folder {
        let fault = "[links] can never act: neither it nor [notes] names `folders`";
        return Ok(vec![Diagnosis::Broken(fault.into())]);
    }
    Ok(Vec::new())
}
