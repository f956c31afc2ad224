//! Any agent's tool call, under Claude Code's names.

use std::path::{Path, PathBuf};

use hookwright_base::{files, json};
use hookwright_schemas::Host;
use serde_json::{Value, json};

use crate::event::{Action, Change, Event, FileEdit, Moment, ToolCall};
use crate::wire;

pub struct Call<'a> {
    pub name: String,
    pub input: Value,
    pub cwd: &'a Path,
    /// The file that it edits.
    pub file: Option<&'a Path>,
    /// Whether this is the very call that Claude Code sent.
    pub(super) is_as_sent: bool,
    original: &'a ToolCall,
}

/// The event's call. Claude Code edits one file a call, so a patch is one call for each file.
pub fn calls(event: &Event) -> Vec<Call<'_>> {
    let Some(original) = event.call() else { return Vec::new() };
    let translated = match &original.action {
        Action::Edit(edits) => {
            edits.iter().filter_map(|edit| of_edit(edit, event.moment())).collect()
        }
        _ => vec![(of_other(original), None)],
    };
    let cwd = match &original.action {
        Action::Shell { cwd, .. } => cwd,
        _ => &event.cwd,
    };
    let mut calls = Vec::new();
    for ((name, input), file) in translated {
        let is_as_sent = event.sender() == Host::ClaudeCode.into()
            && (name == original.name || original.name == "NotebookEdit");
        let (name, input) = if is_as_sent {
            (original.name.clone(), original.input.clone())
        } else {
            (name, input)
        };
        calls.push(Call { name, input, cwd, file, is_as_sent, original });
    }
    calls
}

/// A tool's name and its input.
type Named = (String, Value);

fn text_of(path: &Path) -> String {
    files::tidy(path).to_string_lossy().into_owned()
}

fn of_edit(FileEdit { path, change }: &FileEdit, moment: Moment) -> Option<(Named, Option<&Path>)> {
    let (file, content): (&PathBuf, &str) = match change {
        Change::Replace { old, new } => {
            let input = json!({ "file_path": text_of(path), "old_string": old, "new_string": new, "replace_all": false });
            return Some((("Edit".into(), input), Some(path)));
        }
        Change::Write { content } => (path, content),
        Change::MoveTo(destination) => (destination, ""),
        // A script that protects a file must see it go, but one that formats it would fail afterwards.
        Change::Delete if moment == Moment::BeforeTool => (path, ""),
        Change::Delete => return None,
    };
    Some((("Write".into(), json!({ "file_path": text_of(file), "content": content })), Some(file)))
}

fn of_other(call: &ToolCall) -> Named {
    let (given, own_name) = (&call.input, call.name.to_lowercase());
    let (name, input) = match &call.action {
        Action::Shell { command, .. } => {
            let description = given["description"].as_str().unwrap_or_default();
            ("Bash", json!({ "command": command, "description": description }))
        }
        Action::Read(path) => ("Read", json!({ "file_path": text_of(path) })),
        Action::Search(path) => {
            let name = if own_name.contains("grep") { "Grep" } else { "Glob" };
            let pattern = given["pattern"].as_str().unwrap_or("*");
            (name, json!({ "pattern": pattern, "path": text_of(path) }))
        }
        Action::Mcp { server, tool } => return (format!("mcp__{server}__{tool}"), given.clone()),
        Action::Web if own_name.contains("search") => ("WebSearch", given.clone()),
        Action::Web => {
            // Some agents have the address inside a prompt.
            let mut words = json::strings(given).into_iter().flat_map(str::split_whitespace);
            let url = given["url"].as_str().or_else(|| words.find(|word| word.contains("://")));
            let prompt = given["prompt"].as_str().unwrap_or_default();
            ("WebFetch", json!({ "url": url.unwrap_or_default(), "prompt": prompt }))
        }
        Action::Skill(skill) => ("Skill", json!({ "skill": skill })),
        Action::Question => ("AskUserQuestion", given.clone()),
        _ => (&*call.name, given.clone()),
    };
    (name.to_owned(), input)
}

impl Call<'_> {
    pub(super) fn fields(&self) -> Value {
        let id = self.original.id.as_deref().unwrap_or_default();
        json!({ "tool_name": self.name, "tool_input": self.input, "tool_use_id": id })
    }

    /// The tool's result, in the shape that Claude Code's tool has.
    pub(super) fn response(&self, output: &Value) -> Value {
        let (text, file) = (wire::as_text(output), &self.input["file_path"]);
        match self.name.as_str() {
            "Bash" => {
                json!({ "stdout": text, "stderr": "", "interrupted": false, "isImage": false })
            }
            "Read" => json!({ "type": "text", "file": { "filePath": file, "content": text } }),
            "Write" => {
                json!({ "type": "create", "filePath": file, "content": self.input["content"] })
            }
            "Edit" => {
                json!({ "filePath": file, "oldString": self.input["old_string"], "newString": self.input["new_string"] })
            }
            name if name.starts_with("mcp__") => json!([{ "type": "text", "text": text }]),
            _ => output.clone(),
        }
    }

    /// The agent's own input, with the changes that a script made to this one. `None` if one of
    /// them has no place there, as in a patch.
    pub fn rewritten(&self, updated: &Value) -> Option<Value> {
        if self.input == self.original.input {
            return Some(updated.clone());
        }
        let mut own = self.original.input.clone();
        for (key, new) in updated.as_object()? {
            let old = &self.input[key];
            if old == new || key == "description" {
                continue;
            }
            let fields = own.as_object_mut()?;
            let place = match fields.get_mut(key) {
                Some(same_name) => same_name,
                None => fields.values_mut().find(|value| *value == old)?,
            };
            place.clone_from(new);
        }
        Some(own)
    }
}
