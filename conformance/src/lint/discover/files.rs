//! Decides what each file that no plugin loads is: settings, front matter, a sample, or hooks that have gone astray.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_schemas::Host;
use serde_json::Value;

use super::{JAVASCRIPT, Search, other_agent, place};
use crate::agents::manifest::USUAL_FILE;
use crate::lint::checks::never_loaded;
use crate::lint::document::{Document, front_matter, is_markdown, tidy};
use crate::lint::plugin::{self, Plugin};
use crate::lint::site::{is_plugin, is_skill};
use crate::lint::source::{Source, host_by_path};

const OTHER_AGENT: &str = "the suite has no model of this agent";
const TEST_DATA: &str = "test data and backups are checked only when you name them";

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

impl Search {
    pub(super) fn add_file(&mut self, file: &Path) -> Result<()> {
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
        } else if other_agent::is_named_in(inside) || is_in_folder_of_other_than_claude(inside) {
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
        if let Some(root) = file.parent().and_then(|folder| place::above(folder, ".claude"))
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
            || file.ancestors().skip(1).take(2).any(|folder| folder.ends_with("hooks"));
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
        } else if other_agent::is_named_in(inside)
            || is_cursors(&document)
            || (host_by_path(file).is_none() && other_agent::is_suggested_around(&self.top, inside))
        {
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
        if let Some(root) = place::above(file, USUAL_FILE)
            && self.mere_marketplaces.contains(&root)
            && let Some(listed) = self.plugins.iter().find(|folder| **folder != root)
        {
            return Some((Host::ClaudeCode, listed.join(USUAL_FILE)));
        }
        let root = self.plugin_of(file).filter(|root| is_plugin(root) || self.one_plugin)?;
        let is_usual_mistake =
            MISPLACED_IN_PLUGIN.iter().any(|name| tidy(&root.join(name)) == file);
        let folders = file.ancestors().skip(1).take(if self.one_plugin { 2 } else { 1 });
        let is_in_hooks_folder = folders.into_iter().any(|folder| {
            folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("hooks"))
                && folder.parent().map(tidy).as_ref() == Some(&root)
        });
        // A settings file is one for people to copy if it names their home, or the plugin has its hooks.
        let is_for_home = !text.contains("PLUGIN_ROOT")
            && ["~/.", "HOME/.", "HOME}/."].iter().any(|home| text.contains(home));
        let is_forgotten = !is_for_home
            && !self.plugins_with_hooks.contains(&root)
            && (is_usual_mistake || is_in_hooks_folder || text.contains("PLUGIN_ROOT"));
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
