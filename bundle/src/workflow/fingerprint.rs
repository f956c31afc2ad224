//! Enough of one named file, in or outside the project, to tell later whether its content has changed.

use std::path::Path;

use hookwright_base::stamp::Stamp;
use hookwright_base::text;
use serde::{Deserialize, Serialize};

/// A larger file counts as changed whenever it is written, even with the same content.
const DIGEST_SIZE_LIMIT: u64 = 1 << 20;

/// The size, the time of the last change and the content's digest, as a turn's log holds them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fingerprint(u64, i64, Option<String>);

impl Fingerprint {
    pub fn of(path: &Path) -> Option<Self> {
        let stamp = Stamp::of(path)?;
        Some(Self(stamp.size(), stamp.changed(), digest(path, stamp)))
    }

    /// Whether the file is there, with the same content.
    pub fn still_fits(&self, path: &Path) -> bool {
        let Self(size, changed, earlier) = self;
        Stamp::of(path).is_some_and(|now| {
            now.size() == *size
                && (now.changed() == *changed
                    || (earlier.is_some() && digest(path, now) == *earlier))
        })
    }
}

fn digest(path: &Path, stamp: Stamp) -> Option<String> {
    if stamp.size() > DIGEST_SIZE_LIMIT || path.is_symlink() {
        return None;
    }
    std::fs::read(path).ok().map(text::digest)
}
