//! What a session's hooks have seen and the store may not hold yet.
//!
//! A hook first appends here, which needs no database. If it is then killed, or the store is busy,
//! or there is too much to read, any later process can finish its work.

use std::io::{Read, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fs_err::{File, OpenOptions};
use hookwright_agents::event::Event;
use hookwright_base::state::Folder;
use hookwright_base::{files, text};
use hookwright_schemas::Host;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    Start,
    Prompt,
    Reply,
    Compaction,
    End,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    v: u32,
    /// To the nanosecond, so it also names the entry.
    pub at: Timestamp,
    pub host: Host,
    pub session: String,
    pub step: Step,
    /// The prompt or reply, scrubbed.
    pub text: Option<String>,
    /// The launch is off the record.
    pub off: bool,
    pub transcript: Option<PathBuf>,
    /// How long the transcript was then.
    pub size: u64,
}

impl Entry {
    pub fn new(event: &Event, step: Step, text: Option<String>, off: bool) -> Self {
        let (host, session) = (event.host, event.session.clone());
        let transcript = event.transcript.clone();
        let size = transcript.as_deref().and_then(size_of).unwrap_or(0);
        Self { v: VERSION, at: Timestamp::now(), host, session, step, text, off, transcript, size }
    }

    /// It starts with a newline too, so that a torn line cannot swallow it.
    fn line(&self) -> Result<String> {
        Ok(format!("\n{}\n", serde_json::to_string(self)?))
    }
}

pub fn size_of(transcript: &Path) -> Option<u64> {
    Some(transcript.metadata().ok()?.len())
}

pub struct Spool {
    folder: Folder,
    name: String,
}

impl PartialEq for Spool {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// What becomes of a spool that is cleared.
#[derive(Clone, Copy)]
pub enum Then {
    Remove,
    /// Its last entry stays without its text, so that the transcript is still looked at.
    KeepWatching,
}

/// A spool's entries at one moment.
#[derive(Default)]
pub struct Snapshot {
    pub entries: Vec<Entry>,
    bytes: Vec<u8>,
}

impl Spool {
    pub fn of(memory: &Folder, session: &str) -> Self {
        Self { folder: memory.child("spool"), name: text::digest(session) }
    }

    pub fn all(memory: &Folder) -> Result<Vec<Self>> {
        let folder = memory.child("spool");
        let entries = files::if_present(std::fs::read_dir(folder.path()))?.into_iter().flatten();
        let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names.map(|name| Self { folder: folder.clone(), name }).collect())
    }

    pub fn append(&self, entry: &Entry) -> Result<()> {
        loop {
            let mut file =
                self.folder.open(&self.name, OpenOptions::new().append(true).create(true))?;
            file.lock()?;
            // It may have been cleared away while we waited.
            if file.metadata()?.nlink() > 0 {
                return Ok(file.write_all(entry.line()?.as_bytes())?);
            }
        }
    }

    pub fn read(&self) -> Result<Snapshot> {
        #[derive(Deserialize)]
        struct Versioned {
            v: u32,
        }
        let bytes = self.locked()?.map(|(_, bytes)| bytes).unwrap_or_default();
        let mut entries = Vec::new();
        for line in bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
            if let Ok(entry @ Entry { v: VERSION, .. }) = serde_json::from_slice(line) {
                entries.push(entry);
            } else {
                let newer =
                    serde_json::from_slice(line).is_ok_and(|line: Versioned| line.v > VERSION);
                ensure!(!newer, "{} was written by a newer Hookwright", self.path().display());
            }
        }
        Ok(Snapshot { entries, bytes })
    }

    /// Drops a snapshot's entries, unless more have come since.
    pub fn clear(&self, snapshot: &Snapshot, then: Then) -> Result<()> {
        let Some((file, _)) = self.locked()?.filter(|(_, bytes)| *bytes == snapshot.bytes) else {
            return Ok(());
        };
        let (Some(last), Then::KeepWatching) = (snapshot.entries.last(), then) else {
            return Ok(fs_err::remove_file(self.path())?);
        };
        let line = Entry { text: None, ..last.clone() }.line()?;
        file.file().write_all_at(line.as_bytes(), 0)?;
        Ok(file.set_len(line.len() as u64)?)
    }

    fn locked(&self) -> Result<Option<(File, Vec<u8>)>> {
        let opened = OpenOptions::new().read(true).write(true).open(self.path());
        let Some(mut file) = files::if_present(opened)? else {
            return Ok(None);
        };
        file.lock()?;
        let mut bytes = Vec::with_capacity(4096);
        file.read_to_end(&mut bytes)?;
        Ok((file.metadata()?.nlink() > 0).then_some((file, bytes)))
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join(&self.name)
    }
}
