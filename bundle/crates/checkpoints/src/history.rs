//! The log of changes, and the turns that it adds up to.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;

use anyhow::Result;
use hookwright_base::state::Folder;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::repository::Gone;
use crate::sessions::SessionKey;
use crate::store::frames::{self, Frames};
use crate::version::{self, Id, Time, Version};

const FILE: &str = "log-1";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Author {
    Agent(SessionKey),
    Person,
    Undo,
    Redo,
}

/// The changes of one author that one checkpoint found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batch {
    pub at: Time,
    pub author: Author,
    /// For an undo or a redo, the turn that it was of.
    pub turn: u64,
    /// The agent's own name for the session, if it is the author.
    pub session_name: String,
    pub changes: Vec<Change>,
    pub moved_head: bool,
    pub repositories_gone: Vec<Gone>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub path: OsString,
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// Whether `before` was somebody's uncommitted work, and the agent took it away.
    pub took_work: bool,
    pub is_output: bool,
}

impl Batch {
    pub fn new(author: Author, turn: u64) -> Self {
        Self {
            at: version::now(),
            author,
            turn,
            session_name: String::new(),
            changes: Vec::new(),
            moved_head: false,
            repositories_gone: Vec::new(),
        }
    }
}

fn encode(batches: &[Batch]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for batch in batches {
        frames::push(&mut bytes, &postcard::to_stdvec(batch)?);
    }
    Ok(bytes)
}

/// Gives the bytes that were added.
pub fn append(store: &Folder, batches: &[Batch]) -> Result<u64> {
    let bytes = encode(batches)?;
    if !bytes.is_empty() {
        Frames::open(store, FILE)?.append(&bytes)?;
    }
    Ok(bytes.len() as u64)
}

pub fn replace(store: &Folder, batches: &[Batch]) -> Result<()> {
    Frames::replace(store, FILE, &encode(batches)?).map(drop)
}

pub fn length(store: &Folder) -> Result<u64> {
    Ok(Frames::open_to_read(store, FILE)?.map_or(0, |log| log.length()))
}

/// Oldest first. A damaged batch does not hide the others.
pub fn read(store: &Folder, start: u64) -> Result<Vec<Batch>> {
    let Some(log) = Frames::open_to_read(store, FILE)? else { return Ok(Vec::new()) };
    let bytes = log.read_from(start)?;
    let mut rest = &bytes[..];
    let frames = std::iter::from_fn(|| frames::take(&mut rest));
    let mut batches: Vec<Batch> =
        frames.filter_map(|frame| postcard::from_bytes(frame).ok()).collect();
    fill_in_ids(&mut batches);
    Ok(batches)
}

/// A change is logged when it is seen, which can be before there was time to read the file.
fn fill_in_ids(batches: &mut [Batch]) {
    let changes = batches.iter_mut().flat_map(|batch| &mut batch.changes);
    let versions = changes.flat_map(|change| change.before.iter_mut().chain(&mut change.after));
    let (unread, read): (Vec<_>, Vec<_>) =
        versions.filter(|version| !version.is_folder()).partition(|version| version.id.is_none());
    if !unread.is_empty() {
        let ids: HashMap<u64, Option<Id>> =
            read.iter().map(|version| (version.identity, version.id)).collect();
        for version in unread {
            version.id = ids.get(&version.identity).copied().flatten();
        }
    }
}

/// What a turn did to one path. `None` is a missing file.
#[derive(Clone, Debug)]
pub struct Step {
    /// From the top of the work tree.
    pub path: OsString,
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// Somebody else changed it in the middle of the turn, and `before` is as they left it.
    pub is_mixed: bool,
    pub is_output: bool,
}

impl Step {
    pub fn is_folder(&self) -> bool {
        self.before.or(self.after).is_some_and(|version| version.is_folder())
    }
}

