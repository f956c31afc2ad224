//! Removes the state of sessions that have long been over, in every project.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use hookwright_agents::event::Moment;
use hookwright_agents::reply::Reply;
use hookwright_base::state::Folder;
use hookwright_base::{files, places, project};

use super::{Handler, Role};
use crate::hook::Hook;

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

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    hook.project.state()?.update(KEEP, |keep| *keep = Some(hook.config.journal.keep.0))?;
    let Some(present) = daily_sweep(&places::state()?)? else { return Ok(()) };
    for state in project::all_states()?.children()? {
        // One project's unreadable state must not keep the others' records past their time.
        let Ok(keep) = state.load::<Option<Duration>>(KEEP).inspect_err(|it| reply.failed(it))
        else {
            continue;
        };
        let keep = keep.unwrap_or(super::journal::DEFAULT_KEEP.0);
        for session in project::sessions_in(&state).children()? {
            let idle = last_change(&session).and_then(|last| present.duration_since(last).ok());
            if idle.is_some_and(|idle| idle > keep) {
                files::if_present(fs_err::remove_dir_all(session.path()))?;
                reply.acted();
            }
        }
    }
    Ok(())
}

/// Once a day for a folder, the time to measure ages from. It is that of the previous sweep, so
/// that a clock that jumps ahead removes nothing.
pub fn daily_sweep(folder: &Folder) -> Result<Option<SystemTime>> {
    const DAY: Duration = Duration::from_hours(24);
    let now = SystemTime::now();
    folder.update("swept.json", |last: &mut Option<SystemTime>| {
        let recent =
            last.is_some_and(|last| now.duration_since(last).is_ok_and(|since| since < DAY));
        (!recent).then(|| last.replace(now).map_or(now, |last| last.min(now)))
    })
}

fn last_change(session: &Folder) -> Option<SystemTime> {
    let entries = walkdir::WalkDir::new(session.path()).max_depth(1).into_iter().flatten();
    entries.filter_map(|entry| entry.metadata().ok()?.modified().ok()).max()
}
