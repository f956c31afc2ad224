//! Which local files a call destroys that git cannot restore.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_base::git::{self, States};
use hookwright_base::{files, text};

use super::survey::Survey;
use super::{Destruction, Effects, Harm, Selection, TEXT_LIMIT, names};
use crate::hook::Hook;
use crate::journal::touched::{Authorship, Origin};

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
    /// The indexes of the invocations that destroy it. A redirection has none.
    pub by: Vec<Option<usize>>,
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

pub fn of(effects: &Effects, hook: &Hook) -> Result<Losses> {
    let abandoned = abandoned(effects, &hook.project.root);
    if effects.destructions.is_empty() && abandoned.is_empty() {
        return Ok(Losses::default());
    }
    let mut losses = Survey::run(effects.destructions.iter().chain(&abandoned), &hook.project);
    let mut work: Vec<&mut Loss> =
        losses.files.iter_mut().filter(|loss| loss.stake == Stake::Work).collect();
    // Without a journal, nothing is known to be the agent's own.
    if !work.is_empty()
        && let Ok(authorship) = hook.session().and_then(|session| Authorship::read(&session))
    {
        credit_agent(&mut work, &authorship, effects);
    }
    Ok(losses)
}

/// The folders that are moved to a temp folder and left there. Setting a file, or a part of the
/// project, aside in this way is ordinary work.
fn abandoned(effects: &Effects, project: &Path) -> Vec<Destruction> {
    let is_abandoned = |(from, to): &&(PathBuf, PathBuf)| {
        let (source, target) = (files::resolve_parent(from), files::resolve(to));
        let is_part = source.strip_prefix(project).is_ok_and(|it| it != "" && it != ".git");
        let is_temp = names::is_temp_outside_home(&target) && !target.starts_with(project);
        !is_part && is_temp && !effects.moves.iter().any(|(later, _)| later == to)
    };
    let folders = effects.moves.iter().filter(|(from, to)| names::is_temp(to) && from.is_dir());
    let whole = folders.filter(is_abandoned).map(|(from, _)| Selection::of(from.clone()));
    whole.map(|selection| Destruction::of(selection, Harm::Abandon)).collect()
}

/// Whether the file is replaced by a copy of itself from before the agent's edits.
fn restores_copy(loss: &Loss, earlier: &[String], effects: &Effects) -> bool {
    let replacement =
        effects.replacements.iter().find(|(_, target)| files::resolve(target) == loss.path);
    let copy = replacement.and_then(|(source, _)| files::read_text(source, TEXT_LIMIT).ok()?);
    loss.harm == Harm::Overwrite
        && loss.by.len() == 1
        && copy.is_some_and(|it| earlier.contains(&text::digest(it)))
}

/// Lowers the stake of what only the agent has written.
fn credit_agent(losses: &mut [&mut Loss], authorship: &Authorship, effects: &Effects) {
    let mut edited: BTreeMap<PathBuf, Vec<(&mut Loss, &[String])>> = BTreeMap::new();
    for loss in losses {
        match authorship.of(&loss.path) {
            Origin::Made => loss.stake = Stake::Scratch,
            Origin::Edited(earlier) if restores_copy(loss, earlier, effects) => {
                loss.stake = Stake::OwnEdits;
            }
            Origin::Edited(earlier) if loss.states.intersects(States::CHANGED) => {
                if let Some(top) = git::top(&loss.path).map(Path::to_owned) {
                    edited.entry(top).or_default().push((loss, earlier));
                }
            }
            _ => {}
        }
    }
    for (top, files) in edited {
        let kept = files.iter().map(|(loss, _)| {
            let revision = if loss.states.intersects(States::STAGED) { "HEAD" } else { ":0" };
            format!("{revision}:{}", loss.path.strip_prefix(&top).unwrap_or(&loss.path).display())
        });
        let blobs = git::blobs(&top, &kept.collect::<Vec<_>>()).unwrap_or_default();
        for ((loss, earlier), blob) in files.into_iter().zip(blobs) {
            if blob.is_some_and(|blob| earlier.contains(&text::digest(blob))) {
                loss.stake = Stake::OwnEdits;
            }
        }
    }
}
