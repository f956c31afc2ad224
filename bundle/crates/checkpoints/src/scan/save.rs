//! Reads the files that differ and copies those that git does not hold, small ones first.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{ErrorKind, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

use super::{Difference, Scan};
use crate::MEGABYTE;
use crate::authorship::Owner;
use crate::losses;
use crate::sessions::Gap;
use crate::store::contents::LARGE_SIZE;
use crate::store::table::{self, Entry, Kept};
use crate::version::{Id, Status, Version};

/// A change to a file up to this size is saved however full the store is. A build's larger products never are.
const SMALL: u64 = MEGABYTE;
/// Other copies leave this much of the disk free, or a tenth of a smaller disk.
const DISK_RESERVE: u64 = 1000 * MEGABYTE;

/// What one scan may still copy.
struct Allowance {
    bytes: u64,
    /// This many small files are copied however late it is.
    files: usize,
    /// Asked for on first need.
    disk: Option<u64>,
    is_short_of_disk: bool,
}

impl Scan<'_> {
    pub(super) fn save_unread(&mut self) {
        self.vouch_for_unread();
        let removed = self.differences.iter().filter_map(|found| found.before.as_ref());
        let moved: HashMap<u64, Option<Id>> = removed
            .filter(|entry| entry.kept == Kept::InStore && !entry.version.is_folder())
            .map(|entry| (entry.version.identity, entry.version.id))
            .collect();
        let mut unread: Vec<_> = std::mem::take(&mut self.unread).into_values().collect();
        unread.sort_by_key(|(found, status)| {
            (found.is_output, !is_small_change(found, status), status.size)
        });
        let mut allowance = Allowance {
            bytes: self.settings.call_limit,
            files: 200,
            disk: None,
            is_short_of_disk: false,
        };
        for (mut found, status) in unread {
            let Some(mut entry) = self.table.edit_entry(&found.path).cloned() else { continue };
            if entry.owner == Owner::Committed {
                entry.owner = Owner::Person;
            }
            if let Some(id) = moved.get(&entry.version.identity) {
                (entry.version.id, entry.kept) = (*id, Kept::InStore);
            } else if entry.kept == Kept::Later {
                entry.kept = match self.reason_to_skip(&found, &entry, &status, &mut allowance) {
                    Some(kept) => kept,
                    None => self.copy(&found, &mut entry),
                };
            }
            self.finish(&mut found, entry, &status);
            // A first scan finds every file, and none of that is a change.
            if found.is_news {
                self.differences.push(found);
            }
        }
        if allowance.is_short_of_disk {
            self.state.retry_unsaved();
        }
    }

    fn finish(&mut self, found: &mut Difference, mut entry: Entry, status: &Status) {
        if entry.committed.is_some() && entry.version.id == entry.committed {
            (entry.kept, entry.owner) = (Kept::InGit, Owner::Committed);
        }
        if entry.is_saved() && status.is_recent(self.started) {
            entry.stamp = 0;
        }
        // A copy that seems to be current is kept until the file can be compared with it.
        if let Some(before) = &found.before
            && before.is_saved()
            && matches!(entry.kept, Kept::Later | Kept::Unreadable)
            && before.version.has_content_of(&entry.version)
        {
            self.state.has_backlog |= entry.kept == Kept::Later;
            let version = Version { mode: entry.version.mode, ..before.version };
            entry = Entry { stamp: 0, version, committed: entry.committed, ..before.clone() };
        }
        match entry.kept {
            Kept::Later => self.state.has_backlog = true,
            Kept::TooLarge => self.state.note_gap(&found.path, Gap::TooLarge),
            Kept::Unreadable => self.state.note_gap(&found.path, Gap::Unreadable),
            _ => {}
        }
        self.state.count(&entry);
        if let Some(place) = self.table.edit_entry(&found.path) {
            place.clone_from(&entry);
        }
        found.after = Some(entry);
    }

    fn reason_to_skip(
        &self,
        found: &Difference,
        entry: &Entry,
        status: &Status,
        allowance: &mut Allowance,
    ) -> Option<Kept> {
        let (names, size) = (&self.settings.names, status.size);
        let name = Path::new(table::split(&found.path).1);
        let is_waste = (found.is_output && size > SMALL && losses::is_built(name, status.mode))
            || (names.is_cache)(name);
        if is_waste && entry.committed.is_none() {
            return Some(Kept::LeftOut);
        }
        if size > self.settings.call_limit.min(self.settings.store_limit) {
            return Some(Kept::TooLarge);
        }
        if !is_small_change(found, status) {
            // Half of the store is left for earlier versions and other projects, and a tenth for small files.
            let tenths = if size < LARGE_SIZE { 5 } else { 4 };
            let is_full = self.state.copied + size > self.settings.store_limit / 10 * tenths;
            let disk = allowance.disk.get_or_insert_with(|| spare_disk(self.store.path()));
            if (is_full && self.state.copied > SMALL) || size > *disk {
                allowance.is_short_of_disk |= size > *disk;
                return Some(if found.is_output { Kept::LeftOut } else { Kept::TooLarge });
            }
            *disk -= size;
        }
        let is_urgent = allowance.files > 0 && size < LARGE_SIZE;
        if size > allowance.bytes || (!is_urgent && self.is_late()) {
            return Some(Kept::Later);
        }
        (allowance.bytes, allowance.files) =
            (allowance.bytes - size, allowance.files.saturating_sub(1));
        None
    }

    fn copy(&mut self, found: &Difference, entry: &mut Entry) -> Kept {
        let path = self.root.join(&found.path);
        let stored = found
            .before
            .as_ref()
            .filter(|before| before.kept == Kept::InStore)
            .and_then(|before| before.version.id);
        let committed = entry.committed;
        let is_wanted = |id: Id| Some(id) != stored && Some(id) != committed;
        let content = match read_if_small(&path, entry) {
            Ok(content) => content,
            // The next scan will find it gone.
            Err(error) if error.kind() == ErrorKind::NotFound => return Kept::Later,
            Err(_) => return Kept::Unreadable,
        };
        let id = if let Some(content) = &content {
            let id = Id::of(content);
            (entry.version.size, entry.letters) = (content.len() as u64, letters(content));
            if is_wanted(id) {
                self.writer.add_small(id, content);
            }
            id
        } else if let Ok(id) = self.writer.add_large(&path, is_wanted) {
            id
        } else {
            // A large file that does not fit on the disk must not cost the small ones.
            self.state.retry_unsaved();
            return Kept::TooLarge;
        };
        entry.version.id = Some(id);
        if committed.is_some() && content.as_deref().and_then(id_with_line_feeds) == committed {
            entry.owner = Owner::Committed;
        }
        Kept::InStore
    }
}

