//! Tells a store's errors apart, and sets a corrupt store aside.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use hookwright_base::files;
use hookwright_base::state::{self, Folder};
use rusqlite::ErrorCode;

use super::beside;

pub fn is_busy(error: &anyhow::Error) -> bool {
    code(error) == Some(ErrorCode::DatabaseBusy)
}

/// Whether an error is the store's own, and not that of what was being put into it.
pub fn is_own_fault(error: &anyhow::Error) -> bool {
    error.is::<rusqlite::Error>()
}

pub(super) fn is_corrupt(error: &anyhow::Error) -> bool {
    matches!(code(error), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

/// For damage inside a value, which SQLite cannot see.
pub fn damaged() -> anyhow::Error {
    rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT), None)
        .into()
}

/// The corrupt stores that were set aside in a folder, and their logs.
pub fn kept_copies(folder: &Folder) -> Result<Vec<PathBuf>> {
    let entries =
        files::if_present(fs_err::read_dir(folder.path()))?.into_iter().flatten().flatten();
    let kept = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("memory.db.corrupt-"));
    Ok(kept.map(|entry| entry.path()).collect())
}

pub(super) fn code(error: &anyhow::Error) -> Option<ErrorCode> {
    error.downcast_ref::<rusqlite::Error>()?.sqlite_error_code()
}

/// Gives the error to report.
pub(super) fn set_aside(file: &Path, inode: u64) -> Result<anyhow::Error> {
    if !file.metadata().is_ok_and(|now| now.ino() == inode) {
        return Ok(anyhow!("{} was corrupt and has been set aside", file.display()));
    }
    let kept = state::set_aside(file).context("cannot set a corrupt store aside")?;
    files::if_present(fs_err::rename(beside(file, "-wal"), beside(&kept, "-wal")))?;
    files::if_present(fs_err::remove_file(beside(file, "-shm")))?;
    let program = hookwright_base::places::own_command();
    let advice = format!("`{program} memory import` fills the new one from the transcripts");
    Ok(anyhow!("the store was corrupt and is kept as {}; {advice}", kept.display()))
}
