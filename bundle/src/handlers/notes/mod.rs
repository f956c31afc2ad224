//! Keeps folders of Markdown notes sound.
//!
//! A tool event looks only at the notes that the call wrote. Where a turn or task ends, a sweep
//! compares the folder with its catalog, which also finds what no tool call showed.

pub mod book;
pub mod catalog;
pub mod drafts;
mod flatten;
mod index;
pub mod markdown;
pub mod note;
pub mod progress;
mod redirect;
pub mod rewrite;
pub mod rules;
mod settings;
mod source;
pub mod sweep;

use std::cmp::Reverse;
use std::time::Duration;

use anyhow::Result;
use hookwright_agents::event::{Kind, Moment};
use hookwright_agents::reply::Reply;
use hookwright_base::project::Project;
use hookwright_base::{places, text};
use hookwright_schemas::Host;

use super::jobs::{self, Task};
use super::{Diagnosis, Handler, Phase};
use crate::config::{Config, Glob};
use crate::hook::Hook;
use book::Book;
use catalog::Catalog;
use note::Note;
use progress::Progress;
use rules::Rules;

pub use settings::{Inside, Settings};

pub const HANDLER: Handler = Handler {
    name: "notes",
    about: "Checks, files and flattens Markdown notes, regenerates their index pages and reports stages.",
    phase: Phase::Act,
    moments: &[
        Moment::SessionStart,
        Moment::BeforeTool,
        Moment::AfterTool,
        Moment::Stop,
        Moment::SubagentStop,
        Moment::TaskCompleted,
        Moment::FileChanged,
    ],
    enabled: |config| config.notes.is_on(),
    run,
    diagnose: Some(diagnose),
    ..Handler::DEFAULTS
};

/// How long the worker waits for the next write before it looks at a folder.
pub const SETTLE: Duration = Duration::from_secs(2);
/// Notes of one call that are checked at once. The sweep finds the rest.
const NOTES_A_CALL: usize = 20;
const NAMED_PROBLEMS: usize = 3;
const WATCHED_NOTES: usize = 100;
/// Even a look at each file's stamp is too slow, at every turn, in a larger folder.
const SWEPT_EACH_TURN: usize = 200;

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let folders = &hook.config.notes.folders;
    match &hook.event.kind {
        Kind::BeforeTool(_) => redirect::run(hook, reply),
        _ if hook.workflow.is_dry() => Ok(()),
        Kind::AfterTool(..) => {
            count_reads(hook)?;
            written(hook, folders)
                .iter()
                .try_for_each(|(book, name)| after_write(hook, book, name, reply))
        }
        Kind::FileChanged(path) => {
            match Book::holding(path, folders, &hook.project, &hook.config) {
                Some((book, name)) if !book.is_page(&name) => tend(hook, &book, reply),
                _ => Ok(()),
            }
        }
        _ => {
            for book in Book::in_use(folders, hook)? {
                tend(hook, &book, reply).unwrap_or_else(|error| reply.failed(&error));
            }
            Ok(())
        }
    }
}

/// The notes that a successful call wrote.
pub fn written<'a>(hook: &'a Hook, folders: &[Glob]) -> Vec<(Book<'a>, String)> {
    if !matches!(&hook.event.kind, Kind::AfterTool(_, result) if result.error.is_none()) {
        return Vec::new();
    }
    let mut paths: Vec<_> =
        hook.effects().changed_paths().filter(|it| book::is_markdown(it)).collect();
    paths.sort();
    paths.dedup();
    let notes =
        paths.into_iter().filter_map(|it| Book::holding(it, folders, &hook.project, &hook.config));
    notes
        .filter(|(book, name)| book.is_note(name) && book.path(name).is_file())
        .take(NOTES_A_CALL)
        .collect()
}

fn count_reads(hook: &Hook) -> Result<()> {
    let settings = &hook.config.notes;
    let read =
        hook.effects().reads.iter().filter(|it| settings.skills.is_some() && book::is_markdown(it));
    let mut notes =
        read.filter_map(|it| Book::holding(it, &settings.folders, &hook.project, &hook.config));
    notes.try_for_each(|(book, name)| drafts::count_read(&book, &name, &hook.session()?))
}

fn after_write(hook: &Hook, book: &Book, name: &str, reply: &mut Reply) -> Result<()> {
    let (note, rules, session) = (Note::read(book, name), Rules::of(book), hook.session()?);
    let mut say_once = |what: &str, text: &dyn Fn() -> String| -> Result<()> {
        let key = book.key(&format!("{what} {name}"));
        if !session.is_marked(&key) && reply.add_context(&text()) {
            session.first_time(&key)?;
        }
        Ok(())
    };
    if book.is_draft(name) {
        say_once("draft", &|| awaits_review(book, name, &note))?;
    }
    let problems = rules.problems(name, &note)?;
    if problems.is_empty() && rules.wants_headings(name) {
        say_once("complete", &|| format!("{} is complete.", book.shown(name)))?;
    }
    if !problems.is_empty() {
        reply.add_context(&format!(
            "Please correct {}: {}.",
            book.shown(name),
            some_of(&problems, NAMED_PROBLEMS)
        ));
    }
    session.first_time(&book.key("used"))?;
    if !book.settings().index.is_empty() {
        reply.acted();
        jobs::enqueue(
            &hook.project,
            Task::Sweep { folder: book.root.clone(), flatten: false },
            SETTLE,
        )?;
    }
    Ok(())
}

