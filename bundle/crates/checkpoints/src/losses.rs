//! Which changes destroy work, as opposed to editing it or cleaning up.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Names;
use crate::authorship::{Culprit, Moves, Owner};
use crate::scan::Difference;
use crate::store::table::{self, Entry, Kept};
use crate::version::Version;

/// A file of at least this size counts as emptied when less than a tenth of it is left.
const SUBSTANTIAL: u64 = 500;
/// Compilers write these wherever they are told to, and not only in folders named for it.
const COMPILED: [&str; 12] =
    ["a", "dll", "dylib", "exe", "lib", "map", "obj", "pdb", "rlib", "rmeta", "so", "wasm"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Harm {
    Deleted,
    Emptied,
    /// It is again as committed.
    Reverted,
    /// Another file was moved over it.
    Replaced,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lost {
    /// From the top of the work tree.
    pub path: OsString,
    pub harm: Harm,
    /// What it was. A folder stands for a repository's history, or for files that were too many to watch.
    pub version: Version,
    pub is_saved: bool,
    /// Whether the agent wrote it, in an earlier turn.
    pub is_agents: bool,
    /// How many files a person was asked about before the call.
    pub asked_about: Option<usize>,
}

pub fn harm(change: &Difference, moves: &Moves) -> Option<Harm> {
    let before = change.before.as_ref()?;
    let Some(after) = &change.after else { return Some(Harm::Deleted) };
    let (old, new) = (before.version.size, after.version.size);
    if change.keeps_content() {
        None
    } else if after.owner == Owner::Committed && before.owner != Owner::Committed {
        Some(Harm::Reverted)
    } else if (new == 0 && old > 0) || (old >= SUBSTANTIAL && new < old / 10) {
        Some(Harm::Emptied)
    } else {
        moves.source(after).map(|_| Harm::Replaced)
    }
}

/// Whether somebody would miss what was at this path, if the culprit's call destroyed it in `turn`.
pub fn was_work(change: &Difference, culprit: &Culprit, turn: u64, names: &Names) -> bool {
    let Some(before) = &change.before else { return false };
    let is_missed = match before.owner {
        Owner::Committed => false,
        // What the model wrote in an earlier turn has been handed over.
        Owner::Made { session, typed_in } | Owner::Edited { session, typed_in }
            if session == culprit.session =>
        {
            !culprit.is_file_tool && typed_in.is_some_and(|typed_in| typed_in != turn)
        }
        _ => true,
    };
    is_missed && has_worth(Path::new(&change.path), before, change.is_output, names)
}

fn has_worth(path: &Path, entry: &Entry, is_output: bool, names: &Names) -> bool {
    if entry.version.is_folder() {
        return entry.kept == Kept::TooLarge;
    }
    let name = Path::new(table::split(path.as_os_str()).1);
    if entry.version.size == 0 || entry.kept == Kept::LeftOut || name == ".git" {
        return false;
    }
    let is_compiled =
        name.extension().is_some_and(|ending| COMPILED.iter().any(|compiled| ending == *compiled));
    let is_waste = is_output || is_compiled || (names.is_leftover)(name);
    entry.committed.is_some()
        || !is_waste
        || (is_output && !(names.is_cache)(path) && (names.is_precious)(path))
}
