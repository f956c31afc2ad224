//! Lists folders, and enters what is found there in the table.

use std::cmp::Reverse;
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use rustix::fs::{AtFlags, Dir};

use super::check::{self, Depth};
use super::{Difference, Scan};
use crate::authorship::Owner;
use crate::losses;
use crate::sessions::Gap;
use crate::store::table::{self, Entry, Kept};
use crate::version::{Status, Time, Version};

/// A folder with more names than this is a data set, and is not entered.
const NAME_LIMIT: usize = 150_000;

/// A folder that waits to be listed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unlisted {
    /// The product of the numbers of subfolders on the way to it. The lowest goes first, so that
    /// a data set of many folders cannot use up the time and room that deep source folders need.
    pub spread: Reverse<u64>,
    pub path: OsString,
    /// When it appeared, if the table shows that it was not there before.
    pub appeared: Option<Time>,
}

impl Unlisted {
    pub fn old(path: &OsStr) -> Self {
        Self { spread: Reverse(1), path: path.to_owned(), appeared: None }
    }
}

impl Entry {
    pub fn folder(mode: u32, kept: Kept) -> Self {
        Self {
            stamp: 0,
            version: Version::folder(mode),
            kept,
            committed: None,
            owner: Owner::Person,
            letters: 0,
        }
    }
}

impl Scan<'_> {
    pub(super) fn list_new_folders(&mut self, root: &OwnedFd) {
        let mut is_first = true;
        while let Some(folder) = self.unlisted.pop() {
            // One folder is listed in any case, so that each scan gets further.
            if !std::mem::take(&mut is_first) && self.is_late() {
                self.state.has_backlog = true;
            } else if self.has_room_for(&folder.path) {
                self.list(root, &folder);
            } else {
                self.leave_out(&folder.path, Kept::TooLarge);
            }
        }
    }

    pub(super) fn list(&mut self, root: &OwnedFd, folder: &Unlisted) {
        let path = &folder.path;
        let (status, found) = match read_folder(root, path) {
            Ok(Some(listing)) => listing,
            Ok(None) => return self.leave_out(path, Kept::TooLarge),
            Err(error) if is_missing(error.kind()) => return self.look_at_file(path),
            Err(_) => {
                if let Ok(status) = Status::of(&self.root.join(path)) {
                    self.note_mode(folder, status);
                }
                return self.state.note_gap(path, Gap::Unreadable);
            }
        };
        let Some(record) = self.table.edit(path) else { return };
        record.stamp = if status.is_recent(self.started) { 0 } else { status.stamp() };
        let is_news = record.mode != 0 || folder.appeared.is_some();
        if record.mode == 0 && !is_news {
            record.mode = status.mode;
        }
        self.note_mode(folder, status);
        self.forget_entries(path, &found, status.changed);
        let subfolders = found
            .iter()
            .filter(|(_, status)| status.is_some_and(|status| status.is_folder()))
            .count();
        let spread = Reverse(folder.spread.0.saturating_mul(subfolders.max(1) as u64));
        for (name, status) in found {
            let Some(status) = status else { continue };
            // What was moved here with its folder keeps its old time.
            let appeared = is_news.then(|| status.changed.max(folder.appeared.unwrap_or_default()));
            self.look(path, &name, status, (spread, appeared));
        }
    }

    /// Logs a folder that is new, or whose permissions have changed.
    fn note_mode(&mut self, folder: &Unlisted, status: Status) {
        let Some(record) = self.table.edit(&folder.path) else { return };
        if record.mode == status.mode || (record.mode == 0 && folder.appeared.is_none()) {
            return;
        }
        let mode = std::mem::replace(&mut record.mode, status.mode);
        if !folder.path.is_empty() {
            self.differences.push(Difference {
                path: folder.path.clone(),
                before: (mode != 0).then(|| Entry::folder(mode, Kept::InStore)),
                after: Some(Entry::folder(status.mode, Kept::InStore)),
                at: status.changed,
                is_news: true,
                is_output: record.is_output,
            });
        }
    }

    /// Looks at one name, without listing its folder.
    pub(super) fn look_at_file(&mut self, path: &OsStr) {
        let (folder, name) = table::split(path);
        let Some(record) = self.table.edit(folder) else { return };
        let is_news = record.mode != 0 || record.entries.contains_key(name);
        match Status::of(&self.root.join(path)) {
            Ok(status) => {
                self.look(folder, name, status, (Reverse(1), is_news.then_some(status.changed)));
            }
            Err(error) if is_missing(error.kind()) => self.forget(folder, name, self.started),
            Err(_) => {}
        }
    }

    fn look(
        &mut self,
        folder: &OsStr,
        name: &OsStr,
        status: Status,
        (spread, appeared): (Reverse<u64>, Option<Time>),
    ) {
        let Some(record) = self.table.edit(folder) else { return };
        let (is_output, is_shallow) = (record.is_output, record.is_shallow);
        match record.entries.get(name) {
            Some(known) if known.version.is_folder() && status.is_folder() => return,
            Some(known) if known.version.is_folder() || !status.has_content() => {
                self.forget(folder, name, status.changed);
            }
            Some(known) if known.stamp == status.stamp() && !is_due(known, self.depth) => return,
            _ => {}
        }
        let path = table::join(folder, name);
        let is_valued =
            || !status.is_folder() && losses::is_valued(name.as_ref(), &self.settings.names);
        if self.is_off_limits(&path) || (is_shallow && !is_valued()) {
            return;
        }
        self.notice_repository(folder, name);
        if status.is_folder() {
            self.add_folder(Unlisted { spread, path, appeared }, status.mode, is_output);
        } else if status.has_content() {
            let at = appeared.unwrap_or(status.changed);
            let difference = Difference {
                path,
                before: None,
                after: None,
                at,
                is_news: appeared.is_some(),
                is_output,
            };
            self.add_unread(difference, status);
        }
    }

    fn add_unread(&mut self, mut difference: Difference, status: Status) {
        let (folder, name) = table::split(&difference.path);
        let Some(record) = self.table.edit(folder) else { return };
        let known = record.entries.get(name);
        let entry = Entry {
            stamp: status.stamp(),
            version: status.version(),
            kept: Kept::Later,
            committed: known.and_then(|known| known.committed),
            owner: known.map_or(Owner::Person, |known| known.owner),
            letters: 0,
        };
        difference.before = record.entries.insert(name.to_owned(), entry);
        if let Some((_, earlier)) = self.unread.get_mut(&difference.path) {
            *earlier = status;
        } else {
            self.state.uncount(difference.before.as_ref());
            self.unread.insert(difference.path.clone(), (difference, status));
        }
    }

    /// Forgets the entries of a folder that are not among the sorted names found in it.
    pub(super) fn forget_entries(
        &mut self,
        folder: &OsStr,
        found: &[(OsString, Option<Status>)],
        at: Time,
    ) {
        let Some(record) = self.table.edit(folder) else { return };
        let is_gone =
            |name: &&OsString| found.binary_search_by(|(found, _)| found.cmp(name)).is_err();
        for name in record.entries.keys().filter(is_gone).cloned().collect::<Vec<_>>() {
            self.forget(folder, &name, at);
        }
    }

    pub(super) fn forget(&mut self, folder: &OsStr, name: &OsStr, at: Time) {
        let Some(record) = self.table.edit(folder) else { return };
        let is_output = record.is_output;
        let Some(mut before) = record.entries.remove(name) else { return };
        let path = table::join(folder, name);
        if before.version.is_folder() {
            let mode = self.table.edit(&path).map_or(0, |record| record.mode);
            self.forget_entries(&path, &[], at);
            self.table.set(&path, None);
            if mode == 0 && before.kept != Kept::TooLarge {
                return;
            }
            if mode != 0 {
                before.version.mode = mode;
            }
        } else if let Some((earlier, _)) = self.unread.remove(&path) {
            let Some(earlier) = earlier.before else { return };
            before = earlier;
        } else {
            self.state.uncount(Some(&before));
        }
        self.differences.push(Difference {
            path,
            before: Some(before),
            after: None,
            at,
            is_news: true,
            is_output,
        });
    }
}

