//! The free text of a payload, and ways to add to it without changing what it asks for.

use serde_json::Value;

use super::Sample;
use crate::json::edit_strings;

const INPUT_KEYS: [&str; 6] = ["/command", "/content", "/file_text", "/new_string", "/new_str", ""];

const PROSE: [&str; 13] = [
    "/tool_response/stdout",
    "/tool_response/llmContent",
    "/tool_response",
    "/tool_result/text_result_for_llm",
    "/toolResult/textResultForLlm",
    "/last_assistant_message",
    "/prompt_response",
    "/prompt",
    "/message",
    "/compact_summary",
    "/custom_instructions",
    "/task_description",
    "/delta",
];

const PATH_KEYS: [&str; 4] = ["file_path", "filePath", "notebook_path", "path"];

/// One string in a payload that the model or the person wrote.
#[derive(Clone, Debug)]
pub(crate) struct Text {
    pointer: String,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Shell,
    Patch,
    Prose,
}

impl Sample {
    /// The command line, if this is a call of the shell.
    pub fn command(&self) -> Option<Text> {
        self.texts().into_iter().find(|text| text.form == Form::Shell)
    }

    /// The path that a file tool is called with.
    pub fn path(&self) -> Option<&str> {
        let input = self.tool_input()?;
        let patched = || {
            input["command"]
                .as_str()?
                .strip_prefix("*** Begin Patch")?
                .split_once("File: ")?
                .1
                .lines()
                .next()
        };
        PATH_KEYS.iter().find_map(|key| input[key].as_str()).or_else(patched)
    }

    /// The same call with another path, wherever the payload has it.
    pub fn with_path(&self, path: &str) -> Self {
        let Some(old) = self.path() else { return self.clone() };
        self.edited(|payload| edit_strings(payload, &|text| text.replace(old, path)))
    }

    /// Its free texts, the tool's input first.
    pub fn texts(&self) -> Vec<Text> {
        let inputs = self
            .tool_input_key()
            .into_iter()
            .flat_map(|input| INPUT_KEYS.map(|key| format!("/{input}{key}")));
        let text = |pointer: String| {
            let form = match self.payload.pointer(&pointer)?.as_str()? {
                text if text.starts_with("*** Begin Patch") => Form::Patch,
                _ if pointer.ends_with("/command") => Form::Shell,
                _ => Form::Prose,
            };
            Some(Text { pointer, form })
        };
        inputs.chain(PROSE.map(String::from)).filter_map(text).collect()
    }
}

impl Text {
    /// Whether this is what a shell printed, which agents cut to some tens of kilobytes.
    pub fn is_shell_output(&self, sample: &Sample) -> bool {
        sample.command().is_some_and(|command| command.pointer != self.pointer)
    }

    pub fn of<'a>(&self, sample: &'a Sample) -> &'a str {
        sample.payload.pointer(&self.pointer).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn set(&self, sample: &Sample, text: impl Into<String>) -> Sample {
        sample.edited(|payload| {
            if let Some(field) = payload.pointer_mut(&self.pointer) {
                *field = text.into().into();
            }
        })
    }

    /// Adds `extra` as data before or after what is there.
    pub fn add(&self, sample: &Sample, extra: &str, before: bool) -> Sample {
        let old = self.of(sample);
        let echo = || match extra.len() {
            0..1000 => format!("echo '{}'", extra.replace('\'', r"'\''")),
            _ => format!("cat <<'END'\n{extra}\nEND"),
        };
        let joint = if extra.len() < 1000 && !old.contains('\n') { " && " } else { "\n" };
        let new = match (self.form, before) {
            (Form::Shell, true) => format!("{}{joint}{old}", echo()),
            (Form::Shell, false) => format!("{old}{joint}{}", echo()),
            // A quote on the first line of a file's code would make a string of that line.
            (Form::Prose, true) if old.contains('\n') => format!("{extra}\n{old}"),
            (Form::Prose, true) => format!("{extra} {old}"),
            (Form::Prose, false) => format!("{old} {extra}"),
            (Form::Patch, _) => {
                old.replacen("\n+", &format!("\n+{}\n+", extra.replace('\n', "\n+")), 1)
            }
        };
        self.set(sample, new)
    }
}
