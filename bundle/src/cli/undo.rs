//! `hookwright undo`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use hookwright_base::project::Project;
use hookwright_base::text::{count, cut, one_line};
use hookwright_base::{files, places};
use jiff::tz::TimeZone;

use crate::effects;
use crate::handlers::undo::{self, Content, Entry, Snapshot, Store};

const NAMES_SHOWN: usize = 5;

const DIFF_LIMIT: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List this project's snapshots, newest first; this is the default
    List {
        /// List those of every project, also of one whose folder is gone
        #[arg(long)]
        all: bool,
    },
    /// Show what restoring would change
    Diff(Choice),
    /// Put files back, after saving what they replace
    Restore(Choice),
}

#[derive(clap::Args)]
struct Choice {
    /// The snapshot's number; by default this project's newest that differs from the disk
    id: Option<u64>,
    /// Only these files and folders
    paths: Vec<PathBuf>,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    // The command to undo may have deleted the very folder that the shell is in.
    let folder = super::current_folder()
        .or_else(|error| std::env::var_os("PWD").map(PathBuf::from).ok_or(error))?;
    let project = Project::containing(&folder);
    match args.action.as_ref().unwrap_or(&Action::List { all: false }) {
        Action::List { all } => list(&project, *all, out)?,
        Action::Diff(choice) => {
            let store = Store::open()?;
            let snapshot = choice.snapshot(&store, &project)?;
            let entries = choice.changes(&snapshot, &folder, out)?;
            entries.iter().try_for_each(|entry| diff(&store, entry, &project, out))?;
        }
        Action::Restore(choice) => restore(choice, &project, &folder, out)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Newest first. One that cannot be read must not hide the others.
fn snapshots(store: &Store) -> Result<impl Iterator<Item = Snapshot>> {
    let read =
        |id| store.snapshot(id).inspect_err(|error| super::warn(format_args!("{error:#}"))).ok();
    Ok(store.ids()?.into_iter().filter_map(read))
}

fn concerns(snapshot: &Snapshot, project: &Project) -> bool {
    project.root.starts_with(&snapshot.project)
        && Some(&snapshot.project) != places::home().as_ref()
        || snapshot.project == project.root
        || snapshot.entries.iter().any(|entry| entry.path.starts_with(&project.root))
}

fn list(project: &Project, all: bool, out: &mut dyn Write) -> Result<()> {
    let store = Store::open()?;
    let (shown, others): (Vec<_>, Vec<_>) =
        snapshots(&store)?.partition(|it| all || concerns(it, project));
    for Snapshot { id, at, cause, entries, .. } in &shown {
        let files: Vec<&Entry> = entries.iter().filter(|entry| entry.content.is_file()).collect();
        let time = TimeZone::system().to_datetime(*at).strftime("%F %R");
        writeln!(out, "{id:<4}  {time}  {}", cut(&one_line(cause), 100))?;
        let names: Vec<String> =
            files.iter().take(NAMES_SHOWN).map(|it| effects::shown(&it.path, project)).collect();
        let more = if files.len() > NAMES_SHOWN { ", …" } else { "" };
        writeln!(out, "      {}: {}{more}", count(files.len(), "file"), names.join(", "))?;
    }
    let program = places::own_command();
    match (shown.first(), others.len()) {
        (Some(Snapshot { id, .. }), _) => {
            writeln!(
                out,
                "\nCompare with `{program} undo diff {id}`; put back with `{program} undo restore {id}`."
            )?;
        }
        (None, 0) => writeln!(out, "Nothing has been saved.")?,
        (None, _) => writeln!(
            out,
            "Nothing has been saved here. For other projects: `{program} undo list --all`."
        )?,
    }
    Ok(())
}

impl Choice {
    fn snapshot(&self, store: &Store, project: &Project) -> Result<Snapshot> {
        if let Some(id) = self.id {
            return store.snapshot(id);
        }
        let is_useful =
            |it: &Snapshot| concerns(it, project) && it.entries.iter().any(Entry::differs);
        snapshots(store)?
            .find(is_useful)
            .context("no snapshot of this project differs from the disk")
    }

    /// The chosen entries that differ from the disk. If there are none, it says so.
    fn changes<'a>(
        &self,
        snapshot: &'a Snapshot,
        folder: &Path,
        out: &mut dyn Write,
    ) -> Result<Vec<&'a Entry>> {
        let paths: Vec<PathBuf> =
            self.paths.iter().map(|it| files::resolve_parent(&folder.join(it))).collect();
        for path in &paths {
            let is_held = snapshot.entries.iter().any(|entry| entry.path.starts_with(path));
            ensure!(is_held, "snapshot {} does not hold {}", snapshot.id, path.display());
        }
        let is_chosen =
            |entry: &&Entry| paths.is_empty() || paths.iter().any(|it| entry.path.starts_with(it));
        let changes: Vec<&Entry> =
            snapshot.entries.iter().filter(is_chosen).filter(|it| it.differs()).collect();
        if changes.is_empty() {
            writeln!(out, "The disk already matches snapshot {}.", snapshot.id)?;
        }
        Ok(changes)
    }
}

fn diff(store: &Store, entry: &Entry, project: &Project, out: &mut dyn Write) -> Result<()> {
    let name = effects::shown(&entry.path, project);
    let (saved, mode) = match &entry.content {
        Content::File { digest, mode, .. } => (store.get(digest)?, mode),
        Content::Link(target) => return Ok(writeln!(out, "{name}: a link to {target:?}")?),
        Content::Folder { .. } => return Ok(()),
    };
    let size = entry.path.metadata().map_or(0, |found| found.len());
    if size.max(saved.len() as u64) > DIFF_LIMIT {
        let sizes = format!("{size} bytes now and {} saved", saved.len());
        return Ok(writeln!(out, "{name}: too large to compare, {sizes}")?);
    }
    let present = if entry.path.is_file() { fs_err::read(&entry.path)? } else { Vec::new() };
    match (str::from_utf8(&present), str::from_utf8(&saved)) {
        _ if present == saved => {
            writeln!(out, "{name}: {}, mode {mode:o}", count(saved.len(), "byte"))?;
        }
        (Ok(present), Ok(saved)) if !saved.contains('\0') => {
            let (now, then) = (format!("{name} (now)"), format!("{name} (saved)"));
            let diff = hookwright_base::diff::unified((&now, present), (&then, saved), 3);
            write!(out, "{}", super::style::diff(&diff))?;
        }
        _ => writeln!(
            out,
            "{name}: binary, {} now and {} saved",
            count(present.len(), "byte"),
            saved.len()
        )?,
    }
    Ok(())
}

fn restore(choice: &Choice, project: &Project, folder: &Path, out: &mut dyn Write) -> Result<()> {
    let store = Store::lock()?;
    let snapshot = choice.snapshot(&store, project)?;
    let entries = choice.changes(&snapshot, folder, out)?;
    let settings = crate::config::Loaded::read(project, folder).config.undo;
    let replaced = undo::restore(&store, &snapshot, &entries, &settings)?;
    for entry in entries.iter().filter(|entry| entry.content.is_file()) {
        writeln!(out, "Restored {}", effects::shown(&entry.path, project))?;
    }
    let files = entries.iter().filter(|entry| entry.content.is_file()).count();
    if files > 0 {
        crate::services::restores::record(project, files);
    }
    if let Some(id) = replaced {
        writeln!(out, "What was there is saved: `{} undo restore {id}`.", places::own_command())?;
    }
    Ok(())
}
