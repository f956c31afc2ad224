//! Reads a transcript from where the last reading stopped, while the agent may still be writing.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result};
use hookwright_base::{files, json, text};
use hookwright_schemas::Host;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::queue::Queue;
use super::{Record, Speaker, WINDOW};

/// A longer line is stepped over. Real ones stay far below it, even with images.
const LINE_LIMIT: u64 = 32 << 20;
const SEAL_BYTES: u64 = 1024;

/// A place between two lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub offset: u64,
    /// A digest of the bytes just before it, which tells a rewritten file from a longer one.
    seal: String,
}

pub struct Reader {
    host: Host,
    lines: Lines,
    ready: VecDeque<Record>,
    queue: Queue,
    pub damage: Damage,
}

/// The lines that are not JSON, which a reader steps over.
#[derive(Clone, Copy, Default)]
pub struct Damage {
    pub lines: usize,
    /// Its number, counted from where the reading began.
    pub first: Option<usize>,
}

impl Reader {
    /// `None` if there is no such file. One that was rewritten is read from its start.
    pub fn open(host: Host, transcript: &Path, from: &Cursor) -> Result<Option<Self>> {
        let Some((mut file, _)) = files::open_regular(transcript)? else {
            return Ok(None);
        };
        let unchanged = seal(&file, from.offset).is_ok_and(|seal| seal == from.seal);
        let offset = file.seek(SeekFrom::Start(if unchanged { from.offset } else { 0 }))?;
        let lines = Lines::new(file, offset);
        Ok(Some(Self {
            host,
            lines,
            ready: VecDeque::new(),
            queue: Queue::default(),
            damage: Damage::default(),
        }))
    }

    pub fn offset(&self) -> u64 {
        self.lines.offset
    }

    /// Where to go on, once [`Self::next_before`] has given `None`.
    pub fn cursor(&self) -> Result<Cursor> {
        let offset = self.offset();
        Ok(Cursor { offset, seal: seal(self.lines.file.get_ref(), offset)? })
    }

    /// The next record of the lines that start before `end`.
    pub fn next_before(&mut self, end: u64) -> Result<Option<Record>> {
        while self.needs_another_line() && self.offset() < end {
            let Some(line) = self.lines.next()? else { break };
            let records = crate::agent(self.host).records(line);
            // JSON of another shape is a kind of line that holds no message.
            if records.as_ref().is_err_and(|error| !error.is_data())
                && !line.trim_ascii().is_empty()
            {
                self.damage.lines += 1;
                self.damage.first.get_or_insert(self.lines.count);
            }
            for record in records.unwrap_or_default() {
                if record == Record::Replayed {
                    self.ready.pop_back_if(|earlier| is_prompt(earlier));
                }
                self.queue.pass(record, &mut self.ready);
            }
        }
        Ok(self.ready.pop_front())
    }

    /// Goes on with the file's last `bytes`, unless it is there already.
    pub(super) fn skip_to_last(&mut self, bytes: u64) -> Result<()> {
        let Lines { file, offset, .. } = &mut self.lines;
        let start = file.get_ref().metadata()?.len().saturating_sub(bytes);
        *offset = file.seek(SeekFrom::Start(start.max(*offset)))?;
        Ok(())
    }

    /// Only the record after a prompt shows whether it was a replayed one.
    fn needs_another_line(&self) -> bool {
        self.ready.len() < 2 && self.ready.iter().all(is_prompt)
    }
}

fn is_prompt(record: &Record) -> bool {
    matches!(record, Record::Message(message) if message.speaker == Speaker::User)
}

pub(super) struct Lines {
    file: BufReader<File>,
    line: Vec<u8>,
    offset: u64,
    count: usize,
}

impl Lines {
    pub fn open(transcript: &Path) -> Result<Self> {
        let missing = || format!("there is no {}", transcript.display());
        let (file, _) = files::open_regular(transcript)?.with_context(missing)?;
        Ok(Self::new(file, 0))
    }

    fn new(file: File, offset: u64) -> Self {
        Self { file: BufReader::with_capacity(1 << 16, file), line: Vec::new(), offset, count: 0 }
    }

    /// A last line without its newline counts only if it is whole JSON.
    pub fn next(&mut self) -> Result<Option<&[u8]>> {
        self.line.clear();
        let mut length = (&mut self.file).take(LINE_LIMIT).read_until(b'\n', &mut self.line)?;
        let start = if self.line.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        if !self.line.ends_with(b"\n") {
            if length as u64 == LINE_LIMIT {
                length += self.file.skip_until(b'\n')?;
            } else if json::parse::<IgnoredAny>(&self.line[start..]).is_err() {
                self.file.seek(SeekFrom::Start(self.offset))?;
                return Ok(None);
            }
        }
        self.offset += length as u64;
        self.count += 1;
        Ok(Some(&self.line[start..]))
    }
}

#[derive(Clone, Copy)]
pub(super) enum End {
    First,
    Last,
}

/// The bytes at one end of a file; none if it is missing.
pub(super) fn window(transcript: &Path, end: End) -> Result<Vec<u8>> {
    let Some((file, size)) = files::open_regular(transcript)? else {
        return Ok(Vec::new());
    };

    let length = size.min(WINDOW);
    let mut bytes = vec![0; length as usize];
    file.read_exact_at(&mut bytes, if let End::Last = end { size - length } else { 0 })?;
    Ok(bytes)
}

fn seal(file: &File, offset: u64) -> std::io::Result<String> {
    let length = offset.min(SEAL_BYTES);
    let mut bytes = vec![0; length as usize];
    file.read_exact_at(&mut bytes, offset - length)?;
    Ok(text::digest(bytes))
}
