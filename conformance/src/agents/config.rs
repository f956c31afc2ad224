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
    /// Whether settings and manifests may start with a byte order mark, and whether a plugin's hooks file may.
    pub allows_bom: bool,
    pub allows_bom_in_plugin: bool,
    /// Whether bytes that are not UTF-8 cost the whole file.
    pub requires_utf8: bool,
    pub allows_empty_file: bool,
    /// Whether the `env` of a project's settings reaches its hooks.
    pub passes_env: bool,
    /// Whether it does not start at all with settings that do not parse.
    pub stops_at_bad_syntax: bool,
    /// Events that it knows, and that never fired in a recording, so that they have no schema.
    pub unrecorded_events: &'static [&'static str],
    /// Whether a key that is given twice costs the whole file.
    pub rejects_repeated_keys: bool,
    /// Whether a handler may be listed straight under its event, in no group.
    pub allows_ungrouped: bool,
    /// Whether it reads such a handler as a group with no hooks, and so finds nothing invalid in it.
    pub takes_ungrouped_for_empty: bool,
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
