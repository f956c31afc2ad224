//! The projects that have state, and joining two of them by hand.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;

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

/// Makes `other` a name for the state `kept`, which gets its sessions, its queued work, and the
/// entries of its `lists`. The rest of `other` is put aside inside `kept`.
pub fn join(kept: &Folder, other: &Known, lists: &[&str]) -> Result<()> {
    let kept = Folder::new(files::resolve(kept.create()?));
    for name in lists {
        let theirs: Value = other.state.load(name)?;
        kept.update(name, |ours| add_entries(ours, theirs))?;
    }
    let aside = Folder::new(kept.child("joined").create()?.join(&other.id));
    fs_err::rename(other.state.path(), aside.path())?;
    let name = kept.path().file_name().map_or(kept.path(), Path::new);
    fs_err::os::unix::fs::symlink(name, other.state.path())?;
    for folder in aside.children()? {
        let name = folder.path().file_name().unwrap_or_default().to_string_lossy();
        if name == "sessions" || name.starts_with("queue") {
            move_what_is_new(&folder, &kept.child(&*name))?;
        }
    }
    Ok(())
}

fn move_what_is_new(from: &Folder, into: &Folder) -> Result<()> {
    for entry in fs_err::read_dir(from.path())? {
        let entry = entry?;
        let target = into.create()?.join(entry.file_name());
        if !target.exists() && target.extension().is_none_or(|extension| extension != "lock") {
            fs_err::rename(entry.path(), target)?;
        }
    }
    Ok(())
}

/// Theirs go first, so that of two entries that rival each other ours is the later one.
fn add_entries(ours: &mut Value, theirs: Value) {
    let is_same = |a: &Value, b: &Value| a.get("id").unwrap_or(a) == b.get("id").unwrap_or(b);
    match (ours, theirs) {
        (Value::Array(ours), Value::Array(mut theirs)) => {
            theirs.retain(|entry| !ours.iter().any(|own| is_same(own, entry)));
            ours.splice(..0, theirs);
        }
        (Value::Object(ours), Value::Object(theirs)) => {
            for (key, value) in theirs {
                add_entries(ours.entry(key).or_insert(Value::Null), value);
            }
        }
        (ours @ Value::Null, theirs) => *ours = theirs,
        _ => {}
    }
}
