//! Finds mods: plugins whose `hooks.json` lists `modules`. One that answers `tool.check` with an allow makes
//! Claude Code run a call that a hook has denied.

use std::path::{Path, PathBuf};

use hookwright_base::json;
use serde_json::Value;
use walkdir::WalkDir;

use crate::settings;

/// The name and folder of each mod that Claude Code loads in this project.
pub fn enabled(
    own_folder: &Path,
    project_root: &Path,
    settings_files: &[PathBuf],
) -> Vec<(String, PathBuf)> {
    let switches: Vec<Value> = settings_files.iter().map(|file| settings::content(file)).collect();
    let switch =
        |name: &str| switches.iter().rev().find_map(|file| file["enabledPlugins"][name].as_bool());
    let mut plugins = Vec::new();

    let installed = settings::content(&own_folder.join("plugins/installed_plugins.json"));
    for (name, installs) in installed["plugins"].as_object().into_iter().flatten() {
        let folders = installs
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|install| install["installPath"].as_str());
        if switch(name) == Some(true) {
            plugins.extend(folders.map(|folder| (name.clone(), PathBuf::from(folder))));
        }
    }
    // A plugin that lies among the skills needs no install.
    for skills in [own_folder.join("skills"), project_root.join(".claude/skills")] {
        for entry in WalkDir::new(skills).min_depth(1).max_depth(1).into_iter().flatten() {
            let name = format!("{}@skills-dir", entry.file_name().display());
            if switch(&name) != Some(false) {
                plugins.push((name, entry.into_path()));
            }
        }
    }
    plugins.retain(|(_, folder)| has_modules(folder));
    plugins.dedup();
    plugins
}

fn has_modules(plugin: &Path) -> bool {
    let manifest = settings::content(&plugin.join(".claude-plugin/plugin.json"));
    let named = json::strings(&manifest["hooks"]).into_iter().filter(|name| name.starts_with("./"));
    let mut files = named.chain(["hooks/hooks.json"]);
    files.any(|name| !json::strings(&settings::content(&plugin.join(name))["modules"]).is_empty())
}
