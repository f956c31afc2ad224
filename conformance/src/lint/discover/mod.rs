//! Finds every hook below a folder: in the agents' settings, in plugins and marketplaces, and in front matter.

mod marketplace;
mod place;
mod walk;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hookwright_schemas::Host;
use serde::Serialize;
use serde_json::Value;

use super::checks::never_loaded;
use super::document::{Document, front_matter, is_markdown, tidy};
use super::plugin::{self, Plugin};
use super::site::{is_plugin, is_skill};
use super::source::{Source, host_by_path, hosts_for};
use crate::agents::manifest::USUAL_FILE;
use crate::finding::Finding;
use crate::json::strings;

const JAVASCRIPT: &str = "JavaScript that the agent imports is not run";
const OTHER_AGENT: &str = "the suite has no model of this agent";
const TEST_DATA: &str = "test data is checked only when you name it";

/// Where people put a plugin's hooks by mistake.
const MISPLACED_IN_PLUGIN: &[&str] = &[
    "hooks.json",
    "hook/hooks.json",
    "hooks/hook.json",
    ".claude-plugin/hooks.json",
    ".claude-plugin/hooks/hooks.json",
    ".claude-plugin/settings.json",
    ".codex-plugin/hooks.json",
    "settings.json",
];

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
            self.plugins.extend(listed.folders);
            if !self.one_plugin {
                self.found.sources.extend(listed.sources);
                self.found.findings.extend(listed.findings);
            }
        } else if !place::is_for_another_agent(self.inside(file)) {
            self.plugins.extend(place::plugin_of_manifest(file));
            // Claude Code needs no manifest.
            if let Some(root) = place::above(file, USUAL_FILE)
                && !root.ends_with(".claude-plugin")
                && place::loader(file).is_none()
                && place::near_miss(file).is_none()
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

    fn add_file(&mut self, file: &Path) -> Result<()> {
        let is_elsewhere = self.one_plugin && self.plugin_of(file).as_ref() != Some(&self.top);
        if self.loaded.contains(file) || is_elsewhere {
            Ok(())
        } else if is_markdown(file) {
            self.add_markdown(file)
        } else if let Some(host) = place::loader(file) {
            self.add_settings(host, file)
        } else if place::is_script_plugin(file) {
            if !self.one_plugin {
                self.pass_over(file, JAVASCRIPT);
            }
            Ok(())
        } else {
            self.add_loose(file)
        }
    }

    fn add_markdown(&mut self, file: &Path) -> Result<()> {
        let inside = self.inside(file);
        let is_below = |name: &str| inside.iter().any(|part| part == name);
        let is_definition = is_skill(file) || is_below("agents") || is_below("commands");
        if !is_definition
            || !front_matter::has_hooks(&String::from_utf8_lossy(&fs_err::read(file)?))
        {
            return Ok(());
        }
        let is_of_project = std::path::absolute(file)?.iter().any(|part| part == ".claude");
        let in_plugin = |name: &str| {
            self.plugin_of(file).is_some_and(|root| file.starts_with(tidy(&root.join(name))))
        };
        if place::is_test_data(inside) {
            self.pass_over(file, TEST_DATA);
        } else if place::is_for_another_agent(inside) || is_in_folder_of_other_than_claude(inside) {
            if !self.one_plugin {
                self.pass_over(file, "only Claude Code is known to load hooks from front matter");
            }
        } else if !is_skill(file) && (in_plugin("agents") || in_plugin("commands")) {
            let document = Document::read(Host::ClaudeCode, file)?;
            let home = format!("the plugin's {USUAL_FILE}, or to a skill");
            self.found.findings.push(never_loaded::misplaced(&document, &home));
        } else if self.one_plugin && (is_below(".claude") || !is_skill(file)) {
            // They are the authors' own, and no part of what is installed.
        } else if place::is_sample(inside) || !(is_of_project || is_skill(file)) {
            self.found.sources.push(Source::Sample(file.to_owned()));
        } else {
            self.found.sources.push(Source::Config(file.to_owned()));
        }
        Ok(())
    }

    fn add_settings(&mut self, host: Host, file: &Path) -> Result<()> {
        let document = Document::read(host, file)?;
        let text = document.text.replace('\0', "").to_lowercase();
        let has_event = |name: &str| document.value.get(name).is_some();
        let speaks_of_hooks = match &document.value["hooks"] {
            Value::Object(events) => {
                events.values().any(|list| !list.is_null() && *list != Value::Array(Vec::new()))
            }
            _ => {
                ["\"hooks\"", "\"hook\"", "[hooks.", "[[hooks"].iter().any(|key| text.contains(key))
                    || host.events().iter().any(|event| has_event(event.name))
            }
        };
        if !speaks_of_hooks {
            return Ok(());
        }
        if let Some(root) = place::above(file, ".claude/settings.json")
            && self.plugins.contains(&root)
            && !self.plugins_with_hooks.contains(&root)
            && (self.one_plugin || root.join("hooks").is_dir())
        {
            self.found.findings.push(never_loaded::only_in_settings(&document, &root));
        }
        let inside = self.inside(file);
        if self.one_plugin {
            // A project's settings are no part of what is installed.
        } else if place::is_test_data(inside) {
            self.pass_over(file, TEST_DATA);
        } else if !place::is_sample(inside) {
            self.found.sources.push(Source::Config(file.to_owned()));
        } else if document.syntax_error.is_some() {
            self.pass_over(file, "it seems to be a template, and does not parse");
        } else {
            self.found.sources.push(Source::Sample(file.to_owned()));
        }
        Ok(())
    }

    /// A file that no agent loads from where it lies.
    fn add_loose(&mut self, file: &Path) -> Result<()> {
        let inside = self.inside(file);
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let may_hold_hooks = name.contains("hook")
            || name.contains("settings")
            || file.parent().is_some_and(|folder| folder.ends_with("hooks"));
        if !may_hold_hooks || !name.contains(".json") {
            return Ok(());
        }
        let mut document = Document::read(Host::ClaudeCode, file)?;
        let commands = commands_in(&document.value);
        if commands.is_empty() {
            return Ok(());
        }
        let is_registered = |text: &str| commands.iter().any(|command| text.contains(command));
        if place::is_test_data(inside) {
            self.pass_over(file, TEST_DATA);
        } else if place::is_for_another_agent(inside) || is_cursors(&document) {
            if !self.one_plugin {
                self.pass_over(file, OTHER_AGENT);
            }
        } else if let Some((host, home)) = self.proper_place(file, &document.text) {
            let loaded = fs_err::read_to_string(&home).unwrap_or_default();
            if is_registered(&loaded) || is_registered(&self.loaded_text) {
                self.pass_over(file, "no agent loads it, and its hooks are registered elsewhere");
            } else {
                document.host = host;
                let finding = never_loaded::misplaced(&document, &home.to_string_lossy());
                self.found.findings.push(finding);
            }
        } else if self.one_plugin {
            self.pass_over(file, "the plugin does not load it");
        } else if document.syntax_error.is_some() || document.value.get("hooks").is_none() {
            self.pass_over(file, "no agent loads it, and it is not a whole config");
        } else {
            self.found.sources.push(Source::Sample(file.to_owned()));
        }
        Ok(())
    }

    /// If the file lies where its author would expect an agent to load it: that agent, and where it does look.
    fn proper_place(&self, file: &Path, text: &str) -> Option<(Host, PathBuf)> {
        if place::is_sample(self.inside(file)) {
            return None;
        }
        if let Some(near_miss) = place::near_miss(file) {
            return Some(near_miss);
        }
        let root = self.plugin_of(file).filter(|root| is_plugin(root) || self.one_plugin)?;
        let is_usual_mistake =
            MISPLACED_IN_PLUGIN.iter().any(|name| tidy(&root.join(name)) == file);
        // Beside a plugin that has its hooks, a settings file is one for people to copy.
        let is_forgotten = !self.plugins_with_hooks.contains(&root)
            && (is_usual_mistake || text.contains("PLUGIN_ROOT"));
        let is_lost = is_usual_mistake && !file.ends_with("settings.json");
        let owners = plugin::owners(&root);
        let host = host_by_path(file).or(owners.first().copied()).unwrap_or(Host::ClaudeCode);
        // A manifest that fails to name the file is the one fault.
        let is_explained =
            Plugin::open(host, &root).is_ok_and(|plugin| !plugin.findings.is_empty());
        ((is_forgotten || is_lost) && !is_explained).then(|| (host, tidy(&root.join(USUAL_FILE))))
    }
}

