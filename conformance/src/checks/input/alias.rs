//! Names that hooks read and agents do not send, each filled with the real value that its reader is after.

use hookwright_schemas::files;
use serde_json::Value;

use crate::inputs::Sample;
use crate::json::at;
use crate::run::{Hook, Trial};
use crate::schema;
use crate::text::{captured, has_word, regex};

/// Real fields, with wrong names for them: at the top of the payload, inside `tool_input`, and as variables.
const KNOWN: [(&str, &str, &str, &str); 17] = [
    ("tool_name", "tool toolName name", "", "TOOL_NAME CLAUDE_TOOL_NAME"),
    (
        "tool_input",
        "toolInput input params parameters arguments args tool_args",
        "",
        "TOOL_INPUT CLAUDE_TOOL_INPUT CLAUDE_TOOL_ARGS",
    ),
    (
        "tool_input.command",
        "command cmd",
        "cmd script",
        "TOOL_INPUT_COMMAND TOOL_INPUT_command CLAUDE_TOOL_INPUT_COMMAND CLAUDE_BASH_COMMAND CLAUDE_COMMAND",
    ),
    (
        "tool_input.file_path",
        "file_path filePath path",
        "path filePath file filename",
        "TOOL_INPUT_FILE_PATH CLAUDE_TOOL_INPUT_FILE_PATH CLAUDE_FILE_PATH CLAUDE_FILE_PATHS",
    ),
    ("tool_input.content", "content", "contents text file_text", ""),
    ("tool_input.new_string", "", "newString new_str new_text", ""),
    (
        "tool_response",
        "tool_output tool_result toolResponse toolOutput output result response",
        "",
        "TOOL_OUTPUT TOOL_RESULT CLAUDE_TOOL_OUTPUT CLAUDE_TOOL_RESULT",
    ),
    ("tool_result", "tool_response tool_output", "", ""),
    (
        "prompt",
        "user_prompt userPrompt user_message message user_input input text",
        "",
        "PROMPT USER_PROMPT CLAUDE_USER_PROMPT CLAUDE_PROMPT",
    ),
    ("last_assistant_message", "assistant_message last_message message response", "", ""),
    ("compact_summary", "compacted_summary summary", "", ""),
    ("notification_type", "type", "", ""),
    ("hook_event_name", "hookEventName event event_name hook_type", "", "CLAUDE_HOOK_EVENT"),
    ("session_id", "sessionId", "", "CLAUDE_SESSION_ID"),
    ("transcript_path", "transcriptPath", "", "CLAUDE_TRANSCRIPT_PATH"),
    ("source", "trigger matcher", "", ""),
    ("cwd", "working_directory project_dir", "", ""),
];

/// Names under which hooks look for the status of a command.
const STATUS: [&str; 7] =
    ["exit_code", "exitCode", "returncode", "return_code", "exit_status", "is_error", "isError"];

/// What such a name stands for.
pub const FAILURE: &str = "a failure";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Top,
    ToolInput,
    ToolResponse,
    Variable,
}

#[derive(Clone)]
pub struct Alias {
    pub name: String,
    place: Place,
    /// The field that the agent does send.
    pub real: String,
    pub value: Value,
}

impl Alias {
    pub fn spelling(&self) -> String {
        match self.place {
            Place::Top => format!("`{}`", self.name),
            Place::ToolInput => format!("`tool_input.{}`", self.name),
            Place::ToolResponse => format!("`tool_response.{}`", self.name),
            Place::Variable => format!("`${}`", self.name),
        }
    }

    /// Whether the text looks this name up, and does not just have the word.
    pub fn is_read_in(&self, source: &str) -> bool {
        let name = &self.name;
        let is_common =
            self.place != Place::Variable && name.chars().all(|c| c.is_ascii_lowercase());
        if is_common {
            [format!("get(\"{name}\""), format!("get('{name}'"), format!("'.{name}")]
                .iter()
                .any(|lookup| source.contains(lookup))
        } else {
            has_word(source, name)
        }
    }

    fn holder<'a>(&self, payload: &'a mut Value) -> Option<&'a mut serde_json::Map<String, Value>> {
        match self.place {
            Place::Top => payload.as_object_mut(),
            Place::ToolInput => payload.get_mut("tool_input")?.as_object_mut(),
            Place::ToolResponse => payload.get_mut("tool_response")?.as_object_mut(),
            Place::Variable => None,
        }
    }
}

/// With a `decoy` letter, each name starts with that instead, so that no hook reads it.
pub fn added(sample: &Sample, aliases: &[Alias], decoy: &str) -> Trial {
    let mut trial = Trial::from(sample.clone());
    for alias in aliases {
        let name = format!("{decoy}{}", &alias.name[decoy.len()..]);
        if alias.place == Place::Variable {
            trial.setting.env.push((name, text_of(&alias.value)));
        } else if let Some(holder) = alias.holder(&mut trial.sample.payload) {
            holder.entry(name).or_insert_with(|| alias.value.clone());
        }
    }
    trial
}

/// Whether the hook's text names a variable that it may take for the payload.
pub fn may_read_variables(hook: &Hook) -> bool {
    hook.contains_any(&[
        "TOOL_",
        "PROMPT",
        "_COMMAND",
        "_FILE_PATH",
        "HOOK_INPUT",
        "HOOK_EVENT",
        "CLAUDE_SESSION_ID",
        "_TRANSCRIPT",
    ])
}

