//! One folder of the table, and its frame.
//!
//! A frame holds the names and stamps in a form that needs no decoding, so a folder in which
//! nothing changed costs only its `stat` calls. The details are decoded for the others.

use super::contents::LARGE_SIZE;
use super::frames::{self};
use crate::authorship::Owner;
use crate::version::{Id, Version};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Folder {
    /// 0 if the folder must be listed again.
    #[serde(skip)]
    pub stamp: u64,
    /// 0 until the folder has been listed once.
    pub mode: u32,
    /// Whether it holds build output, or lies in a folder that does.
    pub is_output: bool,
    /// Whether it is a large build folder, of which only the documents and data at its top are watched.
    pub is_shallow: bool,
    #[serde(skip)]
    pub entries: BTreeMap<OsString, Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// 0 if the file must be read again.
    #[serde(skip)]
    pub stamp: u64,
    pub version: Version,
    pub kept: Kept,
    /// What HEAD holds at this path.
    pub committed: Option<Id>,
    pub owner: Owner,
    /// Of its letters and digits in any order, which a formatter leaves as they are. 0 if unknown.
    pub letters: u32,
}

/// Where the content of an entry can be had, or why it cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kept {
    InGit,
    /// For a folder, this means that it has a record of its own.
    InStore,
    /// Its turn to be copied has not come yet.
    Later,
    TooLarge,
    Unreadable,
    /// A cache, a repository's own folder, or build output past its small allowance.
    LeftOut,
}

impl Entry {
    pub fn is_saved(&self) -> bool {
        matches!(self.kept, Kept::InGit | Kept::InStore)
    }
}

/// How closely a file is watched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watch {
    Folder,
    Committed,
    Uncommitted,
    /// It waits for its copy.
    WaitingSmall,
    WaitingLarge,
    /// It has no copy, and may get one when there is more room.
    Unsaved,
}

impl Watch {
    const ALL: [Self; 6] = [
        Self::Folder,
        Self::Committed,
        Self::Uncommitted,
        Self::WaitingSmall,
        Self::WaitingLarge,
        Self::Unsaved,
    ];

    fn of(entry: &Entry) -> Self {
        match entry.kept {
            _ if entry.version.is_folder() => Self::Folder,
            Kept::InGit => Self::Committed,
            Kept::InStore | Kept::LeftOut => Self::Uncommitted,
            Kept::Later if entry.version.size < LARGE_SIZE => Self::WaitingSmall,
            Kept::Later => Self::WaitingLarge,
            Kept::TooLarge | Kept::Unreadable => Self::Unsaved,
        }
    }
}

/// A folder's frame, not decoded.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub path: &'a OsStr,
    pub stamp: u64,
    pub has_uncommitted: bool,
    names: &'a [u8],
    details: &'a [u8],
}

impl<'a> Record<'a> {
    /// `None` for the frame of a folder that was removed.
    pub fn parse(mut frame: &'a [u8]) -> Option<Self> {
        let path = OsStr::from_bytes(frames::take(&mut frame)?);
        let (stamp, flags) = frames::take(&mut frame)?.split_first_chunk()?;
        let (stamp, has_uncommitted) = (u64::from_le_bytes(*stamp), flags != [0]);
        Some(Self {
            path,
            stamp,
            has_uncommitted,
            names: frames::take(&mut frame)?,
            details: frame,
        })
    }

    pub fn names(&self) -> impl Iterator<Item = (&'a CStr, u64, Watch)> + use<'a> {
        let mut rest = self.names;
        std::iter::from_fn(move || {
            let mut frame = frames::take(&mut rest)?;
            let watch = *Watch::ALL.get(usize::from(*frame.split_off_first()?))?;
            let (stamp, name) = frame.split_first_chunk()?;
            Some((CStr::from_bytes_until_nul(name).ok()?, u64::from_le_bytes(*stamp), watch))
        })
    }

    /// A damaged record gives a folder that has never been listed.
    pub fn decode(&self) -> Folder {
        let Ok((mut folder, entries)) = postcard::from_bytes::<(Folder, Vec<Entry>)>(self.details)
        else {
            return Folder::default();
        };
        let named = self.names().zip(entries).map(|((name, stamp, _), entry)| {
            (OsStr::from_bytes(name.to_bytes()).to_owned(), Entry { stamp, ..entry })
        });
        (folder.entries, folder.stamp) = (named.collect(), self.stamp);
        folder
    }
}

pub fn encode(path: &OsStr, folder: Option<&Folder>) -> Result<Vec<u8>> {
    let mut frame = Vec::new();
    frames::push(&mut frame, path.as_bytes());
    let Some(folder) = folder else { return Ok(frame) };
    let mut names = Vec::with_capacity(folder.entries.len() * 32);
    for (name, entry) in &folder.entries {
        names.extend_from_slice(&(name.len() as u32 + 10).to_le_bytes());
        names.push(Watch::of(entry) as u8);
        names.extend_from_slice(&entry.stamp.to_le_bytes());
        names.extend_from_slice(name.as_bytes());
        names.push(0);
    }
    let has_uncommitted = folder
        .entries
        .values()
        .any(|entry| !matches!(Watch::of(entry), Watch::Folder | Watch::Committed));
    frames::push(
        &mut frame,
        &[&folder.stamp.to_le_bytes()[..], &[has_uncommitted.into()]].concat(),
    );
    frames::push(&mut frame, &names);
    Ok(postcard::to_extend(&(folder, folder.entries.values().collect::<Vec<_>>()), frame)?)
}
