//! Keeps all of a work tree that git cannot give back, so that nothing is lost whatever destroys
//! it. A checkpoint compares the disk with a table of what was last seen, copies what is new, and
//! logs each change with who made it. From that log a turn is undone or redone, and from the table
//! the guards learn which files are the agent's own. Numbered snapshots name sets of saved files,
//! in or outside a project. The crate knows no agent and no handler, and writes nothing in a
//! repository unless it is asked to restore.

mod authorship;
mod history;
mod losses;
mod outside;
mod prune;
mod repository;
mod restore;
mod scan;
mod sessions;
pub mod snapshots;
mod store;
#[cfg(test)]
mod tests;
mod version;
mod worktree;

use std::path::Path;
use std::time::Duration;

pub use authorship::Origin;
pub use history::{Start, Step, Turn};
pub use losses::{Harm, Lost};
pub use prune::prune;
pub use restore::Restored;
pub use scan::Scope;
pub use sessions::{Call, Gap, Outcome};
pub use store::Reader;
pub use version::{Id, Version};
pub use worktree::{Files, Worktree};

pub const MEGABYTE: u64 = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// False to only see what changes, in a store of its own, and copy nothing.
    pub copies: bool,
    /// How long a change can be undone.
    pub keep: Duration,
    /// The bytes that one checkpoint or snapshot may copy, and so the largest file that is saved.
    pub call_limit: u64,
    /// The bytes that all projects' copies may take.
    pub store_limit: u64,
    /// A work tree with at most this many files is checked in full after each command too.
    pub small_tree: u64,
    pub names: Names,
    /// Whether a session of its own is at work in this nested checkout.
    pub is_in_use: fn(&Path) -> bool,
}

/// What a name says about a file's worth. Each test is given a path from the top of the project.
#[derive(Clone, Copy, Debug)]
pub struct Names {
    pub is_cache: fn(&Path) -> bool,
    pub is_build_output: fn(&Path) -> bool,
    pub is_leftover: fn(&Path) -> bool,
    /// Data and secrets, which count as work even among build output.
    pub is_precious: fn(&Path) -> bool,
    /// Notes and settings, which count as work even where git ignores them.
    pub is_handwritten: fn(&Path) -> bool,
}
