//! Which release of an agent is installed, and what that release knows. `None` stands for the newest.

use std::collections::BTreeMap;
use std::time::Duration;

use hookwright_base::process;
use hookwright_schemas::{Host, Version};
use subprocess::Exec;

use crate::agent;

const TIMEOUT: Duration = Duration::from_secs(20);

/// Of those agents that are on PATH and say it. They are asked at once, since some take seconds to start.
pub fn installed_versions(hosts: &[Host]) -> BTreeMap<Host, Version> {
    std::thread::scope(|scope| {
        let asked: Vec<_> =
            hosts.iter().map(|&host| (host, scope.spawn(move || ask(host)))).collect();
        asked.into_iter().filter_map(|(host, answer)| Some((host, answer.join().ok()??))).collect()
    })
}

fn ask(host: Host) -> Option<Version> {
    // A repository must not decide what runs here, by a relative folder on PATH or a version manager's file.
    let path = std::env::var_os("PATH")?;
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    let path = std::env::join_paths(folders).ok()?;
    let program = which::which_in(agent(host).layout().program, Some(&path), "/").ok()?;
    let command = Exec::cmd(program).arg("--version").cwd("/").stdin(Vec::new());
    let finished = process::run(command, TIMEOUT).ok()?;
    if !finished.status.success() {
        return None;
    }
    Version::find_in(&String::from_utf8_lossy(&finished.stdout))
}

pub fn knows_event(host: Host, version: Option<Version>, event: &str) -> bool {
    is_recent(version, host.event(event).and_then(|event| event.since))
}

/// Whether the release knows a key of a hook entry.
pub fn knows_key(host: Host, version: Option<Version>, key: &str) -> bool {
    is_recent(version, host.key_since(key))
}

fn is_recent(version: Option<Version>, since: Option<Version>) -> bool {
    version.zip(since).is_none_or(|(version, since)| version >= since)
}

/// Says so, if the release is older than Hookwright supports.
pub fn too_old(host: Host, version: Option<Version>) -> Option<String> {
    let (version, oldest) = (version?, agent(host).layout().oldest);
    let title = host.title();
    (version < oldest).then(|| {
        format!("{title} {version} is too old for these hooks. Update it to {oldest} or later.")
    })
}
