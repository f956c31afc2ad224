//! What is remembered between hook calls: each session's turn, and the calls that were running.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::authorship::Owner;
use crate::losses::Lost;
use crate::outside::Outside;
use crate::repository::Repository;
use crate::store::table::{Entry, Kept};
use crate::version::{self, Id, SECOND, Time};

/// A session that has been quiet for this long is taken to be over.
const LIVE: Time = 30 * 60 * SECOND;
const FORGOTTEN: Time = 24 * 3600 * SECOND;
const SESSION_LIMIT: usize = 32;
const GAP_LIMIT: usize = 40;

/// A hash of the agent's own name for a session.
pub type SessionKey = u64;

pub fn key_of(name: &str) -> SessionKey {
    name.bytes().map(u64::from).fold(1, version::mix)
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// Where the work tree last was.
    pub root: OsString,
    /// How long its changes are kept, for a pruning that starts in another project.
    pub keep: Time,
    /// How many files the table has, and the bytes of those that we hold a copy of.
    pub files: u64,
    pub copied: u64,
    /// Of the limits under which files were found too large.
    pub limits: u64,
    pub has_backlog: bool,
    pub added_since_pruning: u64,
    pub git_failed: Time,
    pub repositories: BTreeMap<OsString, Repository>,
    pub sessions: BTreeMap<SessionKey, Session>,
    /// Those that are running, and those that have ended since the last full scan.
    pub calls: Vec<Window>,
    pub last_turn: u64,
    /// The number under which changes outside any turn are being logged.
    pub interlude: Option<u64>,
    /// By the first name in the path, so that a growing data set is mentioned once.
    gaps: BTreeMap<(OsString, Gap), Unprotected>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Session {
    pub turn: u64,
    /// The agent's own name for it.
    pub name: String,
    /// Where the log ended when the turn began.
    pub log_start: u64,
    /// Whether the turn is going on, and has run a program that may still be at work.
    pub has_run_program: bool,
    pub seen: Time,
    pub is_over: bool,
    /// Losses that another process has found.
    pub untold: Vec<Lost>,
    /// What the model should hear at the next prompt.
    pub note: Option<String>,
    /// The uncommitted work that it has removed, and whose it was, in case a copy turns up. Its
    /// own is forgotten with each turn.
    pub displaced: Vec<(Id, Owner)>,
    pub outside: Outside,
}

/// A tool call that may change files.
#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The agent's own id for it, if any.
    pub id: Option<String>,
    /// The only files that it changes, by absolute path. `None` for a program.
    pub files: Option<Vec<PathBuf>>,
    /// The paths outside the work tree that it is known to write.
    pub outside: Vec<PathBuf>,
    /// If a person is asked about it, the number of files that the question is about.
    pub asked_about: Option<usize>,
    /// Whether it leaves a program running after its result.
    pub lingers: bool,
    /// Whether it brings back saved files, which do not become the agent's for that.
    pub restores: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Succeeded,
    Failed,
}

/// The time in which a call ran.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Window {
    pub session: SessionKey,
    pub id: Option<u64>,
    pub start: Time,
    pub end: Option<Time>,
    pub files: Option<Vec<OsString>>,
    pub asked_about: Option<usize>,
    pub lingers: bool,
    pub restores: bool,
}

impl Session {
    /// Whose this content was when the turn removed it. Of two claims, somebody else's counts.
    pub fn former_owner(&self, entry: &Entry, key: SessionKey) -> Option<Owner> {
        let alike = self.displaced.iter().filter(|(id, _)| Some(*id) == entry.version.id);
        alike.map(|(_, owner)| *owner).max_by_key(|owner| owner.origin(key))
    }
}

impl Window {
    /// Whether this is the same call as `other`, and has not ended.
    pub fn is_running(&self, other: &Self) -> bool {
        (self.session, self.id, self.end) == (other.session, other.id, None)
            && self.files.is_some() == other.files.is_some()
    }
}

/// Why something has no copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Gap {
    TooLarge,
    TooManyFiles,
    Unreadable,
    /// A repository that could not be mirrored.
    History,
}

#[derive(Serialize, Deserialize)]
struct Unprotected {
    /// The folder that holds all of them, or the one file.
    path: OsString,
    is_told: bool,
}

impl State {
    pub fn after_turn(last_turn: u64) -> Self {
        Self { last_turn, ..Self::default() }
    }

    /// Has the next full scan look again at the files that found no room.
    pub fn retry_unsaved(&mut self) {
        self.limits = 0;
    }

    pub fn committed_files(&self) -> u64 {
        self.repositories.values().map(|repository| repository.files).sum()
    }

    pub fn count(&mut self, entry: &Entry) {
        self.files += 1;
        if entry.kept == Kept::InStore {
            self.copied += entry.version.size;
        }
    }

    pub fn uncount(&mut self, entry: Option<&Entry>) {
        let Some(entry) = entry.filter(|entry| !entry.version.is_folder()) else { return };
        self.files = self.files.saturating_sub(1);
        if entry.kept == Kept::InStore {
            self.copied = self.copied.saturating_sub(entry.version.size);
        }
    }

    pub fn note_gap(&mut self, path: &OsStr, gap: Gap) {
        let key = (Path::new(path).iter().next().unwrap_or_default().to_owned(), gap);
        if let Some(known) = self.gaps.get_mut(&key) {
            let shared =
                Path::new(&known.path).ancestors().find(|up| Path::new(path).starts_with(up));
            known.path = shared.unwrap_or(Path::new("")).into();
        } else if self.gaps.len() < GAP_LIMIT {
            self.gaps.insert(key, Unprotected { path: path.to_owned(), is_told: false });
        }
    }

    pub fn take_gaps(&mut self) -> Vec<(PathBuf, Gap)> {
        let mut untold = Vec::new();
        for ((_, gap), known) in &mut self.gaps {
            if !std::mem::replace(&mut known.is_told, true) {
                untold.push((PathBuf::from(&known.path), *gap));
            }
        }
        untold
    }

    pub fn next_turn(&mut self) -> u64 {
        self.last_turn += 1;
        self.last_turn
    }

    /// A session that is at work now. Without a prompt, its calls still form a turn.
    pub fn session(&mut self, key: SessionKey) -> &mut Session {
        let now = version::now();
        if !self.sessions.contains_key(&key) {
            self.sessions.retain(|_, session| now - session.seen < FORGOTTEN);
            let oldest =
                self.sessions.iter().min_by_key(|(_, session)| session.seen).map(|(key, _)| *key);
            if self.sessions.len() >= SESSION_LIMIT
                && let Some(oldest) = oldest
            {
                self.sessions.remove(&oldest);
            }
        }
        let session = self.sessions.entry(key).or_default();
        (session.seen, session.is_over) = (now, false);
        session
    }

    /// A turn gets its number with its first change, so that the numbers in a list have no holes.
    pub fn turn_of(&mut self, key: SessionKey) -> u64 {
        if self.sessions.get(&key).is_none_or(|session| session.turn == 0) {
            let turn = self.next_turn();
            self.sessions.entry(key).or_default().turn = turn;
        }
        self.sessions.get(&key).map_or(0, |session| session.turn)
    }

    pub fn has_live_session_besides(&self, key: Option<SessionKey>) -> bool {
        let now = version::now();
        self.sessions.iter().any(|(other, session)| {
            Some(*other) != key && !session.is_over && now - session.seen < LIVE
        })
    }
}
