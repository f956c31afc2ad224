//! `hookwright notes`.

mod links;
mod select;
mod tend;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use hookwright_base::project::Project;

use self::select::locate;
use crate::cli::warn;
use crate::config::{Config, Glob, OneOrMany};
use crate::services::notes;
use hookwright_notes::{Inside, Notebook};

#[derive(clap::Args)]
pub struct Args {
    /// Use this notes folder instead of those in the config
    #[arg(long, global = true)]
    folder: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Report bad front matter, incomplete notes and broken links, and exit 1 if there are any
    Check,
    /// Regenerate the index pages
    Index,
    /// Flatten the front matter of uncommitted notes, and regenerate the index pages
    Flatten,
    /// Show the stage reached and what the next one needs; this is the default
    Stages,
    /// Save a draft
    Stage {
        /// Its title
        title: String,
        /// Its text; read from stdin if left out
        text: Option<String>,
        /// A tag; may be repeated
        #[arg(long)]
        tag: Vec<String>,
    },
    /// File drafts in their folders and mend their links; without a draft, list them
    #[command(visible_alias = "file")]
    Groom {
        /// The drafts, by path or name
        drafts: Vec<PathBuf>,
        /// The folder, inside the notes folder; by default the section that fits best
        #[arg(long, value_parser = |text: &str| Inside::try_from(text.to_owned()))]
        to: Option<Inside>,
    },
    /// Copy a note into a new skill
    Graduate {
        /// The note, by path or name
        note: PathBuf,
    },
    /// Print the graph as a Mermaid flowchart
    Graph {
        /// Only this note and its neighbours
        note: Option<PathBuf>,
        /// Also join similar notes that no link joins
        #[arg(long)]
        similar: bool,
        /// Print JSON instead, one line for each notes folder
        #[arg(long)]
        json: bool,
    },
    /// List links to what does not exist, and exit 1 if there are any
    Broken,
    /// List notes with no link from or to another
    Orphans,
    /// List notes that have not been reviewed or changed for long
    Stale,
    /// List the notes most like one note
    Related {
        /// The note, by path or name
        note: PathBuf,
        /// How many at most
        #[arg(long, default_value_t = 5)]
        limit: usize,
    },
    /// List groups of similar notes
    Clusters {
        /// The fewest notes in a group
        #[arg(long, default_value_t = 3)]
        least: usize,
    },
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let (project, mut config) = super::here()?;
    if let Some(folder) = &args.folder {
        ensure!(folder.is_dir(), "there is no folder {}", folder.display());
        config.notes.folders = OneOrMany(vec![select::exactly(folder)?]);
        config.links.folders = OneOrMany::default();
    }
    // Asked for outright, it works even where the hook is switched off.
    config.notes.enabled = true;
    let command = args.command.as_ref().unwrap_or(&Command::Stages);
    let lines = perform(command, &project, &config, out)?;
    for line in &lines {
        writeln!(out, "{line}")?;
    }
    let found_fault = matches!(command, Command::Check | Command::Broken) && !lines.is_empty();
    Ok(if found_fault { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Gives the lines that are left to print.
fn perform(
    command: &Command,
    project: &Project,
    config: &Config,
    out: &mut dyn Write,
) -> Result<Vec<String>> {
    let library = notes::library(project, config);
    let books = |folders: &[Glob]| {
        ensure!(!folders.is_empty(), "set `folders` under [notes] in the config, or pass --folder");
        let books = select::books(folders, library)?;
        if books.is_empty() && !matches!(command, Command::Stage { .. }) {
            warn("no notes folder exists yet");
        }
        Ok(books)
    };
    let tended = || books(&config.notes.folders);
    let linked = || books(&library.linked_folders());
    match command {
        Command::Check => {
            let broken = each(&linked()?, links::broken)?;
            let tended = select::books(&config.notes.folders, library)?;
            Ok([each(&tended, tend::problems)?, broken].concat())
        }
        Command::Index => each(&tended()?, |book| tend::upkeep(book, false)),
        Command::Flatten => each(&tended()?, |book| tend::upkeep(book, true)),
        Command::Stages => each(&tended()?, tend::stages),
        Command::Stage { title, text, tag } => {
            let only = <[Notebook; 1]>::try_from(tended()?).ok().map(|[only]| only);
            let book = only.or_else(|| library.main_notebook());
            let book = book.context("pick a notes folder with --folder")?;
            Ok(vec![tend::stage(&book, title, text.as_deref(), tag)?])
        }
        Command::Groom { drafts, .. } if drafts.is_empty() => each(&tended()?, tend::list_drafts),
        Command::Groom { drafts, to } => {
            // Each move is printed at once, since the next may fail.
            for draft in drafts {
                let (book, name) = locate(&tended()?, draft)?;
                writeln!(out, "{}", tend::groom(&book, &name, to.as_ref())?)?;
            }
            Ok(Vec::new())
        }
        Command::Graduate { note } => {
            let (book, name) = locate(&tended()?, note)?;
            Ok(vec![tend::graduate(&book, &name)?])
        }
        Command::Graph { note: None, similar, json } => {
            each(&linked()?, |book| links::graph(book, None, *similar, *json))
        }
        Command::Graph { note: Some(note), similar, json } => {
            let (book, name) = locate(&linked()?, note)?;
            links::graph(&book, Some(&name), *similar, *json)
        }
        Command::Broken => each(&linked()?, links::broken),
        Command::Orphans => each(&linked()?, links::orphans),
        Command::Stale => each(&linked()?, links::stale),
        Command::Related { note, limit } => {
            let (book, name) = locate(&linked()?, note)?;
            links::related(&book, &name, *limit)
        }
        Command::Clusters { least } => each(&linked()?, |book| links::clusters(book, *least)),
    }
}

fn each(
    books: &[Notebook],
    lines: impl Fn(&Notebook) -> Result<Vec<String>>,
) -> Result<Vec<String>> {
    Ok(books.iter().map(lines).collect::<Result<Vec<_>>>()?.concat())
}
