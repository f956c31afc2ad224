use std::time::Duration;

use crate::agents::launcher::{Launcher, Variables, in_shell};
use crate::verdict::{Entry, Kind, Launch, Places};

pub static LAUNCHER: Launcher = Launcher {
    program: "codex",
    launch,
    runs_kind: |_, kind| matches!(kind, Kind::Command | Kind::McpTool),
    has_exec_form: false,
    pastes_variables: false,
    required_placeholders: &[],
    stdin_is_socket: false,
    follows_cwd: true,
    starts_at_root: false,
    gives_terminal: false,
    waits_for_pipes: true,
    timeout_unit: Duration::from_secs(1),
    timeout,
};

fn launch(_event: &str, entry: &Entry, places: &Places) -> Launch {
    let Variables(env) = Variables::default()
        .path(&["PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"], places.plugin_root.as_deref())
        .path(&["PLUGIN_DATA", "CLAUDE_PLUGIN_DATA"], places.plugin_data.as_deref());
    in_shell("bash", &entry.command, env, &places.cwd)
}

fn timeout(event: &str, given: Option<f64>) -> f64 {
    match event {
        "SessionEnd" => given.unwrap_or(1.0).min(3.0),
        "Interrupt" => given.unwrap_or(1.0),
        _ => given.unwrap_or(600.0),
    }
}
