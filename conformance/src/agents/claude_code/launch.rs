use std::collections::BTreeMap;
use std::time::Duration;

use crate::agents::launcher::{Launcher, Variables, in_shell};
use crate::verdict::{Entry, Kind, Launch, Places};

pub static LAUNCHER: Launcher = Launcher {
    program: "claude",
    launch,
    runs_kind: |event, kind| {
        matches!(kind, Kind::Command | Kind::McpTool) || !matches!(event, "SessionStart" | "Setup")
    },
    has_exec_form: true,
    pastes_variables: false,
    required_placeholders: &["CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"],
    stdin_is_socket: true,
    follows_cwd: true,
    starts_at_root: true,
    gives_terminal: false,
    waits_for_pipes: false,
    timeout_unit: Duration::from_secs(1),
    timeout,
};

fn launch(event: &str, entry: &Entry, places: &Places) -> Launch {
    let mut variables = Variables::default()
        .path(&["CLAUDE_PROJECT_DIR"], Some(&places.project))
        .text("CLAUDECODE", "1")
        .text("CLAUDE_CODE_ENTRYPOINT", "cli")
        .text("CLAUDE_CODE_SESSION_ID", &places.session_id)
        .path(&["CLAUDE_PLUGIN_ROOT"], places.plugin_root.as_deref())
        .path(&["CLAUDE_PLUGIN_DATA"], places.plugin_data.as_deref());
    if matches!(event, "SessionStart" | "Setup" | "CwdChanged" | "FileChanged") {
        variables = variables.path(&["CLAUDE_ENV_FILE"], places.env_file.as_deref());
    }
    let Variables(env) = variables;
    let Some(args) = &entry.args else {
        return in_shell("/bin/sh", &entry.command, env, &places.cwd);
    };
    Launch {
        program: fill_placeholders(&entry.command, &env),
        args: args.iter().map(|word| fill_placeholders(word, &env)).collect(),
        env,
        cwd: places.cwd.clone(),
    }
}

/// The exec form has no shell, so only these three placeholders mean anything.
fn fill_placeholders(word: &str, env: &BTreeMap<String, String>) -> String {
    let known = ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];
    let set = known.into_iter().filter_map(|name| env.get_key_value(name));
    set.fold(word.to_owned(), |word, (name, value)| word.replace(&format!("${{{name}}}"), value))
}

fn timeout(event: &str, given: Option<f64>) -> f64 {
    given.unwrap_or(match event {
        "UserPromptSubmit" => 30.0,
        "MessageDisplay" => 10.0,
        "SessionEnd" => 1.5,
        _ => 600.0,
    })
}
