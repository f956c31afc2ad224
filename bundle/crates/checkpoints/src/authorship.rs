//! Who made a change, and so whose a file is.
//!
//! A change is the agent's if it happened while one of its calls ran. That puts it in the turn.
//! The file becomes the agent's own only on firmer evidence, since the guards then stop asking.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::scan::Difference;
use crate::sessions::{SessionKey, State, Window};
use crate::store::table::{self, Entry};
use crate::version::{self, Id, SECOND, Status, TICK, Time};

/// A call that never reported back was interrupted or refused, and nobody says when. It is taken
/// to have written for this long, and to have destroyed for longer, since bringing back is harmless.
const UNFINISHED_WRITING: Time = 30 * SECOND;
pub const UNFINISHED_DESTROYING: Time = 3600 * SECOND;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Owner {
    /// HEAD holds just this.
    Committed,
    #[default]
    Person,
    /// `typed_in` is the last turn in which the model wrote it out itself, with a file tool.
    Made { session: SessionKey, typed_in: Option<u64> },
    /// Only the agent has changed it since it was as committed.
    Edited { session: SessionKey, typed_in: Option<u64> },
    /// The agent has edited the person's work, which was `persons`.
    Shared { session: SessionKey, persons: Option<Id> },
}

/// Whose a path is, as one session sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// The agent has made it, and nobody else has changed it.
    Made,
    /// Only the agent's edits set it apart from what git holds.
    Edited,
    Other,
}

impl Owner {
    pub fn last_writer(self) -> Option<SessionKey> {
        match self {
            Self::Made { session, .. }
            | Self::Edited { session, .. }
            | Self::Shared { session, .. } => Some(session),
            Self::Committed | Self::Person => None,
        }
    }

    pub fn origin(self, asker: SessionKey) -> Origin {
        match self {
            Self::Made { session, .. } if session == asker => Origin::Made,
            Self::Edited { session, .. } if session == asker => Origin::Edited,
            _ => Origin::Other,
        }
    }
}

/// The session behind a change, and what is known of its call.
#[derive(Clone, Copy, Debug)]
pub struct Culprit {
    pub session: SessionKey,
    pub started: Time,
    /// Whether the call is known to have run just then, with no wait for a person.
    pub is_certain: bool,
    pub is_file_tool: bool,
    pub asked_about: Option<usize>,
}

/// Tells the author of each change that one scan has found.
pub struct Witness<'a> {
    pub state: &'a State,
    /// The call whose result has just come.
    pub ending: Option<&'a Window>,
    /// The session whose turn is known to have lasted until now.
    pub at_work: Option<SessionKey>,
}

impl Witness<'_> {
    /// `None` for the person.
    pub fn culprit(&self, path: &OsStr, at: Time, is_destructive: bool) -> Option<Culprit> {
        let is_named = |call: &&Window| {
            call.files
                .iter()
                .flatten()
                .any(|file| table::is_within(file, path) || table::is_within(path, file))
        };
        let is_program = |call: &&Window| call.files.is_none();
        let calls = || self.state.calls.iter().rev();
        // The scan before this call was a full one, so all that is new has happened since.
        let ending = self.ending.filter(is_named).or_else(|| {
            let parallel = calls().any(|call| {
                call.end.is_none() && is_named(&call) && at - call.start < UNFINISHED_WRITING
            });
            self.ending.filter(|call| is_program(call) && !parallel)
        });
        let ended = || {
            calls().find(|call| {
                is_program(call)
                    && call.end.is_some_and(|end| (call.start - TICK..=end).contains(&at))
            })
        };
        if let Some(call) = ending.or_else(ended) {
            return Some(Culprit::of(call, true));
        }
        let may_be_running = |call: &&Window| {
            let elapsed = at - call.start;
            let may_write = call.asked_about.is_none() && elapsed < UNFINISHED_WRITING;
            let is_unfinished = call.end.is_none()
                && (may_write || (is_destructive && elapsed < UNFINISHED_DESTROYING));
            let lingers = call.lingers && self.at_work == Some(call.session);
            elapsed >= -TICK && (is_unfinished || lingers)
        };
        if let Some(call) = calls()
            .filter(may_be_running)
            .filter(|call| is_named(call) || is_program(call))
            .min_by_key(is_program)
        {
            return Some(Culprit::of(call, false));
        }
        // A program can leave a child behind that the command does not show.
        let session = self.at_work.filter(|key| {
            is_destructive
                && self.state.sessions.get(key).is_some_and(|session| session.has_run_program)
        })?;
        Some(Culprit {
            session,
            started: at,
            is_certain: false,
            is_file_tool: false,
            asked_about: None,
        })
    }
}

