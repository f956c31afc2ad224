//! Removes the state of sessions that have long been over, in every project.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use hookwright_agents::event::Moment;
use hookwright_agents::reply::Reply;
use hookwright_base::project::{Known, Project};
use hookwright_base::state::Folder;
use hookwright_base::{files, places, project};

use super::{Handler, Phase};
use crate::config::{Config, Loaded};
use crate::hook::Hook;

pub const HANDLER: Handler = Handler {
    name: "retention",
    about: "Once a day, removes the journal and other state of sessions older than `journal.keep`.",
    phase: Phase::Record,
    moments: &[Moment::SessionStart],
    run,
    ..Handler::DEFAULTS
};

/// How long a project's sessions were last to be kept, for when its folders are gone.
const KEEP: &str = "keep.json";

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    if hook.config.retention_in_doubt {
        return Ok(());
    }
    hook.project.state()?.update(KEEP, |keep| *keep = Some(hook.config.journal.keep.0))?;
    let Some(present) = places::state()?.daily_sweep()? else { return Ok(()) };
    for project in project::known()? {
        match sweep(&project, present) {
            Ok(0) => {}
            Ok(_) => reply.acted(),
            // One project's unreadable state must not keep the others' records past their time.
            Err(error) => reply.failed(&error),
        }
    }
    Ok(())
}

/// Says how many sessions it removed.
fn sweep(project: &Known, present: SystemTime) -> Result<usize> {
    let last_keep = project.state.load::<Option<Duration>>(KEEP)?;
    let last_keep = last_keep.unwrap_or_else(|| Config::default().journal.keep.0);
    let keep = LazyCell::new(|| longest_keep(project));
    let mut removed = 0;
    for session in project::sessions_in(&project.state).children()? {
        let idle = last_change(&session).and_then(|last| present.duration_since(last).ok());
        if idle.is_some_and(|idle| idle > last_keep && idle > *keep) {
            files::if_present(fs_err::remove_dir_all(session.path()))?;
            removed += 1;
        }
    }
    Ok(removed)
}

/// The longest that the config of any of the project's work trees asks for today. It may have
/// changed since the last session there, and a branch may lack it.
fn longest_keep(project: &Known) -> Duration {
    let mut folders: Vec<&Path> =
        project.folders.iter().map(PathBuf::as_path).filter(|folder| folder.exists()).collect();
    let is_gone = folders.is_empty();
    if is_gone {
        // No project's file is there, so this gives what the user's config and the policy ask for.
        folders.push(project.state.path());
    }
    let mut longest = Duration::ZERO;
    for folder in folders {
        let config = Loaded::read(&Project::containing(folder), folder).config;
        if config.retention_in_doubt {
            return Duration::MAX;
        }
        let is_chosen = config.journal.keep.0 != Config::default().journal.keep.0;
        if is_chosen || !is_gone {
            longest = longest.max(config.journal.keep.0);
        }
    }
    longest
}

fn last_change(session: &Folder) -> Option<SystemTime> {
    let entries = walkdir::WalkDir::new(session.path()).max_depth(1).into_iter().flatten();
    entries.filter_map(|entry| entry.metadata().ok()?.modified().ok()).max()
}
