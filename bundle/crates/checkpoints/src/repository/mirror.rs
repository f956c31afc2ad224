//! A second copy of a repository's own folder, so that committed files and unpushed history
//! survive `rm -rf .git` and a rewrite that prunes them.
//!
//! Git never changes an object file, so those are hard links, which take no room. They are copied
//! where there are few, or where the store is on another disk. All else in the folder is copied.

use std::fs::File;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use hookwright_base::files;
use hookwright_base::state::Folder;
use walkdir::{DirEntry, WalkDir};

use super::Mirrored;
use crate::version::{self, SECOND, Status, Time};

pub const FOLDER: &str = "mirrors";
/// Git packs its loose objects long before there are this many in one of their 256 folders.
const LOOSE_LIMIT: usize = 80;

/// Objects are copied while there are fewer files and bytes than this.
const FEW_OBJECTS: usize = 300;
const FEW_BYTES: u64 = 2 << 20;

fn has_few_objects(source: &Path) -> bool {
    let objects = source.join("objects");
    WalkDir::new(&objects).into_iter().nth(FEW_OBJECTS).is_none() && size_of(&objects) < FEW_BYTES
}

/// Makes a new file with at most `mode`, and keeps a submodule's hook executable.
fn copy(from: &Path, to: &Path, mode: u32) -> std::io::Result<()> {
    let mut from = File::open(from)?;
    let mode = if from.metadata()?.mode() & 0o100 == 0 { mode & 0o666 } else { mode };
    std::io::copy(&mut from, &mut File::options().write(true).create_new(true).mode(mode).open(to)?)
        .map(drop)
}

fn is_object(path: &Path) -> bool {
    path.starts_with("objects") && !path.starts_with("objects/info")
}

/// Submodules have mirrors of their own, hooks are saved as files, and the rest is temporary or
/// can be fetched again.
fn is_wanted(entry: &DirEntry) -> bool {
    let name = entry.file_name().as_encoded_bytes();
    let is_elsewhere = entry.depth() == 1
        && [&b"modules"[..], b"lfs", b"annex", b"pristine", b"cache", b"wcache"].contains(&name);
    !(is_elsewhere
        || entry.path().ends_with(".git/hooks")
        || name.ends_with(b".lock")
        || name.ends_with(b".sample")
        || name.starts_with(b"tmp_"))
}

/// Takes over what has changed since the last pass. Where nothing can be linked, the whole must fit in `room`.
pub fn update(
    source: &Path,
    mirror: &Path,
    state: Mirrored,
    room: u64,
    until: Instant,
) -> Result<Mirrored> {
    let started = version::now();
    let since = if let Mirrored::Behind(time) = state { time - 2 * SECOND } else { 0 };
    if source.join("objects/17").read_dir().is_ok_and(|mut loose| loose.nth(LOOSE_LIMIT).is_some())
    {
        return Ok(Mirrored::TooLarge);
    }
    let can_link =
        source.join("objects").exists() && source.metadata()?.dev() == mirror.metadata()?.dev();
    if !can_link && size_of(source) > room {
        return Ok(Mirrored::TooLarge);
    }
    let (mut size, mut is_small, mut has_worked) = (None, None, false);
    let mut walk = WalkDir::new(source).into_iter().filter_entry(is_wanted);
    while let Some(entry) = walk.next() {
        // Git may remove a file at any moment.
        let Ok(entry) = entry else { continue };
        let Ok(status) = Status::of(entry.path()) else { continue };
        let path = entry.path().strip_prefix(source)?;
        let target = mirror.join(path);
        if status.is_folder() {
            if is_object(path) && entry.depth() == 2 && status.changed < since {
                walk.skip_current_dir();
            } else {
                Folder::new(target).create()?;
            }
            continue;
        }
        let kept = Status::of(&target).ok();
        let is_current = kept.is_some_and(|kept| {
            is_object(path) || (kept.size == status.size && kept.changed > status.changed)
        });
        if is_current || !entry.file_type().is_file() {
            continue;
        }
        if std::mem::replace(&mut has_worked, true) && Instant::now() > until {
            return Ok(state);
        }
        let is_linkable =
            is_object(path) && !*is_small.get_or_insert_with(|| has_few_objects(source));
        if is_linkable && std::fs::hard_link(entry.path(), &target).is_ok() {
            continue;
        }
        // A link can also fail between two mounts of one disk.
        if status.size > room
            || (is_linkable && *size.get_or_insert_with(|| size_of(source)) > room)
        {
            return Ok(Mirrored::TooLarge);
        }
        let draft = mirror.join("draft.lock");
        files::if_present(std::fs::remove_file(&draft))?;
        if files::if_present(copy(entry.path(), &draft, 0o700))?.is_some() {
            fs_err::rename(draft, target)?;
        }
    }
    remove_stale(source, mirror);
    Ok(Mirrored::Current(started))
}

fn size_of(folder: &Path) -> u64 {
    let files = WalkDir::new(folder).into_iter().filter_entry(is_wanted).flatten();
    files.filter_map(|entry| entry.metadata().ok()).map(|found| found.len()).sum()
}

/// Removes the refs and other plain files that the repository no longer has.
fn remove_stale(source: &Path, mirror: &Path) {
    let walk = WalkDir::new(mirror)
        .into_iter()
        .filter_entry(|entry| entry.depth() != 1 || entry.file_name() != "objects");
    remove_lacking(source, mirror, walk.flatten());
}

/// Removes the objects that the repository lost before that time. Until then an earlier version of
/// a file may need them. Losing its other link is what last changed an object's time.
pub fn remove_old_objects(source: &Path, mirror: &Path, before: Time) {
    let is_old =
        |entry: &DirEntry| Status::of(entry.path()).is_ok_and(|status| status.changed < before);
    // A repository that has been moved or unmounted has not lost anything.
    if source.join("objects").exists() {
        remove_lacking(
            source,
            mirror,
            WalkDir::new(mirror.join("objects")).into_iter().flatten().filter(is_old),
        );
    }
}

fn remove_lacking(source: &Path, mirror: &Path, entries: impl Iterator<Item = DirEntry>) {
    for entry in entries.filter(|entry| entry.file_type().is_file()) {
        if entry.path().strip_prefix(mirror).is_ok_and(|path| !source.join(path).exists()) {
            // One that stays is met again at the next pass.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// The bytes that only the mirror holds.
pub fn own_bytes(mirror: &Path) -> u64 {
    let found = WalkDir::new(mirror)
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.path().symlink_metadata().ok());
    found.filter(|found| found.is_file() && found.nlink() == 1).map(|found| found.len()).sum()
}

/// Puts back whatever the repository's folder lacks. HEAD goes last, so that a restore that is
/// cut short is taken up again.
pub fn restore(mirror: &Path, folder: &Path) -> Result<()> {
    let walk = WalkDir::new(mirror).sort_by_key(|entry| entry.file_name() == "HEAD");
    for entry in walk.into_iter().filter_entry(is_wanted) {
        let entry = entry?;
        let path = entry.path().strip_prefix(mirror)?;
        let target = folder.join(path);
        if entry.file_type().is_dir() {
            fs_err::create_dir_all(target)?;
        } else if target.symlink_metadata().is_err()
            && !(is_object(path) && std::fs::hard_link(entry.path(), &target).is_ok())
        {
            copy(entry.path(), &target, 0o777)?;
        }
    }
    Ok(())
}
