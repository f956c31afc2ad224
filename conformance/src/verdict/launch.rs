//! How an agent starts a hook, and how long it waits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hookwright_schemas::Host;
use regex_lite::Captures;

use super::{Entry, Kind};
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
    let mut env = variables(host, event, places);
    let (program, args) = match (host, &entry.args) {
        (Host::ClaudeCode, Some(args)) => {
            let fill = |word: &String| fill_placeholders(word, &env);
            (fill(&entry.command), args.iter().map(fill).collect())
        }
        (Host::ClaudeCode, None) => {
            ("/bin/sh".to_owned(), vec!["-c".to_owned(), entry.command.clone()])
        }
        (Host::Gemini, _) => {
            ("bash".to_owned(), vec!["-c".to_owned(), gemini_command(&entry.command, &env, places)])
        }
        (Host::Codex | Host::Copilot, _) => {
            ("bash".to_owned(), vec!["-c".to_owned(), entry.command.clone()])
        }
    };
    if matches!(host, Host::Gemini | Host::Copilot) {
        env.extend(entry.env.clone());
    }
    let cwd = match (host, &entry.cwd) {
        (Host::Copilot, Some(folder)) => places.project.join(folder),
        (Host::Copilot, None) => places.plugin_root.as_ref().unwrap_or(&places.project).clone(),
        (Host::Gemini, _) => places.project.clone(),
        _ => places.cwd.clone(),
    };
    Launch { program, args, env, cwd }
}

fn variables(host: Host, event: &str, places: &Places) -> BTreeMap<String, String> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let fixed = |value: &str| Some(value.to_owned());
    let project = Some(text(&places.project));
    let session = fixed(&places.session_id);
    let root = places.plugin_root.as_deref().map(text);
    let data = places.plugin_data.as_deref().map(text);
    let takes_env_file = matches!(event, "SessionStart" | "Setup" | "CwdChanged" | "FileChanged");
    let table: Vec<(&[&str], Option<String>)> = match host {
        Host::ClaudeCode => vec![
            (&["CLAUDE_PROJECT_DIR"], project),
            (&["CLAUDECODE"], fixed("1")),
            (&["CLAUDE_CODE_ENTRYPOINT"], fixed("cli")),
            (&["CLAUDE_CODE_SESSION_ID"], session),
            (&["CLAUDE_PLUGIN_ROOT"], root),
            (&["CLAUDE_PLUGIN_DATA"], data),
            (&["CLAUDE_ENV_FILE"], places.env_file.as_deref().filter(|_| takes_env_file).map(text)),
        ],
        Host::Codex => vec![
            (&["PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"], root),
            (&["PLUGIN_DATA", "CLAUDE_PLUGIN_DATA"], data),
        ],
        Host::Gemini => vec![
            (&["GEMINI_PROJECT_DIR", "GEMINI_CWD", "CLAUDE_PROJECT_DIR"], project),
            (&["GEMINI_SESSION_ID"], session),
        ],
        Host::Copilot => vec![
            (&["COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR"], project),
            (&["COPILOT_CLI"], fixed("1")),
            (&["COPILOT_CLI_BINARY_VERSION"], fixed(host.verified_version())),
            (&["PLUGIN_ROOT", "COPILOT_PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"], root),
            (&["COPILOT_PLUGIN_DATA", "CLAUDE_PLUGIN_DATA"], data),
        ],
    };
    let set = table.into_iter().filter_map(|(names, value)| Some((names, value?)));
    set.flat_map(|(names, value)| names.iter().map(move |name| ((*name).to_owned(), value.clone())))
        .collect()
}

/// The exec form has no shell, so only these three placeholders mean anything.
fn fill_placeholders(word: &str, env: &BTreeMap<String, String>) -> String {
    let known = ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];
    let set = known.into_iter().filter_map(|name| env.get_key_value(name));
    set.fold(word.to_owned(), |word, (name, value)| word.replace(&format!("${{{name}}}"), value))
}

/// Gemini CLI pastes its own variables into the command, already quoted, before the shell sees it.
fn gemini_command(command: &str, env: &BTreeMap<String, String>, places: &Places) -> String {
    let root = places.plugin_root.as_deref().map(Path::to_string_lossy);
    let command =
        root.map_or_else(|| command.to_owned(), |root| command.replace("${extensionPath}", &root));
    env.iter().fold(command, |command, (name, value)| {
        command.replace(&format!("${name}"), &shlex::try_quote(value).unwrap_or_default())
    })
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
    match (host, kind) {
        (_, Kind::Command)
        | (Host::ClaudeCode | Host::Codex, Kind::McpTool)
        | (Host::Copilot, Kind::Http) => true,
        (Host::ClaudeCode, _) => !matches!(event, "SessionStart" | "Setup"),
        _ => false,
    }
}

/// Whether a background child that keeps the hook's stdout or stderr open holds the agent up.
pub fn waits_for_pipes(host: Host) -> bool {
    host != Host::ClaudeCode
}

/// What `timeout: 1` means.
pub fn timeout_unit(host: Host) -> Duration {
    match host {
        Host::Gemini => Duration::from_millis(1),
        Host::ClaudeCode | Host::Codex | Host::Copilot => Duration::from_secs(1),
    }
}

/// How long the agent lets this hook run.
pub fn timeout(host: Host, event: &str, entry: &Entry) -> Duration {
    let default = match (host, event) {
        (Host::ClaudeCode, "UserPromptSubmit") | (Host::Copilot, _) => 30.0,
        (Host::ClaudeCode, "MessageDisplay") => 10.0,
        (Host::ClaudeCode, "SessionEnd") => 1.5,
        (Host::Codex, "SessionEnd" | "Interrupt") => 1.0,
        (Host::ClaudeCode | Host::Codex, _) => 600.0,
        (Host::Gemini, _) => 60.0,
    };
    let ceiling = if (host, event) == (Host::Codex, "SessionEnd") { 3.0 } else { f64::MAX };
    let seconds = entry
        .timeout
        .filter(|count| *count > 0.0)
        .map_or(default, |count| count * timeout_unit(host).as_secs_f64());
    Duration::try_from_secs_f64(seconds.min(ceiling)).unwrap_or(Duration::MAX)
}
