use std::time::Duration;

use hookwright_schemas::Host;

use crate::agents::launcher::{Launcher, Variables, in_shell};
use crate::verdict::{Entry, Kind, Launch, Places};

pub static LAUNCHER: Launcher = Launcher {
    program: "copilot",
    launch,
    runs_kind: |_, kind| matches!(kind, Kind::Command | Kind::Http),
    has_exec_form: false,
    pastes_variables: false,
    required_placeholders: &[],
    stdin_is_socket: false,
    follows_cwd: false,
    starts_at_root: false,
    gives_terminal: true,
    waits_for_pipes: true,
    timeout_unit: Duration::from_secs(1),
    timeout: |_, given| given.unwrap_or(30.0),
};

fn launch(_event: &str, entry: &Entry, places: &Places) -> Launch {
    let plugin = places.plugin_root.as_deref();
    let Variables(mut env) = Variables::default()
        .path(&["COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR"], Some(&places.project))
        .text("COPILOT_CLI", "1")
        .text("COPILOT_CLI_BINARY_VERSION", Host::Copilot.verified_version())
        .path(&["PLUGIN_ROOT", "COPILOT_PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"], plugin)
        .path(&["COPILOT_PLUGIN_DATA", "CLAUDE_PLUGIN_DATA"], places.plugin_data.as_deref());
    env.extend(entry.env.clone());
    let cwd = match &entry.cwd {
        Some(folder) => places.project.join(folder),
        None => plugin.unwrap_or(&places.project).to_owned(),
    };
    in_shell("bash", &entry.command, env, &cwd)
}
