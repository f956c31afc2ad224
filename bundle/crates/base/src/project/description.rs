//! What can be seen of a work tree, to recognise it by later.

use std::cmp::Reverse;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::Project;
use super::repository::{History, remote_name};
use crate::any_path::AnyPath;
use crate::{files, globs, places, text};

const SAMPLES: usize = 12;
const SAMPLE_BYTES: u64 = 4096;
/// Samples are chosen from this many entries, so a large folder costs no more than a small one.
const ENTRIES_LOOKED_AT: usize = 200;

/// The part of a description that costs two system calls. While it is the same, so is the work tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inodes {
    pub root: String,
    pub repository: Option<String>,
}

impl Inodes {
    /// `None` if the work tree is gone.
    pub fn of(project: &Project) -> Option<Self> {
        let repository = project.repository.as_deref().and_then(inode_id);
        Some(Self { root: inode_id(&project.root)?, repository })
    }

    /// Differs as soon as the work tree is renamed or replaced, or its repository is.
    pub fn key(&self, root: &Path) -> String {
        let repository = self.repository.as_deref().unwrap_or_default();
        text::digest(
            [self.root.as_bytes(), repository.as_bytes(), root.as_os_str().as_bytes()].concat(),
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    #[serde(with = "AnyPath")]
    pub root: PathBuf,
    pub inodes: Inodes,
    pub remote: Option<String>,
    pub history: Option<History>,
    /// The project has pushed to its remote, which is therefore its own and no template.
    #[serde(default)]
    pub has_pushed: bool,
    /// The files that were changed last, since those tell a project from the template it began as.
    pub samples: Vec<Sample>,
}

impl Description {
    /// All but the samples and the pushes. A linked worktree is known through its main checkout, and needs no more.
    pub fn of(project: &Project, inodes: Inodes) -> Self {
        let root = project.root.clone();
        let mut description = Self {
            root,
            inodes,
            remote: None,
            history: None,
            has_pushed: false,
            samples: Vec::new(),
        };
        if !project.is_linked {
            description.remote = project.remote().map(|url| remote_name(&url));
            description.history = project.repository.as_deref().and_then(History::of);
        }
        description
    }

    pub fn key(&self) -> String {
        self.inodes.key(&self.root)
    }

    /// Whether there was nothing in the folder to know it by.
    pub fn is_blank(&self) -> bool {
        self.remote.is_none() && self.history.is_none() && self.samples.is_empty()
    }

    /// How many of the samples another folder holds unchanged.
    pub fn samples_in(&self, root: &Path) -> usize {
        self.held_in(root).len()
    }

    /// Whether another folder has the last work, or files as old as these were. A backup keeps the
    /// times of its files, while the next project from the same template has new ones.
    pub fn has_own_files_in(&self, root: &Path) -> bool {
        let Some(newest) = self.samples.first() else { return false };
        let held = self.held_in(root);
        // Files that are written within one tick of the clock have the same time.
        let mut last_work = self.samples.iter().filter(|sample| sample.modified == newest.modified);
        last_work.all(|sample| held.iter().any(|(other, _)| *other == sample))
            || held.iter().any(|(sample, file)| sample.is_as_old_as(file))
    }

    fn held_in(&self, root: &Path) -> Vec<(&Sample, DirEntry)> {
        let mut held = Vec::new();
        if self.samples.is_empty() {
            return held;
        }
        // A copy may list its files in another order, so more of them are looked at.
        for entry in files_near_the_top(root, 20 * ENTRIES_LOOKED_AT) {
            let name = name_digest(root, entry.path());
            if let Some(sample) = self.samples.iter().find(|sample| sample.name == name)
                && content_digest(entry.path()).as_ref() == Some(&sample.content)
            {
                held.push((sample, entry));
            }
        }
        held
    }
}

/// Digests and a time only, so that a record tells nothing of the project's files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    name: String,
    content: String,
    #[serde(default)]
    modified: Option<SystemTime>,
}

impl Sample {
    /// Some archives keep whole seconds only.
    fn is_as_old_as(&self, file: &DirEntry) -> bool {
        let since_epoch = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).ok();
        let now = file.metadata().ok().and_then(|metadata| since_epoch(metadata.modified().ok()?));
        now.zip(self.modified.and_then(since_epoch)).is_some_and(|(now, then)| {
            now.as_micros() == then.as_micros() || now == Duration::from_secs(then.as_secs())
        })
    }
}

