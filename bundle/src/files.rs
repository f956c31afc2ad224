//! Reading and replacing people's files without losing anything.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::text;

/// Links followed before a path counts as a loop, as in the kernel.
const LINK_LIMIT: usize = 40;

/// A missing file as `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// As [`read_text`], with every line ending as LF. For a file that is read and never written back.
pub fn read_page(path: &Path, limit: u64) -> Result<Option<String>> {
    Ok(read_text(path, limit)?.map(text::with_line_feeds))
}

/// As [`read_exactly`], without a byte-order mark.
pub fn read_text(path: &Path, limit: u64) -> Result<Option<String>> {
    let unmarked = |text: String| text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text);
    Ok(read_exactly(path, limit)?.map(unmarked))
}

/// The UTF-8 text of a regular file of at most `limit` bytes; `None` if it is missing.
pub fn read_exactly(path: &Path, limit: u64) -> Result<Option<String>> {
    let read = |(mut file, size): (File, u64)| {
        ensure!(size <= limit, "larger than the limit of {limit} bytes");
        let mut text = String::new();
        file.read_to_string(&mut text)?;
        Ok(text)
    };
    open_regular(path)?.map(read).transpose().with_context(|| unreadable(path))
}

/// A regular file, open for reading, and its size; `None` if it is missing.
pub fn open_regular(path: &Path) -> Result<Option<(File, u64)>> {
    let open = || {
        // Without O_NONBLOCK, opening a named pipe would wait for a writer.
        let opened = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path);
        let Some(file) = if_present(opened)? else {
            return Ok(None);
        };
        let metadata = file.metadata()?;
        ensure!(metadata.is_file(), "not a regular file");
        Ok(Some((file, metadata.len())))
    };
    open().with_context(|| unreadable(path))
}

pub fn unreadable(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// Replaces a file in one step, through symlinks, keeping its mode.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    replace_if(path, content, || Ok(()))
}

/// As [`replace`], unless `still_wanted` fails when asked at the last moment.
pub fn replace_if(
    path: &Path,
    content: impl AsRef<[u8]>,
    still_wanted: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let write = || -> Result<()> {
        let target = resolve(path);
        let folder = target.parent().context("it is the root folder")?;
        fs_err::create_dir_all(folder)?;
        let usual_mode = PermissionsExt::from_mode(0o666);
        let mut draft = tempfile::Builder::new().permissions(usual_mode).tempfile_in(folder)?;
        if let Some(existing) = if_present(target.metadata())? {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        draft.write_all(content.as_ref())?;
        draft.as_file().sync_data()?;
        still_wanted()?;
        draft.persist(&target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Where a path leads once `..` and symlinks are followed. It need not exist, nor need a link's target.
pub fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    resolve_from(PathBuf::new(), &path, &mut { LINK_LIMIT })
}

/// The same, but a link at the end is not followed, as when it is deleted.
pub fn resolve_parent(path: &Path) -> PathBuf {
    let parts = path.parent().zip(path.file_name());
    parts.map_or_else(|| resolve(path), |(folder, name)| resolve(folder).join(name))
}

fn resolve_from(mut resolved: PathBuf, rest: &Path, links_left: &mut usize) -> PathBuf {
    for part in rest.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            Component::RootDir | Component::Prefix(_) => resolved.push(part),
            Component::Normal(name) => {
                resolved.push(name);
                if let (1.., Ok(target)) = (*links_left, resolved.read_link()) {
                    *links_left -= 1;
                    resolved.pop();
                    resolved = resolve_from(resolved, &target, links_left);
                }
            }
        }
    }
    resolved
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn resolve_follows_dangling_links_and_survives_loops() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        symlink("missing/deep", root.join("link")).unwrap();
        symlink("loop", root.join("loop")).unwrap();
        assert_eq!(resolve(&root.join("link/../new")), root.join("missing/new"));
        assert_eq!(resolve(&root.join("loop")), root.join("loop"));
    }

    #[test]
    fn replace_writes_through_a_link_and_keeps_the_mode() {
        let scratch = tempfile::tempdir().unwrap();
        let (link, target) = (scratch.path().join("link"), scratch.path().join("target"));
        std::fs::write(&target, "old").unwrap();
        std::fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
        symlink(&target, &link).unwrap();
        replace(&link, "new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(std::fs::read_to_string(&target).unwrap(), "new");
        assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}
