//! Shares a project's memory with other machines. The local store stays the one that hooks use.

mod address;
mod https;
mod names;
mod pending;
mod postgres;
mod settings;
mod sync;
pub mod tls;

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use hookwright_base::project::{Project, remote_name};
use hookwright_base::state::Folder;

use self::pending::Pending;
use self::settings::Url;
use super::health::{Health, Task};
use super::item::{Item, Kind};

pub use settings::Settings;
pub use sync::Tally;

const LONGEST_DEADLINE: Duration = Duration::from_secs(3);
const QUERY_LIMIT: usize = 4000;

/// A remote, and one project's place on it.
#[derive(Clone)]
pub struct Target {
    url: Url,
    settings: Settings,
    /// The project's name on every machine.
    project: String,
    root: PathBuf,
    memory: Folder,
}

impl Target {
    /// `None` unless the settings share this project.
    pub fn of(project: &Project, settings: &Settings) -> Result<Option<Self>> {
        let Some(url) = settings.url.clone() else {
            return Ok(None);
        };
        ensure!(!settings.projects.is_empty(), why_unshared(project, settings));
        let name = names::of(project).into_iter().flatten().find(|name| is_listed(name, settings));
        let (root, memory) = (project.root.clone(), super::folder(project)?);
        Ok(name.map(|project| Self { url, settings: settings.clone(), project, root, memory }))
    }

    /// Starts asking for what bears on a prompt or, without one, for the facts. `None` if this
    /// remote is not asked, or is being left alone after a failure.
    pub fn ask(&self, prompt: Option<&str>, limit: usize) -> Option<Asked> {
        let is_due =
            || Health::load(&self.memory, Task::Recall).is_ok_and(|health| health.is_due());
        if !self.settings.recall || self.url.is_postgres() || !is_due() {
            return None;
        }
        let deadline = self.settings.recall_deadline.0.min(LONGEST_DEADLINE);

        let (target, query) =
            (self.clone(), prompt.map(|prompt| hookwright_secrets::excerpt(prompt, QUERY_LIMIT)));
        let answer = Pending::start(deadline, move || {
            let client = https::Client::new(&target, deadline);
            let items = client.and_then(|client| client.recall(query, limit)).map(|items| {
                let wanted = items.into_iter().filter(|item| target.carries(item.kind));
                wanted.take(limit).map(foreign).collect()
            });
            target.without_secret(items)
        });
        Some(Asked { answer, memory: self.memory.clone() })
    }

    fn carries(&self, kind: Kind) -> bool {
        kind == Kind::Fact || self.settings.messages
    }

    fn secret(&self) -> Result<Option<String>> {
        self.settings.secret(&self.root)
    }

    fn ca_file(&self) -> Option<PathBuf> {
        self.settings
            .ca_file
            .as_deref()
            .map(|file: &Path| hookwright_base::places::expand(file, &self.root))
    }

    /// A server may repeat what it was sent in its error.
    fn without_secret<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| match self.secret() {
            Ok(Some(secret)) => anyhow!(format!("{error:#}").replace(&secret, "***")),
            _ => error,
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let what = if self.settings.messages { "facts and messages" } else { "facts" };
        let how = if self.settings.read_only { "read from" } else { "shared through" };
        write!(out, "{what} of {} are {how} {}", self.project, self.url.as_str())
    }
}

/// A question on its way, while the hook searches the local store.
pub struct Asked {
    answer: Pending<Vec<Item>>,
    memory: Folder,
}

impl Asked {
    /// Nothing if the remote fails or is late, which is recorded.
    pub fn answer(self) -> Vec<Item> {
        Health::record(&self.memory, Task::Recall, self.answer.wait()).unwrap_or_default()
    }
}

fn is_listed(name: &str, settings: &Settings) -> bool {
    settings.projects.iter().any(|pattern| {
        let pattern = remote_name(pattern.as_str());
        fast_glob::glob_match(names::usual(&pattern), name) || fast_glob::glob_match(pattern, name)
    })
}

pub fn why_unshared(project: &Project, settings: &Settings) -> String {
    match (&settings.url, names::of(project)) {
        (None, _) => "no remote is set; see `url` under [memory.remote]".into(),
        (_, None) => "this project is not shared: it has no git remote to be known by".into(),
        (_, Some([name, _])) => format!(
            "this project is not shared; to share it, add `projects = [\"{name}\"]` under [memory.remote]"
        ),
    }
}

/// An item that has come from a remote always names an author, which marks it as not ours to send.
fn foreign(item: Item) -> Item {
    Item { author: item.author.or(Some("unknown".into())), ..item }.cleaned()
}
