//! Which local files a call destroys that git cannot restore.

use std::path::{Path, PathBuf};

use hookwright_base::files;
use hookwright_base::git::States;
use hookwright_base::project::Project;

use super::survey::Survey;
use super::{Cause, Destruction, Effects, Harm, Selection, names};

#[derive(Debug, Default)]
pub struct Losses {
    /// Sorted by path. Build output, caches, temp files and committed files are left out.
    pub files: Vec<Loss>,
    /// Why git could not be asked. Every file that it might have vouched for counts as lost.
    pub git_failure: Option<String>,
}

#[derive(Debug)]
pub struct Loss {
    /// A file, a symlink or a whole folder, of any size. Its parent folders are resolved.
    pub path: PathBuf,
    pub stake: Stake,
    /// The states in which it is lost.
    pub states: States,
    pub harm: Harm,
    /// The path that the command names.
    pub root: PathBuf,
    pub by: Vec<Cause>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stake {
    /// Made in this session, just backed up, or ignored by git. Worth saving, but not worth a question.
    Scratch,
    /// Only this session's edits set it apart from what git has.
    OwnEdits,
    /// Somebody's work.
    Work,
    /// The home folder or the system, which no undo could hold.
    Catastrophe,
}

pub fn of(effects: &Effects, project: &Project) -> Losses {
    let abandoned = abandoned(effects, &project.root);
    let mut counted: Vec<&Destruction> = effects.destructions.iter().chain(&abandoned).collect();
    counted.retain(|cause| {
        !cause.is_guess || !files::resolve(&cause.selection.root).starts_with(&project.root)
    });
    counted.retain(|cause| !is_routine_cleaning(cause, effects, project));
    if counted.is_empty() {
        return Losses::default();
    }
    Survey::run(counted.into_iter(), project)
}

/// A project's script that deletes `dist` knows it for output, so git need not be asked on every build.
fn is_routine_cleaning(cause: &Destruction, effects: &Effects, project: &Project) -> bool {
    let root = files::tidy(&cause.selection.root);
    let is_output = root.strip_prefix(&project.root).is_ok_and(|name| {
        names::is_build_output(name) || names::is_cache(name) || cause.selection.wants_only_waste()
    });
    is_output && cause.by.script.is_some_and(|index| !effects.scripts[index].is_own)
}

/// The folders that are moved to a temp folder and left there. Setting a file, or a part of the
/// project, aside in this way is ordinary work.
fn abandoned(effects: &Effects, project: &Path) -> Vec<Destruction> {
    let is_abandoned = |(from, to): &&(PathBuf, PathBuf)| {
        let (source, target) = (files::resolve_parent(from), files::resolve(to));
        let is_part =
            source.strip_prefix(project).is_ok_and(|inside| inside != "" && inside != ".git");
        let is_temp = names::is_temp_outside_home(&target) && !target.starts_with(project);
        !is_part && is_temp && !effects.moves.iter().any(|(later, _)| later == to)
    };
    let folders = effects.moves.iter().filter(|(from, to)| names::is_temp(to) && from.is_dir());
    let whole = folders.filter(is_abandoned).map(|(from, _)| Selection::of(from.clone()));
    whole.map(|selection| Destruction::of(selection, Harm::Abandon)).collect()
}
