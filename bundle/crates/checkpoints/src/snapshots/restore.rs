//! Puts the files of a snapshot back, after saving whatever stands in their place.

use std::fs::Permissions;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hookwright_base::{files, text};

use super::{Budget, Capture, Content, Entry, Snapshot, Store};
use crate::Settings;
use crate::store::Reader;
use crate::version::Id;
use crate::worktree::Worktree;

impl Entry {
    /// Whether the disk holds something else, or nothing.
    pub fn differs(&self) -> bool {
        let Ok(found) = self.path.symlink_metadata() else {
            return true;
        };
        let is_alike = |size: &u64, mode: &u32| {
            found.is_file()
                && found.len() == *size
                && (found.permissions().mode() ^ mode).trailing_zeros() >= 12
        };
        match &self.content {
            Content::Folder { .. } => !found.is_dir(),
            Content::Link(target) => !self.path.read_link().is_ok_and(|present| present == *target),
            Content::File { digest, size, mode } => {
                !(is_alike(size, mode)
                    && std::fs::read(&self.path).is_ok_and(|bytes| text::digest(bytes) == *digest))
            }
            Content::Checkpointed { id, size, mode } => {
                let present = match self.path.read_link() {
                    Ok(target) => Some(Id::of(target.as_os_str().as_bytes())),
                    Err(_) if is_alike(size, mode) => Id::of_file(&self.path).ok(),
                    Err(_) => None,
                };
                present.is_none_or(|present| present.to_string() != *id)
            }
        }
    }
}

/// A snapshot, with the means to read its files.
pub struct Source<'a> {
    store: &'a Store,
    snapshot: &'a Snapshot,
    settings: Settings,
    reader: Option<Reader>,
}

impl<'a> Source<'a> {
    pub fn new(store: &'a Store, snapshot: &'a Snapshot, settings: Settings) -> Result<Self> {
        let worktree = store
            .checkpoints_of(snapshot)
            .map(|folder| Worktree::read(&folder, &snapshot.project, settings));
        let reader =
            worktree.transpose()?.flatten().map(|worktree| worktree.reader()).transpose()?;
        Ok(Self { store, snapshot, settings, reader })
    }

    fn reader(&self) -> Result<&Reader> {
        self.reader.as_ref().context("there is no copy of it any more")
    }

    /// A file's content, or a link's target.
    pub fn read(&self, entry: &Entry) -> Result<Vec<u8>> {
        match (&entry.content, entry.content.version()) {
            (_, Some(version)) => self.reader()?.read(&version, &entry.path),
            (Content::File { digest, .. }, _) => self.store.get(digest),
            (Content::Link(target), _) => Ok(target.as_os_str().as_bytes().to_vec()),
            _ => Ok(Vec::new()),
        }
    }

    /// Restores some entries. Gives the number of the snapshot of what they replaced, if anything.
    pub fn restore(&mut self, entries: &[&Entry], cause: String) -> Result<Option<u64>> {
        let mut replaced = Capture::new(self.store, None, self.settings.names, Budget::UNLIMITED);
        let complete = replaced.add_all(entries.iter().map(|entry| entry.path.as_path()))?;
        ensure!(complete, "nothing was restored, since a file in the way cannot be read and saved");
        let replaced = self.store.draft(cause, &self.snapshot.project, None, replaced.entries);
        let replaced = self.store.add(replaced, self.settings.keep)?;
        let mut failures = Vec::new();
        for (place, entry) in entries.iter().enumerate() {
            if let Some(reader) = &mut self.reader {
                reader.fetch_ahead(
                    entries[place..].iter().map_while(|entry| entry.content.version()),
                );
            }
            if let Err(error) = self.put_back(entry) {
                failures.push(format!("{}: {error:#}", entry.path.display()));
            }
        }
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

    fn put_back(&self, Entry { path, content }: &Entry) -> Result<()> {
        fs_err::create_dir_all(path.parent().context("it is the root folder")?)?;
        if path.is_dir() || !matches!(content, Content::File { .. } | Content::Checkpointed { .. })
        {
            remove(path)?;
        }
        match content {
            Content::Folder { .. } => fs_err::create_dir(path)?,
            Content::Link(target) => fs_err::os::unix::fs::symlink(target, path)?,
            Content::File { digest, mode, .. } => {
                files::with_draft(path, *mode, &self.store.get(digest)?, |draft| {
                    draft.as_file().set_permissions(Permissions::from_mode(*mode))?;
                    files::put(draft, path)
                })?;
            }
            Content::Checkpointed { .. } => {
                crate::restore::put(
                    self.reader()?,
                    &content.version().context("it is no file")?,
                    path,
                )?;
            }
        }
        Ok(())
    }
}

fn remove(path: &Path) -> std::io::Result<()> {
    match files::if_present(path.symlink_metadata())? {
        Some(found) if found.is_dir() => fs_err::remove_dir_all(path),
        Some(_) => fs_err::remove_file(path),
        None => Ok(()),
    }
}
