//! Writes folders, files and links back to the disk.

use crate::store::Reader;
use crate::store::table::{self};
use crate::version::Version;
use anyhow::{Context, Result, ensure};
use hookwright_base::files;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

/// Makes folders, and never follows a link out of the work tree.
pub struct Folders<'a> {
    root: &'a Path,
    pub known: HashSet<OsString>,
}

impl<'a> Folders<'a> {
    pub fn of(root: &'a Path) -> Self {
        Self { root, known: HashSet::new() }
    }

    pub fn make(&mut self, folder: &OsStr) -> Result<()> {
        if self.known.contains(folder) {
            return Ok(());
        }
        if folder.is_empty() {
            fs_err::create_dir_all(self.root)?;
        } else {
            self.make(table::split(folder).0)?;
            let path = self.root.join(folder);
            match files::if_present(path.symlink_metadata())? {
                Some(found) => {
                    ensure!(found.is_dir(), "{} is no longer a folder", folder.display());
                }
                None => fs_err::create_dir(path)?,
            }
        }
        self.known.insert(folder.to_owned());
        Ok(())
    }
}

/// Puts a file or a link at a path in one step. A link that is there is replaced, not followed.
pub fn put(reader: &Reader, version: &Version, path: &Path) -> Result<()> {
    if version.is_link() {
        let target = reader.read(version, path)?;
        let mut drafts = tempfile::Builder::new();
        let draft = drafts
            .prefix(".hookwright-draft")
            .make_in(path.parent().context("it is the root folder")?, |draft| {
                std::os::unix::fs::symlink(OsStr::from_bytes(&target), draft)
            })?;
        return Ok(draft.persist(path).map_err(|failed| failed.error)?);
    }
    // A small file in an empty place needs no draft, which halves the time for a great many.
    if let Some(content) =
        version.id.map(|id| reader.small(id, version.size)).transpose()?.flatten()
        && let Ok(mut file) = File::options().write(true).create_new(true).mode(0o600).open(path)
    {
        let written = file
            .write_all(&content)
            .and_then(|()| file.set_permissions(Permissions::from_mode(version.permissions())));
        if written.is_err() {
            std::fs::remove_file(path)?;
        }
        return Ok(written?);
    }
    files::with_draft(path, 0o600, &[], |draft| {
        reader.copy(version, path, draft.path())?;
        draft.as_file().set_permissions(Permissions::from_mode(version.permissions()))?;
        files::put(draft, path)
    })
}
