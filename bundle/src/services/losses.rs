//! Which local files a call destroys that git cannot restore, and whose work they are.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hookwright_base::git::{self, States};
use hookwright_base::{files, text};
use hookwright_effects::{Effects, Harm, Loss, Losses, Stake, TEXT_LIMIT};

use crate::hook::Hook;
use crate::journal::touched::{Authorship, Origin};

pub fn of(hook: &Hook) -> &Losses {
    hook.effects().losses(&hook.project, |losses| {
        let mut work: Vec<&mut Loss> =
            losses.files.iter_mut().filter(|loss| loss.stake == Stake::Work).collect();
        // Without a journal, nothing is known to be the agent's own.
        if !work.is_empty()
            && let Ok(authorship) = hook.session().and_then(|session| Authorship::read(&session))
        {
            credit_agent(&mut work, &authorship, hook.effects());
        }
    })
}

/// Whether undo holds a copy of all that the call destroys. If saving fails, undo says so itself.
pub fn are_saved(hook: &Hook) -> bool {
    crate::handlers::undo::save(hook).is_ok_and(|saved| saved.complete)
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
