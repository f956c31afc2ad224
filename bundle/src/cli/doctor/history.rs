//! When each handler last ran, acted and failed, from the journals.

use std::collections::BTreeMap;

use hookwright_base::project::Project;
use hookwright_base::state::Folder;
use jiff::Timestamp;
use serde::Serialize;

use crate::journal::{self, Reader};

/// How much of the newest journals is read.
const JOURNAL_BYTES: u64 = 8 << 20;

#[derive(Default, Serialize)]
#[allow(clippy::struct_field_names, reason = "these are the keys of `doctor --json`")]
pub struct History {
    pub last_ran: Option<Timestamp>,
    pub last_acted: Option<Timestamp>,
    pub last_failed: Option<Timestamp>,
    pub last_error: Option<String>,
}

pub fn by_handler(project: &Project) -> BTreeMap<String, History> {
    let mut histories: BTreeMap<String, History> = BTreeMap::new();
    for entry in recent_journals(project).flatten() {
        let at = Some(entry.at);
        for outcome in entry.handlers {
            let history = histories.entry(outcome.name).or_default();
            history.last_ran = history.last_ran.max(at);
            if outcome.acted {
                history.last_acted = history.last_acted.max(at);
            }
            if outcome.error.is_some() && at >= history.last_failed {
                (history.last_failed, history.last_error) = (at, outcome.error);
            }
        }
    }
    histories
}

/// Opened one at a time, since a project can have more sessions than a process has descriptors.
fn recent_journals(project: &Project) -> impl Iterator<Item = Reader> {
    let sessions = project.sessions().and_then(|all| all.children()).unwrap_or_default();
    let measure = |session: Folder| {
        let metadata = session.path().join(journal::FILE).metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), session))
    };
    let mut journals: Vec<_> = sessions.into_iter().filter_map(measure).collect();
    journals.sort_by_key(|(modified, ..)| std::cmp::Reverse(*modified));
    let tails = journals.into_iter().scan(JOURNAL_BYTES, |left, (_, size, session)| {
        let taken = (*left > 0).then(|| size.min(*left))?;
        *left -= taken;
        Some(Reader::open(&session, size - taken).ok())
    });
    tails.flatten()
}
