//! A file that only grows, and that a kill or a full disk cannot tear.
//!
//! Its first eight bytes say how much of the rest counts. They are written last, so an append
//! takes effect whole or not at all. The rest is frames: a length, then that many bytes.

use std::fs::File;
use std::ops::{Index, Range};
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};
use hookwright_base::files;
use hookwright_base::state::Folder;
use memmap2::{Mmap, MmapOptions};

const HEADER: u64 = 8;
/// A smaller file is quicker to read than to map.
const MAP_SIZE: u64 = 48 << 10;

pub struct Frames {
    file: File,
    length: u64,
}

impl Frames {
    /// Only the holder of the work tree's lock may write.
    pub fn open(folder: &Folder, name: &str) -> Result<Self> {
        let file =
            folder.open(name, fs_err::OpenOptions::new().read(true).write(true).create(true))?;
        Self::of(file.into_file())
    }

    pub fn open_to_read(folder: &Folder, name: &str) -> Result<Option<Self>> {
        let file = files::if_present(fs_err::File::open(folder.path().join(name)))?;
        file.map(|file| Self::of(file.into_file())).transpose()
    }

    fn of(file: File) -> Result<Self> {
        let mut header = [0; HEADER as usize];
        file.read_at(&mut header, 0)?;
        let (promised, present) =
            (u64::from_le_bytes(header), file.metadata()?.len().saturating_sub(HEADER));
        let mut frames = Self { file, length: promised.min(present) };
        // After a power cut the header can promise more than reached the disk.
        if promised > present {
            let bytes = frames.read_from(0)?;
            let mut rest = &bytes[..];
            while take(&mut rest).is_some() {}
            frames.length -= rest.len() as u64;
        }
        Ok(frames)
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn read_from(&self, start: u64) -> Result<Vec<u8>> {
        self.read(start, self.length.saturating_sub(start))
    }

    pub fn read(&self, start: u64, count: u64) -> Result<Vec<u8>> {
        let mut bytes = vec![0; count as usize];
        self.file.read_exact_at(&mut bytes, HEADER + start)?;
        Ok(bytes)
    }

    /// All frames, without copying them. A large table is read by every hook, and mostly unchanged.
    #[allow(unsafe_code)]
    pub fn map(&self) -> Result<Bytes> {
        if self.length < MAP_SIZE {
            return Ok(Bytes { mapped: None, tail: self.read_from(0)? });
        }
        // SAFETY: we never change or cut off the bytes that count, and replace a file only by renaming.
        let mapped =
            unsafe { MmapOptions::new().offset(HEADER).len(self.length as usize).map(&self.file)? };
        Ok(Bytes { mapped: Some(mapped), tail: Vec::new() })
    }

    pub fn append(&mut self, frames: &[u8]) -> Result<()> {
        let length = self.length + frames.len() as u64;
        self.file
            .write_all_at(frames, HEADER + self.length)
            .context("cannot write a checkpoint")?;
        self.file.write_all_at(&length.to_le_bytes(), 0)?;
        self.length = length;
        Ok(())
    }

    /// Replaces the whole file in one step.
    pub fn replace(folder: &Folder, name: &str, frames: &[u8]) -> Result<Self> {
        let path = folder.path().join(name);
        let content = [&(frames.len() as u64).to_le_bytes(), frames].concat();
        files::with_draft(&path, 0o600, &content, |draft| files::put(draft, &path))?;
        Self::open(folder, name)
    }
}

/// A file's frames, and those that have been added since it was mapped.
pub struct Bytes {
    mapped: Option<Mmap>,
    tail: Vec<u8>,
}

impl Bytes {
    pub fn len(&self) -> usize {
        self.mapped.as_ref().map_or(0, |mapped| mapped.len()) + self.tail.len()
    }

    pub fn extend(&mut self, frames: &[u8]) {
        self.tail.extend_from_slice(frames);
    }
}

/// A range must lie within what was mapped, or within the rest.
impl Index<Range<usize>> for Bytes {
    type Output = [u8];

    fn index(&self, range: Range<usize>) -> &[u8] {
        let mapped = self.mapped.as_deref().unwrap_or_default();
        match range.start.checked_sub(mapped.len()) {
            Some(start) => &self.tail[start..range.end - mapped.len()],
            None => &mapped[range],
        }
    }
}

pub fn push(frames: &mut Vec<u8>, frame: &[u8]) {
    frames.extend((frame.len() as u32).to_le_bytes());
    frames.extend_from_slice(frame);
}

/// Takes the first frame off the bytes.
pub fn take<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (frame, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    *bytes = rest;
    Some(frame)
}
