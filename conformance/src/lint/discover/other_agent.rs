//! Whether a file of hooks is meant for an agent that this suite has no model of.

use std::path::Path;

use hookwright_schemas::Host;

use super::place::folders;
use crate::agents;
use crate::lint::plugin;

/// Agents whose hooks look like those that this suite knows, and which it has no model of.
const OTHER_AGENTS: &[&str] = &[
    "antigravity",
    "augment",
    "cline",
    "codebuddy",
    "cursor",
    "devin",
    "droid",
    "factory",
    "goose",
    "grok",
    "junie",
    "kimi",
    "kiro",
    "qoder",
    "trae",
    "vscode",
    "windsurf",
];

/// Whether a hidden folder, or a word of the path, belongs to an agent that this suite does not model.
pub(super) fn is_named_in(path: &Path) -> bool {
    let is_ours = |folder: &str| {
        agents::all().any(|(_, agent)| {
            let mut names = agent.config.project_folders.iter().chain(agent.config.manifests);
            names.any(|name| name.split('/').next() == Some(folder))
        })
    };
    let text = path.to_string_lossy().to_lowercase();
    folders(path).any(|folder| folder.starts_with('.') && !is_ours(folder))
        || text.split(|next: char| !next.is_alphanumeric()).any(|word| OTHER_AGENTS.contains(&word))
}

/// Whether the folders around a file show that it is for an agent that this suite has never heard of.
pub(super) fn is_suggested_around(top: &Path, inside: &Path) -> bool {
    for folder in inside.ancestors().skip(1) {
        if !plugin::owners(&top.join(folder)).is_empty() || is_named_after_ours(folder) {
            return false;
        }
        // Each agent that took up plugins named its manifest's folder after itself.
        let is_manifest_folder = |name: &String| {
            name.starts_with('.')
                && name.ends_with("-plugin")
                && !is_named_after_ours(name.as_ref())
        };
        if folders_in(&top.join(folder)).iter().any(is_manifest_folder) {
            return true;
        }
        // A project that supports many agents keeps a folder for each, side by side.
        let siblings = folder.parent().map_or(Vec::new(), |parent| folders_in(&top.join(parent)));
        let agents = siblings
            .iter()
            .filter(|name| OTHER_AGENTS.contains(&name.as_str()) || name.parse::<Host>().is_ok());
        if !folder.ends_with("hooks") && agents.count() * 2 > siblings.len() {
            return true;
        }
    }
    false
}

fn is_named_after_ours(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_ours = |word| Host::ALL.iter().any(|host| host.name().split('-').next() == Some(word));
    name.split(['.', '-', '_']).any(is_ours)
}

fn folders_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}
