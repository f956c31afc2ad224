use std::time::Duration;

use crate::agents::launcher::{Launcher, Variables, in_shell};
use crate::verdict::{Entry, Kind, Launch, Places};

pub static LAUNCHER: Launcher = Launcher {
    program: "opencode",
    launch,
    runs_kind: |_, kind| kind == Kind::Command,
    has_exec_form: false,
    pastes_variables: false,
    required_placeholders: &[],
    stdin_is_socket: false,
    follows_cwd: false,
    starts_at_root: false,
    // This has not been tried. Assuming a terminal raises no alarm.
    gives_terminal: true,
    waits_for_pipes: true,
    timeout_unit: Duration::from_secs(1),
    timeout: |_, given| given.unwrap_or(60.0),
};

fn launch(_event: &str, entry: &Entry, places: &Places) -> Launch {
    let Variables(env) = Variables::default()
        .path(&["OPENCODE_PROJECT_DIR"], Some(&places.project))
        .path(&["PLUGIN_ROOT"], places.plugin_root.as_deref());
    in_shell("/bin/sh", &entry.command, env, &places.project)
}
