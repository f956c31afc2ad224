//! `hookwright inbox`.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use hookwright_base::project::Project;
use hookwright_base::text;
use hookwright_notes::{Note, drafts, markdown, rewrite};
use jiff::Timestamp;
use serde::Serialize;

use crate::config::{Config, Period};
use crate::services::inbox::{Inbox, Item, ItemKind, ItemState, Remedy};
use crate::services::notes;
use crate::services::queue::{Lane, Queue, Status};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    list: List,
}

#[derive(clap::Args)]
struct List {
    /// Include snoozed and answered items
    #[arg(long)]
    all: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Picked {
    /// An item's id, or the start of it
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the open items, and count the queued jobs; this is the default
    List(List),
    /// Close items, after filing the draft, adding the link, making the skill or retrying the job
    Accept(Picked),
    /// Close items, and change no file
    Dismiss(Picked),
    /// Hide items for a while
    Snooze {
        #[command(flatten)]
        picked: Picked,
        /// How long
        #[arg(long = "for", default_value = "1d", value_name = "TIME")]
        period: Period,
    },
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    kind: ItemKind,
    text: &'a str,
    created: Timestamp,
    state: &'static str,
    sessions: usize,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let (project, config) = super::here()?;
    let (picked, state) = match &args.command {
        None => return list(&args.list, &project, out),
        Some(Command::List(options)) => return list(options, &project, out),
        Some(Command::Accept(picked)) => (picked, ItemState::Accepted),
        Some(Command::Dismiss(picked)) => (picked, ItemState::Dismissed),
        Some(Command::Snooze { picked, period }) => {
            (picked, ItemState::Snoozed(Timestamp::now().checked_add(period.0)?))
        }
    };
    let inbox = Inbox::load(&project)?;
    let items: Vec<&Item> = picked.ids.iter().map(|id| find(&inbox, id)).collect::<Result<_>>()?;
    for item in items {
        let done = match (&item.remedy, state) {
            (_, ItemState::Accepted) if item.state == state => None,
            (Some(remedy), ItemState::Accepted) => Some(apply(remedy, &project, &config)?),
            (Some(Remedy::Retry(job)), ItemState::Dismissed) => {
                Queue::of(&project, Lane::Jobs)?.drop_failed(job)?;
                None
            }
            _ => None,
        };
        Inbox::update(&project, |inbox| {
            for same in inbox
                .items
                .iter_mut()
                .filter(|known| known.id == item.id && known.created == item.created)
            {
                same.state = state;
                // After a snooze it is news again.
                same.sessions.retain(|_| !matches!(state, ItemState::Snoozed(_)));
            }
        })?;
        writeln!(
            out,
            "{} {}.{}",
            item.id,
            word(state),
            done.map(|done| format!(" {done}")).unwrap_or_default()
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

fn word(state: ItemState) -> &'static str {
    match state {
        ItemState::Open => "open",
        ItemState::Snoozed(_) => "snoozed",
        ItemState::Accepted => "accepted",
        ItemState::Dismissed => "dismissed",
    }
}

fn find<'a>(inbox: &'a Inbox, id: &str) -> Result<&'a Item> {
    let start = id.to_lowercase();
    match inbox.items.iter().filter(|item| item.id.starts_with(&start)).collect::<Vec<_>>()[..] {
        [item] if !id.is_empty() => Ok(item),
        [_, _, ..] => bail!("several items' ids start with `{id}`"),
        _ => bail!("the inbox has no item `{id}`"),
    }
}

fn list(options: &List, project: &Project, out: &mut dyn Write) -> Result<ExitCode> {
    let inbox = Inbox::load(project)?;
    let items = inbox.items.iter().filter(|item| options.all || item.is_open());
    let rows: Vec<Row> = items
        .map(|item| Row {
            id: &item.id,
            kind: item.kind,
            text: &item.text,
            created: item.created,
            state: word(if item.is_open() { ItemState::Open } else { item.state }),
            sessions: item.sessions.len(),
        })
        .collect();
    if options.json {
        return super::print_json(&rows, out).map(|()| ExitCode::SUCCESS);
    }
    for Row { id, kind, text, state, .. } in &rows {
        let state = if options.all { format!("{state:<9}  ") } else { String::new() };
        writeln!(out, "{id}  {state}{kind:<10}  {}", text.replace('\n', "\n    "))?;
    }
    if rows.is_empty() {
        writeln!(out, "Nothing awaits you.")?;
    }
    let entries = Queue::of(project, Lane::Jobs)?.entries()?;
    match entries.iter().filter(|(_, entry)| !matches!(entry.status, Status::Failed(_))).count() {
        0 => {}
        waiting => writeln!(out, "In the queue: {}.", text::count(waiting, "job"))?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Says what was done.
fn apply(remedy: &Remedy, project: &Project, config: &Config) -> Result<String> {
    let library = notes::library(project, config);
    let locate = |path: &Path| {
        let found = library.holding(path, &library.linked_folders());
        ensure!(path.is_file(), "{} is gone", path.display());
        found.with_context(|| {
            format!("{} is in none of this checkout's notes folders", path.display())
        })
    };
    match remedy {
        Remedy::Retry(job) => {
            Queue::of(project, Lane::Jobs)?.retry_failed(job)?;
            Ok("It is queued again.".into())
        }
        Remedy::Groom(path) => {
            let (book, name) = locate(path)?;
            let filed = drafts::groom(&book, &name, None)?;
            notes::sweep_all(&book, false)?;
            Ok(format!("Filed as {}.", book.shown(&filed)))
        }
        Remedy::Graduate(path) => {
            let (book, name) = locate(path)?;
            Ok(format!("Wrote {}.", project.relative(&drafts::graduate(&book, &name)?).display()))
        }
        Remedy::Link { from, to } => {
            let ((book, name), (_, target)) = (locate(from)?, locate(to)?);
            book.ensure_unsealed(&name)?;
            let way = markdown::way(from.parent().unwrap_or(from), to);
            let line =
                format!("Related: {}\n", markdown::link(&Note::read(&book, &target).title, &way));
            rewrite::rewrite(from, |old| Ok(rewrite::append(old, &line)))?;
            Ok(format!("Added a link to {}.", book.shown(&name)))
        }
    }
}
