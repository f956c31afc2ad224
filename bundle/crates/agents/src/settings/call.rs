//! Recognising our own entries in a settings file.

use std::path::Path;

use clap::ValueEnum;
use serde_json::Value;

use super::Scope;

/// The name of our program.
pub const NAME: &str = "hookwright";
pub const SHELL: &str = "/bin/sh";

/// What an entry of ours says. Agents drop keys they do not know, so only the command can tell.
pub struct Call {
    pub program: String,
    pub scope: Option<Scope>,
}

impl Call {
    pub fn of(entry: &Value) -> Option<Self> {
        let command = entry["command"].as_str().or(entry["bash"].as_str())?;
        let words = match hookwright_base::json::strings(&entry["args"])[..] {
            [] => shlex::split(command)?,
            ["-c", script] if command == SHELL => shlex::split(script)?,
            ref args => [&[command], args].concat().into_iter().map(str::to_owned).collect(),
        };
        let words = words.iter().map(String::as_str).skip_while(|word| word.starts_with("PATH="));
        let words: Vec<&str> = words.take_while(|word| *word != "||").collect();
        let [program, "hook", arguments @ ..] = &words[..] else {
            return None;
        };
        // A person's own pipeline around our command is theirs.
        let is_composed = arguments.iter().any(|word| word.contains(['|', ';', '&']));
        let scope = arguments.windows(2).find(|pair| pair[0] == "--scope");
        (Path::new(program).ends_with(NAME) && !is_composed).then(|| Self {
            program: (*program).to_owned(),
            scope: scope.and_then(|pair| Scope::from_str(pair[1], false).ok()),
        })
    }
}

/// Whether a hook entry, which is an object with a `command`, calls this program.
pub fn is_ours(entry: &Value) -> bool {
    Call::of(entry).is_some()
}