/// Whether it is a small file that has changed before our eyes, and not part of a backlog.
fn is_small_change(found: &Difference, status: &Status) -> bool {
    let is_backlog = found.before.as_ref().is_some_and(|before| before.stamp == status.stamp());
    status.size <= SMALL && found.is_news && !is_backlog
}

fn letters(content: &[u8]) -> u32 {
    let letters = content.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    // The cube keeps a change from 19 to 28 from giving the same sum.
    letters.map(|byte| u32::from(byte.to_ascii_lowercase()).pow(3)).fold(0, u32::wrapping_add)
}

/// What git would store if it converts line endings.
fn id_with_line_feeds(content: &[u8]) -> Option<Id> {
    let text = str::from_utf8(content).ok().filter(|text| text.contains('\r'))?;
    Some(Id::of(text.replace("\r\n", "\n").as_bytes()))
}

/// `None` for a readable file that is large.
fn read_if_small(path: &Path, entry: &Entry) -> std::io::Result<Option<Vec<u8>>> {
    if entry.version.is_link() {
        return Ok(Some(path.read_link()?.into_os_string().into_vec()));
    }
    // A pipe or a link may have taken the file's place since it was listed.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let file = std::fs::File::from(rustix::fs::open(path, flags, Mode::empty())?);
    if entry.version.size >= LARGE_SIZE {
        return Ok(None);
    }
    let mut content = Vec::with_capacity(entry.version.size as usize + 32);
    file.take(LARGE_SIZE).read_to_end(&mut content)?;
    Ok((content.len() < LARGE_SIZE as usize).then_some(content))
}

fn spare_disk(store: &Path) -> u64 {
    let Ok(disk) = rustix::fs::statvfs::<&OsStr>(store.as_ref()) else { return u64::MAX };
    let (free, size) =
        (disk.f_bavail.saturating_mul(disk.f_frsize), disk.f_blocks.saturating_mul(disk.f_frsize));
    // Some network file systems report no size at all.
    if size == 0 { u64::MAX } else { free.saturating_sub(DISK_RESERVE.min(size / 10)) }
}
