//! Where an agent keeps hooks, and how it loads them.

use hookwright_schemas::Event;
use serde_json::Value;

use super::manifest::Manifest;

#[allow(clippy::struct_excessive_bools, reason = "each is an independent fact about the agent")]
pub struct Config {
    /// The folders of a project that hold its hooks.
    pub project_folders: &'static [&'static str],
    /// The files of a project that it loads hooks from. `*` stands for any name.
    pub project_files: &'static [&'static str],
    /// Folders that belong to it, and to no project.
    pub other_folders: &'static [&'static str],
    /// The file for a person's own hooks, from the home folder.
    pub user_file: &'static str,
    /// A plugin's manifests, in the order that it looks for them.
    pub manifests: &'static [&'static str],
    /// Which hooks a manifest gives its plugin. For a plugin without one, it is given `null`.
    pub read_manifest: fn(&Value) -> Manifest,
    /// Whether a hook that is registered twice runs twice.
    pub runs_duplicates: bool,
    /// Where it runs duplicates: the places in a project, and in the home folder, that one session loads.
    pub project_layers: &'static [&'static str],
    pub home_layers: &'static [&'static str],
    /// The `version` that a hooks file must state.
    pub version: Option<u64>,
    pub reads_toml: bool,
    pub allows_comments: bool,
    pub allows_bom: bool,
    /// Whether a key that is given twice costs the whole file.
    pub rejects_repeated_keys: bool,
    /// Whether a handler may be listed straight under its event, in no group.
    pub allows_ungrouped: bool,
    /// The pointer to the setting that turns every hook off, and the value that does so.
    pub off_switch: (&'static str, bool),
    /// How many steps of the path to an invalid value name what is skipped. With none, it is the whole file.
    pub skipped_depth: fn(steps: &[&str]) -> usize,
    /// Whether this event at the top of a file, outside `hooks`, costs the whole file.
    pub stray_event_voids: fn(&Event, is_toml: bool) -> bool,
    /// How a command should spell the project's folder, and its plugin's.
    pub project_root: &'static str,
    pub plugin_root: &'static str,
}

/// The `skipped_depth` of an agent that skips only the handler or the group that is invalid.
pub fn handler_or_group(steps: &[&str]) -> usize {
    match steps {
        ["hooks", _, _, "hooks", _, ..] => 5,
        ["hooks", _, ..] => 3,
        _ => 0,
    }
}
