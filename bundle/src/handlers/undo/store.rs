//! Numbered snapshots, and the file contents that they share.
//!
//! There is one store for all projects, since a command that deletes `.git` or the project's
//! folder also destroys what tells that project from others.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hookwright_base::any_path::AnyPath;
use hookwright_base::state::Folder;
use hookwright_base::{files, places, text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Settings;

const TALLY: &str = "tally.json";
/// How far back an equal snapshot is looked for.
const RECENT: u64 = 4;

#[derive(Debug, Serialize, Deserialize)]
pub struct Snapshot {
    pub id: u64,
    pub at: Timestamp,
    pub expires: Timestamp,
    /// Such as "before rm -r src".
    pub cause: String,
    #[serde(with = "AnyPath")]
    pub project: PathBuf,
    /// A folder comes before what it holds.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(with = "AnyPath")]
    pub path: PathBuf,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    File { digest: String, size: u64, mode: u32 },
    Link(#[serde(with = "AnyPath")] PathBuf),
    Folder { mode: u32 },
}

impl Content {
    pub fn is_file(&self) -> bool {
        !matches!(self, Self::Folder { .. })
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Tally {
    last_id: u64,
    /// At least what the contents take. Pruning makes it exact.
    bytes: u64,
}

pub struct Store {
    folder: Folder,
    snapshots: Folder,
    contents: Folder,
    _lock: Option<fs_err::File>,
}

pub fn folder() -> Result<Folder> {
    Ok(places::state()?.child("undo"))
}

impl Store {
    /// For reading only.
    pub fn open() -> Result<Self> {
        let folder = folder()?;
        Ok(Self {
            snapshots: folder.child("snapshots"),
            contents: folder.child("contents"),
            folder,
            _lock: None,
        })
    }

    pub fn lock() -> Result<Self> {
        Ok(Self { _lock: Some(folder()?.lock("lock")?), ..Self::open()? })
    }

    /// Keeps a file's content, and gives its digest.
    pub fn put(&self, bytes: &[u8]) -> Result<String> {
        let digest = text::digest(bytes);
        let path = self.contents.path().join(&digest);
        if !std::fs::read(path).is_ok_and(|kept| kept == bytes) {
            // A copy that was cut short or damaged differs, and so is written again.
            let mut options = fs_err::OpenOptions::new();
            self.contents
                .open(&digest, options.write(true).create(true).truncate(true))?
                .write_all(bytes)?;
        }
        Ok(digest)
    }

    pub fn get(&self, digest: &str) -> Result<Vec<u8>> {
        let bytes = fs_err::read(self.contents.path().join(digest))?;
        ensure!(text::digest(&bytes) == digest, "the saved copy is damaged");
        Ok(bytes)
    }

    /// Records a snapshot, unless it is empty or a recent one holds just the same.
    pub fn add(
        &self,
        cause: String,
        project: &Path,
        entries: Vec<Entry>,
        settings: &Settings,
    ) -> Result<Option<u64>> {
        if entries.is_empty() {
            return Ok(None);
        }
        // The first try sets a corrupt tally aside, which must not cost this snapshot.
        let mut tally: Tally = self.folder.load(TALLY).or_else(|_| self.folder.load(TALLY))?;
        if tally.last_id == 0 {
            tally.last_id = self.ids()?.first().copied().unwrap_or_default();
        }
        let at = Timestamp::now();
        let expires = at.saturating_add(settings.keep.0)?;
        let recent = (tally.last_id.saturating_sub(RECENT)..=tally.last_id).rev();
        let mut recent = recent.filter_map(|id| self.snapshot(id).ok());
        if let Some(equal) = recent
            .find(|it| it.entries[0].path == entries[0].path)
            .filter(|it| it.entries == entries)
        {
            self.save(&Snapshot { expires, ..equal })?;
            return Ok(Some(equal.id));
        }
        tally.last_id += 1;
        tally.bytes += entries.iter().filter_map(file_of).map(|(_, size)| size).sum::<u64>();
        self.folder.save(TALLY, &tally)?;
        self.save(&Snapshot {
            id: tally.last_id,
            at,
            expires,
            cause,
            project: project.to_owned(),
            entries,
        })?;
        if tally.bytes > settings.store_limit() {
            self.prune(Timestamp::MIN, settings.store_limit() / 10 * 9)?;
        }
        Ok(Some(tally.last_id))
    }

    fn save(&self, snapshot: &Snapshot) -> Result<()> {
        self.snapshots.save(&file_name(snapshot.id), snapshot)
    }

    pub fn snapshot(&self, id: u64) -> Result<Snapshot> {
        let snapshot: Option<Snapshot> = self.snapshots.load(&file_name(id))?;
        snapshot
            .filter(|it| !it.entries.is_empty())
            .with_context(|| format!("there is no snapshot {id}"))
    }

    /// Newest first.
    pub fn ids(&self) -> Result<Vec<u64>> {
        let id = |name: OsString| name.to_str()?.strip_suffix(".json")?.parse().ok();
        let mut ids: Vec<u64> = names_in(&self.snapshots)?.filter_map(id).collect();
        ids.sort_unstable_by(|a, b| b.cmp(a));
        Ok(ids)
    }

    /// Removes what had expired by `now`, then the oldest snapshots that do not fit in `limit`.
    pub fn prune(&self, now: Timestamp, limit: u64) -> Result<()> {
        let (mut needed, mut bytes, mut is_full) = (HashSet::new(), 0, false);
        for id in self.ids()? {
            let snapshot = self.snapshot(id)?;
            let files = snapshot.entries.iter().filter_map(file_of);
            let more: HashSet<_> = files.filter(|(digest, _)| !needed.contains(*digest)).collect();
            let size: u64 = more.iter().map(|(_, size)| size).sum();
            let is_expired = snapshot.expires < now;
            is_full |= !is_expired && bytes > 0 && bytes + size > limit;
            if is_expired || is_full {
                fs_err::remove_file(self.snapshots.path().join(file_name(id)))?;
            } else {
                bytes += size;
                needed.extend(more.into_iter().map(|(digest, _)| digest.to_owned()));
            }
        }
        for name in
            names_in(&self.contents)?.filter(|name| !needed.contains(&*name.to_string_lossy()))
        {
            fs_err::remove_file(self.contents.path().join(name))?;
        }
        self.folder.save(TALLY, &Tally { bytes, ..self.folder.load(TALLY)? })
    }
}

fn file_name(id: u64) -> String {
    format!("{id}.json")
}

fn file_of(entry: &Entry) -> Option<(&str, u64)> {
    match &entry.content {
        Content::File { digest, size, .. } => Some((digest, *size)),
        _ => None,
    }
}

fn names_in(folder: &Folder) -> Result<impl Iterator<Item = OsString>> {
    let entries = files::if_present(fs_err::read_dir(folder.path()))?;
    Ok(entries.into_iter().flatten().flatten().map(|entry| entry.file_name()))
}
