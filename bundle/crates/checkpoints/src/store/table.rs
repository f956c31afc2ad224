//! Every folder and file of a work tree as it was last seen.
//!
//! Each folder is one frame, and a later frame replaces an earlier one.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use hookwright_base::state;

use super::frames::{self, Bytes, Frames};
use super::record::encode;
pub use super::record::{Entry, Folder, Kept, Record, Watch};

pub const FILE: &str = "table-1";
/// The key of the frame that holds the sessions' state. No folder has it, since they are relative.
const STATE: &[u8] = b"/";

pub struct Table {
    store: state::Folder,
    file: Frames,
    bytes: Bytes,
    /// Where each key and its newest frame are in `bytes`, sorted by key.
    index: Vec<(Range<usize>, Range<usize>)>,
    /// What has changed since the table was read or written. `None` is a removed folder.
    edited: BTreeMap<OsString, Option<Folder>>,
}

impl Table {
    pub fn open(store: &state::Folder) -> Result<Self> {
        Self::of(store, Frames::open(store, FILE)?)
    }

    /// `None` if there is none.
    pub fn open_to_read(store: &state::Folder) -> Result<Option<Self>> {
        Frames::open_to_read(store, FILE)?.map(|file| Self::of(store, file)).transpose()
    }

    fn of(store: &state::Folder, file: Frames) -> Result<Self> {
        let bytes = file.map()?;
        let mut table =
            Self { store: store.clone(), file, bytes, index: Vec::new(), edited: BTreeMap::new() };
        table.index_from(0);
        Ok(table)
    }

    fn index_from(&mut self, start: usize) {
        let bytes = &self.bytes;
        let mut rest = &bytes[start..bytes.len()];
        while let Some(frame) = frames::take(&mut rest) {
            let end = bytes.len() - rest.len();
            let start = end - frame.len();
            if let Some(key) = frames::take(&mut { frame }) {
                self.index.push((start + 4..start + 4 + key.len(), start..end));
            }
        }
        self.index.sort_by(|a, b| bytes[a.0.clone()].cmp(&bytes[b.0.clone()]));
        self.index.dedup_by(|later, earlier| {
            let is_replaced = bytes[later.0.clone()] == bytes[earlier.0.clone()];
            if is_replaced {
                earlier.clone_from(later);
            }
            is_replaced
        });
        self.index.retain(|(key, frame)| key.end < frame.end);
    }

    fn frame(&self, key: &[u8]) -> Option<&[u8]> {
        let place = self.index.binary_search_by(|(found, _)| self.bytes[found.clone()].cmp(key));
        Some(&self.bytes[self.index[place.ok()?].1.clone()])
    }

    pub fn state(&self) -> &[u8] {
        self.frame(STATE).map_or(&[], |frame| &frame[4 + STATE.len()..])
    }