fn is_due(entry: &Entry, depth: Depth) -> bool {
    match entry.kept {
        Kept::Later => depth == Depth::Backlog,
        Kept::TooLarge | Kept::Unreadable => depth == Depth::Retry,
        _ => false,
    }
}

/// A link in the place of a folder counts as that folder's absence.
fn is_missing(kind: ErrorKind) -> bool {
    let is_link = kind == std::io::Error::from(rustix::io::Errno::LOOP).kind();
    is_link || matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// A folder's own status, and its names in order, each with its status if that could be had.
type Listing = (Status, Vec<(OsString, Option<Status>)>);

/// `None` if it has too many names.
fn read_folder(root: &OwnedFd, path: &OsStr) -> std::io::Result<Option<Listing>> {
    let mut folder = Dir::new(check::open_folder(root.as_fd(), path)?)?;
    let status = folder.stat()?.into();
    let mut names = Vec::new();
    for entry in &mut folder {
        let name = OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned();
        if name != "." && name != ".." {
            names.push(name);
        }
        if names.len() > NAME_LIMIT {
            return Ok(None);
        }
    }
    names.sort_unstable();
    let folder = folder.fd()?;
    let with_status =
        |name: OsString| match rustix::fs::statat(folder, &name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(rustix::io::Errno::NOENT) => None,
            stat => Some((name, stat.ok().map(Status::from))),
        };
    Ok(Some((status, names.into_iter().filter_map(with_status).collect())))
}
