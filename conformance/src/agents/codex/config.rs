use serde_json::Value;

use crate::agents::config::Config;
use crate::agents::manifest::{Fault, Manifest, USUAL_FILE, one_or_many};

pub static CONFIG: Config = Config {
    project_folders: &[".codex"],
    project_files: &[".codex/hooks.json", ".codex/config.toml"],
    other_folders: &[".codex-plugin", "etc/codex"],
    user_file: ".codex/hooks.json",
    manifests: &[".codex-plugin/plugin.json", ".claude-plugin/plugin.json"],
    read_manifest,
    runs_duplicates: true,
    project_layers: &[".codex/hooks.json", ".codex/config.toml"],
    home_layers: &[".codex/hooks.json", ".codex/config.toml"],
    version: None,
    reads_toml: true,
    allows_comments: false,
    allows_bom: false,
    allows_bom_in_plugin: false,
    requires_utf8: true,
    allows_empty_file: false,
    passes_env: false,
    stops_at_bad_syntax: false,
    unrecorded_events: &["PreModelRequest", "PostModelRequest"],
    rejects_repeated_keys: true,
    allows_ungrouped: false,
    takes_ungrouped_for_empty: true,
    off_switch: ("/features/hooks", false),
    skipped_depth: |_| 0,
    stray_event_voids: |_, is_toml| !is_toml,
    project_root: "\"$(git rev-parse --show-toplevel)\"",
    plugin_root: "\"${CLAUDE_PLUGIN_ROOT}\"",
};

/// What `hooks` names or holds takes the place of the usual file. Codex passes over what it cannot use.
fn read_manifest(manifest: &Value) -> Manifest {
    let mut read = Manifest::default();
    let mut is_switched_off = false;
    for (pointer, value) in one_or_many(manifest, "hooks") {
        match value {
            Value::String(path) if path.starts_with("./") => {
                read.files.push((pointer, path.clone()));
            }
            Value::String(path) if path != USUAL_FILE => {
                read.faults.push(Fault::without_dot(&pointer, path));
            }
            Value::Object(keys) if keys.is_empty() => is_switched_off = true,
            Value::Object(keys) if keys.contains_key("hooks") => {
                read.inline.push(format!("{pointer}/hooks"));
            }
            Value::Object(_) => read.faults.push(Fault::ignored(
                &pointer,
                "The events stand straight under the manifest's `hooks`.",
                r#"Wrap them as a hooks file does: "hooks": {"hooks": {...}}."#,
            )),
            _ => {}
        }
    }
    if read.files.is_empty() && read.inline.is_empty() && !is_switched_off {
        read.usual = &[USUAL_FILE];
    }
    read
}
