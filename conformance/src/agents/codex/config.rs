use crate::agents::config::Config;

pub static CONFIG: Config = Config {
    project_folders: &[".codex"],
    other_folders: &[".codex-plugin", "etc/codex"],
    user_file: ".codex/hooks.json",
    manifests: &[".codex-plugin/plugin.json", ".claude-plugin/plugin.json"],
    manifest_adds: false,
    runs_duplicates: true,
    project_layers: &[".codex/hooks.json", ".codex/config.toml"],
    home_layers: &[".codex/hooks.json", ".codex/config.toml"],
    version: None,
    reads_toml: true,
    allows_comments: false,
    allows_bom: false,
    rejects_repeated_keys: true,
    allows_ungrouped: false,
    off_switch: ("/features/hooks", false),
    skipped_depth: |_| 0,
    stray_event_voids: |_, is_toml| !is_toml,
    project_root: "\"$(git rev-parse --show-toplevel)\"",
    plugin_root: "\"${CLAUDE_PLUGIN_ROOT}\"",
};
