//! The projects that have state, and joining two of them by hand.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;

use super::all_states;
use super::registry::Registry;
use crate::files;
use crate::state::Folder;

pub struct Known {
    pub id: String,
    pub state: Folder,
    /// Its work trees, the one seen last first. Version 0.1.0 recorded none.
    pub folders: Vec<PathBuf>,
    pub remote: Option<String>,
    pub last_used: Timestamp,
}

/// Every project that has state, the one used last first.
pub fn known() -> Result<Vec<Known>> {
    let states = all_states()?;
    let mut projects = Vec::new();
    for state in states.children()? {
        projects.push(Known {
            id: state.path().file_name().unwrap_or_default().to_string_lossy().into_owned(),
            last_used: fs_err::metadata(state.path())?.modified()?.try_into()?,
            state,
            folders: Vec::new(),
            remote: None,
        });
    }
    for record in Registry::open()?.records() {
        // The state of a project that was joined to another is a link to that one's.
        let state = files::resolve(states.child(&record.identity.project).path());
        let Some(project) = projects.iter_mut().find(|project| state.ends_with(&project.id)) else {
            continue;
        };
        if !project.folders.contains(&record.description.root) {
            project.folders.push(record.description.root);
        }
        project.remote = project.remote.take().or(record.description.remote);
        project.last_used = project.last_used.max(record.seen);
    }
    projects.sort_by_key(|project| std::cmp::Reverse(project.last_used));
    Ok(projects)
}

/// Makes `other` a name for the state `kept`, which gets its sessions. What else the two hold can
/// only be merged by its owner, beforehand, so the rest of `other` is put aside inside `kept`.
pub fn join(kept: &Folder, other: &Known) -> Result<()> {
    let kept = Folder::new(files::resolve(kept.create()?));
    let aside = kept.child("joined").create()?.join(&other.id);
    fs_err::rename(other.state.path(), &aside)?;
    let name = kept.path().file_name().map_or(kept.path(), Path::new);
    fs_err::os::unix::fs::symlink(name, other.state.path())?;
    let sessions = super::sessions_in(&kept);
    for session in super::sessions_in(&Folder::new(aside)).children()? {
        let target = sessions.create()?.join(session.path().file_name().unwrap_or_default());
        if !target.exists() {
            fs_err::rename(session.path(), target)?;
        }
    }
    Ok(())
}
