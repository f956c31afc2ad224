//! Numbered sets of saved files: what a command was about to destroy, or was seen to destroy.
//!
//! There is one list for all projects, since a command can destroy files outside its own. A file
//! that a checkpoint holds is only named here. Any other is copied into `contents`.

mod capture;
mod restore;

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hookwright_base::any_path::AnyPath;
use hookwright_base::state::Folder;
use hookwright_base::{files, text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::history::Turn;
use crate::version::{Id, Version};
use crate::worktree::Worktree;
pub use capture::{Budget, Capture};
pub use restore::Source;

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
    /// The project's checkpoints, from the top of our state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoints: Option<PathBuf>,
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
    File {
        digest: String,
        size: u64,
        mode: u32,
    },
    Link(#[serde(with = "AnyPath")] PathBuf),
    Folder {
        mode: u32,
    },
    /// A file or a link. The id is empty if it was never read.
    Checkpointed {
        id: String,
        size: u64,
        mode: u32,
    },
}

impl Content {
    pub fn of(version: &Version) -> Self {
        if version.is_folder() {
            return Self::Folder { mode: version.permissions() };
        }
        let id = version.id.map(|id| id.to_string()).unwrap_or_default();
        Self::Checkpointed { id, size: version.size, mode: version.mode }
    }

    pub fn is_file(&self) -> bool {
        !matches!(self, Self::Folder { .. })
    }

    pub fn is_link(&self) -> bool {
        matches!(self, Self::Link(_)) || self.version().is_some_and(|version| version.is_link())
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::File { size, .. } | Self::Checkpointed { size, .. } => *size,
            _ => 0,
        }
    }

    pub(crate) fn version(&self) -> Option<Version> {
        let Self::Checkpointed { id, size, mode } = self else { return None };
        Some(Version { id: Id::parse(id.as_bytes()), size: *size, mode: *mode, identity: 0 })
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Tally {
    last_id: u64,
    /// What has been copied since the last pruning.
    bytes: u64,
}

pub struct Store {
    state: Folder,
    folder: Folder,
    snapshots: Folder,
    contents: Folder,
    lock: Option<fs_err::File>,
}

impl Store {
    /// For reading only. `state` is the top of our state.
    pub fn open(state: &Folder) -> Self {
        let folder = state.child("undo");
        Self {
            state: state.clone(),
            snapshots: folder.child("snapshots"),
            contents: folder.child("contents"),
            folder,
            lock: None,
        }
    }

    /// Whoever needs a work tree's lock too takes that one first.
    pub fn lock(state: &Folder) -> Result<Self> {
        let mut store = Self::open(state);
        store.lock = Some(store.folder.lock("lock")?);
        Ok(store)
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// Keeps a file's content, and gives its digest.
    fn put(&self, bytes: &[u8]) -> Result<String> {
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

    fn get(&self, digest: &str) -> Result<Vec<u8>> {
        let bytes = fs_err::read(self.contents.path().join(digest))?;
        ensure!(text::digest(&bytes) == digest, "the saved copy is damaged");
        Ok(bytes)
    }

    /// A snapshot that has no number yet. `checkpoints` is where its checkpointed files are.
    pub fn draft(
        &self,
        cause: String,
        project: &Path,
        checkpoints: Option<&Folder>,
        entries: Vec<Entry>,
    ) -> Snapshot {
        let checkpoints = checkpoints
            .and_then(|store| Some(store.path().strip_prefix(self.state.path()).ok()?.to_owned()));
        let at = Timestamp::now();
        Snapshot {
            id: 0,
            at,
            expires: at,
            cause,
            project: project.to_owned(),
            checkpoints,
            entries,
        }
    }

    /// The files that a turn changed, as they were before it.
    pub fn before_turn(&self, worktree: &Worktree, turn: &Turn) -> Snapshot {
        let entry = |step: &crate::Step| {
            Some(Entry {
                path: worktree.root.join(&step.path),
                content: Content::of(step.before.as_ref()?),
            })
        };
        self.draft(
            String::new(),
            &worktree.root,
            Some(&worktree.store),
            turn.steps.iter().filter_map(entry).collect(),
        )
    }

    pub fn checkpoints_of(&self, snapshot: &Snapshot) -> Option<Folder> {
        Some(self.state.child(snapshot.checkpoints.as_ref()?))
    }

    /// Records a snapshot and gives its number, unless it is empty. A recent one that holds just
    /// the same stands for it.
    pub fn add(&self, mut snapshot: Snapshot, keep: Duration) -> Result<Option<u64>> {
        if snapshot.entries.is_empty() {
            return Ok(None);
        }
        let mut tally = self.tally()?;
        snapshot.expires = snapshot.at.saturating_add(keep)?;
        let recent = (tally.last_id.saturating_sub(RECENT)..=tally.last_id).rev();
        let mut recent = recent.filter_map(|id| self.snapshot(id).ok());
        if let Some(alike) =
            recent.find(|earlier| earlier.entries[0].path == snapshot.entries[0].path)
            && (&alike.entries, &alike.checkpoints) == (&snapshot.entries, &snapshot.checkpoints)
        {
            self.save(&Snapshot { expires: snapshot.expires, ..alike })?;
            return Ok(Some(alike.id));
        }
        tally.last_id += 1;
        let copies =
            snapshot.entries.iter().filter(|entry| matches!(entry.content, Content::File { .. }));
        tally.bytes += copies.map(|entry| entry.content.size()).sum::<u64>();
        self.folder.save(TALLY, &tally)?;
        self.save(&Snapshot { id: tally.last_id, ..snapshot })?;
        Ok(Some(tally.last_id))
    }

    fn tally(&self) -> Result<Tally> {
        // The first try sets a corrupt tally aside, which must not cost a snapshot.
        let mut tally: Tally = self.folder.load(TALLY).or_else(|_| self.folder.load(TALLY))?;
        if tally.last_id == 0 {
            tally.last_id = self.ids()?.first().copied().unwrap_or_default();
        }
        Ok(tally)
    }

    /// Whether so much has been copied that the store may be past its limit.
    pub fn asks_for_pruning(&self, store_limit: u64) -> bool {
        self.tally().is_ok_and(|tally| tally.bytes > store_limit / 10)
    }

    fn save(&self, snapshot: &Snapshot) -> Result<()> {
        self.snapshots.save(&file_name(snapshot.id), snapshot)
    }

    pub fn snapshot(&self, id: u64) -> Result<Snapshot> {
        let snapshot: Option<Snapshot> = self.snapshots.load(&file_name(id))?;
        snapshot
            .filter(|snapshot| !snapshot.entries.is_empty())
            .with_context(|| format!("there is no snapshot {id}"))
    }

    /// Newest first.
    pub fn ids(&self) -> Result<Vec<u64>> {
        let id = |name: OsString| name.to_str()?.strip_suffix(".json")?.parse().ok();
        let mut ids: Vec<u64> = names_in(&self.snapshots)?.filter_map(id).collect();
        ids.sort_unstable_by(|a, b| b.cmp(a));
        Ok(ids)
    }

    pub(crate) fn all(&self) -> Result<Vec<Snapshot>> {
        Ok(self.ids()?.into_iter().filter_map(|id| self.snapshot(id).ok()).collect())
    }

    /// Removes the snapshots that are not wanted, and the contents that are dropped or that none names.
    pub(crate) fn sweep(
        &self,
        is_wanted: impl Fn(&Snapshot) -> bool,
        dropped: &HashSet<String>,
    ) -> Result<()> {
        let mut needed = HashSet::new();
        for id in self.ids()? {
            // One of a newer format must keep its contents, so this error ends the sweep.
            let snapshot = self.snapshot(id)?;
            if !is_wanted(&snapshot) {
                fs_err::remove_file(self.snapshots.path().join(file_name(id)))?;
                continue;
            }
            for entry in snapshot.entries {
                if let Content::File { digest, .. } = entry.content
                    && !dropped.contains(&digest)
                {
                    needed.insert(OsString::from(digest));
                }
            }
        }
        for name in names_in(&self.contents)?.filter(|name| !needed.contains(name)) {
            fs_err::remove_file(self.contents.path().join(name))?;
        }
        self.folder.save(TALLY, &Tally { bytes: 0, ..self.tally()? })
    }
}

fn file_name(id: u64) -> String {
    format!("{id}.json")
}

fn names_in(folder: &Folder) -> Result<impl Iterator<Item = OsString>> {
    let entries = files::if_present(fs_err::read_dir(folder.path()))?;
    Ok(entries.into_iter().flatten().flatten().map(|entry| entry.file_name()))
}
