//! The journal's format, and its one reader: a JSON Lines file in each session's folder.

pub mod touched;

use std::io::{BufRead, BufReader, Seek, SeekFrom};

use anyhow::Result;
use hookwright_schemas::Host;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumDiscriminants};

use crate::event::StartSource;
use crate::files;
use crate::reply::Verdict;
use crate::state::Folder;

pub const FILE: &str = "journal.jsonl";
pub const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub v: u32,
    pub at: Timestamp,
    pub host: Host,
    pub session: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    #[serde(flatten)]
    pub activity: Activity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub handlers: Vec<Outcome>,
}

#[derive(Debug, Serialize, Deserialize, EnumDiscriminants)]
#[serde(tag = "event", rename_all = "lowercase")]
#[strum_discriminants(
    name(ActivityKind),
    derive(Display, clap::ValueEnum),
    strum(serialize_all = "lowercase")
)]
pub enum Activity {
    Start {
        source: StartSource,
        folder: String,
    },
    Prompt {
        text: String,
        typed: bool,
    },
    Command {
        name: String,
        arguments: String,
    },
    Call {
        #[serde(flatten)]
        call: Call,
    },
    Result {
        #[serde(flatten)]
        call: Call,
        bytes: usize,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    },
    Stop {
        text: String,
    },
    Subagent {
        text: String,
    },
    Task {
        subject: String,
    },
    Compact {
        automatic: bool,
    },
    End {
        why: String,
    },
    Other {
        name: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub tool: String,
    pub kind: CallKind,
    /// The command, paths, skill or arguments.
    pub detail: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<touched::Touched>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CallKind {
    Shell,
    Edit,
    Read,
    Search,
    Mcp,
    Web,
    Skill,
    Question,
    Other,
}

/// What one handler did at the event.
#[derive(Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub acted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Bytes of context that it added.
    #[serde(default, skip_serializing_if = "is_default")]
    pub injected: usize,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Entry {
    /// It starts with a newline too, so that a line torn by a full disk cannot swallow it.
    pub fn line(&self) -> Result<Vec<u8>> {
        Ok([b"\n", &serde_json::to_vec(self)?[..], b"\n"].concat())
    }
}

/// A session's entries, oldest first.
pub struct Reader {
    file: Option<BufReader<fs_err::File>>,
    /// The end of the last whole line read, from which a later reader can go on.
    pub offset: u64,
    needle: Option<memchr::memmem::Finder<'static>>,
}

impl Reader {
    pub fn open(session: &Folder, offset: u64) -> Result<Self> {
        let mut file = files::if_present(fs_err::File::open(session.path().join(FILE)))?;
        if let Some(file) = &mut file {
            file.seek(SeekFrom::Start(offset))?;
        }
        Ok(Self {
            file: file.map(|file| BufReader::with_capacity(1 << 16, file)),
            offset,
            needle: None,
        })
    }

    /// Skips, unparsed, every line that lacks this JSON text.
    pub fn containing(self, json: &str) -> Self {
        Self { needle: Some(memchr::memmem::Finder::new(json).into_owned()), ..self }
    }
}

impl Iterator for Reader {
    type Item = Entry;

    /// Stops before an unfinished last line, and steps over a torn one or one of a newer format.
    fn next(&mut self) -> Option<Entry> {
        let mut line = Vec::new();
        loop {
            line.clear();
            self.file.as_mut()?.read_until(b'\n', &mut line).ok()?;
            line.ends_with(b"\n").then_some(())?;
            self.offset += line.len() as u64;
            let wanted = line.len() > 1
                && self.needle.as_ref().is_none_or(|needle| needle.find(&line).is_some());
            if wanted && let Ok(entry @ Entry { v: VERSION, .. }) = serde_json::from_slice(&line) {
                return Some(entry);
            }
        }
    }
}
