use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use crate::agents::launcher::{Launcher, Variables, in_shell};
use crate::verdict::{Entry, Kind, Launch, Places};

pub static LAUNCHER: Launcher = Launcher {
    program: "gemini",
    launch,
    runs_kind: |_, kind| kind == Kind::Command,
    has_exec_form: false,
    pastes_variables: true,
    required_placeholders: &[],
    stdin_is_socket: false,
    follows_cwd: false,
    starts_at_root: true,
    gives_terminal: true,
    waits_for_pipes: true,
    timeout_unit: Duration::from_millis(1),
    timeout: |_, given| given.unwrap_or(60.0),
};

fn launch(_event: &str, entry: &Entry, places: &Places) -> Launch {
    let Variables(mut env) = Variables::default()
        .path(&["GEMINI_PROJECT_DIR", "GEMINI_CWD", "CLAUDE_PROJECT_DIR"], Some(&places.project))
        .text("GEMINI_SESSION_ID", &places.session_id);
    let line = paste_variables(&entry.command, &env, places);
    env.extend(entry.env.clone());
    in_shell("bash", &line, env, &places.project)
}

/// Gemini CLI pastes its own variables into the command, already quoted, before the shell sees it.
fn paste_variables(command: &str, env: &BTreeMap<String, String>, places: &Places) -> String {
    let root = places.plugin_root.as_deref().map(Path::to_string_lossy);
    let command =
        root.map_or_else(|| command.to_owned(), |root| command.replace("${extensionPath}", &root));
    env.iter().fold(command, |command, (name, value)| {
        command.replace(&format!("${name}"), &shlex::try_quote(value).unwrap_or_default())
    })
}
