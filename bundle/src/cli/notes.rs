//! `hookwright notes`.

use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use crate::config::{Config, Glob, OneOrMany};
use crate::handlers::links::graph::Shelf;
use crate::handlers::links::similar::Likeness;
use crate::handlers::links::{self, mermaid};
use crate::handlers::notes::book::{self, Book};
use crate::handlers::notes::catalog::Catalog;
use crate::handlers::notes::note::{Note, SIZE_LIMIT};
use crate::handlers::notes::progress::Progress;
use crate::handlers::notes::rules::Rules;
use crate::handlers::notes::{Inside, drafts, sweep};
use crate::project::Project;
use crate::{files, text};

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
        config.notes.folders = OneOrMany(vec![exactly(folder)?]);
        config.links.folders = OneOrMany::default();
    }
    // Asked for outright, it works even where the hook is switched off.
    config.notes.enabled = true;
    let tended = books(&config.notes.folders, &project, &config)?;
    let linked = books(&links::folders(&config), &project, &config)?;
    ensure!(
        !links::folders(&config).is_empty(),
        "set `folders` under [notes] in the config, or pass --folder"
    );
    let command = args.command.as_ref().unwrap_or(&Command::Stages);
    let lines = match command {
        Command::Check => [each(&tended, problems)?, each(&linked, broken)?].concat(),
        Command::Broken => each(&linked, broken)?,
        Command::Index => each(&tended, |book| upkeep(book, false))?,
        Command::Flatten => each(&tended, |book| upkeep(book, true))?,
        Command::Stages => each(&tended, stages)?,
        Command::Stage { title, text, tag } => {
            let only = if let [only] = &tended[..] { Some(only.clone()) } else { None };
            let book = only.or_else(|| Book::main(&project, &config));
            vec![stage(
                &book.context("pick a notes folder with --folder")?,
                title,
                text.as_deref(),
                tag,
            )?]
        }
        Command::Groom { drafts, .. } if drafts.is_empty() => each(&tended, list_drafts)?,
        Command::Groom { drafts, to } => {
            drafts.iter().try_for_each(|draft| groom(&tended, draft, to.as_ref(), out))?;
            Vec::new()
        }
        Command::Graduate { note } => {
            let (book, name) = locate(&tended, note)?;
            vec![format!("Wrote {}", project.relative(&drafts::graduate(&book, &name)?).display())]
        }
        Command::Graph { note: None, similar, json } => {
            each(&linked, |it| graph(it, None, *similar, *json))?
        }
        Command::Graph { note: Some(note), similar, json } => {
            let (book, name) = locate(&linked, note)?;
            graph(&book, Some(&name), *similar, *json)?
        }
        Command::Orphans => {
            each(&linked, |book| named(book, |shelf| shelf.orphans(&shelf.graph())))?
        }
        Command::Stale => each(&linked, |book| named(book, |shelf| shelf.stale()))?,
        Command::Related { note, limit } => related(&locate(&linked, note)?, *limit)?,
        Command::Clusters { least } => each(&linked, |book| clusters(book, *least))?,
    };
    lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
    if linked.is_empty() && lines.is_empty() {
        eprintln!("hookwright: no notes folder exists yet");
    }
    let found_fault = matches!(command, Command::Check | Command::Broken) && !lines.is_empty();
    Ok(if found_fault { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn exactly(folder: &Path) -> Result<Glob> {
    let escape = |c| "*?[]{}\\".contains(c).then_some('\\').into_iter().chain([c]);
    Glob::try_from(
        files::resolve(folder).to_string_lossy().chars().flat_map(escape).collect::<String>(),
    )
}

/// From inside a notes folder, only that one.
fn books<'a>(folders: &[Glob], project: &'a Project, config: &'a Config) -> Result<Vec<Book<'a>>> {
    let (here, all) =
        (files::resolve(&super::current_folder()?), Book::all(folders, project, config));
    let (around, others): (Vec<_>, _) =
        all.into_iter().partition(|book| here.starts_with(&book.root));
    Ok(if around.is_empty() { others } else { around })
}

fn each(books: &[Book], lines: impl Fn(&Book) -> Result<Vec<String>>) -> Result<Vec<String>> {
    Ok(books.iter().map(lines).collect::<Result<Vec<_>>>()?.concat())
}

/// A note by its path from here or from the project's root, or by the end of its name.
fn locate<'a>(books: &[Book<'a>], wanted: &Path) -> Result<(Book<'a>, String)> {
    let (mut by_name, from_here) = (Vec::new(), files::resolve(wanted));
    for book in books {
        let from_root = files::resolve(&book.project.root.join(wanted));
        for file in book.files()?.into_iter().filter(|file| book::is_markdown(&file.name)) {
            let path = book.path(&file.name);
            if path == from_here || path == from_root {
                return Ok((book.clone(), file.name));
            }
            let is_named = path.ends_with(wanted) || path.with_extension("").ends_with(wanted);
            by_name.extend(is_named.then(|| (book.clone(), file.name)));
        }
    }
    if let [(book, a), (other, b), ..] = &by_name[..] {
        bail!("{} could be {} or {}", wanted.display(), book.shown(a), other.shown(b));
    }
    by_name.pop().with_context(|| format!("no notes folder holds a note {}", wanted.display()))
}

