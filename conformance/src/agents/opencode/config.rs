use crate::agents::config::{Config, handler_or_group};
use crate::agents::manifest::plain_manifest;

pub static CONFIG: Config = Config {
    project_folders: &[".opencode"],
    project_files: &[".opencode/plugins/hookwright.js", ".opencode/plugins/hookwright.local.js"],
    other_folders: &[".config/opencode"],
    user_file: ".config/opencode/plugins/hookwright.js",
    manifests: &["hookwright.js"],
    read_manifest: plain_manifest,
    runs_duplicates: true,
    project_layers: &[],
    home_layers: &[],
    version: None,
    reads_toml: false,
    allows_comments: true,
    allows_bom: true,
    rejects_repeated_keys: false,
    allows_ungrouped: false,
    off_switch: ("/hooks", false),
    skipped_depth: handler_or_group,
    stray_event_voids: |_, _| false,
    project_root: "\"${OPENCODE_PROJECT_DIR}\"",
    plugin_root: "\"${PLUGIN_ROOT}\"",
};
