//! `hookwright undo`.

mod diff;
mod list;
mod prompts;
mod turn;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hookwright_base::project::{self, Project};
use hookwright_base::state::Folder;
use hookwright_base::{files, places, text};
use hookwright_checkpoints::snapshots::{Entry, Snapshot, Source, Store};
use hookwright_checkpoints::{Settings, Turn, Worktree};

use crate::config::Loaded;
use crate::services::{checkpoints, relay, restores};

const LOCK_PATIENCE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Put the project back as it was before the last turn that changed anything; again, one turn further back
    Turn,
    /// Take back the last `undo turn`
    Redo,
    /// List this project's turns and snapshots, newest first; this is the default
    List {
        /// List every turn, and the snapshots of every project, also of one whose folder is gone
        #[arg(long)]
        all: bool,
    },
    /// Show what undoing a turn or restoring a snapshot would change
    Diff(Choice),
    /// Put files back as they were, after saving what they replace
    Restore(Choice),
}

#[derive(clap::Args)]
struct Choice {
    /// A snapshot such as 12, or a turn such as t3; by default this project's newest that differs from the disk
    id: Option<Number>,
    /// Only these files and folders
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
enum Number {
    Snapshot(u64),
    Turn(u64),
}

impl FromStr for Number {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = match text.strip_prefix(['t', 'T']) {
            Some(digits) => digits.parse().map(Self::Turn),
            None => text.parse().map(Self::Snapshot),
        };
        number.map_err(|_| "give a snapshot such as 12 or a turn such as t3, and then any paths")
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Snapshot(id) => write!(out, "{id}"),
            Self::Turn(number) => write!(out, "t{number}"),
        }
    }
}

/// Where the command is run, and whose checkpoints it is about.
struct Here {
    folder: PathBuf,
    project: Project,
    settings: Settings,
    /// `None` if no session has been here.
    checkpoints: Option<Folder>,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let here = Here::find()?;
    match args.action.as_ref().unwrap_or(&Action::List { all: false }) {
        Action::Turn => return turn::undo(&here, out),
        Action::Redo => return turn::redo(&here, out),
        Action::List { all } => list::print(&here, *all, out)?,
        Action::Diff(choice) => diff::print(&here, choice, out)?,
        Action::Restore(choice) => restore(&here, choice, out)?,
    }
    Ok(ExitCode::SUCCESS)
}

impl Here {
    fn find() -> Result<Self> {
        // The command to undo may have deleted the very folder that the shell is in.
        let folder = super::current_folder()
            .or_else(|error| std::env::var_os("PWD").map(PathBuf::from).ok_or(error))?;
        let mut project = Project::containing(&folder);
        if let Some(root) = relay::confinement() {
            project = Project::containing(&root);
        }
        let mut checkpoints = project
            .worktree()
            .ok()
            .map(|state| state.child(checkpoints::STORE))
            .filter(|store| store.path().exists());
        if checkpoints.is_none()
            && let Some((root, store)) = checkpoints_around(&project.root)?
        {
            project = Project::containing(&root);
            (project.root, checkpoints) = (root, Some(store));
        }
        let settings = Settings {
            copies: true,
            ..checkpoints::settings(&Loaded::read(&project, &folder).config)
        };
        Ok(Self { folder, project, settings, checkpoints })
    }

    fn lock(&self) -> Result<Option<Worktree>> {
        let lock = |store| Worktree::lock(store, &self.project.root, self.settings, LOCK_PATIENCE);
        self.checkpoints.as_ref().map(lock).transpose()
    }

    /// The checkpoints, with what an interrupted turn has changed. It writes nothing.
    fn read(&self) -> Result<Option<Worktree>> {
        let Some(store) = &self.checkpoints else { return Ok(None) };
        let mut worktree = Worktree::read(store, &self.project.root, self.settings)?;
        if let Some(worktree) = &mut worktree {
            worktree.catch_up(Duration::ZERO)?;
        }
        Ok(worktree)
    }

    fn shown(&self, path: &Path) -> String {
        hookwright_effects::shown(path, &self.project)
    }

    /// Newest first. One that cannot be read must not hide the others.
    fn snapshots<'a>(&'a self, store: &'a Store) -> Result<impl Iterator<Item = Snapshot> + 'a> {
        let read = |id| {
            self.snapshot(store, id)
                .inspect_err(|error| super::warn(format_args!("{error:#}")))
                .ok()
        };
        Ok(store.ids()?.into_iter().filter_map(read))
    }

    /// A snapshot of this work tree follows it to where it now is.
    fn snapshot(&self, store: &Store, id: u64) -> Result<Snapshot> {
        let mut snapshot = store.snapshot(id)?;
        let theirs = store.checkpoints_of(&snapshot);
        if theirs
            .zip(self.checkpoints.as_ref())
            .is_some_and(|(theirs, ours)| theirs.path() == ours.path())
        {
            let earlier = std::mem::replace(&mut snapshot.project, self.project.root.clone());
            for entry in &mut snapshot.entries {
                if let Ok(inside) = entry.path.strip_prefix(&earlier) {
                    entry.path = self.project.root.join(inside);
                }
            }
        }
        Ok(snapshot)
    }

    fn concerns(&self, snapshot: &Snapshot) -> bool {
        let root = &self.project.root;
        let is_in_its_project = root.starts_with(&snapshot.project)
            && Some(&snapshot.project) != places::home().as_ref();
        is_in_its_project
            || snapshot.project == *root
            || snapshot.entries.iter().any(|entry| entry.path.starts_with(root))
    }
}

