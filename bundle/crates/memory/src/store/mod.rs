//! One SQLite file for each project, and one for global facts.
//!
//! A commit goes to the write-ahead log without waiting for the disk, which a kill cannot undo.
//! Every hook reads that log as it opens the store, so it is emptied once it has grown a little.

mod faults;
mod items;
mod sessions;
#[cfg(test)]
pub(crate) mod testing;
mod upkeep;

use std::cell::Cell;
use std::fs::File;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use hookwright_base::files;
use hookwright_base::state::Folder;
use percent_encoding::NON_ALPHANUMERIC;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::faults::{code, is_corrupt, set_aside};
use super::words::Vocabulary;

pub use faults::{damaged, is_busy, is_own_fault, kept_copies};
pub use items::{Filter, Known, Place};

const FILE: &str = "memory.db";
/// Stands beside a store until it has its tables. SQLite takes an emptied file for a new one.
const BEGUN: &str = "memory.db.begun";
const MIGRATION_LOCK: &str = "migration.lock";
const SMALLEST_PAGE: u64 = 512;
/// Each step leads from one format to the next. A released step is never edited.
const MIGRATIONS: &[&str] = &[include_str!("version-1.sql"), include_str!("version-2.sql")];
const LOG_LIMIT: u64 = 384 << 10;

/// Who uses the store, and so how long it may wait and how much it may cache.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    Hook,
    Command,
}

pub struct Store {
    db: Connection,
    pub(super) vocabulary: Vocabulary,
    /// The bytes of fresh terms that this process has added since its last merge.
    pub(super) unmerged: Cell<i64>,
    file: PathBuf,
    caller: Caller,
}

impl Store {
    /// Works on the store in a folder, which is made if need be. A corrupt one is set aside.
    pub fn with<T>(
        folder: &Folder,
        caller: Caller,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let path = folder.path().join(FILE);
        if !path.exists() {
            // SQLite gives its other files the store's mode.
            for name in [BEGUN, FILE] {
                folder.open(name, fs_err::OpenOptions::new().append(true).create(true))?;
            }
        }
        let in_use = File::open(folder.path())?;
        in_use.lock_shared()?;
        let inode = fs_err::metadata(&path)?.ino();
        match Self::open(folder, caller).and_then(|store| work(&store)) {
            Err(error) if is_corrupt(&error) => {
                in_use.lock()?;
                Err(set_aside(&path, inode)?)
            }
            Err(error) if code(&error).is_some() => Err(error.context(path.display().to_string())),
            other => other,
        }
    }

    /// As [`Self::with`], but a store that is not there gives the default and is not made.
    pub fn if_any<T: Default>(
        folder: &Folder,
        caller: Caller,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        if folder.path().join(FILE).exists() {
            Self::with(folder, caller, work)
        } else {
            Ok(T::default())
        }
    }

    fn open(folder: &Folder, caller: Caller) -> Result<Self> {
        let (file, begun) = (folder.path().join(FILE), folder.path().join(BEGUN));
        let is_new = begun.exists();
        ensure!(is_new || fs_err::metadata(&file)?.len() >= SMALLEST_PAGE, damaged());
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut db = Connection::open_with_flags(&file, flags)?;
        // SQLite falls back to reading where it may not write, as in an agent's sandbox.
        let is_read_only = db.is_readonly(rusqlite::MAIN_DB)?;
        if is_read_only && !beside(&file, "-shm").exists() {
            db = open_unshared(&file)?;
        }
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        db.busy_timeout(caller.patience())?;
        let store =
            Self { db, vocabulary: Vocabulary::default(), unmerged: Cell::new(0), file, caller };
        let is_shared = files::is_on_network(folder.path());
        if is_shared && !is_read_only {
            store.stop_logging()?;
        }
        // Every format so far can be read as the latest.
        if store.format(MIGRATIONS)? < MIGRATIONS.len() && !is_read_only {
            let _alone = folder.lock(MIGRATION_LOCK)?;
            if !is_shared {
                store.db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL")?;
            }
            store.migrate(MIGRATIONS)?;
        }
        if is_new && !is_read_only {
            files::if_present(fs_err::remove_file(begun))?;
        }
        // A hook reads each page once, and reusing a few buffers is faster than getting new ones.
        store.db.execute_batch(match caller {
            Caller::Hook => "PRAGMA cache_size = 20",
            Caller::Command => "PRAGMA cache_size = -16000",
        })?;
        if !is_shared {
            store.db.execute_batch("PRAGMA synchronous = NORMAL")?;
        }
        Ok(store)
    }

    /// The log's index is shared memory, which does not reach another machine. So on a network file
    /// system each commit goes to the file itself, and waits for the disk.
    fn stop_logging(&self) -> Result<()> {
        Ok(self.db.execute_batch("PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL")?)
    }

    fn format(&self, steps: &[&str]) -> Result<usize> {
        let format: u32 = self.db.query_row("PRAGMA user_version", [], |row| row.get(0))?;
        ensure!(
            format as usize <= steps.len(),
            "{} has format {format}, from a newer Hookwright, and is left as it is",
            self.file.display()
        );
        Ok(format as usize)
    }