/// The sum of some changes, by path. Where a file and a folder swap, each has a step.
pub fn steps<'a>(changes: impl Iterator<Item = &'a Change>) -> Vec<Step> {
    let mut steps: BTreeMap<(&OsString, bool), Step> = BTreeMap::new();
    for Change { path, before, after, is_output, .. } in changes {
        let step = Step {
            path: path.clone(),
            before: *before,
            after: *after,
            is_mixed: false,
            is_output: *is_output,
        };
        let sum = steps.entry((path, step.is_folder())).or_insert(Step { after: *before, ..step });
        // After a kill, the next checkpoint logs the same change again.
        let is_repeat = version::same(sum.after.as_ref(), after.as_ref())
            && version::same(sum.before.as_ref(), before.as_ref());
        if !version::same(sum.after.as_ref(), before.as_ref()) && !is_repeat {
            (sum.before, sum.is_mixed) = (*before, true);
        }
        sum.after = *after;
    }
    steps
        .into_values()
        .filter(|step| !version::same(step.before.as_ref(), step.after.as_ref()))
        .collect()
}

/// What a turn is known by.
#[derive(Clone, Debug, Default)]
pub struct Start {
    pub number: u64,
    /// The agent's own name for the session. `None` for changes outside any turn.
    pub session: Option<String>,
    /// When its first change was seen.
    pub at: Timestamp,
}

/// All that the agent changed after one prompt, or that others changed between two.
#[derive(Debug)]
pub struct Turn {
    pub start: Start,
    pub steps: Vec<Step>,
    pub is_undone: bool,
    pub moved_head: bool,
    pub(crate) repositories_gone: Vec<Gone>,
}

impl Turn {
    pub fn is_agents(&self) -> bool {
        self.start.session.is_some()
    }

    /// A turn that only added build output is not what anybody means to undo.
    pub fn has_changes(&self) -> bool {
        !self.repositories_gone.is_empty()
            || self.steps.iter().any(|step| !step.is_output || step.before.is_some())
    }
}

/// The undos that have not been redone, oldest first.
pub fn undos(batches: &[Batch]) -> Vec<&Batch> {
    let mut undos: Vec<&Batch> = Vec::new();
    for batch in batches {
        match batch.author {
            Author::Undo => undos.push(batch),
            Author::Redo => undos.retain(|undo| undo.turn != batch.turn),
            _ => {}
        }
    }
    undos
}

/// The turns that changed anything, the one with the latest change first.
pub fn turns(batches: &[Batch]) -> impl Iterator<Item = Turn> {
    let undone: Vec<u64> = undos(batches).iter().map(|undo| undo.turn).collect();
    let mut by_turn: HashMap<u64, (usize, Vec<&Batch>)> = HashMap::new();
    for (place, batch) in batches.iter().enumerate() {
        if matches!(batch.author, Author::Agent(_) | Author::Person) {
            let (last, own) = by_turn.entry(batch.turn).or_default();
            *last = place;
            own.push(batch);
        }
    }
    let mut groups: Vec<_> = by_turn.into_values().collect();
    groups.sort_by_key(|(last, _)| std::cmp::Reverse(*last));
    groups.into_iter().filter_map(move |(_, own)| sum(&own, &undone)).filter(Turn::has_changes)
}

fn sum(batches: &[&Batch], undone: &[u64]) -> Option<Turn> {
    let first = batches.first()?;
    Some(Turn {
        start: Start {
            number: first.turn,
            session: matches!(first.author, Author::Agent(_)).then(|| first.session_name.clone()),
            at: Timestamp::from_nanosecond(first.at.into()).ok()?,
        },
        steps: steps(batches.iter().flat_map(|batch| &batch.changes)),
        is_undone: undone.contains(&first.turn),
        moved_head: batches.iter().any(|batch| batch.moved_head),
        repositories_gone: batches
            .iter()
            .flat_map(|batch| batch.repositories_gone.clone())
            .collect(),
    })
}