/// The checkpoints of a folder that was deleted and made again, or of a project around this folder.
fn checkpoints_around(folder: &Path) -> Result<Option<(PathBuf, Folder)>> {
    let home = places::home();
    for root in folder.ancestors().take_while(|up| Some(*up) != home.as_deref()) {
        let store = project::worktree_last_at(root)?.map(|state| state.child(checkpoints::STORE));
        if let Some(store) = store.filter(|store| store.path().exists()) {
            return Ok(Some((root.to_owned(), store)));
        }
    }
    Ok(None)
}

/// Saved files, and the turn that they are from if they are no snapshot's.
struct Chosen {
    number: Number,
    snapshot: Snapshot,
    turn: Option<Turn>,
}

impl Choice {
    /// `prefers_turn` settles the default between the last turn and a snapshot taken in it.
    fn find(
        &self,
        here: &Here,
        store: &Store,
        worktree: Option<&Worktree>,
        prefers_turn: bool,
    ) -> Result<Chosen> {
        let of_snapshot = |snapshot: Snapshot| Chosen {
            number: Number::Snapshot(snapshot.id),
            snapshot,
            turn: None,
        };
        let of_turn = |is_wanted: &dyn Fn(&Turn) -> bool| -> Result<Option<Chosen>> {
            let Some(worktree) = worktree else { return Ok(None) };
            let turn = worktree.turns()?.into_iter().find(is_wanted);
            Ok(turn.map(|turn| Chosen {
                number: Number::Turn(turn.start.number),
                snapshot: store.before_turn(worktree, &turn),
                turn: Some(turn),
            }))
        };
        match self.id {
            Some(Number::Snapshot(id)) => return here.snapshot(store, id).map(of_snapshot),
            Some(Number::Turn(number)) => {
                return of_turn(&|turn| turn.start.number == number)?
                    .with_context(|| format!("this project has no turn t{number}"));
            }
            None => {}
        }
        let snapshot = here.snapshots(store)?.find(|snapshot| {
            here.concerns(snapshot) && snapshot.entries.iter().any(Entry::differs)
        });
        let last_turn = of_turn(&|turn| turn.is_agents() && !turn.is_undone)?;
        let chosen = match (snapshot, last_turn) {
            (Some(snapshot), Some(last_turn)) if prefers_turn && last_turn.covers(&snapshot) => {
                Some(last_turn)
            }
            (Some(snapshot), _) => Some(of_snapshot(snapshot)),
            (None, last_turn) => last_turn,
        };
        chosen.context("nothing that was saved of this project differs from the disk")
    }

    fn paths(&self, here: &Here) -> Vec<PathBuf> {
        self.paths.iter().map(|path| files::resolve_parent(&here.folder.join(path))).collect()
    }
}

impl Chosen {
    /// Whether this is a turn that came after the snapshot, or that changed all of its files.
    fn covers(&self, snapshot: &Snapshot) -> bool {
        let own: std::collections::HashSet<&Path> =
            self.snapshot.entries.iter().map(|entry| entry.path.as_path()).collect();
        let mut files =
            snapshot.entries.iter().filter(|entry| entry.content.is_file() && entry.differs());
        self.turn.as_ref().is_some_and(|turn| turn.start.at > snapshot.at)
            || files.all(|entry| own.contains(entry.path.as_path()))
    }

    /// The entries at or below `paths` that differ from the disk. No paths stand for all.
    fn changes(&self, paths: &[PathBuf]) -> Vec<&Entry> {
        let chosen = self.snapshot.entries.iter().filter(|entry| is_among(&entry.path, paths));
        chosen.filter(|entry| entry.differs()).collect()
    }
}

fn is_among(path: &Path, paths: &[PathBuf]) -> bool {
    paths.is_empty() || paths.iter().any(|chosen| path.starts_with(chosen))
}

fn restore(here: &Here, choice: &Choice, out: &mut dyn Write) -> Result<()> {
    // The lock keeps a pruning from taking the copies away meanwhile.
    let mut worktree = here.lock()?;
    if let Some(worktree) = &mut worktree
        && let Err(error) = worktree.catch_up(checkpoints::BEFORE_CALL)
    {
        super::warn(format_args!("{error:#}"));
    }
    let store = Store::lock(&places::state()?)?;
    let chosen = choice.find(here, &store, worktree.as_ref(), false)?;
    let paths = choice.paths(here);
    for path in &paths {
        let is_held = chosen.snapshot.entries.iter().any(|entry| entry.path.starts_with(path));
        ensure!(is_held, "{} does not hold {}", chosen.number, path.display());
    }
    let entries = chosen.changes(&paths);
    if entries.is_empty() {
        return Ok(writeln!(out, "The disk already matches {}.", chosen.number)?);
    }
    if let Some(root) = relay::confinement() {
        let is_inside =
            entries.iter().all(|entry| files::resolve_parent(&entry.path).starts_with(&root));
        ensure!(is_inside, "it holds files outside the project, so the person must run this");
    }
    let cause = format!("before undo restore {}", chosen.number);
    let replaced =
        Source::new(&store, &chosen.snapshot, here.settings)?.restore(&entries, cause)?;
    let files: Vec<_> = entries.iter().filter(|entry| entry.content.is_file()).collect();
    if !files.is_empty() {
        restores::record(&here.project, files.len());
    }
    for entry in files {
        writeln!(out, "Restored {}", text::one_line(&here.shown(&entry.path)))?;
    }
    if let Some(id) = replaced {
        writeln!(out, "What was there is saved: `{} undo restore {id}`.", places::own_command())?;
    }
    Ok(())
}
