//! What git's own files say about a repository, read without running git.

use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::{files, text};

const FILE_LIMIT: u64 = 1 << 20;
const REFLOG_LIMIT: u64 = 64 << 20;
/// How much is read from each end of the reflog.
const REFLOG_SAMPLE: u64 = 16 << 10;
const OWN_COMMITS: usize = 4;

pub struct Found {
    /// The `.git` folder that all worktrees share.
    pub shared: PathBuf,
    pub is_linked: bool,
}

/// The repository of a work tree whose top is `root`.
pub fn at(root: &Path) -> Option<Found> {
    let dot_git = root.join(".git");
    if dot_git.metadata().ok()?.is_dir() {
        return Some(Found { shared: dot_git, is_linked: false });
    }
    let own = root.join(read(&dot_git)?.strip_prefix("gitdir:")?.trim());
    Some(match read(&own.join("commondir")) {
        Some(shared) => Found { shared: files::resolve(&own.join(shared.trim())), is_linked: true },
        None => Found { shared: files::resolve(&own), is_linked: false },
    })
}

fn read(path: &Path) -> Option<String> {
    files::read_text(path, FILE_LIMIT).ok()?
}

/// The URL of `origin`, or of the first remote.
pub fn remote(repository: &Path) -> Option<String> {
    let config = read(&repository.join("config"))?;
    let mut remotes = config.split("\n[").filter(|section| section.starts_with("remote "));
    let origin = remotes.clone().find(|section| section.starts_with("remote \"origin\""));
    let mut settings = origin.or(remotes.next())?.lines().filter_map(|line| line.split_once('='));
    let (_, url) = settings.find(|(key, _)| key.trim().eq_ignore_ascii_case("url"))?;
    Some(url.trim().trim_matches('"').to_owned())
}

/// A git remote without what differs between clones: scheme, user, password, port and `.git`.
pub fn remote_name(url: &str) -> String {
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').unwrap_or((url, "")),
    };
    let host = host.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or(host);
    let path = path.split('?').next().unwrap_or(path);
    let name = format!("{host}/{}", path.trim_start_matches('/')).to_lowercase();
    name.trim_end_matches('/').trim_end_matches(".git").to_owned()
}

/// What the reflog of `HEAD` tells. A copy or a backup of the repository keeps that log, while
/// each clone and each `git init` begins one of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// A digest of the first entry.
    pub first: String,
    /// A digest of the last entry.
    pub last: String,
    pub was_cloned: bool,
    pub written: Option<SystemTime>,
    /// The first commits that were made in this very repository.
    pub own_commits: Vec<String>,
}

impl History {
    pub fn of(repository: &Path) -> Option<Self> {
        let (log, size) = files::open_regular(&reflog(repository)).ok()??;
        let mut sample = vec![0; size.min(REFLOG_SAMPLE) as usize];
        log.read_exact_at(&mut sample, 0).ok()?;
        let start = String::from_utf8_lossy(&sample).into_owned();
        log.read_exact_at(&mut sample, size.saturating_sub(REFLOG_SAMPLE)).ok()?;
        let first = start.lines().next()?;
        let commits = start.lines().filter(|entry| entry.contains("\tcommit"));
        let commits = commits.filter_map(|entry| entry.split(' ').nth(1));
        Some(Self {
            first: text::digest(first),
            last: text::digest(String::from_utf8_lossy(&sample).lines().last()?),
            was_cloned: first.contains("\tclone: "),
            written: log.metadata().and_then(|metadata| metadata.modified()).ok(),
            own_commits: commits.take(OWN_COMMITS).map(str::to_owned).collect(),
        })
    }

    /// Whether a repository's reflog goes on from where this one ended.
    pub fn goes_on_in(&self, repository: &Path) -> bool {
        let Ok(Some(log)) = files::read_text(&reflog(repository), REFLOG_LIMIT) else {
            return false;
        };
        log.lines().rev().any(|entry| text::digest(entry) == self.last)
    }
}

/// Whether anything was pushed from this repository, as the logs of its remote branches tell.
pub fn has_pushed(repository: &Path) -> bool {
    const LOG_LIMIT: usize = 200;
    let logs = walkdir::WalkDir::new(repository.join("logs/refs/remotes")).into_iter().flatten();
    logs.take(LOG_LIMIT)
        .any(|log| read(log.path()).is_some_and(|log| log.contains("\tupdate by push")))
}

fn reflog(repository: &Path) -> PathBuf {
    repository.join("logs/HEAD")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_clone_gives_one_name() {
        for remote in [
            "git@example.com:Acme/shop.git",
            "ssh://git@example.com:2222/acme/shop",
            "https://ci:p@ss@example.com/acme/shop.git/",
            "example.com/acme/shop",
        ] {
            assert_eq!(remote_name(remote), "example.com/acme/shop");
        }
        assert_eq!(remote_name("file:///srv/shop.git"), remote_name("/srv/shop"));
    }
}