fn is_in_folder_of_other_than_claude(path: &Path) -> bool {
    path.iter().any(|part| part.to_string_lossy().starts_with('.') && part != ".claude")
}

/// Cursor spells some events as Copilot CLI does, but has no `bash` key.
fn is_cursors(document: &Document) -> bool {
    let mut names =
        document.value["hooks"].as_object().into_iter().flat_map(|events| events.keys());
    names.any(|name| name.starts_with(char::is_lowercase))
        && !document.text.contains("\"bash\"")
        && host_by_path(&document.file).is_none()
}

/// What identifies each hook under an event of any agent: the name of its script, or else its command.
fn commands_in(config: &Value) -> Vec<String> {
    let events = config.get("hooks").unwrap_or(config).as_object().into_iter().flatten();
    let mut commands = Vec::new();
    for (_, list) in
        events.filter(|(name, _)| Host::ALL.iter().any(|host| host.event(name).is_some()))
    {
        for item in list.as_array().into_iter().flatten() {
            let handlers =
                item["hooks"].as_array().map_or(std::slice::from_ref(item), Vec::as_slice);
            for handler in handlers {
                let text = ["command", "bash", "url", "prompt"]
                    .iter()
                    .find_map(|key| handler[key].as_str());
                let last_part = text.and_then(|text| text.rsplit('/').next()?.split('"').next());
                commands.extend(last_part.filter(|part| !part.is_empty()).map(str::to_owned));
            }
        }
    }
    commands
}