    fn migrate(&self, steps: &[&str]) -> Result<()> {
        self.write(|| {
            for step in &steps[self.format(steps)?..] {
                self.db.execute_batch(step)?;
            }
            Ok(self.db.pragma_update(None, "user_version", steps.len() as u32)?)
        })?;
        self.empty_log().map(drop)
    }

    /// Does all of `work` or none of it. Within another such call, it is a part of that one's work.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction(rusqlite::TransactionBehavior::Immediate, work)
    }

    /// Lets `work` see the store as it is at one moment.
    pub fn read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction(rusqlite::TransactionBehavior::Deferred, work)
    }

    fn transaction<T>(
        &self,
        behaviour: rusqlite::TransactionBehavior,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if !self.db.is_autocommit() {
            return work();
        }
        let transaction = rusqlite::Transaction::new_unchecked(&self.db, behaviour)?;
        let result = work()?;
        transaction.commit()?;
        Ok(result)
    }

    /// Empties the log if it has grown. A hook waits for nobody: the next one will do it.
    fn trim_log(&self) -> Result<()> {
        if beside(&self.file, "-wal").metadata().is_ok_and(|log| log.len() > LOG_LIMIT) {
            self.db.busy_timeout(if self.caller == Caller::Hook {
                Duration::ZERO
            } else {
                Duration::from_secs(1)
            })?;
            self.empty_log()?;
            self.db.busy_timeout(self.caller.patience())?;
        }
        Ok(())
    }

    /// `false` if another process stood in the way.
    fn empty_log(&self) -> Result<bool> {
        let busy: bool =
            self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        Ok(!busy)
    }

    pub fn cell<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        self.document("SELECT value FROM cells WHERE name = ?", name)
    }

    pub fn set_cell(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let sql = "INSERT INTO cells VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2";
        self.run(sql, params![name, serde_json::to_string(value)?])
    }

    fn document<T: DeserializeOwned + Default>(&self, sql: &str, name: &str) -> Result<T> {
        let json = self.value::<Option<String>>(sql, [name])?.flatten();
        json.map_or_else(
            || Ok(T::default()),
            |json| serde_json::from_str(&json).map_err(|_| damaged()),
        )
    }

    pub(super) fn run(&self, sql: &str, values: impl rusqlite::Params) -> Result<()> {
        Ok(self.db.prepare_cached(sql)?.execute(values).map(drop)?)
    }

    /// The first column of the first row, if there is one.
    pub(super) fn value<T: rusqlite::types::FromSql>(
        &self,
        sql: &str,
        values: impl rusqlite::Params,
    ) -> Result<Option<T>> {
        Ok(self.db.prepare_cached(sql)?.query_row(values, |row| row.get(0)).optional()?)
    }

    pub(super) fn each_row(
        &self,
        sql: &str,
        values: impl rusqlite::Params,
        mut visit: impl FnMut(&rusqlite::Row) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.db.prepare_cached(sql)?;
        let mut rows = statement.query(values)?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }
}

impl Caller {
    fn patience(self) -> Duration {
        match self {
            Self::Hook => Duration::from_millis(250),
            Self::Command => Duration::from_mins(2),
        }
    }
}

/// Whether a folder of memory exists and can be written to. An agent's sandbox may deny what the
/// folder's mode allows, so only trying tells.
pub fn is_writable(folder: &Folder) -> bool {
    let probe = folder.path().join(MIGRATION_LOCK);
    File::options().append(true).create(true).mode(0o600).open(probe).is_ok()
}

/// Opens a store whose shared index is missing and cannot be made. No process has it open then.
fn open_unshared(file: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let has_log = beside(file, "-wal").exists();
    let path =
        percent_encoding::percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let uri = format!("file:{path}?{}", if has_log { "vfs=unix-none" } else { "immutable=1" });
    let db = Connection::open_with_flags(uri, flags | OpenFlags::SQLITE_OPEN_URI)?;
    // In this mode SQLite keeps the log's index in its own memory.
    db.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    Ok(db)
}

fn beside(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_that_stops_logging_keeps_its_data_and_can_still_forget() {
        testing::with_store(|store| {
            let item = testing::message("s", 1, crate::item::Kind::User, "xylograph");
            store.write(|| store.add(&item))?;
            store.stop_logging()?;
            assert!(!beside(&store.file, "-wal").exists() && store.has_messages()?);
            store.write(|| store.remove(&item.id))?;
            store.tidy()?;
            assert!(!store.has_traces()? && !store.has_messages()?);
            Ok(())
        });
    }

    #[test]
    fn a_migration_keeps_the_data_and_a_failed_one_changes_nothing() {
        let scratch = assert_fs::TempDir::new().unwrap();
        let store = Store::with(&Folder::new(scratch.path().into()), Caller::Command, |store| {
            store.set_cell("kept", &7)?;
            let next = [MIGRATIONS, &["ALTER TABLE items ADD COLUMN next"]].concat();
            assert!(store.migrate(&[&next[..], &["not SQL"]].concat()).is_err());
            assert_eq!(store.format(&next)?, MIGRATIONS.len());
            store.migrate(&next)?;
            assert_eq!((store.format(&next)?, store.cell::<u8>("kept")?), (next.len(), 7));
            store.format(MIGRATIONS)
        });
        assert!(store.unwrap_err().to_string().contains("from a newer Hookwright"));
    }
}
