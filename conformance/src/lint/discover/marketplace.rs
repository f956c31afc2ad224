//! The plugins that a Claude Code marketplace lists, and the hooks that it holds for them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_schemas::Host;
use serde_json::Value;

use crate::agents::manifest::{Fault, USUAL_FILE};
use crate::finding::Finding;
use crate::lint::checks::manifest;
use crate::lint::document::{Document, tidy};
use crate::lint::plugin::{Plugin, manifest_of};
use crate::lint::source::Source;

pub(super) const FILE: &str = ".claude-plugin/marketplace.json";
const HOST: Host = Host::ClaudeCode;

/// The keys by which an entry says what its plugin holds.
const COMPONENTS: &[&str] = &["commands", "agents", "skills", "hooks", "outputStyles"];

#[derive(Default)]
pub(super) struct Marketplace {
    /// The listed plugins that lie in this repository.
    pub folders: Vec<PathBuf>,
    /// Whether it also lists plugins by a URL or a package, which may be this very repository.
    pub has_remote: bool,
    /// The entries that hold hooks themselves.
    pub sources: Vec<Source>,
    pub findings: Vec<Finding>,
}

/// `root` is the folder that holds `.claude-plugin`.
pub(super) fn read(root: &Path) -> Result<Marketplace> {
    let document = Document::read(HOST, &root.join(FILE))?;
    let mut marketplace = Marketplace::default();
    let prefix = document.value["metadata"]["pluginRoot"].as_str();
    for (index, entry) in document.value["plugins"].as_array().into_iter().flatten().enumerate() {
        let folder = entry["source"].as_str().map(|source| match prefix {
            Some(prefix) if !source.starts_with('.') => tidy(&root.join(prefix).join(source)),
            _ => tidy(&root.join(source)),
        });
        marketplace.has_remote |= folder.is_none();
        let folder = folder.filter(|folder| folder.is_dir());
        if let Some(folder) = &folder {
            let pointer = format!("/plugins/{index}");
            let fault = fault(entry, &pointer, folder, prefix.is_some())?;
            marketplace.findings.extend(fault.map(|fault| manifest::finding(&document, &fault)));
            marketplace.folders.push(folder.clone());
        }
        if entry["hooks"].is_object() {
            let file = document.file.clone();
            marketplace.sources.push(Source::Listed { marketplace: file, index, folder });
        }
    }
    Ok(marketplace)
}

/// What keeps the entry's hooks from the people who install it.
fn fault(entry: &Value, pointer: &str, folder: &Path, has_prefix: bool) -> Result<Option<Fault>> {
    let plugin = Plugin::open(HOST, folder)?;
    if !plugin.is_about_hooks() && entry.get("hooks").is_none() {
        return Ok(None);
    }
    let loads = |name: &str| {
        plugin.documents.iter().any(|document| document.file == tidy(&folder.join(name)))
    };
    let source = entry["source"].as_str().unwrap_or_default();
    let hooks = format!("{pointer}/hooks");
    let fault = if !source.starts_with("./") && source != "." && !has_prefix {
        Fault { refuses_plugin: true, ..Fault::without_dot(&format!("{pointer}/source"), source) }
    } else if entry["strict"] == false
        && manifest_of(HOST, folder).is_some()
        && COMPONENTS.iter().any(|key| entry.get(key).is_some())
    {
        Fault::refused(
            &format!("{pointer}/strict"),
            "With `strict: false`, the entry lists the parts of a plugin that has its own manifest.",
            "Remove `strict`, or the plugin's plugin.json.",
        )
    } else if entry["hooks"].as_str().is_some_and(|path| !loads(path)) {
        let message = "In a marketplace entry, `hooks` takes events and no path.";
        Fault::ignored(&hooks, message, "Name the file in the plugin's own plugin.json.")
    } else if entry["hooks"].is_object() && loads(USUAL_FILE) {
        let message = format!("The entry's `hooks` takes the place of the plugin's {USUAL_FILE}.");
        Fault::ignored(&hooks, message, "Keep all of the hooks in one of the two.")
    } else {
        return Ok(None);
    };
    Ok(Some(fault))
}
