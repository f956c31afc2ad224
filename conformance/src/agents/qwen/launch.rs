use std::time::Duration;

use crate::agents::launcher::{Launcher, Variables, in_shell};
use crate::verdict::{Entry, Kind, Launch, Places};

const PROJECT_VARIABLES: [&str; 3] =
    ["QWEN_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CLAUDE_PROJECT_DIR"];

pub static LAUNCHER: Launcher = Launcher {
    program: "qwen",
    launch,
    runs_kind: |_, kind| matches!(kind, Kind::Command | Kind::Http | Kind::Prompt),
    has_exec_form: true,
    pastes_variables: false,
    required_placeholders: &[],
    stdin_is_socket: false,
    follows_cwd: false,
    starts_at_root: false,
    // This has not been tried. Assuming a terminal raises no alarm.
    gives_terminal: true,
    waits_for_pipes: true,
    timeout_unit: Duration::from_secs(1),
    timeout,
};

fn launch(_event: &str, entry: &Entry, places: &Places) -> Launch {
    let Variables(mut env) = Variables::default().path(&PROJECT_VARIABLES, Some(&places.project));
    env.extend(entry.env.clone());
    let command = fill(
        &entry.command,
        &["extensionPath", "CLAUDE_PLUGIN_ROOT"],
        places.plugin_root.as_deref(),
    );
    let Some(args) = &entry.args else {
        return in_shell("bash", &command, env, &places.project);
    };
    let in_project = |word: &String| fill(word, &PROJECT_VARIABLES, Some(&places.project));
    Launch {
        program: in_project(&command),
        args: args.iter().map(in_project).collect(),
        env,
        cwd: places.project.clone(),
    }
}

fn fill(text: &str, names: &[&str], place: Option<&std::path::Path>) -> String {
    let mut text = text.to_owned();
    if let Some(place) = place {
        for name in names {
            text = text.replace(&format!("${{{name}}}"), &place.to_string_lossy());
        }
    }
    text
}

/// Timeouts used to be milliseconds, and large ones still are.
fn timeout(_event: &str, given: Option<f64>) -> f64 {
    match given {
        Some(milliseconds) if milliseconds >= 1000.0 => milliseconds / 1000.0,
        seconds => seconds.unwrap_or(60.0),
    }
}
