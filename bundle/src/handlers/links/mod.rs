//! The graph between notes. It is read from the notes whenever it is wanted, so it is never stale.

pub mod graph;
pub mod mermaid;
mod resolve;
pub mod similar;
pub mod survey;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use hookwright_agents::event::Moment;
use hookwright_agents::reply::Reply;
use hookwright_base::text;
use schemars::JsonSchema;
use serde::Deserialize;

use super::jobs::{self, Task};
use super::notes::book::{Book, HOOK_LIMIT};
use super::notes::note::Note;
use super::{Diagnosis, Handler, Phase, notes};
use crate::config::{Config, Glob, OneOrMany, Pattern, Period};
use crate::hook::Hook;

pub const HANDLER: Handler = Handler {
    name: "links",
    about: "Warns of broken links in a written note, and finds related notes, clusters and orphans.",
    phase: Phase::Act,
    moments: &[Moment::SessionStart, Moment::AfterTool, Moment::Stop],
    enabled: is_on,
    run,
    diagnose: Some(|_, config, _| {
        let is_dead = config.links.enabled && config.links.surveys() && folders(config).is_empty();
        let dead = || {
            Diagnosis::Broken(
                "[links] can never act: neither it nor [notes] names `folders`".into(),
            )
        };
        Ok(is_dead.then(dead).into_iter().collect())
    }),
    ..Handler::DEFAULTS
};

const NAMED_LINKS: usize = 5;
const LINKS_LIMIT: usize = 1000;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Links")]
pub struct Settings {
    /// Whether links are looked after.
    pub enabled: bool,
    /// Folders that have a graph besides those of `[notes]`. Nothing is generated in them.
    pub folders: OneOrMany<Glob>,
    /// Front-matter fields whose values name notes or ids. A field's name is the type of its edges.
    pub fields: Vec<String>,
    /// Kinds of node, each with the pattern of its ids, such as `{ requirement = 'REQ-\d+' }`.
    pub ids: BTreeMap<String, Pattern>,
    /// Headings whose list items become nodes, each with the type of its edges.
    pub points: BTreeMap<String, String>,
    /// The least similarity, from 0 to 1, at which notes are related; 0.2 by default.
    pub floor: f32,
    /// A link for a changed note is suggested in the inbox at most this often.
    pub suggest: Option<Period>,
    /// A recent cluster of this many notes, or one fewer across folders, goes to the inbox.
    pub clusters: Option<usize>,
    /// Broken links, orphans and stale notes are reported in the inbox this often.
    pub report: Option<Period>,
    /// A note is stale this long after its `last_reviewed` or `updated` date (as 2026-05-08), or else its last write; 180d by default.
    pub stale: Period,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            folders: OneOrMany::default(),
            fields: Vec::new(),
            ids: BTreeMap::new(),
            points: BTreeMap::new(),
            floor: 0.2,
            suggest: None,
            clusters: None,
            report: None,
            stale: Period::days(180),
        }
    }
}

impl Settings {
    fn surveys(&self) -> bool {
        self.suggest.is_some() || self.clusters.is_some() || self.report.is_some()
    }
}

pub fn is_on(config: &Config) -> bool {
    config.links.enabled && (config.notes.is_on() || !config.links.folders.is_empty())
}

pub fn folders(config: &Config) -> Vec<Glob> {
    let of_notes = config.notes.folders.iter().filter(|_| config.notes.enabled);
    of_notes.chain(config.links.folders.iter()).cloned().collect()
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let (moment, folders) = (hook.event.moment(), folders(&hook.config));
    if moment == Moment::AfterTool {
        return notes::written(hook, &folders)
            .iter()
            .try_for_each(|(book, name)| after_write(hook, book, name, reply));
    }
    if !hook.config.links.surveys() || hook.workflow.is_dry() {
        return Ok(());
    }
    let starting = moment == Moment::SessionStart;
    let delay = if starting { Duration::ZERO } else { notes::SETTLE };
    for book in Book::in_use(&folders, hook)? {
        let due = survey::Due::of(&book)?;
        if !(due.suggestion || (starting && (due.report || due.clusters))) {
            continue;
        }
        reply.acted();
        // What is found in a small folder is in time for this session's start.
        if starting && book.holds_at_most(HOOK_LIMIT) {
            survey::run(&book)?
        } else {
            jobs::enqueue(&hook.project, Task::Survey { folder: book.root }, delay)?
        }
    }
    Ok(())
}

/// Only links by path are followed here, since a wiki link needs the names of all notes.
fn after_write(hook: &Hook, book: &Book, name: &str, reply: &mut Reply) -> Result<()> {
    let note = Note::read(book, name);
    let files =
        note.links.iter().filter(|link| !link.is_wiki).filter_map(super::notes::note::Link::file);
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
        jobs::enqueue(&hook.project, Task::Survey { folder: book.root.clone() }, notes::SETTLE)?;
    }
    Ok(())
}
