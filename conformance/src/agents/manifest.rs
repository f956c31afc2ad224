//! What an agent makes of a plugin's manifest.

use serde_json::Value;

#[derive(Default)]
pub struct Manifest {
    /// The hooks files that it names: the pointer to each name, and the name.
    pub files: Vec<(String, String)>,
    /// Pointers to the objects of events that it holds itself.
    pub inline: Vec<String>,
    /// The files that are loaded without being named. The first that exists is taken.
    pub usual: &'static [&'static str],
    pub faults: Vec<Fault>,
}

pub struct Fault {
    pub pointer: String,
    pub message: String,
    pub fix: String,
    /// Whether the agent refuses the whole plugin, and does not only pass over this value.
    pub refuses_plugin: bool,
    /// The text that the value should have, where there is no doubt of it.
    pub correction: Option<String>,
}

pub const USUAL_FILE: &str = "hooks/hooks.json";

impl Fault {
    /// A value that the agent passes over.
    pub fn ignored(pointer: &str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        let (pointer, message, fix) = (pointer.to_owned(), message.into(), fix.into());
        Self { pointer, message, fix, refuses_plugin: false, correction: None }
    }

    /// A value that costs the whole plugin.
    pub fn refused(pointer: &str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { refuses_plugin: true, ..Self::ignored(pointer, message, fix) }
    }

    /// Events that are wrapped as in a hooks file, where the agent wants them bare.
    pub fn second_hooks(pointer: &str) -> Self {
        let fix = "In a manifest, put the events straight under `hooks`.";
        Self::ignored(pointer, "The events stand under a second `hooks`.", fix)
    }

    /// A path that does not begin with `./`.
    pub fn without_dot(pointer: &str, path: &str) -> Self {
        let inside = path.trim_start_matches("${CLAUDE_PLUGIN_ROOT}/");
        let message = format!("The path `{path}` does not begin with `./`.");
        if inside.starts_with(['/', '$', '~']) || inside.starts_with("..") {
            return Self::ignored(pointer, message, "Name a file inside the plugin, from `./`.");
        }
        let correction = format!("./{inside}");
        let fix = format!("Write `{correction}`.");
        Self { correction: Some(correction), ..Self::ignored(pointer, message, fix) }
    }
}

/// The value of `key`, or each item if it is a list, with the pointer to it.
pub fn one_or_many<'a>(manifest: &'a Value, key: &str) -> Vec<(String, &'a Value)> {
    match manifest.get(key) {
        None => Vec::new(),
        Some(Value::Array(items)) => items
            .iter()
            .enumerate()
            .map(|(index, item)| (format!("/{key}/{index}"), item))
            .collect(),
        Some(value) => vec![(format!("/{key}"), value)],
    }
}

/// The `read_manifest` of an agent that loads what `hooks` names or holds, and else a usual file.
pub fn plain_manifest(manifest: &Value) -> Manifest {
    let mut read = Manifest::default();
    for (pointer, value) in one_or_many(manifest, "hooks") {
        match value {
            Value::String(path) => read.files.push((pointer, path.clone())),
            Value::Object(keys) if keys.contains_key("hooks") => {
                read.inline.push(format!("{pointer}/hooks"));
            }
            Value::Object(_) => read.inline.push(pointer),
            _ => {}
        }
    }
    if read.files.is_empty() && read.inline.is_empty() {
        read.usual = &[USUAL_FILE, "hooks.json"];
    }
    read
}

/// The `read_manifest` of an agent that loads `hooks/hooks.json`, whatever the manifest says.
pub fn only_usual_file(manifest: &Value) -> Manifest {
    let mut read = Manifest { usual: &[USUAL_FILE], ..Manifest::default() };
    for (pointer, value) in one_or_many(manifest, "hooks") {
        let is_elsewhere = match value {
            Value::String(path) => !USUAL_FILE.starts_with(path.trim_start_matches("./")),
            Value::Object(events) => !events.is_empty(),
            _ => false,
        };
        if is_elsewhere {
            let fix = format!("Move the hooks to {USUAL_FILE}.");
            read.faults.push(Fault::ignored(&pointer, "The manifest takes no `hooks`.", fix));
        }
    }
    read
}
