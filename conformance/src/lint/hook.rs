//! One handler, with everything that a check wants to know about it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hookwright_schemas::{Event, Host};
use serde_json::Value;

use super::document::{Document, child};
use super::layout::Handler;
use super::site::Site;
use crate::agents;
use crate::finding::{Check, Edit, Finding, Location};
use crate::shell::{Call, Line, Word};
use crate::verdict::{self, Decision, Entry, Kind, Places, Run};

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
    /// The names of those variables that the agent itself sets.
    given: Vec<String>,
    document: &'a Document,
    /// What the agent starts, and where.
    program: String,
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
        // Outside a plugin, Claude Code gives a skill's hooks the skill's folder as their plugin's.
        let plugin_root = if site.plugin { Some(site.root.clone()) } else { site.skill.clone() };
        let plugin_data = (site.plugin && site.skill.is_none()).then(|| PathBuf::from(ANY_DATA));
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
            (Kind::Command, None | Some("bash"), _) => {
                Line::parse(&entry.command).with_inner_shells()
            }
            _ => Line::default(),
        };
        let given = launch.env.keys().cloned().collect();
        let mut env = settings_env.clone();
        env.extend(launch.env);
        // Some agents paste the plugin's folder into the command, and set no variable.
        for name in ["extensionPath", "CLAUDE_PLUGIN_ROOT"] {
            let placeholder = format!("${{{name}}}");
            let is_left = launch.args.iter().any(|word| word.contains(&placeholder));
            if site.plugin && entry.command.contains(&placeholder) && !is_left {
                env.insert(name.to_owned(), site.root.display().to_string());
            }
        }
        Self {
            host: event.host,
            event,
            entry,
            site,
            handler,
            line,
            env,
            given,
            document,
            program: launch.program,
            cwd: launch.cwd,
        }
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
        let finding = Finding::new(check, self.host, message, effect, fix);
        let finding = finding.on_event(self.event.name).of_hook(self.entry.label());
        Finding { handler: Some(self.location()), ..finding.at(self.location()) }
    }

    pub fn location(&self) -> Location {
        self.document.locate(&self.handler.pointer)
    }

    /// The edits that put `new` for a word of the command, unless its text also stands elsewhere there.
    pub fn rewrite(&self, word: &Word, new: &str) -> Vec<Edit> {
        let handler = &self.handler;
        if let Some(args) = &self.entry.args {
            let index = args.iter().position(|arg| *arg == word.source);
            let key = index.map_or("command".to_owned(), |index| format!("args/{index}"));
            return self.document.replace_in(
                &format!("{}/{key}", handler.pointer),
                &word.source,
                new,
            );
        }
        let words = self.line.calls.iter().flat_map(|call| &call.words);
        let uses = words.filter(|other| other.source == word.source).count();
        if uses != self.entry.command.matches(&word.source).count() {
            return Vec::new();
        }
        let key = if handler.value.get("bash").is_some() { "bash" } else { "command" };
        self.document.replace_in(&child(&handler.pointer, key), &word.source, new)
    }

    pub fn rewrite_matcher(&self, new: &str) -> Vec<Edit> {
        let old = self.entry.matcher.as_deref().unwrap_or_default();
        self.document.replace_in(&child(self.handler.matcher_holder().1, "matcher"), old, new)
    }

    /// The entry, with what only a skill's hooks are given spelled in terms of the project.
    pub fn runnable_entry(&self) -> Entry {
        let mut entry = self.entry.clone();
        let skill =
            self.site.skill.as_ref().and_then(|skill| skill.strip_prefix(&self.site.root).ok());
        if !self.site.plugin
            && let Some(skill) = skill
        {
            let folder = format!("${{CLAUDE_PROJECT_DIR}}/{}", skill.display());
            for word in std::iter::once(&mut entry.command).chain(entry.args.iter_mut().flatten()) {
                *word = word
                    .replace("${CLAUDE_PLUGIN_ROOT}", &folder)
                    .replace("$CLAUDE_PLUGIN_ROOT", &folder);
            }
        }
        entry
    }

    /// Where one of the handler's keys stands.
    pub fn locate(&self, key: &str) -> Location {
        self.document.locate(&child(&self.handler.pointer, key))
    }

    pub fn locate_event(&self) -> Location {
        self.document.locate(&child("/hooks", self.event.name))
    }

    pub fn locate_matcher(&self) -> Location {
        self.document.locate(&child(self.handler.matcher_holder().1, "matcher"))
    }

    /// What the agent decides when the hook gives a reason on stderr, and exits with this code.
    pub fn decision_on_exit(&self, code: i32) -> Decision {
        let run = Run::exited(code, "", "No.");
        verdict::judge(self.host, self.event.name, self.entry, &Value::Null, &run).decision
    }

    /// Whether the command line goes to `/bin/sh`, which is not always bash.
    pub fn runs_in_sh(&self) -> bool {
        self.program == "/bin/sh" && self.entry.args.is_none() && self.entry.shell.is_none()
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

    pub fn is_given(&self, name: &str) -> bool {
        self.given.iter().any(|given| given == name)
    }

    pub fn scripts(&self) -> impl Iterator<Item = Script<'_>> {
        self.line.calls.iter().filter_map(|call| {
            let (word, direct) = call.script().or_else(|| self.script_in_variable(call))?;
            Some(Script { call, word, direct, path: self.path_of(word) })
        })
    }

    /// The script of `hook="$ROOT/a.sh"; "$hook"`, or of `…; sh "$hook"`.
    fn script_in_variable<'c>(&self, call: &'c Call) -> Option<(&'c Word, bool)> {
        let direct = !call.is_launcher();
        let word = call.words.get(usize::from(!direct))?;
        let name = word.source.trim_matches(['"', '$', '{', '}']);
        self.line
            .only_assignment(name)
            .filter(|value| word.uses(name) && value.source.contains('/'))?;
        Some((word, direct))
    }

    /// The files that the command names and that exist: its scripts, and what it passes to them.
    pub fn files(&self) -> Vec<PathBuf> {
        let words = self.line.calls.iter().flat_map(|call| &call.words);
        let paths = words.filter_map(|word| self.path_of(word));
        let mut files = Vec::new();
        for path in paths {
            // A relative path is tried from the root, even where the command changes directory.
            let file = self.site.root.join(&path);
            // A sample names its script by where it will be copied to, and keeps it beside itself.
            let beside = path.file_name().map(|name| self.document.file.with_file_name(name));
            if file.is_file() && !file.starts_with("/usr/bin") && !file.starts_with("/bin") {
                files.push(file);
            } else if self.site.is_sample {
                files.extend(beside.filter(|file| file.is_file()));
            }
        }
        files
    }

    /// The word as a path, when that is known without running anything.
    fn path_of(&self, word: &Word) -> Option<PathBuf> {
        let path = self.value_of(word, 0)?;
        let path = match path.strip_prefix("~/") {
            Some(rest) if self.entry.args.is_none() => std::env::home_dir()?.join(rest),
            _ if path.starts_with('~') || path.contains(['$', '`', '*']) => return None,
            _ => PathBuf::from(path),
        };
        Some(path)
    }

    fn value_of(&self, word: &Word, depth: usize) -> Option<String> {
        let mut word = word.clone();
        if !self.site.plugin && word.source.contains(TOP_LEVEL) {
            word = word.with_output(&self.site.root.to_string_lossy())?;
        }
        word.expand(|name, default| {
            // A variable may be set from itself.
            if depth < 3
                && let Some(assignment) = self.line.only_assignment(name)
            {
                let assigned = self.value_of(assignment, depth + 1)?;
                return assigned.split_once('=').map(|(_, value)| value.to_owned());
            }
            match self.env.get(name) {
                Some(value) => Some(value.clone()),
                None if name == "HOME" => Some(std::env::home_dir()?.display().to_string()),
                None if is_root_variable(name) && self.is_unset(name) => default.map(str::to_owned),
                None => None,
            }
        })
    }

    /// For a plugin's hook: the script's path within whichever project the plugin is used in.
    pub fn in_any_project(&self, script: &Script) -> Option<PathBuf> {
        let path = script.path.as_ref()?;
        let follows_cwd = agents::of(self.host).launcher.follows_cwd;
        let file = if follows_cwd { path.clone() } else { self.cwd.join(path) };
        file.strip_prefix(ANY_PROJECT).ok().map(PathBuf::from)
    }

    /// Where the script lies on this machine, if that can be told.
    pub fn file_of(&self, script: &Script) -> Option<PathBuf> {
        let path =
            script.path.as_ref().filter(|path| path.is_absolute() || !self.changes_directory())?;
        Some(self.cwd.join(path))
            .filter(|file| !file.starts_with(ANY_PROJECT) && !file.starts_with(ANY_DATA))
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

/// These stand for folders that are only known when the hook runs.
const ANY_PROJECT: &str = "/(project)";
const ANY_DATA: &str = "/(data)";

const TOP_LEVEL: &str = "$(git rev-parse --show-toplevel)";

/// Whether the name is one that some agent uses, or is thought to use, for a project's or plugin's folder.
pub(super) fn is_root_variable(name: &str) -> bool {
    let agents = ["CLAUDE_", "CODEX_", "GEMINI_", "COPILOT_", "QWEN_"];
    match agents.iter().find_map(|agent| name.strip_prefix(agent)) {
        Some(rest) => [
            "PROJECT_DIR",
            "PROJECT_ROOT",
            "PLUGIN_ROOT",
            "PLUGIN_DIR",
            "PLUGIN_DATA",
            "CWD",
            "SKILL_DIR",
            "SKILL_ROOT",
            "EXTENSION_PATH",
        ]
        .contains(&rest),
        None => ["PLUGIN_ROOT", "PLUGIN_DATA", "SKILL_DIR", "extensionPath"].contains(&name),
    }
}
