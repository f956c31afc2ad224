//! Removes the state of sessions that have long been over, in every project.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use hookwright_agents::event::Moment;
use hookwright_agents::reply::Reply;
use hookwright_base::state::Folder;
use hookwright_base::{files, places, project};

use super::{Handler, Phase};
use crate::config::Config;
use crate::hook::Hook;

pub const HANDLER: Handler = Handler {
    name: "retention",
    about: "Once a day, removes the journal and other state of sessions older than `journal.keep`.",
    phase: Phase::Record,
    moments: &[Moment::SessionStart],
    run,
    ..Handler::DEFAULTS
};

/// How long a project's sessions are kept, left there for a sweep that starts in another project.
const KEEP: &str = "keep.json";

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    hook.project.state()?.update(KEEP, |keep| *keep = Some(hook.config.journal.keep.0))?;
    let Some(present) = places::state()?.daily_sweep()? else { return Ok(()) };
    for state in project::all_states()?.children()? {
        // One project's unreadable state must not keep the others' records past their time.
        let Ok(keep) = state.load::<Option<Duration>>(KEEP).inspect_err(|it| reply.failed(it))
        else {
            continue;
        };
        let keep = keep.unwrap_or_else(|| Config::default().journal.keep.0);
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

fn last_change(session: &Folder) -> Option<SystemTime> {
    let entries = walkdir::WalkDir::new(session.path()).max_depth(1).into_iter().flatten();
    entries.filter_map(|entry| entry.metadata().ok()?.modified().ok()).max()
}
