use serde_json::Value;

use crate::agents::config::{Config, handler_or_group};
use crate::agents::manifest::{Fault, Manifest, plain_manifest};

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
    read_manifest,
    runs_duplicates: true,
    project_layers: &[".github/hooks", ".claude/settings.json"],
    home_layers: &[".copilot/hooks"],
    version: Some(1),
    reads_toml: false,
    allows_comments: false,
    allows_bom: false,
    allows_bom_in_plugin: false,
    requires_utf8: false,
    allows_empty_file: false,
    passes_env: false,
    stops_at_bad_syntax: false,
    unrecorded_events: &["preMcpToolCall", "postResult", "prePRDescription"],
    rejects_repeated_keys: false,
    allows_ungrouped: true,
    takes_ungrouped_for_empty: false,
    off_switch: ("/disableAllHooks", true),
    skipped_depth: handler_or_group,
    stray_event_voids: |_, _| false,
    project_root: "\"${COPILOT_PROJECT_DIR}\"",
    plugin_root: "\"${CLAUDE_PLUGIN_ROOT}\"",
};

fn read_manifest(manifest: &Value) -> Manifest {
    let mut read = plain_manifest(manifest);
    if manifest["hooks"].get("hooks").is_some() {
        read.inline.clear();
        read.faults.push(Fault::second_hooks("/hooks"));
    }
    read
}
