//! Enough of one named file, in or outside the project, to tell later whether it has changed.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use hookwright_base::text;
use serde::{Deserialize, Serialize};

/// A larger file counts as changed whenever it is written, even with the same content.
const DIGEST_SIZE_LIMIT: u64 = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Stamp {
    size: u64,
    changed_at: i64,
    digest: Option<String>,
}

/// As a turn's log holds it.
type Stored = (u64, i64, Option<String>);

impl From<Stored> for Stamp {
    fn from((size, changed_at, digest): Stored) -> Self {
        Self { size, changed_at, digest }
    }
}

impl From<Stamp> for Stored {
    fn from(Stamp { size, changed_at, digest }: Stamp) -> Self {
        (size, changed_at, digest)
    }
}

impl Stamp {
    pub(super) fn of(path: &Path) -> Option<Self> {
        let status = path.symlink_metadata().ok().filter(|it| it.is_file() || it.is_symlink())?;
        let changed_at =
            status.ctime().wrapping_mul(1_000_000_000).wrapping_add(status.ctime_nsec());
        Some(Self { size: status.len(), changed_at, digest: None })
    }

    pub fn with_digest(path: &Path) -> Option<Self> {
        let stamp = Self::of(path)?;
        let readable = stamp.size <= DIGEST_SIZE_LIMIT && !path.is_symlink();
        let content = readable.then(|| std::fs::read(path).ok()).flatten();
        Some(Self { digest: content.map(text::digest), ..stamp })
    }

    fn is_untouched(&self, now: &Self) -> bool {
        (self.size, self.changed_at) == (now.size, now.changed_at)
    }

    /// Whether the file is there, with the content that was stamped.
    pub fn still_fits(&self, path: &Path) -> bool {
        let same_content = || Self::with_digest(path).is_some_and(|now| now.digest == self.digest);
        Self::of(path).is_some_and(|now| {
            self.is_untouched(&now)
                || (self.size == now.size && self.digest.is_some() && same_content())
        })
    }
}
