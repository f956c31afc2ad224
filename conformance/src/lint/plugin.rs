//! The hooks that an agent loads from a plugin, and the agents that a plugin is meant for.

use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use hookwright_schemas::Host;
use serde_json::Value;

use super::checks::manifest;
use super::document::{Document, tidy};
use crate::agents;
use crate::agents::manifest::Fault;
use crate::finding::Finding;

#[derive(Default)]
pub(super) struct Plugin {
    pub documents: Vec<Document>,
    /// What is wrong with the manifest.
    pub findings: Vec<Finding>,
    /// Whether the agent loads none of it.
    pub is_refused: bool,
    /// Whether the manifest speaks of hooks.
    pub names_hooks: bool,
}

impl Plugin {
    pub fn open(host: Host, folder: &Path) -> Result<Self> {
        let manifest = manifest_of(host, folder).map(|file| Document::read(host, &file));
        let manifest = manifest.transpose()?;
        let value = manifest.as_ref().map_or(&Value::Null, |manifest| &manifest.value);
        let mut read = (agents::of(host).config.read_manifest)(value);
        let usual = read.usual.iter().map(|name| folder.join(name)).find(|file| file.is_file());
        let mut files: Vec<PathBuf> = usual.iter().map(|file| tidy(file)).collect();
        for (pointer, name) in &read.files {
            let file = tidy(&folder.join(name));
            let is_reported = read.faults.iter().any(|fault| fault.pointer == *pointer);
            match absence(name, &file) {
                Some(cause) if !is_reported => {
                    let fix = "Name a file inside the plugin, from the plugin's own folder.";
                    read.faults.push(Fault::ignored(pointer, format!("`{name}` {cause}."), fix));
                }
                None if !files.contains(&file) => files.push(file),
                _ => {}
            }
        }

        let mut plugin = Self::default();
        for file in &files {
            plugin.documents.push(Document::read_in_plugin(host, file)?);
        }
        let Some(manifest) = manifest else { return Ok(plugin) };
        plugin.names_hooks = manifest.text.contains("\"hooks\"")
            || host.events().iter().any(|event| manifest.value.get(event.name).is_some());
        if let Some(finding) = manifest::unparsed(&manifest) {
            plugin.findings.push(finding);
            plugin.is_refused = true;
            return Ok(plugin);
        }
        plugin.documents.extend(read.inline.iter().map(|pointer| manifest.events_at(pointer)));
        plugin.findings.extend(read.faults.iter().map(|fault| manifest::finding(&manifest, fault)));
        plugin.is_refused = read.faults.iter().any(|fault| fault.refuses_plugin);
        Ok(plugin)
    }

    /// Whether there is anything in it for this suite to judge.
    pub fn is_about_hooks(&self) -> bool {
        !self.documents.is_empty() || (self.names_hooks && !self.findings.is_empty())
    }

    /// How well its hooks suit the agent: by what only that agent has, then by the events that it knows.
    fn fit(&self, host: Host, rivals: &[Host]) -> (bool, usize) {
        let others = || rivals.iter().filter(|other| **other != host);
        let root = agents::of(host).config.plugin_root;
        let has_own_root = others().all(|other| agents::of(*other).config.plugin_root != root);
        let (mut is_meant, mut known) = (self.names_hooks, 0);
        for document in &self.documents {
            is_meant |= has_own_root && document.text.contains(root.trim_matches('"'));
            let names = document.value["hooks"].as_object().into_iter().flatten();
            for (name, _) in names.filter(|(name, _)| host.event(name).is_some()) {
                known += 1;
                is_meant |= others().all(|other| other.event(name).is_none());
            }
            // The agent's name in a command, as in `--host codex` or `${CODEX_HOME}`.
            is_meant |=
                document.value["hooks"].to_string().to_lowercase().contains(&host.to_string());
        }
        (is_meant, known)
    }
}

/// Why the agent cannot load the file that a manifest names.
fn absence(name: &str, file: &Path) -> Option<&'static str> {
    if Path::new(name).components().any(|part| part == Component::ParentDir) {
        Some("lies outside the plugin")
    } else if file.is_file() {
        None
    } else {
        Some("does not exist")
    }
}

/// The manifest that the agent reads in this folder.
pub(super) fn manifest_of(host: Host, folder: &Path) -> Option<PathBuf> {
    let names = agents::of(host).config.manifests;
    names.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// The agents that have a manifest of their own in this folder.
pub(super) fn owners(folder: &Path) -> Vec<Host> {
    // The `plugin.json` in a folder such as `.claude-plugin` belongs to the folder above.
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    if name.starts_with('.') && name.ends_with("plugin") {
        return Vec::new();
    }
    let has_own = |host: &Host| {
        agents::of(*host).config.manifests.first().is_some_and(|name| folder.join(name).is_file())
    };
    Host::ALL.iter().copied().filter(has_own).collect()
}

/// The agents that the plugin's hooks were written for, and those that only happen to load them.
///
/// Many plugins add a manifest for each agent to share their skills, and keep hooks for one.
pub(super) fn audience(folder: &Path) -> (Vec<Host>, Vec<Host>) {
    let mut loading = Vec::new();
    for host in owners(folder) {
        // A file that cannot be read is reported when the plugin is loaded.
        let plugin = Plugin::open(host, folder).unwrap_or_default();
        if plugin.is_about_hooks() {
            loading.push((host, plugin));
        }
    }
    let hosts: Vec<Host> = loading.iter().map(|(host, _)| *host).collect();
    let fits: Vec<_> = loading.iter().map(|(host, plugin)| plugin.fit(*host, &hosts)).collect();
    let (mut meant, mut bystanders) = (Vec::new(), Vec::new());
    for (index, (host, plugin)) in loading.iter().enumerate() {
        let shares_file = |other: &Plugin| {
            let mut own = plugin.documents.iter();
            own.any(|own| other.documents.iter().any(|document| document.file == own.file))
        };
        // Of the agents that load the same file, the first that it suits best has it.
        let is_outdone = loading.iter().enumerate().any(|(rival, (_, other))| {
            shares_file(other)
                && (fits[rival] > fits[index] || (fits[rival] == fits[index] && rival < index))
        });
        if fits[index].0 || !is_outdone {
            meant.push(*host);
        } else {
            bystanders.push(*host);
        }
    }
    (meant, bystanders)
}
