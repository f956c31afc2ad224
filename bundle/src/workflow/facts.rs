//! What conditions test and templates fill in.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_agents::event::{Action, Kind, ToolCall};
use hookwright_base::phrase::Folded;
use hookwright_base::{files, json, text};

use super::read_state;
use super::scopes::{self, Scope};
use crate::hook::Hook;

/// Names listed before the rest are only counted.
const LIST_LIMIT: usize = 10;

#[derive(Clone)]
pub struct Facts<'a> {
    pub hook: &'a Hook,
    /// The event's files or, once `when` has picked some, those. Absolute, with symlinks resolved.
    pub paths: Vec<PathBuf>,
    /// The places among the call's invocations of those that `command` has picked.
    pub commands: Vec<usize>,
}

impl<'a> Facts<'a> {
    pub fn of(hook: &'a Hook) -> Self {
        let named: Vec<&Path> = match (&hook.event.kind, hook.event.call().map(|call| &call.action))
        {
            (_, Some(Action::Read(path) | Action::Search(path))) => vec![path],
            (_, Some(_)) => hook.effects().changed_paths().collect(),
            (Kind::FileChanged(path) | Kind::ConfigChanged(Some(path)), _) => vec![path],
            _ => Vec::new(),
        };
        let mut paths: Vec<PathBuf> = named.into_iter().map(files::resolve).collect();
        paths.retain(|path| !path.to_string_lossy().contains(hookwright_effects::UNKNOWN));
        paths.sort();
        paths.dedup();
        Self::about(hook, paths)
    }

    pub fn about(hook: &'a Hook, paths: Vec<PathBuf>) -> Self {
        Self { hook, paths, commands: Vec::new() }
    }

    pub fn with(&self, paths: Vec<PathBuf>) -> Self {
        Self { hook: self.hook, paths, commands: self.commands.clone() }
    }

    pub fn root(&self) -> &'a Path {
        &self.hook.project.root
    }

    /// The prompt, reply, command or message that the event is about.
    pub fn text(&self) -> Cow<'a, str> {
        match &self.hook.event.kind {
            Kind::Prompt { text, .. }
            | Kind::TaskCompleted { subject: text }
            | Kind::SessionEnd { reason: text }
            | Kind::Notification { message: text } => text.into(),
            Kind::SlashCommand { name, arguments } => format!("/{name} {arguments}").into(),
            Kind::Stop { reply: Some(text), .. } | Kind::SubagentStop { reply: Some(text), .. } => {
                text.into()
            }
            Kind::Stop { reply: None, .. } => self.reply_in_transcript().into(),
            Kind::BeforeTool(call) | Kind::AfterTool(call, _) => match &call.action {
                Action::Shell { command, .. } => command.into(),
                _ => json::strings(&call.input).join("\n").into(),
            },
            _ => "".into(),
        }
    }

    /// For an agent that leaves the reply out of its payload.
    fn reply_in_transcript(&self) -> &'a str {
        let event = &self.hook.event;
        let read =
            || hookwright_agents::agent(event.host).last_reply(event.transcript.as_ref()?).ok()?;
        self.hook.workflow.reply.get_or_init(|| read().unwrap_or_default())
    }

    pub fn folded_text(&self) -> &'a Folded {
        self.hook.workflow.folded_text.get_or_init(|| Folded::new(&self.text()))
    }

    /// The scopes of the files or, with none, those that the prompt named and the working folder's.
    pub fn scopes(&self) -> Result<Vec<Scope<'a>>> {
        let mut places = self.paths.clone();
        if places.is_empty() {
            places = read_state(self.hook, |state| state.named_scopes.clone())?;
            places.push(files::resolve(&self.hook.event.cwd));
        }
        let map = scopes::Map::of(self.hook);
        Ok(places.iter().filter_map(|place| map.scope_of(place)).collect())
    }

    /// A path as people name it, on one line.
    pub fn shown(&self, path: &Path) -> String {
        let relative = self.hook.project.relative(path).to_string_lossy();
        if relative.is_empty() { ".".into() } else { relative.replace(char::is_control, " ") }
    }

    pub fn listed(&self, paths: &[PathBuf]) -> String {
        let mut names: Vec<_> =
            paths.iter().take(LIST_LIMIT).map(|path| self.shown(path)).collect();
        let rest = paths.len() - names.len();
        if rest > 0 {
            names.push(text::count(rest, "more file"));
        }
        names.join(", ")
    }
}

/// The names that stand for a kind of tool in every agent.
pub const TOOL_KINDS: &[&str] =
    &["shell", "edit", "read", "search", "mcp", "web", "skill", "question", "other"];

pub fn kind_of(call: &ToolCall) -> &'static str {
    match call.action {
        Action::Shell { .. } => "shell",
        Action::Edit(_) => "edit",
        Action::Read(_) => "read",
        Action::Search(_) => "search",
        Action::Mcp { .. } => "mcp",
        Action::Web => "web",
        Action::Skill(_) => "skill",
        Action::Question => "question",
        Action::Other => "other",
    }
}
