//! Keeps folders of Markdown notes sound.
//!
//! A tool event looks only at the notes that the call wrote. Where a turn or task ends, a sweep
//! compares the folder with its catalog, which also finds what no tool call showed.

mod redirect;

use std::cmp::Reverse;
use std::time::Duration;

use anyhow::Result;
use hookwright_agents::event::{Kind, Moment};
use hookwright_agents::reply::Reply;
use hookwright_base::project::Project;
use hookwright_base::values::Glob;
use hookwright_base::{places, text};
use hookwright_notes::catalog::Catalog;
use hookwright_notes::progress::Progress;
use hookwright_notes::rules::Rules;
use hookwright_notes::{Note, Notebook, drafts, notebook};
use hookwright_schemas::Host;

use super::{Diagnosis, Handler, Phase};
use crate::config::Config;
use crate::hook::Hook;
use crate::services::notes::{self, NAMED_PROBLEMS, SETTLE, some_of};
use crate::services::queue::{self, Task};
use crate::workflow::When;

pub type Settings = hookwright_notes::Settings<Option<When>>;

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
            for (book, name) in notes::written(hook, folders) {
                after_write(hook, &book, &name, reply)?;
            }
            Ok(())
        }
        Kind::FileChanged(path) => match notes::library_of(hook).holding(path, folders) {
            Some((book, name)) if !book.is_page(&name) => tend(hook, &book, reply),
            _ => Ok(()),
        },
        _ => {
            for book in notes::in_use(hook, folders)? {
                tend(hook, &book, reply).unwrap_or_else(|error| reply.failed(&error));
            }
            Ok(())
        }
    }
}

fn count_reads(hook: &Hook) -> Result<()> {
    let settings = &hook.config.notes;
    if settings.skills.is_none() {
        return Ok(());
    }
    for path in hook.effects().reads.iter().filter(|path| notebook::is_markdown(path)) {
        if let Some((book, name)) = notes::library_of(hook).holding(path, &settings.folders) {
            drafts::count_read(&book, &name, &hook.session()?)?;
        }
    }
    Ok(())
}

fn after_write(hook: &Hook, book: &Notebook, name: &str, reply: &mut Reply) -> Result<()> {
    let (note, rules, session) = (Note::read(book, name), Rules::of(book), hook.session()?);
    let mut say_once = |what: &str, text: &dyn Fn() -> String| -> Result<()> {
        let key = book.key(&format!("{what} {name}"));
        if !session.is_marked(&key) && reply.add_context(&text()) {
            session.first_time(&key)?;
        }
        Ok(())
    };
    if book.is_draft(name) {
        say_once("draft", &|| awaits_review(hook, book, name, &note))?;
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
        queue::enqueue(
            &hook.project,
            Task::Sweep { folder: book.root.clone(), flatten: false },
            SETTLE,
        )?;
    }
    Ok(())
}

fn awaits_review(hook: &Hook, book: &Notebook, name: &str, note: &Note) -> String {
    let shown = book.shown(name);
    let home = drafts::home(book, note).map(|home| format!(" in {}/", book.shown(home.as_str())));
    let file = shlex::try_quote(&shown).unwrap_or_default();
    let (program, autonomy) = (places::own_command(), hook.config.inbox.autonomy.mandate());
    let home = home.unwrap_or_default();
    format!(
        "{shown} is a draft and awaits review. `{program} notes groom {file}` files it{home}. {autonomy}"
    )
}

/// Sweeps a folder now if that is quick, and otherwise has the worker do it.
fn tend(hook: &Hook, book: &Notebook, reply: &mut Reply) -> Result<()> {
    let flatten = hook.event.moment() == Moment::Stop;
    let is_rare = matches!(hook.event.moment(), Moment::SessionStart | Moment::TaskCompleted);
    let mut catalog = None;
    if (is_rare || book.holds_at_most(SWEPT_EACH_TURN))
        && let Some(swept) = notes::sweep_briefly(book, flatten)?
    {
        if !swept.written.is_empty() {
            reply.acted();
        }
        if let Some(error) = &swept.failure {
            reply.failed(error);
        }
        catalog = swept.catalog;
    }
    match catalog {
        Some(catalog) => report(hook, book, &catalog, reply),
        None => queue::enqueue(
            &hook.project,
            Task::Sweep { folder: book.root.clone(), flatten },
            Duration::ZERO,
        ),
    }
}

/// The model hears of the progress when a session starts, and the person whenever it is news.
fn report(hook: &Hook, book: &Notebook, catalog: &Catalog, reply: &mut Reply) -> Result<()> {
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
        if news.iter().all(|item| told.contains(item)) || reply.add_notice(status) {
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
    let library = notes::library(project, config);
    let anywhere = Notebook { root: project.root.clone(), library };
    found.extend(
        Rules::of(&anywhere)
            .compile_all()
            .err()
            .map(|error| Diagnosis::Broken(format!("{error:#}"))),
    );
    let books = library.notebooks(&settings.folders);
    if books.is_empty() {
        found.push(Diagnosis::Note("no folder in notes.folders exists yet".into()));
    }
    for book in books {
        let files = book.files()?;
        let applies = |globs: &[Glob]| {
            globs.is_empty() || files.iter().any(|file| book.matches(globs, &file.name))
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
