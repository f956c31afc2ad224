//! Asks the disk and git what is in the places that a call destroys.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hookwright_base::git::{self, Changes, States};
use hookwright_base::project::Project;
use hookwright_base::{files, places};

use super::{Destruction, Harm, Loss, Losses, Selection, Spared, Stake, checkouts, names};

/// After this many names outside git's sight, a folder counts as lost without a look inside.
const NAME_LIMIT: usize = 20_000;
/// To delete this many of the home folder's own entries, as `rm -r ~/*` does, is to delete it.
const MOST_OF_HOME: usize = 4;

pub struct Survey<'a> {
    project: &'a Project,
    home: Option<PathBuf>,
    /// The project and the home folder, longest first. Either is guarded even below a temp folder.
    guarded: Vec<PathBuf>,
    /// What git is asked about.
    roots: Vec<PathBuf>,
    /// By the top of each checkout; `None` where git has failed.
    changes: BTreeMap<PathBuf, Option<Rc<Changes>>>,
    names_left: usize,
    lost: Vec<Loss>,
    /// Where each path is in `lost`. Bytes are compared far faster than paths.
    places: HashMap<OsString, usize>,
    git_failure: Option<String>,
}

impl<'a> Survey<'a> {
    pub fn run<'d>(causes: impl Iterator<Item = &'d Destruction>, project: &'a Project) -> Losses {
        let destructions: Vec<Destruction> = causes.map(resolved).collect();
        let home = places::home().map(|home| files::resolve(&home));
        let mut survey = Self {
            project,
            guarded: guarded(project, home.as_deref()),
            home,
            roots: destructions
                .iter()
                .map(|destruction| destruction.selection.root.clone())
                .collect(),
            changes: BTreeMap::new(),
            names_left: NAME_LIMIT,
            lost: Vec::new(),
            places: HashMap::new(),
            git_failure: None,
        };
        match survey.catastrophe(&destructions) {
            Some((path, cause)) => {
                survey.lose(&path, States::OUTSIDE_GIT, Stake::Catastrophe, cause);
            }
            None => destructions.iter().for_each(|destruction| survey.assess(destruction)),
        }
        survey.lost.sort_by(|a, b| a.path.cmp(&b.path));
        Losses { files: survey.lost, git_failure: survey.git_failure }
    }

    fn catastrophe<'d>(
        &self,
        destructions: &'d [Destruction],
    ) -> Option<(PathBuf, &'d Destruction)> {
        let whole = || destructions.iter().filter(|destruction| destruction.selection.is_whole());
        let is_vital = |root: &Path| {
            names::is_system_root(root)
                || self.home.as_ref().is_some_and(|home| home.starts_with(root))
        };
        if let Some(found) = whole().find(|destruction| is_vital(&destruction.selection.root)) {
            return Some((found.selection.root.clone(), found));
        }
        let home = self.home.as_ref().filter(|home| **home != self.project.root)?;
        let is_entry =
            |root: &Path| root.parent() == Some(home) && root.is_dir() && !self.is_waste(root);
        let found = whole()
            .filter(|destruction| is_entry(&destruction.selection.root))
            .nth(MOST_OF_HOME - 1)?;
        Some((home.clone(), found))
    }

    fn assess(&mut self, cause: &Destruction) {
        let Selection { root, states, .. } = &cause.selection;
        // A repository of dotfiles ignores the rest of the home folder, which is no build output.
        let top = checkouts::top(root)
            .filter(|top| *states != States::all() || Some(*top) != self.home.as_deref());
        // Within a checkout, a cache's name excuses only the files that are not tracked.
        if self.is_waste(root) && top.is_none_or(|top| self.is_waste(top)) {
            return;
        }
        let Ok(metadata) = root.symlink_metadata() else {
            if top.is_none() {
                self.assess_unseen(cause);
            }
            return;
        };
        let reaches_nothing = metadata.is_dir()
            && cause.selection.filters.is_empty()
            && !cause.selection.holds(&root.join("*"));
        if reaches_nothing
            || (cause.harm == Harm::Overwrite && metadata.len() == 0 && !metadata.is_dir())
        {
            return;
        }
        match top {
            Some(top) => self.checkout(top, root, cause),
            None => self.walk(root, States::OUTSIDE_GIT, cause),
        }
    }

    /// We may lack the right to see a system path, and `sudo` does not.
    fn assess_unseen(&mut self, cause: &Destruction) {
        let root = &cause.selection.root;
        let is_system = names::is_system(root) && self.below_guarded(root).is_none();
        let is_waste = names::is_leftover(root)
            || names::is_build_output(root)
            || cause.selection.wants_only_waste();
        if is_system && !is_waste && cause.harm == Harm::Delete {
            self.lose(root, States::OUTSIDE_GIT, Stake::Work, &in_any_state(cause));
        }
    }

    /// The rest of a path in the project or the home folder.
    fn below_guarded<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        self.guarded.iter().find_map(|base| path.strip_prefix(base).ok())
    }

    fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        self.below_guarded(path).unwrap_or(path)
    }

    fn is_waste(&self, path: &Path) -> bool {
        let is_worktree = || {
            let top = git::top(path).filter(|top| top.join(".git").is_file());
            top.is_some_and(|top| Project::containing(top).repository == self.project.repository)
        };
        let is_temp = names::is_temp(path) && self.below_guarded(path).is_none() && !is_worktree();
        (is_temp || names::is_cache(self.relative(path)))
            && !self.guarded.iter().any(|base| base.starts_with(path))
    }

    /// Looks at `root`, which is `top` or lies below it.
    fn checkout(&mut self, top: &Path, root: &Path, cause: &Destruction) {
        let git_folder = top.join(checkouts::marker(top));
        if root.strip_prefix(&git_folder).is_ok_and(|inside| !names::is_git_leftover(inside))
            && cause.selection.filters.is_empty()
        {
            return self.offer(root, States::REPOSITORY, Stake::Work, cause);
        }
        let is_hit = |vital: &str| cause.selection.holds(&git_folder.join(vital));
        if cause.selection.states == States::all()
            && git_folder.is_dir()
            && ["HEAD", "index", "objects/pack/pack.pack"].into_iter().any(is_hit)
        {
            self.lose(&git_folder, States::REPOSITORY, Stake::Work, cause);
        }
        if root.starts_with(&git_folder) {
            return;
        }
        let Some(changes) = self.changes(top) else {
            return self.walk(root, States::OUTSIDE_GIT, &in_any_state(cause));
        };
        if root.ancestors().skip(1).any(|above| changes.get(above) == Some(&States::IGNORED)) {
            return self.walk(root, States::IGNORED, cause);
        }
        for (path, &states) in
            changes.range(root.to_owned()..).take_while(|(path, _)| path.starts_with(root))
        {
            match states {
                States::UNTRACKED | States::IGNORED => self.walk(path, states, cause),
                // Git keeps both sides of a conflict, and resolving one means writing over it.
                States::CONFLICTED if cause.harm != Harm::Discard => {}
                _ if path.is_file() => self.offer(path, states, Stake::Work, cause),
                _ => {}
            }
        }
        if cause.selection.states == States::all() {
            for submodule in git::submodules(top).iter().filter(|folder| folder.starts_with(root)) {
                self.checkout(submodule, submodule, cause);
            }
        }
    }

    fn changes(&mut self, top: &Path) -> Option<Rc<Changes>> {
        let ask = || {
            let overlapping =
                self.roots.iter().filter(|root| root.starts_with(top) || top.starts_with(root));
            let paths: Vec<&Path> =
                overlapping.map(|root| root.strip_prefix(top).unwrap_or(Path::new(""))).collect();
            checkouts::changes(top, &paths)
                .inspect_err(|error| self.git_failure = Some(format!("{error:#}")))
                .ok()
                .map(Rc::new)
        };
        self.changes.entry(top.to_owned()).or_insert_with(ask).clone()
    }

    /// Looks at what git does not track.
    fn walk(&mut self, path: &Path, states: States, cause: &Destruction) {
        let Selection { states: wanted, .. } = cause.selection;
        let Some(metadata) =
            wanted.intersects(states).then(|| path.symlink_metadata().ok()).flatten()
        else {
            return;
        };
        let is_reached = if metadata.is_dir() {
            cause.selection.enters(path)
        } else {
            cause.selection.holds(path)
        };
        let Some(stake) =
            (is_reached && !self.is_waste(path)).then(|| self.stake(path, states)).flatten()
        else {
            return;
        };
        if metadata.is_file() || metadata.is_symlink() {
            let stake = if metadata.is_file() { stake } else { Stake::Scratch };
            return self.lose(path, states, stake, cause);
        }
        let is_checkout =
            || path.join(".git").exists() && !matches!(self.changes.get(path), Some(None));
        if metadata.is_dir() && is_checkout() && Some(path) != self.home.as_deref() {
            if cause.selection.states.intersects(States::REPOSITORY) {
                self.checkout(path, path, &in_any_state(cause));
            }
        } else if metadata.is_dir() {
            self.walk_folder(path, states, stake, cause);
        }
    }

    fn walk_folder(&mut self, folder: &Path, states: States, stake: Stake, cause: &Destruction) {
        let entries = folder
            .read_dir()
            .map(|entries| entries.flatten().take(self.names_left + 1).collect::<Vec<_>>());
        match entries {
            Ok(entries) if entries.len() <= self.names_left => {
                self.names_left -= entries.len();
                for entry in entries.iter().filter(|entry| entry.file_name() != ".git") {
                    self.walk(&entry.path(), states, cause);
                }
            }
            _ if cause.selection.wants_only_waste() => {}
            _ => self.lose(folder, states, stake, cause),
        }
    }

    /// `None` for build output, which is not even worth saving.
    fn stake(&self, path: &Path, states: States) -> Option<Stake> {
        let top = self.changes.keys().rfind(|top| path.starts_with(top));
        let name =
            top.and_then(|top| path.strip_prefix(top).ok()).unwrap_or_else(|| self.relative(path));
        let is_ignored_itself = || {
            let changes = top.and_then(|top| self.changes.get(top)?.as_ref());
            changes.is_some_and(|changes| changes.contains_key(path))
        };
        let is_scratch = match states {
            States::IGNORED if names::is_build_output(name) => return None,
            States::IGNORED if names::is_dependency(name) => true,
            States::IGNORED => {
                !(names::is_precious(name) || (names::is_handwritten(name) && is_ignored_itself()))
            }
            States::UNTRACKED => false,
            // With no repository to say so, `~/Documents/target` is not known to be a build's.
            _ => names::is_build_output(name) && !names::is_document(name),
        };
        let is_leftover = names::is_leftover(name)
            && !names::is_precious(Path::new(path.file_stem().unwrap_or_default()));
        Some(if is_scratch || is_leftover { Stake::Scratch } else { Stake::Work })
    }

    fn offer(&mut self, path: &Path, states: States, stake: Stake, cause: &Destruction) {
        if cause.selection.states.intersects(states) && cause.selection.holds(path) {
            self.lose(path, states, stake, cause);
        }
    }

    fn lose(&mut self, path: &Path, states: States, stake: Stake, cause: &Destruction) {
        let without = |states: States, kept: &[Spared]| {
            let kept = kept.iter().filter(|spared| path.starts_with(&spared.root));
            kept.fold(states, |left, spared| left & !spared.states)
        };
        let states = without(states & cause.selection.states, &cause.spared);
        if states == States::empty() {
            return;
        }
        let is_backed_up = without(states, &cause.backups) == States::empty();
        let stake = if is_backed_up { Stake::Scratch } else { stake };
        let place = *self.places.entry(path.into()).or_insert(self.lost.len());
        if let Some(loss) = self.lost.get_mut(place) {
            (loss.states, loss.stake) = (loss.states | states, loss.stake.max(stake));
            return loss.by.push(cause.by);
        }
        let (root, harm, by) = (cause.selection.root.clone(), cause.harm, vec![cause.by]);
        self.lost.push(Loss { path: path.to_owned(), stake, states, harm, root, by });
    }
}

fn guarded(project: &Project, home: Option<&Path>) -> Vec<PathBuf> {
    let main_checkout =
        project.repository.as_deref().filter(|repository| repository.ends_with(".git"));
    let bases = [Some(project.root.as_path()), home, main_checkout.and_then(Path::parent)];
    let is_narrow = |base: &&Path| base.parent().is_some() && !names::is_temp_root(base);
    let mut bases: Vec<_> =
        bases.into_iter().flatten().filter(is_narrow).map(Path::to_owned).collect();
    bases.sort_by_key(|base| std::cmp::Reverse(base.as_os_str().len()));
    bases
}

fn in_any_state(cause: &Destruction) -> Destruction {
    let mut wider = cause.clone();
    wider.selection.states = States::all();
    wider
}

fn resolved(destruction: &Destruction) -> Destruction {
    let (mut resolved, Destruction { selection, harm, .. }) = (destruction.clone(), destruction);
    let resolve =
        if selection.follows_link(*harm) { files::resolve } else { files::resolve_parent };
    resolved.selection.root = resolve(&selection.root);
    for kept in resolved.spared.iter_mut().chain(&mut resolved.backups) {
        kept.root = files::resolve(&kept.root);
    }
    resolved
}
