//! Which local files a call destroys that git cannot restore.

use std::path::PathBuf;

use anyhow::Result;

use super::Effects;
use crate::hook::Hook;

#[derive(Debug, Default)]
pub struct Losses {
    /// Build output, caches, temp files and committed files are left out.
    pub files: Vec<Loss>,
}

#[derive(Debug)]
pub struct Loss {
    /// A file, a symlink or a whole folder, of any size. Its parent folders are resolved.
    pub path: PathBuf,
    pub stake: Stake,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stake {
    /// Made in this session, or ignored by git. Worth saving, but not worth a question.
    Scratch,
    /// Only this session's edits set it apart from what git has.
    OwnEdits,
    /// Somebody's work.
    Work,
    /// The home folder or the system, which no undo could hold.
    Catastrophe,
}

pub fn of(_effects: &Effects, _hook: &Hook) -> Result<Losses> {
    Ok(Losses::default())
}