pub fn samples(project: &Project) -> Vec<Sample> {
    let root = &project.root;
    if project.is_linked {
        return Vec::new();
    }
    let mut found = Vec::new();
    for entry in files_near_the_top(root, ENTRIES_LOOKED_AT) {
        if let Ok(metadata) = entry.metadata()
            && metadata.len() > 0
        {
            found.push((Reverse(metadata.modified().ok()), entry.into_path()));
        }
    }
    found.sort();
    let newest = found.iter().take(SAMPLES).filter_map(|(Reverse(modified), path)| {
        Some(Sample {
            name: name_digest(root, path),
            content: content_digest(path)?,
            modified: *modified,
        })
    });
    newest.collect()
}

fn files_near_the_top(root: &Path, limit: usize) -> impl Iterator<Item = DirEntry> {
    // The home folder is nobody's project, and on macOS a look into it brings up dialogs.
    let is_home = places::home().is_some_and(|home| home.starts_with(root));
    // The top level comes first, so that one large folder cannot use up the whole allowance.
    let top = WalkDir::new(root).min_depth(1).max_depth(1).into_iter().flatten();
    let below = WalkDir::new(root).max_depth(3).into_iter();
    let below = below.filter_entry(|entry| entry.depth() == 0 || !globs::is_tool_folder(entry));
    let entries = top.chain(below.flatten().filter(|entry| entry.depth() > 1));
    entries.take(if is_home { 0 } else { limit }).filter(|entry| entry.file_type().is_file())
}

fn name_digest(root: &Path, file: &Path) -> String {
    text::digest(file.strip_prefix(root).unwrap_or(file).as_os_str().as_bytes())
}

fn content_digest(file: &Path) -> Option<String> {
    let (file, size) = files::open_regular(file).ok()??;
    let mut start = size.to_le_bytes().to_vec();
    file.take(SAMPLE_BYTES).read_to_end(&mut start).ok()?;
    Some(text::digest(start))
}

/// A folder's inode and birth time survive a rename, and differ between two folders that follow
/// each other at one path. Without a birth time, the path guards against a reused inode.
///
/// Version 0.1.0 named a project's state by this id, so it must not change.
pub fn inode_id(folder: &Path) -> Option<String> {
    let (inode, born) = inode_and_birth(folder)?;
    Some(match born {
        Some(born) => text::digest(format!("{inode} {born}")),
        None => text::digest([&inode.to_le_bytes(), folder.as_os_str().as_bytes()].concat()),
    })
}

// The standard library reports no birth time on musl.
#[cfg(target_os = "linux")]
fn inode_and_birth(path: &Path) -> Option<(u64, Option<i128>)> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
    let Ok(status) = statx(CWD, path, AtFlags::empty(), StatxFlags::INO | StatxFlags::BTIME) else {
        return Some((path.metadata().ok()?.ino(), None));
    };
    let seconds = i128::from(status.stx_btime.tv_sec);
    let is_known = status.stx_mask & StatxFlags::BTIME.bits() != 0 && seconds != 0;
    let born = seconds * 1_000_000_000 + i128::from(status.stx_btime.tv_nsec);
    Some((status.stx_ino, is_known.then_some(born)))
}

#[cfg(not(target_os = "linux"))]
fn inode_and_birth(path: &Path) -> Option<(u64, Option<i128>)> {
    let metadata = path.metadata().ok()?;
    let born = metadata.created().ok().and_then(|born| jiff::Timestamp::try_from(born).ok());
    Some((metadata.ino(), born.map(jiff::Timestamp::as_nanosecond)))
}
