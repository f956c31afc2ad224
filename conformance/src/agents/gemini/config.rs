use crate::agents::config::{Config, handler_or_group};
use crate::agents::manifest::only_usual_file;

pub static CONFIG: Config = Config {
    project_folders: &[".gemini"],
    project_files: &[".gemini/settings.json"],
    other_folders: &["etc/gemini-cli"],
    user_file: ".gemini/settings.json",
    manifests: &["gemini-extension.json"],
    read_manifest: only_usual_file,
    runs_duplicates: false,
    project_layers: &[],
    home_layers: &[],
    version: None,
    reads_toml: false,
    allows_comments: true,
    allows_bom: false,
    rejects_repeated_keys: false,
    allows_ungrouped: false,
    off_switch: ("/hooksConfig/enabled", false),
    skipped_depth: |steps| handler_or_group(steps).max(3),
    stray_event_voids: |_, _| false,
    project_root: "\"${GEMINI_PROJECT_DIR}\"",
    plugin_root: "\"${extensionPath}\"",
};
