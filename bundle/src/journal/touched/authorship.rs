//! Which files this session's journal shows to be the agent's work alone.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_base::state::Folder;
use jiff::{SignedDuration, Timestamp};

use super::{Touched, fingerprint, modified};
use crate::journal::{Activity, Call, CallKind, Entry, Reader, sign};

/// File times come from a clock that lags by up to one tick.
const CLOCK_TICK: SignedDuration = SignedDuration::from_millis(10);
/// A command with one of these in it rewrites files that it does not name.
const FORMATTERS: [&str; 8] =
    ["fmt", "format", "prettier", "black", "isort", "--fix", ":fix", "--write"];

pub enum Origin<'a> {
    /// The agent has made it, and nobody else has changed it.
    Made,
    /// Only the agent has changed it since it had each of these fingerprints.
    Edited(&'a [String]),
    Unknown,
}

#[derive(Default)]
pub struct Authorship {
    histories: HashMap<PathBuf, History>,
    /// When each of the agent's commands ran, and whether it was a formatter.
    commands: Vec<(Range<Timestamp>, bool)>,
}

/// An unbroken run of the agent's changes to one path.
#[derive(Clone, Default)]
struct History {
    made: bool,
    earlier: Vec<String>,
    last: Option<String>,
    /// Whether it still has the fingerprint `last`.
    unchanged: OnceCell<bool>,
}

impl Authorship {
    pub fn read(session: &Folder) -> Result<Self> {
        let (mut authorship, mut pending) = (Self::default(), HashMap::new());
        let entries = Reader::open(session, 0)?.containing(&[sign::CALL_OR_RESULT]);
        for Entry { at, activity, verdict, .. } in entries {
            let key = |call: &Call| call.id.clone().unwrap_or_else(|| call.detail.clone());
            match activity {
                Activity::Call { call } => drop(pending.insert(key(&call), (at, verdict, call))),
                Activity::Result { call, error, .. } => {
                    let Some((start, verdict, before)) = pending.remove(&key(&call)) else {
                        continue;
                    };
                    authorship.add(&before.files, &call.files, error.is_some());
                    // While a question waits for its answer, the person may be editing.
                    if call.kind == CallKind::Shell && verdict.is_none() {
                        let formats = FORMATTERS.iter().any(|word| call.detail.contains(word));
                        let span =
                            start.saturating_sub(CLOCK_TICK / 2)?..at.saturating_sub(CLOCK_TICK)?;
                        authorship.commands.push((span, formats));
                    }
                }
                _ => {}
            }
        }
        Ok(authorship)
    }

    fn add(&mut self, before: &[Touched], after: &[Touched], failed: bool) {
        let mut changed = Vec::new();
        for new in after {
            let Some(old) = before.iter().find(|old| old.path == new.path) else { continue };
            let history = match &new.moved_from {
                _ if old.exists == new.exists && (old.fingerprint == new.fingerprint) => continue,
                _ if failed && !new.as_written => History::default(),
                Some(source) => self.continued(before.iter().find(|old| old.path == *source)),
                None => self.continued(Some(old)),
            };
            changed.push((
                new.path.clone().into(),
                History { last: new.fingerprint.clone(), ..history },
            ));
        }
        self.histories.extend(changed);
    }

    /// The history of a file that was in the state `old` before the agent changed it.
    fn continued(&self, old: Option<&Touched>) -> History {
        let Some(old) = old else { return History::default() };
        let is_unbroken =
            |it: &&History| it.last == old.fingerprint || self.was_running(old.modified, true);
        let mut history = self
            .histories
            .get(Path::new(&old.path))
            .filter(is_unbroken)
            .cloned()
            .unwrap_or_default();
        history.made |= !old.exists;
        history.earlier.extend(old.fingerprint.clone());
        history
    }

    fn was_running(&self, time: Option<Timestamp>, formatter: bool) -> bool {
        let covers = |time| {
            self.commands
                .iter()
                .any(|(span, formats)| span.contains(&time) && (*formats || !formatter))
        };
        time.is_some_and(covers)
    }

    pub fn of(&self, path: &Path) -> Origin<'_> {
        let Some((known, history)) =
            path.ancestors().find_map(|it| self.histories.get_key_value(it))
        else {
            return Origin::Unknown;
        };
        let current = || fingerprint(known, &known.symlink_metadata().ok()?);
        let unchanged =
            *history.unchanged.get_or_init(|| history.last.is_some() && current() == history.last);
        // What appears in the agent's own folder while its command runs is that command's output.
        let is_in_folder = known != path || path.is_dir();
        let time = || path.symlink_metadata().ok().as_ref().and_then(modified);
        match unchanged || self.was_running(time(), !is_in_folder) {
            true if history.made => Origin::Made,
            true if !is_in_folder => Origin::Edited(&history.earlier),
            _ => Origin::Unknown,
        }
    }
}