impl Culprit {
    fn of(call: &Window, has_ended: bool) -> Self {
        let is_file_tool = call.files.is_some();
        let is_certain =
            has_ended && !call.restores && (is_file_tool || call.asked_about.is_none());
        Self {
            session: call.session,
            started: call.start,
            is_certain,
            is_file_tool,
            asked_about: call.asked_about,
        }
    }
}

/// Follows files that were renamed, or copied and removed, within one scan.
pub struct Moves<'a> {
    left_by_identity: HashMap<u64, &'a Entry>,
    left_by_id: HashMap<Id, &'a Entry>,
    arrived_identities: HashSet<u64>,
    arrived_ids: HashSet<Id>,
}

impl<'a> Moves<'a> {
    pub fn among(changes: &'a [Difference]) -> Self {
        let is_file = |entry: &&Entry| !entry.version.is_folder();
        // Empty files are all alike.
        let id = |entry: &Entry| entry.version.id.filter(|_| entry.version.size > 0);
        let rewritten = changes.iter().filter(|change| !change.keeps_content());
        let left = rewritten.clone().filter_map(|change| change.before.as_ref()).filter(is_file);
        let arrived = rewritten.filter_map(|change| change.after.as_ref()).filter(is_file);
        Self {
            left_by_identity: left.clone().map(|entry| (entry.version.identity, entry)).collect(),
            left_by_id: left.filter_map(|entry| Some((id(entry)?, entry))).collect(),
            arrived_identities: arrived.clone().map(|entry| entry.version.identity).collect(),
            // A file that git has put back is no copy of another, however alike they are.
            arrived_ids: arrived
                .filter(|entry| entry.owner != Owner::Committed)
                .filter_map(id)
                .collect(),
        }
    }

    /// The file that this one was before.
    pub fn source(&self, entry: &Entry) -> Option<&'a Entry> {
        let by_id = || self.left_by_id.get(&entry.version.id?);
        self.left_by_identity.get(&entry.version.identity).or_else(by_id).copied()
    }

    pub fn lives_on(&self, entry: &Entry) -> bool {
        match entry.version.id {
            Some(id) if self.arrived_ids.contains(&id) => true,
            _ => self.arrived_identities.contains(&entry.version.identity),
        }
    }
}

/// How a file that is new at its path came to be there.
#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    Written,
    /// It may be older than the call.
    Doubtful,
    /// It is older than the call and unchanged, so it was moved in from somewhere.
    BroughtIn,
}

pub fn arrival(path: &Path, call_start: Time) -> Arrival {
    let is_old = |time: Time| time < call_start - TICK;
    let is_unwritten = || Status::of(path).is_ok_and(|status| is_old(status.written));
    match version::birth(path) {
        Some(born) if !is_old(born) => Arrival::Written,
        Some(_) if is_unwritten() => Arrival::BroughtIn,
        None if !is_unwritten() => Arrival::Written,
        _ => Arrival::Doubtful,
    }
}

/// Whose a file is after a change that is certainly this session's. `source` is what it was made from.
pub fn next_owner(source: Option<&Entry>, session: SessionKey, typed_in: Option<u64>) -> Owner {
    let Some(source) = source else { return Owner::Made { session, typed_in } };
    match source.owner {
        Owner::Committed => Owner::Edited { session, typed_in },
        Owner::Made { session: maker, typed_in: earlier } if maker == session => {
            Owner::Made { session, typed_in: typed_in.or(earlier) }
        }
        Owner::Edited { session: editor, typed_in: earlier } if editor == session => {
            Owner::Edited { session, typed_in: typed_in.or(earlier) }
        }
        Owner::Shared { session: editor, .. } if editor == session => source.owner,
        _ => Owner::Shared { session, persons: source.version.id },
    }
}