    /// The folders as they are stored, each before those below it.
    pub fn records(&self) -> Vec<Record<'_>> {
        let folders = self.index.iter().filter(|(key, _)| self.bytes[key.clone()] != *STATE);
        folders.filter_map(|(_, frame)| Record::parse(&self.bytes[frame.clone()])).collect()
    }

    /// The folders at or below a path, each before those below it.
    pub fn paths_below(&self, top: &OsStr) -> Vec<OsString> {
        let first =
            self.index.partition_point(|(key, _)| self.bytes[key.clone()] < *top.as_bytes());
        let stored =
            self.index[first..].iter().map(|(key, _)| OsStr::from_bytes(&self.bytes[key.clone()]));
        let edited = self.edited.range(top.to_owned()..).map(|(path, _)| path.as_os_str());
        let starts_alike = |path: &&OsStr| path.as_bytes().starts_with(top.as_bytes());
        let mut paths: Vec<OsString> = stored
            .take_while(starts_alike)
            .chain(edited.take_while(starts_alike))
            .filter(|path| path.as_bytes() != STATE && is_within(path, top) && self.has(path))
            .map(OsStr::to_owned)
            .collect();
        paths.sort();
        paths.dedup();
        paths
    }

    pub fn has(&self, path: &OsStr) -> bool {
        self.edited.get(path).map_or_else(|| self.frame(path.as_bytes()).is_some(), Option::is_some)
    }

    pub fn folder(&self, path: &OsStr) -> Option<Folder> {
        match self.edited.get(path) {
            Some(edited) => edited.clone(),
            None => Some(Record::parse(self.frame(path.as_bytes())?)?.decode()),
        }
    }

    /// A folder that will be written back.
    pub fn edit(&mut self, path: &OsStr) -> Option<&mut Folder> {
        if !self.edited.contains_key(path) {
            let folder = self.folder(path)?;
            self.edited.insert(path.to_owned(), Some(folder));
        }
        self.edited.get_mut(path)?.as_mut()
    }

    pub fn edit_entry(&mut self, path: &OsStr) -> Option<&mut Entry> {
        let (folder, name) = split(path);
        self.edit(folder)?.entries.get_mut(name)
    }

    pub fn set(&mut self, path: &OsStr, folder: Option<Folder>) {
        self.edited.insert(path.to_owned(), folder);
    }

    pub fn is_edited(&self) -> bool {
        !self.edited.is_empty()
    }

    /// Writes what has changed, all of it or none.
    pub fn write(&mut self, state: &[u8]) -> Result<()> {
        let mut added = Vec::new();
        for (path, folder) in &self.edited {
            let frame = encode(path, folder.as_ref())?;
            if self.frame(path.as_bytes()) != Some(&frame) {
                frames::push(&mut added, &frame);
            }
        }
        if state != self.state() {
            frames::push(&mut added, &[&encode(OsStr::from_bytes(STATE), None)?, state].concat());
        }
        if !added.is_empty() {
            self.file.append(&added)?;
            let start = self.bytes.len();
            self.bytes.extend(&added);
            self.index_from(start);
        }
        self.edited.clear();
        Ok(())
    }

    /// Drops the frames that later ones have replaced, if there are many.
    pub fn compact(&mut self) -> Result<()> {
        let needed: usize = self.index.iter().map(|(_, frame)| frame.len() + 4).sum();
        // Each hook reads the slack, but writing the table afresh costs several times as much.
        let slack = (needed * 4).clamp(32 << 10, (needed / 4).max(512 << 10));
        if self.bytes.len() - needed <= slack {
            return Ok(());
        }
        let mut bytes = Vec::with_capacity(needed);
        for (_, frame) in &self.index {
            frames::push(&mut bytes, &self.bytes[frame.clone()]);
        }
        self.file = Frames::replace(&self.store, FILE, &bytes)?;
        (self.bytes, self.index) = (self.file.map()?, Vec::new());
        self.index_from(0);
        Ok(())
    }
}

/// Looks up many entries, decoding each folder once.
pub struct Lookup<'a> {
    table: &'a Table,
    decoded: BTreeMap<OsString, Option<Folder>>,
}

impl<'a> Lookup<'a> {
    pub fn new(table: &'a Table) -> Self {
        Self { table, decoded: BTreeMap::new() }
    }

    pub fn folder(&mut self, path: &OsStr) -> Option<&Folder> {
        if !self.decoded.contains_key(path) {
            self.decoded.insert(path.to_owned(), self.table.folder(path));
        }
        self.decoded.get(path)?.as_ref()
    }

    pub fn entry(&mut self, path: &OsStr) -> Option<&Entry> {
        let (folder, name) = split(path);
        self.folder(folder)?.entries.get(name)
    }
}

// Paths in the table start at the top of the work tree, which is the empty path. They are kept as
// strings, because bytes are compared far faster than a `Path`'s parts.

pub fn split(path: &OsStr) -> (&OsStr, &OsStr) {
    let bytes = path.as_bytes();
    match bytes.iter().rposition(|byte| *byte == b'/') {
        Some(at) => (OsStr::from_bytes(&bytes[..at]), OsStr::from_bytes(&bytes[at + 1..])),
        None => (OsStr::new(""), path),
    }
}

pub fn join(folder: &OsStr, name: &OsStr) -> OsString {
    Path::new(folder).join(name).into_os_string()
}

pub fn is_within(path: &OsStr, folder: &OsStr) -> bool {
    let rest = path.as_bytes().strip_prefix(folder.as_bytes());
    folder.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest[0] == b'/')
}