fn problems(book: &Book) -> Result<Vec<String>> {
    let (rules, mut lines) = (Rules::of(book), Vec::new());
    rules.compile_all()?;
    for file in book.files()?.iter().filter(|file| book.is_note(&file.name)) {
        let problems = rules.problems(&file.name, &Note::read(book, &file.name))?;
        lines.extend(
            problems.iter().map(|problem| format!("{}: {problem}", book.shown(&file.name))),
        );
    }
    Ok(lines)
}

fn broken(book: &Book) -> Result<Vec<String>> {
    let broken = Shelf::read(book)?.graph().broken.into_iter();
    Ok(broken
        .map(|edge| format!("{}: broken link to {}", book.shown(&edge.from), edge.to))
        .collect())
}

fn upkeep(book: &Book, flatten: bool) -> Result<Vec<String>> {
    let settings = book.settings();
    ensure!(
        flatten || !settings.index.is_empty(),
        "set `index` under [notes] to the pages to generate"
    );
    ensure!(
        !flatten || settings.flatten.is_some(),
        "set `flatten` under [notes] to the key to lift"
    );
    let swept = sweep::whole(book, flatten)?;
    swept.failure.map_or(Ok(()), Err)?;
    Ok(swept.written.iter().map(|name| format!("Wrote {}", book.shown(name))).collect())
}

fn stages(book: &Book) -> Result<Vec<String>> {
    let mut catalog = Catalog::default();
    catalog.refresh(book, usize::MAX)?;
    let notes = catalog.listed(book).filter(|(name, _)| book::is_markdown(name)).count();
    let progress = Progress::of(book, &catalog).lines().into_iter();
    let progress = progress.map(|(label, line)| format!("  {label}: {}", text::one_line(&line)));
    Ok([format!("{}: {}", book.shown(""), text::count(notes, "note"))]
        .into_iter()
        .chain(progress)
        .collect())
}

fn stage(book: &Book, title: &str, text: Option<&str>, tags: &[String]) -> Result<String> {
    let mut body = text.unwrap_or_default().to_owned();
    if text.is_none() && !std::io::stdin().is_terminal() {
        std::io::stdin().take(SIZE_LIMIT).read_to_string(&mut body).context("cannot read stdin")?;
    }
    ensure!((body.len() as u64) < SIZE_LIMIT, "the text is larger than the limit of 4 MiB");
    let name = drafts::stage(book, title, tags, &body)?;
    sweep::whole(book, false)?;
    Ok(book.shown(&name))
}

fn list_drafts(book: &Book) -> Result<Vec<String>> {
    let line = |file: book::File| {
        let note = Note::read(book, &file.name);
        let home = book.shown(drafts::home(book, &note).map_or("", Inside::as_str));
        format!("{} -> {home}/  {}", book.shown(&file.name), note.title)
    };
    Ok(book.files()?.into_iter().filter(|file| book.is_draft(&file.name)).map(line).collect())
}

fn groom(books: &[Book], draft: &Path, to: Option<&Inside>, out: &mut dyn Write) -> Result<()> {
    let (book, name) = locate(books, draft)?;
    let filed = drafts::groom(&book, &name, to)?;
    writeln!(out, "{} -> {}", book.shown(&name), book.shown(&filed))?;
    sweep::whole(&book, false).map(drop)
}

fn graph(book: &Book, around: Option<&str>, similar: bool, json: bool) -> Result<Vec<String>> {
    let shelf = Shelf::read(book)?;
    let mut graph = shelf.graph();
    if similar {
        Likeness::of(&shelf)?.propose(&mut graph);
    }
    around.into_iter().for_each(|name| graph.around(name));
    Ok(vec![if json {
        serde_json::to_string(&graph)?
    } else {
        mermaid::render(&graph).trim_end().into()
    }])
}

fn named(book: &Book, pick: impl for<'s> Fn(&'s Shelf) -> Vec<&'s str>) -> Result<Vec<String>> {
    Ok(pick(&Shelf::read(book)?).into_iter().map(|name| book.shown(name)).collect())
}

fn related((book, name): &(Book, String), limit: usize) -> Result<Vec<String>> {
    let shelf = Shelf::read(book)?;
    let related =
        Likeness::of(&shelf)?.related(shelf.position(name).context("the note is gone")?, limit);
    let line = |(other, score): (usize, f32)| {
        let other = &shelf.notes[other];
        format!("{score:.2}  {}  {}", book.shown(&other.name), other.note.title)
    };
    Ok(related.into_iter().map(line).collect())
}

fn clusters(book: &Book, least: usize) -> Result<Vec<String>> {
    let (shelf, mut lines) = (Shelf::read(book)?, Vec::new());
    for cluster in Likeness::of(&shelf)?.clusters(least) {
        lines.push(format!("{} ({} notes)", cluster.topic.join(", "), cluster.notes.len()));
        lines.extend(
            cluster.notes.iter().map(|it| format!("  {}", book.shown(&shelf.notes[*it].name))),
        );
    }
    Ok(lines)
}