/// The first few, and how many more there are.
pub fn some_of(items: &[String], limit: usize) -> String {
    let rest = items.len().saturating_sub(limit);
    let named = items[..items.len() - rest].join("; ");
    if rest == 0 { named } else { format!("{named}; and {rest} more") }
}

fn awaits_review(book: &Book, name: &str, note: &Note) -> String {
    let shown = book.shown(name);
    let home = drafts::home(book, note).map(|home| format!(" in {}/", book.shown(home.as_str())));
    let file = shlex::try_quote(&shown).unwrap_or_default();
    let (program, autonomy) = (places::own_command(), book.config.inbox.autonomy.mandate());
    let home = home.unwrap_or_default();
    format!(
        "{shown} is a draft and awaits review. `{program} notes groom {file}` files it{home}. {autonomy}"
    )
}

/// Sweeps a folder now if that is quick, and otherwise has the worker do it.
fn tend(hook: &Hook, book: &Book, reply: &mut Reply) -> Result<()> {
    let flatten = hook.event.moment() == Moment::Stop;
    let is_rare = matches!(hook.event.moment(), Moment::SessionStart | Moment::TaskCompleted);
    let mut catalog = None;
    if (is_rare || book.holds_at_most(SWEPT_EACH_TURN))
        && let Some(_lock) = book.state()?.try_lock(sweep::LOCK)?
    {
        let swept = sweep::run(book, sweep::Plan { limit: book::HOOK_LIMIT, flatten })?;
        swept.written.iter().for_each(|_| reply.acted());
        swept.failure.iter().for_each(|error| reply.failed(error));
        catalog = swept.catalog;
    }
    match catalog {
        Some(catalog) => report(hook, book, &catalog, reply),
        None => jobs::enqueue(
            &hook.project,
            Task::Sweep { folder: book.root.clone(), flatten },
            Duration::ZERO,
        ),
    }
}

/// The model hears of the progress when a session starts, and the person whenever it is news.
fn report(hook: &Hook, book: &Book, catalog: &Catalog, reply: &mut Reply) -> Result<()> {
    let progress = Progress::of(book, catalog);
    let status =
        format!("Notes in {}/. {}", book.shown(""), text::cut(&progress.sentences(), 1000));
    if hook.event.moment() == Moment::SessionStart {
        if !progress.lines().is_empty() {
            reply.add_context(&status);
        }
        if hook.event.accepts.watch && !book.settings().index.is_empty() {
            let mut newest: Vec<_> = catalog.entries.iter().collect();
            newest.sort_by_key(|(_, entry)| Reverse(entry.stamp.written()));
            reply.watch.extend(newest.iter().take(WATCHED_NOTES).map(|(name, _)| book.path(name)));
        }
        return Ok(());
    }
    let behind = progress.behind.iter().map(|(name, _)| name);
    let news: Vec<String> = progress.reached.iter().chain(behind).cloned().collect();
    if book.settings().stage.is_empty() && book.settings().summary.is_none() {
        return Ok(());
    }
    book.state()?.update("announced.json", |told: &mut Vec<String>| {
        if news.iter().all(|it| told.contains(it)) || reply.add_notice(status) {
            *told = news;
        }
    })
}

fn diagnose(project: &Project, config: &Config, _: &[Host]) -> Result<Vec<Diagnosis>> {
    let settings = &config.notes;
    let mut found = Vec::new();
    if settings.enabled
        && settings.folders.is_empty()
        && settings.index.len() + settings.rule.len() + settings.stage.len() > 0
    {
        found.push(Diagnosis::Broken("[notes] can never act: it names no `folders`".into()));
    }
    if !settings.is_on() {
        return Ok(found);
    }
    let anywhere = Book { root: project.root.clone(), project, config };
    found.extend(
        Rules::of(&anywhere).compile_all().err().map(|it| Diagnosis::Broken(format!("{it:#}"))),
    );
    let books = Book::all(&settings.folders, project, config);
    if books.is_empty() {
        found.push(Diagnosis::Note("no folder in notes.folders exists yet".into()));
    }
    for book in books {
        let files = book.files()?;
        let applies = |globs: &[Glob]| {
            globs.is_empty() || files.iter().any(|it| book.matches(globs, &it.name))
        };
        let idle = settings
            .rule
            .iter()
            .enumerate()
            .filter(|(_, rule)| !files.is_empty() && !applies(&rule.path));
        found.extend(idle.map(|(index, _)| {
            let folder = book.shown("");
            Diagnosis::Note(format!(
                "notes.rule {} matches no note yet; its `path` starts at {folder}/",
                index + 1
            ))
        }));
    }
    Ok(found)
}
