use crate::agents::config::{Config, handler_or_group};
use crate::agents::manifest::plain_manifest;

pub static CONFIG: Config = Config {
    project_folders: &[".qwen"],
    project_files: &[".qwen/settings.json"],
    other_folders: &["etc/qwen-code"],
    user_file: ".qwen/settings.json",
    manifests: &["qwen-extension.json"],
    read_manifest: plain_manifest,
    runs_duplicates: false,
    project_layers: &[],
    home_layers: &[],
    version: None,
    reads_toml: false,
    allows_comments: true,
    allows_bom: true,
    rejects_repeated_keys: false,
    allows_ungrouped: false,
    off_switch: ("/disableAllHooks", true),
    skipped_depth: |steps| handler_or_group(steps).max(3),
    stray_event_voids: |_, _| false,
    project_root: "\"${QWEN_PROJECT_DIR}\"",
    plugin_root: "\"${extensionPath}\"",
};
