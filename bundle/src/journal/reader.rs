//! Reading a session's journal while hooks append to it.

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;

use anyhow::Result;
use hookwright_base::files;
use hookwright_base::state::Folder;
use memchr::memmem::Finder;

use super::{Entry, FILE, VERSION};

/// No entry comes near it. A longer line is damage, and is read in pieces that do not parse.
const LINE_LIMIT: u64 = 64 << 20;

/// A session's entries, oldest first.
pub struct Reader {
    file: Option<BufReader<fs_err::File>>,
    /// The end of the last whole line read, from which a later reader can go on.
    pub offset: u64,
    /// Where the line of the last entry began.
    pub line_start: u64,
    needles: Vec<Finder<'static>>,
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
            line_start: offset,
            needles: Vec::new(),
        })
    }

    pub fn length(&self) -> Result<u64> {
        self.file.as_ref().map_or(Ok(0), |file| Ok(file.get_ref().metadata()?.len()))
    }

    /// Skips, unparsed, every line that has none of these pieces of JSON.
    pub fn containing(self, pieces: &[&str]) -> Self {
        Self {
            needles: pieces.iter().map(|piece| Finder::new(piece).into_owned()).collect(),
            ..self
        }
    }
}

impl Iterator for Reader {
    type Item = Entry;

    /// Stops before an unfinished last line, and steps over a torn one or one of a newer format.
    fn next(&mut self) -> Option<Entry> {
        let mut line = Vec::new();
        loop {
            line.clear();
            self.file.as_mut()?.take(LINE_LIMIT).read_until(b'\n', &mut line).ok()?;
            (line.ends_with(b"\n") || line.len() as u64 == LINE_LIMIT).then_some(())?;
            self.line_start = self.offset;
            self.offset += line.len() as u64;
            let is_in_line = |needle: &Finder| needle.find(&line).is_some();
            let wanted =
                line.len() > 1 && (self.needles.is_empty() || self.needles.iter().any(is_in_line));
            if wanted && let Ok(entry @ Entry { v: VERSION, .. }) = serde_json::from_slice(&line) {
                return Some(entry);
            }
        }
    }
}

/// Blanks the chosen entries of a session, in place so that no concurrent append is lost.
pub fn erase(session: &Folder, chosen: impl Fn(&Entry) -> bool) -> Result<()> {
    let mut reader = Reader::open(session, 0)?;
    while let Some(entry) = reader.next() {
        if chosen(&entry) {
            let blanks = vec![b' '; usize::try_from(reader.offset - reader.line_start - 1)?];
            let file = session.open(FILE, fs_err::OpenOptions::new().write(true))?;
            file.file().write_all_at(&blanks, reader.line_start)?;
        }
    }
    Ok(())
}
