//! Reads a guest's tool call by the words in its name and the arguments that it has.
//!
//! A list of exact names would go out of date with the guest's next release, and in silence.

use anyhow::Result;
use serde_json::Value;

use crate::event::{Action, Change};
use crate::payload::Input;
use crate::{patch, wire};

const PATH: &[&str] = &["file_path", "filePath", "target_file", "notebook_path", "path"];
const CONTENT: &[&str] = &["content", "contents", "file_text"];
const OLD: &[&str] = &["old_string", "oldString", "old_str"];
const NEW: &[&str] =
    &["new_string", "newString", "new_str", "new_source", "newCode", "code", "code_edit"];
const FOLDER: &[&str] = &["path", "target_directory", "directory"];

/// A shell command is left as [`Action::Other`], since every agent's unknown tools are searched for one.
pub fn classify(tool: &str, input: &Input) -> Result<Action> {
    if tool.starts_with("mcp__") {
        return Ok(wire::mcp_or_other(tool));
    }
    let name = tool.to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| name.contains(word));
    if let Some(text) = patch_in(input.value) {
        return Ok(Action::Edit(patch::edits(text, input.cwd)));
    }
    if let Some(replacements) = input.value["replacements"].as_array() {
        let mut edits = Vec::new();
        for value in replacements {
            if let Action::Edit(found) = classify(tool, &Input { value, cwd: input.cwd })? {
                edits.extend(found);
            }
        }
        return Ok(Action::Edit(edits));
    }
    if says(&["web", "fetch"]) {
        return Ok(Action::Web);
    }
    if says(&["grep", "glob", "list_dir"]) {
        return Ok(Action::Search(input.folder(input.first_of(FOLDER).unwrap_or_default())));
    }
    let Some(path) = input.first_of(PATH) else {
        return Ok(if says(&["question"]) { Action::Question } else { Action::Other });
    };
    let (old, new) = (input.first_of(OLD), input.first_of(NEW));
    if let Some(content) = input.first_of(CONTENT) {
        input.write(path, content)
    } else if says(&["delete"]) {
        input.edit(path, Change::Delete)
    } else if new.is_some() || says(&["edit", "write", "replace"]) {
        input.replace(path, old.unwrap_or_default(), new.unwrap_or_default())
    } else if says(&["read", "view"]) {
        input.path(path).map(Action::Read)
    } else {
        Ok(Action::Other)
    }
}

fn patch_in(input: &Value) -> Option<&str> {
    let places = [input, &input["input"], &input["patch"], &input["patchText"]];
    let mut texts = places.into_iter().filter_map(Value::as_str);
    texts.find(|text| text.trim_start().starts_with("*** Begin Patch"))
}
