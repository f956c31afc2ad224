//! Which changes destroy work, as opposed to editing it or cleaning up.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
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

/// People keep these in build folders, but for those that packaging copies there.
const DOCUMENTS: [&str; 6] = ["csv", "docx", "ipynb", "md", "tsv", "xlsx"];
const COPIED_IN: [&str; 3] = ["CHANGELOG", "LICENSE", "README"];
/// In a build folder these are products too.
const BUNDLED: [&str; 20] = [
    "aar", "apk", "cjs", "css", "d", "gz", "html", "ipa", "jar", "js", "json", "log", "mjs",
    "pack", "pch", "tar", "tgz", "war", "whl", "xml",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Harm {
    Deleted,
    Emptied,
    /// It is again as committed.
    Reverted,
    /// Another file was moved over it.
    Replaced,
    /// Git's index held a version that no file does, and has dropped it.
    Unstaged,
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
    if entry.committed.is_some() {
        return true;
    }
    if is_output {
        let is_backup = path.iter().any(|folder| folder.as_encoded_bytes().starts_with(b"backup"));
        return is_backup || (is_valued(name, names) && !(names.is_cache)(path));
    }
    !(names.is_leftover)(name) || has_ending(name, &["bak"])
}

/// Whether a file with this name is somebody's even in a build folder.
pub fn is_valued(name: &Path, names: &Names) -> bool {
    let is_copied_in =
        COPIED_IN.iter().any(|stem| name.file_stem().is_some_and(|found| found == *stem));
    ((names.is_precious)(name) || (has_ending(name, &DOCUMENTS) && !is_copied_in))
        && !is_built(name, 0)
}

fn has_ending(name: &Path, endings: &[&str]) -> bool {
    name.extension().is_some_and(|ending| endings.iter().any(|known| ending == *known))
}

/// Whether a file in a build folder is of a kind that builds make.
pub fn is_built(name: &Path, mode: u32) -> bool {
    mode & 0o100 != 0 || has_ending(name, &COMPILED) || has_ending(name, &BUNDLED)
}

/// The losses that are a tool's own files if git ignores them: compiled ones, those in a temp
/// folder, and bundles beside which the same call has written new files or removed compiled ones.
pub fn maybe_generated<'a>(
    lost: impl Iterator<Item = &'a Lost>,
    changes: &[Difference],
    names: &Names,
) -> Vec<&'a OsStr> {
    let is_sign = |change: &&Difference| {
        let is_new_file = change.before.is_none()
            && change.after.as_ref().is_some_and(|after| !after.version.is_folder());
        is_new_file || has_ending(change.path.as_ref(), &COMPILED)
    };
    let folders: HashSet<&OsStr> =
        changes.iter().filter(is_sign).map(|change| table::split(&change.path).0).collect();
    let is_plain = |path: &&OsStr| {
        let (folder, name) = table::split(path);
        let is_built = is_built(name.as_ref(), 0);
        let is_temp = (names.is_leftover)(folder.as_ref())
            && (is_built || Path::new(name).extension().is_none());
        let is_tools = is_temp
            || has_ending(name.as_ref(), &COMPILED)
            || (is_built && !folder.is_empty() && folders.contains(folder));
        is_tools && !(names.is_precious)(path.as_ref()) && !(names.is_handwritten)(name.as_ref())
    };
    lost.map(|lost| lost.path.as_os_str()).filter(is_plain).collect()
}
