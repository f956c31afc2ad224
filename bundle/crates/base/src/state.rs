//! Owner-only folders of small documents, marks and logs, safe for concurrent hooks.

use std::fs::TryLockError;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use fs_err::os::unix::fs::OpenOptionsExt;
use fs_err::{File, OpenOptions};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{files, text};

const DOCUMENT_VERSION: u32 = 1;
const OWNER_ONLY: u32 = 0o600;

#[derive(Serialize, Deserialize)]
struct Document<T> {
    v: u32,
    data: T,
}

/// A folder of state. It is created by the first write.
#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn child(&self, name: impl AsRef<Path>) -> Self {
        Self(self.0.join(name))
    }

    /// The folders in this one. A link is another name for one of them, and is left out.
    pub fn children(&self) -> Result<Vec<Self>> {
        let entries = files::if_present(fs_err::read_dir(&self.0))?.into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        Ok(folders.map(|entry| Self(entry.path())).collect())
    }

    pub fn create(&self) -> Result<&Path> {
        let created = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.0);
        created.with_context(|| format!("cannot create {}", self.0.display()))?;
        Ok(&self.0)
    }

    /// Opens an owner-only file, making the folder only when it turns out to be missing.
    pub fn open(&self, name: &str, options: &mut OpenOptions) -> Result<File> {
        let path = self.0.join(name);
        match files::if_present(options.mode(OWNER_ONLY).open(&path))? {
            Some(file) => Ok(file),
            None => Ok(options.open(self.create()?.join(name))?),
        }
    }

    /// Opens a file and waits for its lock, which the kernel releases when the holder ends.
    pub fn lock(&self, name: &str) -> Result<File> {
        let file = self.open_to_lock(name)?;
        file.lock()?;
        Ok(file)
    }

    /// As [`Self::lock`], but `None` at once if another process holds the lock.
    pub fn try_lock(&self, name: &str) -> Result<Option<File>> {
        let file = self.open_to_lock(name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    fn open_to_lock(&self, name: &str) -> Result<File> {
        self.open(name, OpenOptions::new().read(true).write(true).create(true))
    }

    /// One write, so lines from concurrent hooks never mix.
    pub fn append(&self, name: &str, line: &[u8]) -> Result<()> {
        Ok(self.open(name, OpenOptions::new().append(true).create(true))?.write_all(line)?)
    }

    pub fn is_marked(&self, key: &str) -> bool {
        self.0.join(mark_name(key)).exists()
    }

    /// Marks `key`. Of all who do, only the first gets `true`.
    pub fn first_time(&self, key: &str) -> Result<bool> {
        match self.open(&mark_name(key), OpenOptions::new().write(true).create_new(true)) {
            Ok(_) => Ok(true),
            Err(error) if is_io(&error, ErrorKind::AlreadyExists) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// A JSON document, or its default if there is none yet.
    pub fn load<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        let path = self.0.join(name);
        let Some(bytes) = files::if_present(fs_err::read(&path))? else {
            return Ok(T::default());
        };
        if let Ok(Document { v: DOCUMENT_VERSION, data }) = serde_json::from_slice(&bytes) {
            return Ok(data);
        }
        let any_version = serde_json::from_slice::<Document<serde::de::IgnoredAny>>(&bytes);
        let newer = any_version.is_ok_and(|document| document.v > DOCUMENT_VERSION);
        ensure!(!newer, "{} was written by a newer Hookwright", path.display());
        bail!("{} was corrupt and is kept as {}", path.display(), set_aside(&path)?.display())
    }

    /// Replaces a JSON document in one step.
    pub fn save<T: Serialize>(&self, name: &str, data: &T) -> Result<()> {
        let path = self.create()?.join(name);
        let write = || {
            let content = serde_json::to_vec(&Document { v: DOCUMENT_VERSION, data })?;
            files::with_draft(&path, OWNER_ONLY, &content, |draft| files::put(draft, &path))
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Removes a file, if it is there. For a document that comes and goes, this is faster than saving
    /// over it: ext4 sends a file that replaces another to the disk, and the next change waits for that.
    pub fn remove(&self, name: &str) -> Result<()> {
        files::if_present(fs_err::remove_file(self.0.join(name)))?;
        Ok(())
    }

    /// Once a day for a folder, the time to measure ages from. It is that of the previous sweep, so
    /// that a clock that jumps ahead removes nothing.
    pub fn daily_sweep(&self) -> Result<Option<SystemTime>> {
        const DAY: Duration = Duration::from_hours(24);
        let now = SystemTime::now();
        self.update("swept.json", |last: &mut Option<SystemTime>| {
            if last.is_some_and(|last| now.duration_since(last).is_ok_and(|since| since < DAY)) {
                return None;
            }
            Some(last.replace(now).map_or(now, |last| last.min(now)))
        })
    }

    /// Changes a JSON document under a lock. An unchanged one is not written.
    pub fn update<T, R>(&self, name: &str, change: impl FnOnce(&mut T) -> R) -> Result<R>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let _lock = self.lock(&format!("{name}.lock"))?;
        let mut data = self.load(name)?;
        let before = serde_json::to_vec(&data)?;
        let result = change(&mut data);
        if serde_json::to_vec(&data)? != before {
            self.save(name, &data)?;
        }
        Ok(result)
    }
}

/// Renames a corrupt file, so that work starts afresh and nothing is deleted.
pub fn set_aside(path: &Path) -> Result<PathBuf> {
    let now = jiff::Timestamp::now().as_nanosecond();
    let kept = path.with_added_extension(format!("corrupt-{now}"));
    fs_err::rename(path, &kept)?;
    Ok(kept)
}

pub fn is_io(error: &anyhow::Error, kind: ErrorKind) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == kind)
}

fn mark_name(key: &str) -> String {
    format!("mark-{}", text::digest(key))
}
