use hookwright_schemas::Host;
use serde_json::Value;

use crate::agents::config::{Config, handler_or_group};
use crate::agents::manifest::{Fault, Manifest, USUAL_FILE, one_or_many};

pub static CONFIG: Config = Config {
    project_folders: &[".claude"],
    project_files: &[".claude/settings.json", ".claude/settings.local.json"],
    other_folders: &[],
    user_file: ".claude/settings.json",
    manifests: &[".claude-plugin/plugin.json"],
    read_manifest,
    runs_duplicates: false,
    project_layers: &[],
    home_layers: &[],
    version: None,
    reads_toml: false,
    allows_comments: false,
    allows_bom: true,
    allows_bom_in_plugin: false,
    requires_utf8: false,
    allows_empty_file: true,
    passes_env: true,
    stops_at_bad_syntax: false,
    unrecorded_events: &[],
    rejects_repeated_keys: false,
    allows_ungrouped: false,
    takes_ungrouped_for_empty: false,
    off_switch: ("/disableAllHooks", true),
    skipped_depth: |steps| match steps {
        ["hooks", event, ..] if is_permission_event(event) => 0,
        _ => handler_or_group(steps),
    },
    stray_event_voids: |event, _| is_permission_event(event.name),
    project_root: "\"${CLAUDE_PROJECT_DIR}\"",
    plugin_root: "\"${CLAUDE_PLUGIN_ROOT}\"",
};

/// Claude Code will not apply a file's permission rules without the hooks that may guard them.
fn is_permission_event(name: &str) -> bool {
    matches!(name, "PreToolUse" | "PermissionRequest")
}

/// The keys that name a plugin's files, and how each path must end.
const PATH_KEYS: [(&str, &str); 5] =
    [("hooks", ".json"), ("agents", ".md"), ("commands", ""), ("skills", ""), ("mcpServers", "")];

/// What `hooks` names or holds is added to the usual file. One invalid key costs the whole plugin.
fn read_manifest(manifest: &Value) -> Manifest {
    let mut read = Manifest { usual: &[USUAL_FILE], ..Manifest::default() };
    let Some(keys) = manifest.as_object() else { return read };
    if manifest["name"].as_str().is_none_or(|name| name.is_empty() || name.contains(' ')) {
        let message = "The plugin needs a `name` without spaces.";
        read.faults.push(Fault::refused("/name", message, "Give it one such as `my-plugin`."));
    }
    if keys.get("version").is_some_and(Value::is_number) {
        let message = "The `version` is a number.";
        read.faults.push(Fault::refused("/version", message, "Put it in quotes."));
    }
    for (key, ending) in PATH_KEYS {
        for (pointer, value) in one_or_many(manifest, key) {
            read.faults.extend(value.as_str().and_then(|path| path_fault(&pointer, path, ending)));
        }
    }
    for (pointer, value) in one_or_many(manifest, "hooks") {
        match value {
            Value::String(path) => read.files.push((pointer, path.clone())),
            Value::Object(events) if events.contains_key("hooks") => {
                read.faults.push(Fault::second_hooks(&pointer));
            }
            Value::Object(_) => read.inline.push(pointer),
            _ => read.faults.push(Fault::refused(
                &pointer,
                "`hooks` is neither a path nor an object of events.",
                "Remove it, or name a file such as `./hooks/extra.json`.",
            )),
        }
    }
    if let Some(event) = keys.keys().find(|key| Host::ClaudeCode.event(key).is_some()) {
        let message = format!("{event} stands at the top of the manifest.");
        read.faults.push(Fault::ignored(&format!("/{event}"), message, "Move it under `hooks`."));
    }
    read
}

fn path_fault(pointer: &str, path: &str, ending: &str) -> Option<Fault> {
    if !path.starts_with("./") && path != "." && !path.contains("://") {
        Some(Fault { refuses_plugin: true, ..Fault::without_dot(pointer, path) })
    } else if path.ends_with(ending) {
        None
    } else {
        let message = format!("The path `{path}` does not end in `{ending}`.");
        Some(Fault::refused(pointer, message, "Name each file, not the folder that holds it."))
    }
}
