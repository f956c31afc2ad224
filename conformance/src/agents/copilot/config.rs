use crate::agents::config::{Config, handler_or_group};
use crate::agents::manifest::plain_manifest;

pub static CONFIG: Config = Config {
    project_folders: &[".github/hooks", ".github/copilot", ".copilot/hooks", ".copilot"],
    project_files: &[
        ".github/hooks/*.json",
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
        ".copilot/hooks/*.json",
        ".copilot/settings.json",
    ],
    other_folders: &["policy.d"],
    user_file: ".copilot/hooks/lab.json",
    manifests: &["plugin.json", ".claude-plugin/plugin.json"],
    read_manifest: plain_manifest,
    runs_duplicates: true,
    project_layers: &[".github/hooks", ".claude/settings.json"],
    home_layers: &[".copilot/hooks"],
    version: Some(1),
    reads_toml: false,
    allows_comments: false,
    allows_bom: false,
    rejects_repeated_keys: false,
    allows_ungrouped: true,
    off_switch: ("/disableAllHooks", true),
    skipped_depth: handler_or_group,
    stray_event_voids: |_, _| false,
    project_root: "\"${COPILOT_PROJECT_DIR}\"",
    plugin_root: "\"${CLAUDE_PLUGIN_ROOT}\"",
};