/// The status of a failed command, under each name that no payload of the event has.
fn statuses(hook: &Hook, sample: &Sample) -> Vec<Alias> {
    let recorded = files::captures(hook.event);
    let mut aliases = Vec::new();
    for name in STATUS
        .into_iter()
        .filter(|name| sample.payload.get("tool_response").is_some() && hook.mentions(name))
    {
        if !recorded.iter().any(|file| file.text.contains(&format!("\"{name}\":"))) {
            let value = if name.starts_with("is") { Value::from(true) } else { Value::from(1) };
            for place in [Place::Top, Place::ToolResponse] {
                aliases.push(Alias {
                    name: name.to_owned(),
                    place,
                    real: FAILURE.to_owned(),
                    value: value.clone(),
                });
            }
        }
    }
    aliases
}

pub fn known(hook: &Hook, sample: &Sample) -> Vec<Alias> {
    let mut aliases = statuses(hook, sample);
    for (real, top, inner, variables) in KNOWN {
        for (names, place) in
            [(top, Place::Top), (inner, Place::ToolInput), (variables, Place::Variable)]
        {
            aliases.extend(
                names.split_whitespace().filter_map(|name| alias(sample, name, place, real)),
            );
        }
    }
    aliases.extend(
        ["output", "content"]
            .iter()
            .filter_map(|name| alias(sample, name, Place::ToolResponse, "tool_response.stdout")),
    );
    for name in captured(
        regex!(r"\b((?:CLAUDE|CODEX|GEMINI|HOOK)_\w*(?:COMMAND|FILE_PATH|INPUT|PROMPT))\b"),
        if may_read_variables(hook) { &hook.source } else { "" },
    ) {
        let endings = [
            ("COMMAND", "tool_input.command"),
            ("FILE_PATH", "tool_input.file_path"),
            ("INPUT", "tool_input"),
            ("PROMPT", "prompt"),
        ];
        aliases.extend(
            endings
                .iter()
                .filter(|(ending, _)| name.ends_with(ending))
                .find_map(|(_, real)| alias(sample, &name, Place::Variable, real)),
        );
    }
    never_sent(hook, sample, aliases)
}

/// Each key that the hook's text reads, holding the payload's main text.
pub fn as_text(hook: &Hook, sample: &Sample) -> Vec<Alias> {
    let main = [
        "tool_response.stdout",
        "tool_input.command",
        "tool_input.file_path",
        "last_assistant_message",
        "prompt",
    ];
    let Some(real) = main.into_iter().find(|real| at(&sample.payload, real).is_some()) else {
        return Vec::new();
    };
    let places = [Place::Top, Place::ToolInput, Place::ToolResponse];
    let keys = keys_read(hook, sample);
    never_sent(
        hook,
        sample,
        keys.iter()
            .flat_map(|key| places.map(|place| alias(sample, key, place, real)))
            .flatten()
            .collect(),
    )
}

/// Each key that the hook's text reads, holding the tool's whole input.
pub fn as_object(hook: &Hook, sample: &Sample) -> Vec<Alias> {
    let keys = keys_read(hook, sample);
    never_sent(
        hook,
        sample,
        keys.iter().filter_map(|key| alias(sample, key, Place::Top, "tool_input")).collect(),
    )
}

/// The keys in lookups of Python, jq and JavaScript, less those that some payload of this event has.
fn keys_read(hook: &Hook, sample: &Sample) -> Vec<String> {
    let lookup = regex!(
        r#"(?:\.get\(|\w\[)["'](\w+)["']|[\s'"(]\.([a-z]\w+)|(?:input|Input|data|payload|event|json|response|\))\??\.([a-z]\w+)(?:[^\w(]|$)"#
    );
    let recorded = files::captures(hook.event);
    let described = |key: &str| {
        let quoted = format!("\"{key}\":");
        sample.payload.to_string().contains(&quoted)
            || recorded.iter().any(|file| file.text.contains(&quoted))
    };
    let mut keys = captured(lookup, &hook.source);
    keys.retain(|key| {
        key.is_ascii() && key.starts_with(|c: char| c.is_ascii_lowercase()) && !described(key)
    });
    keys.truncate(40);
    keys
}

fn never_sent(hook: &Hook, sample: &Sample, mut aliases: Vec<Alias>) -> Vec<Alias> {
    let extended = added(sample, &aliases, "").sample.payload;
    let unknown = schema::unknown_input_fields(hook.event, &extended).unwrap_or_default();
    let mut payload = sample.payload.clone();
    aliases.retain(|alias| match alias.place {
        Place::Variable => true,
        Place::Top => payload.get(&alias.name).is_none() && unknown.contains(&alias.name),
        _ => alias.holder(&mut payload).is_some_and(|holder| !holder.contains_key(&alias.name)),
    });
    aliases
}

fn alias(sample: &Sample, name: &str, place: Place, real: &str) -> Option<Alias> {
    let value = at(&sample.payload, real)?.clone();
    Some(Alias { name: name.to_owned(), place, real: real.to_owned(), value })
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
