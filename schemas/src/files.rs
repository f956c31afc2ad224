//! The schemas and recordings, embedded as they lie in this crate's folder.

use std::path::Path;

use include_dir::{Dir, include_dir};

use crate::{Event, Host};

static CLAUDE_CODE: Dir = include_dir!("$CARGO_MANIFEST_DIR/claude-code");
static CODEX: Dir = include_dir!("$CARGO_MANIFEST_DIR/codex");
static GEMINI: Dir = include_dir!("$CARGO_MANIFEST_DIR/gemini");
static COPILOT: Dir = include_dir!("$CARGO_MANIFEST_DIR/copilot");
static OPENCODE: Dir = include_dir!("$CARGO_MANIFEST_DIR/opencode");
static QWEN: Dir = include_dir!("$CARGO_MANIFEST_DIR/qwen");

/// A schema or a recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct File {
    pub host: Host,
    /// Relative to the agent's folder: `Stop.input.json`, `captures/Stop/basic.json`.
    pub path: &'static Path,
    /// JSON text.
    pub text: &'static str,
}

/// The file at `path` inside the agent's folder.
pub fn get(host: Host, path: &str) -> Option<File> {
    embedded(host, folder(host).get_file(path)?)
}

/// Every schema and recording of the agent.
pub fn all(host: Host) -> Vec<File> {
    files_under(host, folder(host))
}

/// The payloads recorded from the real agent for this event, in name order.
pub fn captures(event: &Event) -> Vec<File> {
    let path = format!("{}captures/{}", dialect_folder(event), event.name);
    let found = folder(event.host).get_dir(path);
    found.map(|dir| files_under(event.host, dir)).unwrap_or_default()
}

/// Where the schema of the agent's hook config lies in its folder.
pub const CONFIG_PATH: &str = "config.json";

/// Where the schema of the event's payload lies in its agent's folder.
pub fn input_path(event: &Event) -> String {
    format!("{}{}.input.json", dialect_folder(event), event.name)
}

/// Where the schema of a hook's answer to the event lies in its agent's folder.
pub fn output_path(event: &Event) -> String {
    format!("{}{}.output.json", dialect_folder(event), event.name)
}

/// `preToolUse` and `PreToolUse` would be one file on a case-insensitive file system.
fn dialect_folder(event: &Event) -> &'static str {
    if event.is_camel() { "camel/" } else { "" }
}

fn folder(host: Host) -> &'static Dir<'static> {
    match host {
        Host::ClaudeCode => &CLAUDE_CODE,
        Host::Codex => &CODEX,
        Host::Gemini => &GEMINI,
        Host::Copilot => &COPILOT,
        Host::OpenCode => &OPENCODE,
        Host::Qwen => &QWEN,
    }
}

fn files_under(host: Host, dir: &'static Dir<'static>) -> Vec<File> {
    let own = dir.files().filter_map(|file| embedded(host, file));
    own.chain(dir.dirs().flat_map(|dir| files_under(host, dir))).collect()
}

fn embedded(host: Host, file: &'static include_dir::File<'static>) -> Option<File> {
    let is_json = file.path().extension()? == "json";
    is_json.then_some(File { host, path: file.path(), text: file.contents_utf8()? })
}
