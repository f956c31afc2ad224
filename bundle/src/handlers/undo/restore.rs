//! Puts saved files back, after saving whatever stands in their place.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hookwright_base::{files, text};

use super::Settings;
use super::capture::{Budget, Capture};
use super::store::{Content, Entry, Snapshot, Store};

impl Entry {
    /// Whether the disk holds something else, or nothing.
    pub fn differs(&self) -> bool {
        let Ok(found) = self.path.symlink_metadata() else {
            return true;
        };
        match &self.content {
            Content::Folder { .. } => !found.is_dir(),
            Content::Link(target) => !self.path.read_link().is_ok_and(|it| it == *target),
            Content::File { digest, size, mode } => {
                let is_alike = found.is_file()
                    && found.len() == *size
                    && found.permissions().mode() & 0o7777 == *mode;
                !(is_alike && std::fs::read(&self.path).is_ok_and(|it| text::digest(it) == *digest))
            }
        }
    }
}

/// Restores some entries of a snapshot. Gives the snapshot of what they replaced, if anything.
pub fn restore(
    store: &Store,
    snapshot: &Snapshot,
    entries: &[&Entry],
    settings: &Settings,
) -> Result<Option<u64>> {
    let mut replaced = Capture::new(store, Budget::UNLIMITED);
    let complete = replaced.add_all(entries.iter().map(|entry| entry.path.as_path()))?;
    ensure!(complete, "nothing was restored, since a file in the way cannot be read and saved");
    // Making room could remove the very snapshot that is being restored.
    let roomy = Settings { store_limit_mb: u64::MAX, ..*settings };
    let cause = format!("before undo restore {}", snapshot.id);
    let replaced = store.add(cause, &snapshot.project, replaced.entries, &roomy)?;
    let failure = |entry: &&Entry| {
        put_back(store, entry).err().map(|error| format!("{}: {error:#}", entry.path.display()))
    };
    let failures: Vec<String> = entries.iter().filter_map(failure).collect();
    // Last, since a read-only folder would take no files.
    for Entry { path, content } in entries.iter().rev() {
        if let Content::Folder { mode } = content
            && path.is_dir()
        {
            fs_err::set_permissions(path, Permissions::from_mode(*mode))?;
        }
    }
    ensure!(failures.is_empty(), "all was restored but:\n{}", failures.join("\n"));
    Ok(replaced)
}

fn put_back(store: &Store, Entry { path, content }: &Entry) -> Result<()> {
    let folder = path.parent().context("it is the root folder")?;
    fs_err::create_dir_all(folder)?;
    match content {
        Content::Folder { .. } => {
            remove(path)?;
            fs_err::create_dir(path)?;
        }
        Content::Link(target) => {
            remove(path)?;
            fs_err::os::unix::fs::symlink(target, path)?;
        }
        Content::File { digest, mode, .. } => {
            files::with_draft(path, *mode, &store.get(digest)?, |draft| {
                draft.as_file().set_permissions(Permissions::from_mode(*mode))?;
                if path.is_dir() {
                    remove(path)?;
                }
                files::put(draft, path)
            })?;
        }
    }
    Ok(())
}

fn remove(path: &Path) -> std::io::Result<()> {
    match files::if_present(path.symlink_metadata())? {
        Some(found) if found.is_dir() => fs_err::remove_dir_all(path),
        Some(_) => fs_err::remove_file(path),
        None => Ok(()),
    }
}
