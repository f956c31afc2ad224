//! A record of each time that undo put files back, for `stats`.

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::state::Folder;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub const DOCUMENT: &str = "restores.json";

#[derive(Serialize, Deserialize)]
pub struct Restore {
    pub at: Timestamp,
    pub files: usize,
}

/// The files are back by now, so a record that cannot be written is no reason to fail.
pub fn record(project: &Project, files: usize) {
    if let Ok(state) = project.state() {
        let restore = Restore { at: Timestamp::now(), files };
        let _ = state.update(DOCUMENT, |restores: &mut Vec<Restore>| restores.push(restore));
    }
}

pub fn all(project_state: &Folder) -> Result<Vec<Restore>> {
    project_state.load(DOCUMENT)
}
