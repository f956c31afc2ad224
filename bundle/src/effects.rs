//! What a tool call does, worked out once for all handlers.

use std::path::{Path, PathBuf};

use crate::event::Action;
use crate::hook::Hook;

#[derive(Debug, Default)]
pub struct Effects {
    changed: Vec<PathBuf>,
}

impl Effects {
    /// The absolute paths that the call writes or deletes.
    pub fn changed_paths(&self) -> impl Iterator<Item = &Path> {
        self.changed.iter().map(PathBuf::as_path)
    }
}

pub fn of(hook: &Hook) -> Effects {
    match hook.event.call().map(|call| &call.action) {
        Some(Action::Edit(edits)) => {
            Effects { changed: edits.iter().map(|edit| edit.path.clone()).collect() }
        }
        _ => Effects::default(),
    }
}
