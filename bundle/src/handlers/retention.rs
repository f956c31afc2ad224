//! Removes the state of sessions that have long been over, in every project.

use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::{Handler, Role};
use crate::event::Moment;
use crate::hook::Hook;
use crate::reply::Reply;
use crate::state::Folder;
use crate::{files, places, project};

pub const HANDLER: Handler = Handler {
    name: "retention",
    about: "Once a day, removes the journal and other state of sessions older than `journal.keep`.",
    role: Role::Aide,
    moments: &[Moment::SessionStart],
    enabled: |_| true,
    run,
    diagnose: None,
};

/// How long a project's sessions are kept, left there for a sweep that starts in another project.
const KEEP: &str = "keep.json";
const LAST_SWEEP: &str = "swept.json";
const SECONDS_BETWEEN_SWEEPS: u64 = 24 * 60 * 60;

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    hook.project.state()?.update(KEEP, |keep| *keep = Some(hook.config.journal.keep.0))?;
    let now = jiff::Timestamp::now().as_second();
    let due = places::state()?.update(LAST_SWEEP, |last: &mut i64| {
        let due = now.abs_diff(*last) >= SECONDS_BETWEEN_SWEEPS;
        *last = if due { now } else { *last };
        due
    })?;
    if !due {
        return Ok(());
    }
    for state in project::all_states()?.children()? {
        let keep = state.load::<Option<Duration>>(KEEP)?.unwrap_or(super::journal::DEFAULT_KEEP.0);
        for session in project::sessions_in(&state).children()? {
            if idle_time(&session).is_some_and(|idle| idle > keep) {
                files::if_present(fs_err::remove_dir_all(session.path()))?;
                reply.acted();
            }
        }
    }
    Ok(())
}

/// `None` if the clock has gone back since its last change.
fn idle_time(session: &Folder) -> Option<Duration> {
    let entries = walkdir::WalkDir::new(session.path()).max_depth(1).into_iter().flatten();
    let last_change = entries.filter_map(|entry| entry.metadata().ok()?.modified().ok()).max()?;
    SystemTime::now().duration_since(last_change).ok()
}
