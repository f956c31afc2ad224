//! What a file's path says about the hooks in it.

use std::path::{Path, PathBuf};

use hookwright_schemas::Host;

use crate::agents;
use crate::lint::document::tidy;

/// Folders of test data and of old copies, whose hooks are often broken on purpose or no longer cared for.
const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "__tests__",
    "testdata",
    "test-data",
    "fixture",
    "fixtures",
    "__fixtures__",
    "__snapshots__",
    "e2e",
    "evals",
    "archive",
    "archived",
    "backup",
    "backups",
];

const SAMPLE_FOLDERS: &[&str] = &[
    "example",
    "examples",
    "sample",
    "samples",
    "template",
    "templates",
    "docs",
    "assets",
    "references",
];

pub(super) fn folders(path: &Path) -> impl Iterator<Item = &str> {
    path.parent().into_iter().flatten().filter_map(|name| name.to_str())
}

/// A skill or a plugin may itself be called `test` or `docs`.
fn is_below_any(path: &Path, names: &[&str]) -> bool {
    let mut parent = "";
    for folder in folders(path) {
        // A translated copy has a name such as `template-cn`.
        let name = folder
            .split_once('-')
            .filter(|(_, tag)| tag.len() == 2)
            .map_or(folder, |(name, _)| name);
        if names.contains(&name) && !["skills", "plugins", "commands", "agents"].contains(&parent) {
            return true;
        }
        parent = folder;
    }
    false
}

pub(super) fn is_test_data(path: &Path) -> bool {
    is_below_any(path, TEST_FOLDERS)
}

pub(super) fn is_sample(path: &Path) -> bool {
    is_below_any(path, SAMPLE_FOLDERS)
}

/// The agent that loads a project's hooks from this file.
pub(super) fn loader(file: &Path) -> Option<Host> {
    let file = std::path::absolute(file).ok()?;
    let text = file.to_string_lossy();
    agents::all().find_map(|(host, agent)| {
        let mut patterns = agent.config.project_files.iter();
        patterns
            .any(|pattern| fast_glob::glob_match(format!("**/{pattern}"), &*text))
            .then_some(host)
    })
}

/// For a file such as `.claude/hooks.json`: its agent, and the file that the agent does load.
pub(super) fn near_miss(file: &Path) -> Option<(Host, PathBuf)> {
    for (host, agent) in agents::all() {
        let Some(loaded) = agent.config.project_files.first() else { continue };
        let own = loaded.split('/').next()?;
        for name in ["hooks.json", "hooks/hooks.json", "settings.json"] {
            if let Some(project) = above(file, &format!("{own}/{name}")) {
                return Some((host, tidy(&project.join(loaded.replace('*', "hooks")))));
            }
        }
    }
    None
}

/// The folder from which `name` leads to `file`.
pub(super) fn above(file: &Path, name: &str) -> Option<PathBuf> {
    if !file.ends_with(name) {
        return None;
    }
    file.ancestors().nth(name.split('/').count()).map(tidy)
}

/// The plugin that this file is a manifest of.
pub(super) fn plugin_of_manifest(file: &Path) -> Option<PathBuf> {
    let manifests = agents::all().flat_map(|(_, agent)| agent.config.manifests);
    let longest = manifests.filter(|name| file.ends_with(name)).max_by_key(|name| name.len())?;
    above(file, longest)
}

/// Whether an agent imports the file as JavaScript, into its own process.
pub(super) fn is_script_plugin(file: &Path) -> bool {
    let folders = [".opencode/plugin", ".opencode/plugins", ".pi/extensions", ".amp/plugins"];
    let mut known = agents::all().flat_map(|(_, agent)| agent.config.project_files);
    file.parent().is_some_and(|folder| folders.iter().any(|name| folder.ends_with(name)))
        && !known.any(|name| file.ends_with(name))
        && file
            .extension()
            .is_some_and(|extension| ["js", "mjs", "ts"].iter().any(|name| extension == *name))
}
