//! The part of the journal that `log` and `stats` look at.

use anyhow::Result;
use hookwright_base::project::{self, Project};
use hookwright_base::state::Folder;
use hookwright_schemas::Host;
use jiff::Timestamp;

use crate::config::Period;
use crate::journal::{self, Entry};

#[derive(clap::Args)]
pub struct Selection {
    /// Every project, not only the current one
    #[arg(long)]
    all: bool,
    /// Only sessions whose id starts with this
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this agent
    #[arg(long, value_parser = super::host_parser())]
    host: Option<Host>,
    /// Only this far back, such as 30m, 4h or 7d
    #[arg(long, value_name = "PERIOD", value_parser = time_ago)]
    since: Option<Timestamp>,
}

fn time_ago(period: &str) -> Result<Timestamp> {
    Ok(Timestamp::now().checked_sub(period.parse::<Period>()?.0)?)
}

pub struct Session {
    pub folder: Folder,
    pub last_event: Timestamp,
}

impl Session {
    fn with_journal(folder: Folder) -> Option<Self> {
        let written = folder.path().join(journal::FILE).metadata().ok()?.modified().ok()?;
        // File times are coarser than the clock, and may trail an entry's own.
        let last_event =
            Timestamp::try_from(written).ok()?.checked_add(Period::seconds(2).0).ok()?;
        Some(Self { folder, last_event })
    }
}

impl Selection {
    /// The state folders of the selected projects.
    pub fn states(&self, project: &Project) -> Result<Vec<Folder>> {
        if self.all { project::all_states()?.children() } else { Ok(vec![project.state()?]) }
    }

    /// The sessions that may hold a selected entry, the most recently active first.
    pub fn sessions(&self, project: &Project) -> Result<Vec<Session>> {
        let mut sessions = Vec::new();
        for state in self.states(project)? {
            let folders = project::sessions_in(&state).children()?;
            sessions.extend(folders.into_iter().filter_map(Session::with_journal));
        }
        sessions.retain(|session| self.covers(session.last_event));
        sessions.sort_by_key(|session| std::cmp::Reverse(session.last_event));
        Ok(sessions)
    }

    pub fn includes(&self, entry: &Entry) -> bool {
        self.session.as_ref().is_none_or(|id| entry.session.starts_with(id))
            && self.host.is_none_or(|host| host == entry.host)
            && self.covers(entry.at)
    }

    pub fn covers(&self, time: Timestamp) -> bool {
        self.since.is_none_or(|since| since <= time)
    }
}
