//! How an agent starts a hook, and how long it waits.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use crate::verdict::{Entry, Kind, Launch, Places};

pub struct Launcher {
    /// The name that the agent itself has on `PATH`.
    pub program: &'static str,
    pub launch: fn(event: &str, &Entry, &Places) -> Launch,
    /// Whether it runs this type of handler on this event.
    pub runs_kind: fn(event: &str, Kind) -> bool,
    /// Whether an entry with `args` is started without a shell.
    pub has_exec_form: bool,
    /// Whether it replaces `$NAME` in a command with a value that it has quoted itself.
    pub pastes_variables: bool,
    /// Placeholders that it fills in itself. It does not start a command that has one with no value.
    pub required_placeholders: &'static [&'static str],
    /// Whether a hook's stdin is a socket, and not a pipe.
    pub stdin_is_socket: bool,
    /// Whether a hook starts in the session's current folder, which need not be the project's root.
    pub follows_cwd: bool,
    /// Whether the project, for it, is the folder that a session began in.
    pub starts_at_root: bool,
    /// Whether a hook shares the person's terminal.
    pub gives_terminal: bool,
    /// Whether a background child that keeps the hook's stdout or stderr open holds it up.
    pub waits_for_pipes: bool,
    /// What `timeout: 1` means.
    pub timeout_unit: Duration,
    /// The seconds that it waits on this event, given those that the entry asks for.
    pub timeout: fn(event: &str, Option<f64>) -> f64,
}

/// The variables that an agent adds to a hook's environment.
#[derive(Default)]
pub struct Variables(pub BTreeMap<String, String>);

impl Variables {
    pub fn text(mut self, name: &str, value: &str) -> Self {
        self.0.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Sets each of `names`, if there is such a place.
    pub fn path(mut self, names: &[&str], place: Option<&Path>) -> Self {
        if let Some(place) = place {
            for name in names {
                self = self.text(name, &place.to_string_lossy());
            }
        }
        self
    }
}

/// A command line, given to `shell -c`.
pub fn in_shell(shell: &str, line: &str, env: BTreeMap<String, String>, cwd: &Path) -> Launch {
    let args = vec!["-c".to_owned(), line.to_owned()];
    Launch { program: shell.to_owned(), args, env, cwd: cwd.to_owned() }
}
