use crate::agents::config::{Config, handler_or_group};

pub static CONFIG: Config = Config {
    project_folders: &[".claude"],
    other_folders: &[],
    user_file: ".claude/settings.json",
    manifests: &[".claude-plugin/plugin.json"],
    manifest_adds: true,
    runs_duplicates: false,
    project_layers: &[],
    home_layers: &[],
    version: None,
    reads_toml: false,
    allows_comments: false,
    allows_bom: true,
    rejects_repeated_keys: false,
    allows_ungrouped: false,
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
