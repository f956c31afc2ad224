//! What the event's tool call does, worked out once for all handlers.

use std::path::Path;

use hookwright_agents::Sender;
use hookwright_agents::event::{Action, Change, FileEdit};
use hookwright_effects::shell::{self, Dialect, Setting};
use hookwright_effects::{Destruction, Effects, Harm, Selection, Write, WriteMode, mcp};

use crate::hook::Hook;
use crate::services::scripts;

pub fn of(hook: &Hook, rewritten_command: Option<&str>) -> Effects {
    let mut effects = Effects::default();
    let Some(call) = hook.event.call() else {
        return effects;
    };
    let is_own_script = |path: &Path| scripts::is_own(hook, path);
    let setting = Setting {
        dialect: dialect(hook.event.sender()),
        is_own_script: &is_own_script,
        ..Setting::at(&hook.event.cwd)
    };
    match &call.action {
        Action::Shell { command, cwd } => {
            for command in std::iter::once(command.as_str()).chain(rewritten_command) {
                shell::evaluate(command, Setting { cwd, ..setting }, &mut effects);
            }
        }
        Action::Mcp { server, tool } => {
            mcp::evaluate(server, tool, &call.input, setting, &mut effects);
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

fn dialect(sender: Sender) -> Dialect {
    match sender.protocol().shell() {
        Some(shell) if shell.ends_with("zsh") => Dialect::Zsh,
        _ => Dialect::Bash,
    }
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
