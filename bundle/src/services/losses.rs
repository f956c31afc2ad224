//! Which local files a call destroys that git cannot restore, and whose work they are.

use std::path::Path;

use hookwright_base::files;
use hookwright_base::git::States;
use hookwright_checkpoints::{Files, Origin};
use hookwright_effects::{Effects, Harm, Loss, Losses, Stake, names};

use super::checkpoints::{BeforeCall, foreseen};
use crate::hook::Hook;

pub fn of(hook: &Hook) -> &Losses {
    hook.effects().losses(&hook.project, |losses| {
        if losses.files.iter().all(|loss| loss.stake == Stake::Catastrophe) {
            return;
        }
        if losses.files.iter().filter(|loss| loss.stake == Stake::Work).count()
            > foreseen::LIST_LIMIT
        {
            BeforeCall::hurry(hook);
        }
        BeforeCall::with(hook, |worktree| match worktree {
            Ok(Some(worktree)) => {
                let mut files = worktree.files();
                for loss in &mut losses.files {
                    loss.stake = stake(loss, &mut files, hook);
                }
            }
            // Nothing is known to be the agent's own, and nothing may count on a checkpoint.
            Err(_) => {
                for loss in losses.files.iter_mut().filter(|loss| counts_on_undo(loss, hook)) {
                    loss.stake = Stake::Work;
                }
            }
            Ok(None) => {}
        });
    })
}

/// Whether undo holds a copy of all that the call destroys. If saving fails, undo says so itself.
pub fn are_saved(hook: &Hook) -> bool {
    foreseen::save(hook).is_ok_and(|saved| saved.complete)
}

fn stake(loss: &Loss, files: &mut Files, hook: &Hook) -> Stake {
    match (loss.stake, files.origin(&loss.path)) {
        (Stake::Work, Origin::Made) => Stake::Scratch,
        (Stake::Work, Origin::Edited) => Stake::OwnEdits,
        (Stake::Work, Origin::Other) if restores_copy(loss, files, hook.effects()) => {
            Stake::OwnEdits
        }
        (_, Origin::Other) if counts_on_undo(loss, hook) && files.is_unprotected(&loss.path) => {
            Stake::Work
        }
        (stake, _) => stake,
    }
}

/// Whether it is an ignored file that may be work, and that passes only because it can be brought back.
fn counts_on_undo(loss: &Loss, hook: &Hook) -> bool {
    let name: &Path = hook.project.relative(&loss.path);
    loss.stake == Stake::Scratch && loss.states == States::IGNORED && !names::is_leftover(name)
}

/// Whether the file is replaced by a copy of itself from before the agent's edits.
fn restores_copy(loss: &Loss, files: &mut Files, effects: &Effects) -> bool {
    if loss.harm != Harm::Overwrite || loss.by.len() != 1 {
        return false;
    }
    let replacement =
        effects.replacements.iter().find(|(_, target)| files::resolve(target) == loss.path);
    replacement.is_some_and(|(source, _)| files.is_copy_from_before_edits(source, &loss.path))
}
