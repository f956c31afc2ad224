//! How an agent starts a hook, and how long it waits.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use hookwright_schemas::Host;
use regex_lite::Captures;

use super::{Entry, Kind};
use crate::agents;
use crate::text::regex;

/// The places and names that an agent tells its hooks about.
#[derive(Clone, Debug, Default)]
pub struct Places {
    pub project: PathBuf,
    /// The payload's `cwd`.
    pub cwd: PathBuf,
    pub session_id: String,
    /// Set for a plugin's hooks.
    pub plugin_root: Option<PathBuf>,
    pub plugin_data: Option<PathBuf>,
    /// Where Claude Code lets some hooks leave `export` lines.
    pub env_file: Option<PathBuf>,
}

/// The process that an agent starts for a command hook.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub program: String,
    pub args: Vec<String>,
    /// Added to the agent's own environment.
    pub env: BTreeMap<String, String>,
    pub cwd: PathBuf,
}

pub fn launch(host: Host, event: &str, entry: &Entry, places: &Places) -> Launch {
    (agents::of(host).launcher.launch)(event, entry, places)
}

/// An http hook's headers. Variables that the entry does not list in `allowedEnvVars` become empty.
pub fn http_headers(entry: &Entry, env: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    let variable = regex!(r"\$\{(\w+)\}|\$(\w+)");
    let value_of = |found: &Captures| {
        let name = found[0].trim_matches(['$', '{', '}']).to_owned();
        env.get(&name)
            .filter(|_| entry.allowed_env_vars.contains(&name))
            .cloned()
            .unwrap_or_default()
    };
    let filled = entry
        .headers
        .iter()
        .map(|(name, value)| (name.clone(), variable.replace_all(value, value_of).into_owned()));
    filled.collect()
}

/// Whether the agent runs this type of handler on this event.
pub fn runs_kind(host: Host, event: &str, kind: Kind) -> bool {
    (agents::of(host).launcher.runs_kind)(event, kind)
}

/// Whether a background child that keeps the hook's stdout or stderr open holds the agent up.
pub fn waits_for_pipes(host: Host) -> bool {
    agents::of(host).launcher.waits_for_pipes
}

/// What `timeout: 1` means.
pub fn timeout_unit(host: Host) -> Duration {
    agents::of(host).launcher.timeout_unit
}

/// How long the agent lets this hook run.
pub fn timeout(host: Host, event: &str, entry: &Entry) -> Duration {
    let launcher = agents::of(host).launcher;
    let given = entry.timeout.filter(|count| *count > 0.0);
    let seconds = given.map(|count| count * launcher.timeout_unit.as_secs_f64());
    Duration::try_from_secs_f64((launcher.timeout)(event, seconds)).unwrap_or(Duration::MAX)
}
