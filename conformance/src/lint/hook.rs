//! One handler, with everything that a check wants to know about it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hookwright_schemas::{Event, Host};

use super::document::{Document, child};
use super::layout::Handler;
use crate::agents;

use super::source::Site;
use crate::finding::{Check, Finding, Location};
use crate::shell::{Call, Line, Word};
use crate::verdict::{self, Entry, Kind, Places};

pub(super) struct Subject<'a> {
    pub host: Host,
    pub event: &'static Event,
    pub entry: &'a Entry,
    pub site: &'a Site,
    pub handler: &'a Handler<'a>,
    /// Empty for a handler that is not a POSIX command.
    pub line: Line,
    /// What the agent and the config add to the hook's environment.
    pub env: BTreeMap<String, String>,
    document: &'a Document,
    cwd: PathBuf,
}

/// A file that the hook runs.
pub(super) struct Script<'a> {
    pub call: &'a Call,
    pub word: &'a Word,
    /// Started with no interpreter before it.
    pub direct: bool,
    /// The word's value, when it is known without running anything.
    pub path: Option<PathBuf>,
}

impl<'a> Subject<'a> {
    pub fn new(
        site: &'a Site,
        document: &'a Document,
        handler: &'a Handler<'a>,
        entry: &'a Entry,
        settings_env: &BTreeMap<String, String>,
    ) -> Self {
        let event = handler.event;
        // A plugin's project is whichever one it is used in.
        let project = if site.plugin { PathBuf::from(ANY_PROJECT) } else { site.root.clone() };
        let plugin_root = site.plugin.then(|| site.root.clone());
        let plugin_data = site.plugin.then(|| PathBuf::from(ANY_PROJECT));
        let places =
            Places { cwd: project.clone(), project, plugin_root, plugin_data, ..Places::default() };
        let launch = verdict::launch(event.host, event.name, entry, &places);
        let line = match (entry.kind, entry.shell.as_deref(), &entry.args) {
            (Kind::Command, _, Some(_)) if agents::of(event.host).launcher.has_exec_form => {
                Line::of_words(
                    [&launch.program]
                        .into_iter()
                        .chain(&launch.args)
                        .map(|word| Word::literal(word))
                        .collect(),
                )
            }
            (Kind::Command, None | Some("bash"), _) => Line::parse(&entry.command),
            _ => Line::default(),
        };
        let mut env = settings_env.clone();
        env.extend(launch.env);
        if event.host == Host::Gemini && site.plugin {
            env.insert("extensionPath".to_owned(), site.root.display().to_string());
        }
        Self { host: event.host, event, entry, site, handler, line, env, document, cwd: launch.cwd }
    }

    /// The agent's name, for messages.
    pub fn agent(&self) -> &'static str {
        self.host.title()
    }

    pub fn finding(
        &self,
        check: &'static Check,
        message: impl Into<String>,
        effect: impl Into<String>,
        fix: impl Into<String>,
    ) -> Finding {
        let at = self.document.locate(&self.handler.pointer);
        let finding = Finding::new(check, self.host, message, effect, fix);
        finding.on_event(self.event.name).of_hook(self.entry.label()).at(at)
    }

    /// Where one of the handler's keys stands.
    pub fn locate(&self, key: &str) -> Location {
        self.document.locate(&child(&self.handler.pointer, key))
    }

    pub fn locate_matcher(&self) -> Location {
        self.document.locate(&child(self.handler.matcher_holder().1, "matcher"))
    }

    /// Whether the command line goes to `/bin/sh`, which is not always bash.
    pub fn runs_in_sh(&self) -> bool {
        self.host == Host::ClaudeCode && self.entry.args.is_none() && self.entry.shell.is_none()
    }

    /// Whether neither the agent, the config nor the command line itself gives the variable a value.
    pub fn is_unset(&self, name: &str) -> bool {
        let command = &self.entry.command;
        let is_name_char = |next: char| next.is_ascii_alphanumeric() || next == '_';
        let stands_bare = |(at, _): (usize, &str)| {
            !command[..at].ends_with(|before| is_name_char(before) || matches!(before, '$' | '{'))
                && !command[at + name.len()..].starts_with(is_name_char)
        };
        !self.env.contains_key(name) && !command.match_indices(name).any(stands_bare)
    }

    pub fn scripts(&self) -> impl Iterator<Item = Script<'_>> {
        self.line.calls.iter().filter_map(|call| {
            let (word, direct) = call.script()?;
            let path = word.expand(|name, default| match self.env.get(name) {
                Some(value) => Some(value.clone()),
                None => default
                    .filter(|_| is_root_variable(name) && self.is_unset(name))
                    .map(str::to_owned),
            });
            let path =
                path.filter(|path| !path.starts_with('~') && !path.contains(['$', '`', '*']));
            Some(Script { call, word, direct, path: path.map(PathBuf::from) })
        })
    }

    /// Where the script lies on this machine, if that can be told.
    pub fn file_of(&self, script: &Script) -> Option<PathBuf> {
        let path =
            script.path.as_ref().filter(|path| path.is_absolute() || !self.changes_directory())?;
        Some(self.cwd.join(path)).filter(|file| !file.starts_with(ANY_PROJECT))
    }

    pub fn changes_directory(&self) -> bool {
        self.line.calls_any(&["cd", "pushd"])
    }

    /// How this hook should spell the folder that its scripts lie under.
    pub fn root_spelling(&self) -> &'static str {
        let config = agents::of(self.host).config;
        if self.site.plugin { config.plugin_root } else { config.project_root }
    }
}

/// Stands for a folder that is only known when the hook runs.
const ANY_PROJECT: &str = "/(project)";

/// Whether the name is one that some agent uses, or is thought to use, for a project's or plugin's folder.
pub(super) fn is_root_variable(name: &str) -> bool {
    let agents = ["CLAUDE_", "CODEX_", "GEMINI_", "COPILOT_"];
    match agents.iter().find_map(|agent| name.strip_prefix(agent)) {
        Some(rest) => {
            ["PROJECT_DIR", "PROJECT_ROOT", "PLUGIN_ROOT", "PLUGIN_DIR", "PLUGIN_DATA", "CWD"]
                .contains(&rest)
        }
        None => ["PLUGIN_ROOT", "PLUGIN_DATA", "extensionPath"].contains(&name),
    }
}
