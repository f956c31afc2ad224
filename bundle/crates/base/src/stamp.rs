//! What the disk says of a file, by which a change is noticed without reading it.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// The size, and the nanoseconds of the last write and of the last change of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp(u64, i64, i64);

impl Stamp {
    /// `None` unless a file or a link is there.
    pub fn of(path: &Path) -> Option<Self> {
        let status = path.symlink_metadata().ok()?;
        let written = nanoseconds(status.mtime(), status.mtime_nsec());
        let changed = nanoseconds(status.ctime(), status.ctime_nsec());
        (status.is_file() || status.is_symlink()).then_some(Self(status.len(), written, changed))
    }

    pub fn size(self) -> u64 {
        self.0
    }

    pub fn written(self) -> jiff::Timestamp {
        jiff::Timestamp::from_nanosecond(self.1.into()).unwrap_or_default()
    }

    /// No program can set this time back.
    pub fn changed(self) -> i64 {
        self.2
    }
}

fn nanoseconds(seconds: i64, rest: i64) -> i64 {
    seconds.saturating_mul(1_000_000_000).saturating_add(rest)
}
