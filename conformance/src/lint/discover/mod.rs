//! Finds every hook below a folder: in the agents' settings, in plugins and marketplaces, and in front matter.

mod files;
mod marketplace;
mod other_agent;
mod place;
mod walk;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hookwright_schemas::Host;
use serde::Serialize;

use super::document::tidy;
use super::plugin::{self, Plugin};
use super::source::{Source, hosts_for};
use crate::agents::manifest::USUAL_FILE;
use crate::finding::Finding;
use crate::json::strings;

const JAVASCRIPT: &str = "JavaScript that the agent imports is not run";

#[derive(Default)]
pub struct Found {
    pub sources: Vec<Source>,
    /// Faults in where hooks are kept.
    pub findings: Vec<Finding>,
    pub not_checked: Vec<NotChecked>,
}

/// A file with hooks that the suite saw and left alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NotChecked {
    pub file: PathBuf,
    pub reason: String,
}

/// Every hook below a folder.
pub fn in_folder(folder: &Path) -> Found {
    Search::run(folder, false)
}

/// The hooks of this one plugin and of its skills. `hosts` are the agents that it will be judged under, if any are named.
pub fn in_plugin(folder: &Path, hosts: &[Host]) -> Result<Found> {
    ensure!(
        fs_err::metadata(folder)?.is_dir(),
        "{} is not a folder: a plugin is one",
        folder.display()
    );
    let mut found = Search::run(folder, true);
    let source = Source::Plugin(tidy(folder));
    for host in hosts {
        if Plugin::open(*host, folder)?.is_about_hooks() && !found.sources.contains(&source) {
            found.sources.insert(0, source.clone());
        }
        found.not_checked.retain(|file| !file.reason.contains(&format!("--host {host}")));
    }
    Ok(found)
}

/// The config, plugin or marketplace that a file is, or is a part of.
pub fn of_file(file: &Path) -> Result<Found> {
    let file = tidy(file);
    if let Some(root) = place::above(&file, marketplace::FILE) {
        return Ok(in_folder(&root));
    }
    if let Some(root) = place::plugin_of_manifest(&file) {
        return in_plugin(&root, &[]);
    }
    let extension = file.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    ensure!(
        ["json", "jsonc", "toml", "md"].contains(&extension) || place::loader(&file).is_some(),
        "{0} is no config. To check a script, say its event: check --event PreToolUse -- {0}",
        file.display()
    );
    let loads_it = |folder: &PathBuf| {
        let mut plugins =
            plugin::owners(folder).into_iter().flat_map(|host| Plugin::open(host, folder));
        plugins.any(|plugin| plugin.documents.iter().any(|document| document.file == file))
    };
    let plugin = file.ancestors().skip(1).map(tidy).find(loads_it);
    let source = plugin.map_or(Source::Config(file), Source::Plugin);
    Ok(Found { sources: vec![source], ..Found::default() })
}

struct Search {
    top: PathBuf,
    /// Whether `top` is a plugin, and nothing else below it is wanted.
    one_plugin: bool,
    found: Found,
    plugins: BTreeSet<PathBuf>,
    /// The folders of marketplaces that do not list themselves as a plugin.
    mere_marketplaces: BTreeSet<PathBuf>,
    /// The plugins that load hooks, or have a manifest that fails to.
    plugins_with_hooks: BTreeSet<PathBuf>,
    /// The files that some plugin loads, and all that they say.
    loaded: BTreeSet<PathBuf>,
    loaded_text: String,
}

impl Search {
    fn run(folder: &Path, one_plugin: bool) -> Found {
        let mut search = Self {
            top: tidy(folder),
            one_plugin,
            found: Found::default(),
            plugins: BTreeSet::new(),
            mere_marketplaces: BTreeSet::new(),
            plugins_with_hooks: BTreeSet::new(),
            loaded: BTreeSet::new(),
            loaded_text: String::new(),
        };
        let files = walk::files(folder);
        if one_plugin {
            search.plugins.insert(search.top.clone());
        }
        // One file that cannot be read must not cost the report on the others.
        for file in &files {
            let result = search.note_plugins(file);
            search.note_error(file, result);
        }
        for folder in search.plugins.clone() {
            let result = search.add_plugin(&folder);
            search.note_error(&folder, result);
        }
        for file in &files {
            let result = search.add_file(file);
            search.note_error(file, result);
        }
        search.found
    }

    fn inside<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.top).unwrap_or(path)
    }

    fn pass_over(&mut self, file: &Path, reason: impl Into<String>) {
        self.found.not_checked.push(NotChecked { file: file.to_owned(), reason: reason.into() });
    }

    fn note_error(&mut self, file: &Path, result: Result<()>) {
        if let Err(error) = result {
            self.pass_over(file, format!("{error:#}"));
        }
    }

    fn note_plugins(&mut self, file: &Path) -> Result<()> {
        if place::is_test_data(self.inside(file)) {
            return Ok(());
        }
        if let Some(root) = place::above(file, marketplace::FILE) {
            let listed = marketplace::read(&root)?;
            if !listed.has_remote && !listed.folders.is_empty() && !listed.folders.contains(&root) {
                self.mere_marketplaces.insert(root);
            }
            self.plugins.extend(listed.folders);
            if !self.one_plugin {
                self.found.sources.extend(listed.sources);
                self.found.findings.extend(listed.findings);
            }
        } else if !other_agent::is_named_in(self.inside(file)) {
            self.plugins.extend(place::plugin_of_manifest(file));
            // Claude Code needs no manifest.
            if let Some(root) = place::above(file, USUAL_FILE)
                && !root.ends_with(".claude-plugin")
                && !self.mere_marketplaces.contains(&root)
                && place::loader(file).is_none()
                && place::near_miss(file).is_none()
                && !other_agent::is_suggested_around(&self.top, self.inside(file))
                && fs_err::read_to_string(file)?.contains("CLAUDE_PLUGIN_ROOT")
            {
                self.plugins.insert(root);
            }
        }
        Ok(())
    }

    fn add_plugin(&mut self, folder: &Path) -> Result<()> {
        let is_wanted = !self.one_plugin || folder == self.top;
        let source = Source::Plugin(folder.to_owned());
        for host in hosts_for(&source) {
            let plugin = Plugin::open(host, folder)?;
            if plugin.is_about_hooks() {
                self.plugins_with_hooks.insert(folder.to_owned());
            }
            for document in plugin.documents {
                self.loaded_text += &document.value.to_string();
                let home = document.file.parent().unwrap_or(folder);
                if is_wanted {
                    for module in strings(&document.value["modules"]) {
                        self.pass_over(&tidy(&home.join(module)), JAVASCRIPT);
                    }
                }
                self.loaded.insert(document.file);
            }
        }
        if is_wanted && self.plugins_with_hooks.contains(folder) {
            self.found.sources.push(source);
            for host in plugin::audience(folder).1 {
                let agent = host.title();
                let reason = format!(
                    "{agent} also loads these hooks, which seem not to be meant for it (--host {host} checks that)"
                );
                self.pass_over(&tidy(&folder.join(USUAL_FILE)), reason);
            }
        }
        Ok(())
    }

    /// The nearest plugin above a file.
    fn plugin_of(&self, file: &Path) -> Option<PathBuf> {
        file.ancestors().skip(1).map(tidy).find(|folder| self.plugins.contains(folder))
    }
}
