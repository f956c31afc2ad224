//! One state of one file, and the numbers by which a change is noticed without reading it.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::fs::Stat;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

const KIND: u32 = 0o170_000;
const FOLDER: u32 = 0o040_000;
const FILE: u32 = 0o100_000;
const LINK: u32 = 0o120_000;

/// Nanoseconds since 1970.
pub type Time = i64;
pub const SECOND: Time = 1_000_000_000;
/// File times come from a clock that lags by less than this.
pub const TICK: Time = 20_000_000;

pub fn now() -> Time {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, nanoseconds)
}

pub fn nanoseconds(duration: Duration) -> Time {
    duration.as_nanos().try_into().unwrap_or(Time::MAX)
}

/// The name that git gives to the same content, so that our copies and git's can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Id(pub(crate) [u8; 20]);

impl Id {
    pub(crate) fn of(content: &[u8]) -> Self {
        Self(Self::hasher(content.len() as u64).chain_update(content).finalize().into())
    }

    pub(crate) fn of_file(path: &Path) -> std::io::Result<Self> {
        let mut file = std::fs::File::open(path)?;
        let mut hasher = Self::hasher(file.metadata()?.len());
        let mut buffer = vec![0; 1 << 16];
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(Self(hasher.finalize().into())),
                count => hasher.update(&buffer[..count]),
            }
        }
    }

    fn hasher(size: u64) -> Sha1 {
        Sha1::new().chain_update(format!("blob {size}\0"))
    }

    pub(crate) fn parse(digits: &[u8]) -> Option<Self> {
        let mut bytes = [0; 20];
        hex::decode_to_slice(digits, &mut bytes).ok()?;
        Some(Self(bytes))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&hex::encode(self.0))
    }
}

/// A file, a link or a folder as it was at some time. A link's content is its target.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Version {
    /// `None` for a folder, and for a file that has not been read.
    pub id: Option<Id>,
    pub size: u64,
    /// The kind and the permissions, as `stat` gives them.
    pub mode: u32,
    /// Of the inode, size and time of writing, which all survive a rename.
    pub(crate) identity: u64,
}

impl Version {
    pub(crate) fn folder(mode: u32) -> Self {
        Self { id: None, size: 0, mode: FOLDER | mode, identity: 0 }
    }

    pub fn is_folder(&self) -> bool {
        self.mode & KIND == FOLDER
    }

    pub fn is_link(&self) -> bool {
        self.mode & KIND == LINK
    }

    pub fn permissions(&self) -> u32 {
        self.mode & !KIND
    }

    pub(crate) fn has_content_of(&self, other: &Self) -> bool {
        match (self.id, other.id) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.identity == other.identity,
        }
    }
}

/// Whether two states are alike. `None` is a missing file.
pub fn same(a: Option<&Version>, b: Option<&Version>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => a.mode == b.mode && a.has_content_of(b),
        (a, b) => a.is_none() && b.is_none(),
    }
}

/// What `stat` says of a path.
#[derive(Clone, Copy, Debug)]
pub struct Status {
    pub inode: u64,
    pub size: u64,
    pub mode: u32,
    pub written: Time,
    /// The last change of any kind, which no program can set back.
    pub changed: Time,
}

impl From<Stat> for Status {
    #[allow(
        clippy::unnecessary_cast,
        clippy::cast_lossless,
        reason = "the fields' types differ between systems"
    )]
    fn from(stat: Stat) -> Self {
        let time = |seconds: Time, rest: Time| seconds.wrapping_mul(SECOND).wrapping_add(rest);
        Self {
            inode: stat.st_ino as u64,
            size: stat.st_size as u64,
            mode: stat.st_mode as u32,
            written: time(stat.st_mtime as Time, stat.st_mtime_nsec as Time),
            changed: time(stat.st_ctime as Time, stat.st_ctime_nsec as Time),
        }
    }
}

impl Status {
    pub fn of(path: &Path) -> std::io::Result<Self> {
        Ok(rustix::fs::lstat(path)?.into())
    }

    /// Differs after any change to the file. It is never 0, which stands for "look again".
    pub fn stamp(&self) -> u64 {
        mix(mix(self.identity(), self.changed as u64), self.mode.into()) | 1
    }

    fn identity(&self) -> u64 {
        mix(mix(mix(0, self.inode), self.size), self.written as u64)
    }

    /// Whether another change at about `time` could leave the stamp as it is.
    pub fn is_recent(&self, time: Time) -> bool {
        let has_whole_seconds = self.changed % SECOND == 0;
        let margin = if has_whole_seconds { 2 * SECOND } else { TICK };
        self.changed.abs_diff(time) < margin as u64 || (time..now()).contains(&self.changed)
    }

    pub fn is_folder(&self) -> bool {
        self.mode & KIND == FOLDER
    }

    /// Sockets, pipes and devices hold nothing.
    pub fn has_content(&self) -> bool {
        [FILE, LINK].contains(&(self.mode & KIND))
    }

    pub fn version(&self) -> Version {
        Version { id: None, size: self.size, mode: self.mode, identity: self.identity() }
    }
}

/// One step of a hash that is stored, and so must not change with the compiler.
pub fn mix(hash: u64, number: u64) -> u64 {
    let product = (hash.rotate_left(23) ^ number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 29)
}

/// When the file was made, where the system records that. A rename does not change it.
#[cfg(target_os = "linux")]
pub fn birth(path: &Path) -> Option<Time> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
    // The standard library reports no birth time on musl.
    let status = statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::BTIME).ok()?;
    let born = status.stx_btime.tv_sec.wrapping_mul(SECOND) + Time::from(status.stx_btime.tv_nsec);
    (status.stx_mask & StatxFlags::BTIME.bits() != 0 && born != 0).then_some(born)
}

#[cfg(not(target_os = "linux"))]
pub fn birth(path: &Path) -> Option<Time> {
    let born = path.symlink_metadata().ok()?.created().ok()?;
    born.duration_since(SystemTime::UNIX_EPOCH).ok().map(nanoseconds)
}
