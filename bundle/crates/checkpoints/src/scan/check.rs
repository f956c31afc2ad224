//! Compares the table with the disk. This is nearly all that a checkpoint costs: one `stat` for
//! each file, relative to its open folder, and no folder is listed unless its own time has changed.

use std::ffi::{OsStr, OsString};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::fs::{AtFlags, Mode, OFlags};

use crate::store::table::{Record, Watch};
use crate::version::Status;

/// A thread is worth starting for this many `stat` calls.
const CALLS_PER_THREAD: u64 = 1500;
const THREAD_LIMIT: usize = 8;
/// How many folders a thread takes at a time.
const BATCH: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Every folder, and the files that git does not hold.
    Uncommitted,
    All,
    /// Files without a copy are looked at again too.
    Retry,
    /// The files that wait for their copy are read.
    Backlog,
}

pub enum Stale {
    /// Names may have come or gone.
    Listing,
    Files(Vec<OsString>),
}

/// The folders that differ, each before those below it. `calls` is about how much there is to do.
pub fn stale_folders(
    root: &OwnedFd,
    records: &[Record],
    depth: Depth,
    calls: u64,
) -> Vec<(OsString, Stale)> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut found = Vec::new();
        while let Some(batch) = records.chunks(BATCH).nth(next.fetch_add(1, Ordering::Relaxed)) {
            for record in batch {
                if let Some(stale) = check(root.as_fd(), record, depth) {
                    found.push((record.path.to_owned(), stale));
                }
            }
        }
        found
    };
    let mut found = std::thread::scope(|scope| {
        // If a thread cannot start, the others do its share.
        let helpers: Vec<_> = (1..threads(calls))
            .filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok())
            .collect();
        let mut found = work();
        for helper in helpers {
            found.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        found
    });
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found
}

fn threads(calls: u64) -> usize {
    match (calls / CALLS_PER_THREAD) as usize {
        0 | 1 => 1,
        wanted => std::thread::available_parallelism()
            .map_or(1, usize::from)
            .min(wanted)
            .min(THREAD_LIMIT),
    }
}

fn check(root: BorrowedFd, record: &Record, depth: Depth) -> Option<Stale> {
    let is_watched = |watch: Watch| match watch {
        Watch::Folder => false,
        Watch::Committed => depth != Depth::Uncommitted,
        _ => true,
    };
    let mut files = record.names().filter(|(_, _, watch)| is_watched(*watch)).peekable();
    if (depth == Depth::Uncommitted && !record.has_uncommitted) || files.peek().is_none() {
        let stat = rustix::fs::statat(root, dotted(record.path), AtFlags::SYMLINK_NOFOLLOW);
        return (stamp(stat) != Some(record.stamp)).then_some(Stale::Listing);
    }
    let Ok(folder) = open_folder(root, record.path) else { return Some(Stale::Listing) };
    if stamp(rustix::fs::fstat(&folder)) != Some(record.stamp) {
        return Some(Stale::Listing);
    }
    let mut differing = Vec::new();
    for (name, known, watch) in files {
        let is_due = watch == Watch::Unsaved && depth == Depth::Retry;
        if is_due
            || stamp(rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW)) != Some(known)
        {
            differing.push(OsStr::from_bytes(name.to_bytes()).to_owned());
        }
    }
    (!differing.is_empty()).then_some(Stale::Files(differing))
}

fn stamp(stat: rustix::io::Result<rustix::fs::Stat>) -> Option<u64> {
    Some(Status::from(stat.ok()?).stamp())
}

pub fn open_folder(root: BorrowedFd, path: &OsStr) -> rustix::io::Result<OwnedFd> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    rustix::fs::openat(root, dotted(path), flags, Mode::empty())
}

fn dotted(path: &OsStr) -> &OsStr {
    if path.is_empty() { OsStr::new(".") } else { path }
}
