//! A payload's fields, read leniently: only what a guard must see can be missed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hookwright_base::{json, places};
use serde_json::{Map, Value};

use crate::event::{Action, Change, FileEdit, ToolCall};
use crate::{large_json, output};

const COMMAND_KEYS: &[&str] = &["command", "cmd", "command_line", "commandLine", "CommandLine"];
const FOLDER_KEYS: &[&str] =
    &["cwd", "Cwd", "workdir", "working_directory", "directory", "dir_path"];

pub struct Payload(Map<String, Value>);

impl Payload {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let fields = if bytes.len() < large_json::LONG {
            json::parse(bytes)
        } else {
            large_json::parse(bytes).and_then(serde_json::from_value)
        };
        fields.map(Self).context("the payload is not a JSON object")
    }

    /// A payload that is too large to hold, without its long strings. `start` has been read already.
    pub fn outline(start: Vec<u8>, rest: impl Read) -> Result<Self> {
        Self::parse(&large_json::outline(start, rest)?)
    }

    /// What can take the place of the tool's result. Some agents wrap the part that the model reads.
    pub fn withheld_result(&self) -> Option<Value> {
        let result = self.get("tool_response");
        output::withheld(result.get("llmContent").unwrap_or(result))
    }

    pub fn event_name(&self) -> Option<&str> {
        self.text("hook_event_name")
    }

    pub(super) fn get(&self, key: &str) -> &Value {
        self.0.get(key).unwrap_or(&Value::Null)
    }

    pub(super) fn take(&mut self, key: &str) -> Value {
        self.0.get_mut(key).map(Value::take).unwrap_or_default()
    }

    pub(super) fn set(&mut self, key: &str, value: Value) {
        self.0.insert(key.to_owned(), value);
    }

    pub(super) fn has(&self, key: &str) -> bool {
        !self.get(key).is_null()
    }

    pub(super) fn rename(&mut self, from: &str, to: &str) {
        if let Some(value) = self.0.swap_remove(from) {
            self.0.insert(to.to_owned(), value);
        }
    }

    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.get(key).as_str().filter(|text| !text.is_empty())
    }

    pub(super) fn string(&self, key: &str) -> String {
        self.text(key).unwrap_or_default().to_owned()
    }

    pub(super) fn flag(&self, key: &str) -> bool {
        self.get(key) == true
    }

    pub(super) fn cwd(&self) -> PathBuf {
        let stated = std::path::absolute(self.text("cwd").unwrap_or("."));
        exact(stated.unwrap_or_else(|_| "/".into()))
    }

    pub(super) fn path(&self, key: &str) -> Option<PathBuf> {
        Some(exact(self.cwd().join(self.text(key)?)))
    }

    /// Leaves out the timestamp, which an agent may set anew for each hook it calls.
    pub(super) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for field in self.0.iter().filter(|(key, _)| *key != "timestamp") {
            field.hash(&mut hasher);
        }
        hasher.finish()
    }

    pub(super) fn tool_call(
        &mut self,
        classify: impl FnOnce(&str, &Input) -> Result<Action>,
    ) -> Result<ToolCall> {
        let name = self.text("tool_name").context("the payload has no `tool_name`")?.to_owned();
        let input = self.take("tool_input");
        let arguments = Input { value: &input, cwd: &self.cwd() };
        let action = classify(&name, &arguments);
        let action = action.with_context(|| format!("the {name} call is unreadable"))?;
        let action = match action {
            Action::Other => arguments.any_shell().unwrap_or(Action::Other),
            known => known,
        };
        Ok(ToolCall { id: self.text("tool_use_id").map(str::to_owned), name, input, action })
    }
}

/// JSON cannot spell a folder whose name is not UTF-8. The one that we run in has the real bytes.
pub(super) fn exact(stated: PathBuf) -> PathBuf {
    let is_lossy = stated.to_string_lossy().contains(char::REPLACEMENT_CHARACTER);
    let mend = |here: PathBuf| {
        here.ancestors().find_map(|folder| {
            let rest = stated.strip_prefix(&*folder.to_string_lossy()).ok()?;
            Some(folder.components().chain(rest.components()).collect())
        })
    };
    is_lossy.then(|| mend(std::env::current_dir().ok()?)).flatten().unwrap_or(stated)
}

/// A tool's arguments.
pub(super) struct Input<'a> {
    pub value: &'a Value,
    pub cwd: &'a Path,
}

impl Input<'_> {
    pub fn required(&self, key: &str) -> Result<&str> {
        self.value[key].as_str().with_context(|| format!("its `{key}` is missing or not a string"))
    }

    pub fn string(&self, key: &str) -> String {
        self.required(key).unwrap_or_default().to_owned()
    }

    pub fn path(&self, key: &str) -> Result<PathBuf> {
        Ok(places::expand(self.required(key)?, self.cwd))
    }

    pub fn folder(&self, key: &str) -> PathBuf {
        self.path(key).unwrap_or_else(|_| self.cwd.to_owned())
    }

    pub fn shell(&self, cwd: PathBuf) -> Result<Action> {
        Ok(Action::Shell { command: self.required("command")?.to_owned(), cwd })
    }

    /// The shell command of a tool that is not known by name. Agents gain and rename such tools often.
    pub fn any_shell(&self) -> Option<Action> {
        let command = match &self.value[self.first_of(COMMAND_KEYS)?] {
            Value::String(line) => line.clone(),
            words @ Value::Array(_) => shlex::try_join(json::strings(words)).ok()?,
            _ => return None,
        };
        let cwd = self.first_of(FOLDER_KEYS).map_or(self.cwd.to_owned(), |key| self.folder(key));
        Some(Action::Shell { command, cwd })
    }

    /// The first of these arguments that the call has.
    pub fn first_of(&self, keys: &[&'static str]) -> Option<&'static str> {
        keys.iter().copied().find(|key| !self.value[key].is_null())
    }

    pub fn write(&self, path: &str, content: &str) -> Result<Action> {
        self.edit(path, Change::Write { content: self.string(content) })
    }

    pub fn replace(&self, path: &str, old: &str, new: &str) -> Result<Action> {
        self.edit(path, Change::Replace { old: self.string(old), new: self.string(new) })
    }

    pub fn edit(&self, path: &str, change: Change) -> Result<Action> {
        Ok(Action::Edit(vec![FileEdit { path: self.path(path)?, change }]))
    }
}
