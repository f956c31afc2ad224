//! Reading and replacing people's files without losing anything.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::text;

/// Links followed before a path counts as a loop, as in the kernel.
const LINK_LIMIT: usize = 40;
const DRAFT: &str = ".hookwright-draft";
/// Of a new file, before the umask.
pub const USUAL_MODE: u32 = 0o666;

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

/// Whether other machines may use the folder too, so that shared memory does not reach them all.
pub fn is_on_network(folder: &Path) -> bool {
    let Ok(system) = rustix::fs::statfs(folder) else { return false };
    #[cfg(target_os = "linux")]
    {
        // NFS, SMB in its three versions, AFS twice, Ceph, Lustre, GPFS, GFS2, OCFS2, 9P and FUSE.
        const SHARED: &[u32] = &[
            0x6969,
            0x517b,
            0xff53_4d42,
            0xfe53_4d42,
            0x5346_414f,
            0x6b41_4653,
            0x00c3_6400,
            0x0bd0_0bd0,
            0x4750_4653,
            0x0116_1970,
            0x7461_636f,
            0x0102_1997,
            0x6573_5546,
        ];
        SHARED.contains(&(system.f_type as u32))
    }
    #[cfg(not(target_os = "linux"))]
    {
        system.f_flags & libc::MNT_LOCAL as u32 == 0
    }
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
        let existing = if_present(target.metadata())?;
        let mode = existing.as_ref().map_or(USUAL_MODE, |status| status.permissions().mode());
        with_draft(&target, mode, content.as_ref(), |draft| {
            if let Some(existing) = existing {
                draft.as_file().set_permissions(existing.permissions())?;
            }
            draft.as_file().sync_data()?;
            still_wanted()?;
            put(draft, &target)
        })
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a whole new file in one step, and never over another.
pub fn create(path: &Path, content: &str, mode: u32) -> Result<()> {
    let created = with_draft(path, mode, content.as_bytes(), |draft| {
        draft.as_file().sync_data()?;
        Ok(draft.persist_noclobber(path).map(drop).map_err(|failed| failed.error)?)
    });
    created.with_context(|| format!("cannot create {}", path.display()))
}

/// Writes `content` to a draft beside `path`, for `finish` to rename. The umask applies to `mode`.
///
/// Whoever locks the folder uses one fixed name, and so clears the draft of a writer that was killed.
pub fn with_draft(
    path: &Path,
    mode: u32,
    content: &[u8],
    finish: impl FnOnce(NamedTempFile) -> Result<()>,
) -> Result<()> {
    let folder = path.parent().context("it is the root folder")?;
    fs_err::create_dir_all(folder)?;
    let turn = File::open(folder).ok().filter(|folder| folder.try_lock().is_ok());
    let mut builder = tempfile::Builder::new();
    builder.prefix(DRAFT).permissions(PermissionsExt::from_mode(mode));
    if turn.is_some() && if_present(std::fs::remove_file(folder.join(DRAFT))).is_ok() {
        builder.rand_bytes(0);
    }
    let mut draft = builder.tempfile_in(folder)?;
    draft.as_file_mut().write_all(content)?;
    finish(draft)
}

/// Closes a draft and renames it over `path`. Linux refuses to run a program that is open for writing.
pub fn put(draft: NamedTempFile, path: &Path) -> Result<()> {
    Ok(draft.into_temp_path().persist(path).map_err(|failed| failed.error)?)
}

/// Where a path leads once `..` and symlinks are followed. It need not exist, nor need a link's target.
/// On a disk that ignores case, it comes back spelled as the disk has it.
pub fn resolve(path: &Path) -> PathBuf {
    crate::spelling::as_on_disk(follow_links(path))
}

fn follow_links(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    resolve_from(PathBuf::new(), &path, &mut { LINK_LIMIT })
}

/// The same, but a link at the end is not followed, as when it is deleted.
pub fn resolve_parent(path: &Path) -> PathBuf {
    let parts = path.parent().zip(path.file_name());
    parts.map_or_else(
        || resolve(path),
        |(folder, name)| crate::spelling::as_on_disk(follow_links(folder).join(name)),
    )
}

/// Without `.` and `..`, and without a look at the disk.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            tidy.pop();
        } else {
            tidy.push(part);
        }
    }
    tidy
}

fn resolve_from(mut resolved: PathBuf, rest: &Path, links_left: &mut usize) -> PathBuf {
    for part in rest.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            Component::RootDir | Component::Prefix(_) => resolved.push(part),
            Component::Normal(name) => {
                resolved.push(name);
                // The kernel refuses a longer path, and copying it at each step would be quadratic.
                let may_ask =
                    *links_left > 0 && resolved.as_os_str().len() < libc::PATH_MAX as usize;
                if may_ask && let Ok(target) = resolved.read_link() {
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
    fn the_draft_of_a_killed_writer_is_cleared_and_that_of_a_live_one_is_not() {
        let scratch = tempfile::tempdir().unwrap();
        let (slow, quick) = (scratch.path().join("slow"), scratch.path().join("quick"));
        with_draft(&slow, USUAL_MODE, b"half", |draft| Ok(draft.keep().map(drop)?)).unwrap();
        replace_if(&slow, "slow", || create(&quick, "quick", USUAL_MODE)).unwrap();
        assert_eq!(std::fs::read_to_string(&slow).unwrap(), "slow");
        assert_eq!(std::fs::read_to_string(&quick).unwrap(), "quick");
        assert_eq!(scratch.path().read_dir().unwrap().count(), 2);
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
