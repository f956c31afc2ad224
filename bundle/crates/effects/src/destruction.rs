//! What a call destroys, before anyone has asked whether it matters.

use std::path::PathBuf;

use hookwright_base::git::States;

use super::{Cause, Selection};

#[derive(Clone, Debug)]
pub struct Destruction {
    pub selection: Selection,
    pub harm: Harm,
    /// What the call has put out of harm's way by then.
    pub spared: Vec<Spared>,
    /// What the call has copied by then. Undo still saves it, since the copy may not last.
    pub backups: Vec<Spared>,
    pub by: Cause,
    /// Whether it is only a guess, which counts outside the project and nowhere else.
    pub is_guess: bool,
}

impl Destruction {
    pub fn of(selection: Selection, harm: Harm) -> Self {
        Self {
            selection,
            harm,
            spared: Vec::new(),
            backups: Vec::new(),
            by: Cause::default(),
            is_guess: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Harm {
    Delete,
    Overwrite,
    /// By git.
    Discard,
    #[strum(to_string = "move to a temp folder, which gets emptied,")]
    Abandon,
}

/// Files that have been moved, stashed or committed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spared {
    pub root: PathBuf,
    pub states: States,
}

/// A danger to something other than local files that we can name.
#[derive(Debug, PartialEq)]
pub enum Hazard {
    /// A delete of whatever some program prints.
    UnknownTarget,
    /// What would be done on another machine, such as "delete /srv".
    Remote(String),
    Disk(PathBuf),
    /// With the folder that git runs in.
    Ref(PathBuf, RefChange),
}

#[derive(Debug, PartialEq)]
pub enum RefChange {
    /// One stash, or all.
    DropStash(Option<String>),
    /// Deletes branches, or points one at the commit `kept`.
    DeleteBranches { names: Vec<String>, kept: Option<String> },
    /// Deletes a branch or a tag on a remote.
    DeleteRemote { remote: String, name: String },
    /// A push with a lease that names no branch, after a checkout of this one, if any.
    RewriteBranch(Option<String>),
}
