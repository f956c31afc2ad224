//! What the event's tool call does, worked out once for all handlers.

use std::path::Path;

use hookwright_agents::event::{Action, Change, FileEdit};
use hookwright_effects::{Destruction, Effects, Harm, Selection, Write, WriteMode, shell};

use crate::hook::Hook;
use crate::journal::touched;

pub fn of(hook: &Hook) -> Effects {
    let mut effects = Effects::default();
    let Some(call) = hook.event.call() else {
        return effects;
    };
    match &call.action {
        Action::Shell { command, cwd } => {
            let session = hook.session();
            let is_own_script = |path: &Path| {
                session.as_ref().is_ok_and(|session| touched::is_own_script(session, path))
            };
            shell::evaluate(command, cwd, &is_own_script, &mut effects);
        }
        Action::Edit(edits) => {
            for edit in edits {
                add_edit(&mut effects, edit);
            }
        }
        Action::Read(path) | Action::Search(path) => effects.reads.push(path.clone()),
        _ => {}
    }
    effects
}

fn add_edit(effects: &mut Effects, FileEdit { path, change }: &FileEdit) {
    let (path, mode, content) = match change {
        Change::Write { content } => (path, WriteMode::Overwrite, Some(content)),
        Change::Replace { new, .. } => (path, WriteMode::Edit, Some(new)),
        Change::Delete => {
            let selection = Selection::of(path.clone()).shallow();
            effects.destructions.push(Destruction::of(selection, Harm::Delete));
            return effects.deletes.push(path.clone());
        }
        Change::MoveTo(destination) => {
            effects.deletes.push(path.clone());
            effects.moves.push((path.clone(), destination.clone()));
            (destination, WriteMode::Overwrite, None)
        }
    };
    effects.writes.push(Write { path: path.clone(), mode, content: content.cloned() });
}
