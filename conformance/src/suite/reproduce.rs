//! The command line that shows a finding again.

use std::path::PathBuf;

use hookwright_schemas::Event;
use serde_json::{Map, Value};

use super::{Suite, Target};
use crate::case;
use crate::finding::Finding;
use crate::run::Hook;

impl Suite {
    /// This check narrowed to one event and, if given, one payload.
    pub(crate) fn command_line(&self, event: &Event, payload: Option<&Value>) -> String {
        let mut words =
            vec!["--host".to_owned(), event.host.to_string(), "--event".into(), event.name.into()];
        words.extend(self.paths.iter().map(text_of));
        push_each(&mut words, "--config", self.config.iter().map(text_of));
        push_each(&mut words, "--plugin", self.plugin.iter().map(text_of));
        self.with_options(words, event, payload)
    }

    /// This check over every hook of one config, for a fault that takes several of them.
    pub(crate) fn whole_command_line(&self, hook: &Hook) -> String {
        let file = hook.location.iter().map(|at| text_of(&at.file));
        self.with_options(file.collect(), hook.event, None)
    }

    /// The whole command, from the `words` that say what to check.
    fn with_options(
        &self,
        mut words: Vec<String>,
        event: &Event,
        payload: Option<&Value>,
    ) -> String {
        let access = &self.access;
        let number = |number: Option<u64>| number.map(|number| number.to_string());
        push_each(&mut words, "--matcher", self.matcher.clone());
        if let Some(payload) = payload {
            push_each(&mut words, "--payload", [in_ascii(&essentials(event, payload))]);
        } else {
            push_each(&mut words, "--payload", self.payload.clone());
            push_each(&mut words, "--cases", self.cases.iter().map(text_of));
            push_each(&mut words, "--generated", number(self.generated));
        }
        push_each(&mut words, "--seed", number(Some(self.seed).filter(|seed| *seed != 0)));
        push_each(&mut words, "--timeout", number(self.timeout));
        push_each(&mut words, "--budget", number(self.budget));
        push_each(&mut words, "--env", access.env.iter().map(|variable| without_secret(variable)));
        push_each(&mut words, "--file", access.files.clone());
        push_each(&mut words, "--project", access.project.iter().map(text_of));
        push_each(&mut words, "--writable", access.writable.iter().map(text_of));
        push_each(&mut words, "--isolation", access.isolation.map(|method| method.to_string()));
        let switches = [
            ("--thorough", self.thorough),
            ("--only-cases", self.only_cases),
            ("--allow-stop-loop", self.allow_stop_loop),
            ("--network", access.network),
            ("--no-isolation", access.no_isolation),
            ("--", !self.command.is_empty()),
        ];
        words.extend(switches.iter().filter(|(_, on)| *on).map(|(flag, _)| (*flag).to_owned()));
        words.extend(self.command.clone());
        let words: Vec<_> = words.iter().map(|word| quoted(word)).collect();
        format!("hookwright-conformance check {}", words.join(" "))
    }
}

/// Makes the finding's command name its one hook by file and line.
pub(super) fn narrow(suite: &Suite, target: &Target, hook: &Hook, finding: &mut Finding) {
    let (Some(at), Some(whole)) = (&hook.location, &finding.reproduce) else { return };
    // Some faults show only after the config's other hooks have run, and then the command has them all.
    if !whole.contains(" --event ") || finding.case.is_some() {
        return;
    }
    let mut places = target.read.iter().filter_map(|other| other.location.as_ref());
    let shares_line =
        places.any(|other| other != at && (&other.file, other.line) == (&at.file, at.line));
    let mut words = vec![if shares_line {
        at.to_string()
    } else {
        format!("{}:{}", at.file.display(), at.line)
    }];
    if !suite.hosts.is_empty() || target.hosts.len() > 1 {
        words.extend(["--host".to_owned(), hook.host().to_string()]);
    }
    let payload = match &finding.evidence {
        Some(evidence) if whole.contains(" --payload ") => Some(&evidence.base),
        _ => None,
    };
    finding.reproduce = Some(suite.with_options(words, hook.event, payload));
}

fn push_each(words: &mut Vec<String>, flag: &str, values: impl IntoIterator<Item = String>) {
    for value in values {
        words.extend([flag.to_owned(), value]);
    }
}

#[allow(clippy::ptr_arg, reason = "it is given to `map`")]
fn text_of(path: &PathBuf) -> String {
    path.display().to_string()
}

/// The payload without the fields that `--payload` would fill in the same way.
fn essentials(event: &Event, payload: &Value) -> Value {
    let Some(fields) = payload.as_object() else { return payload.clone() };
    let tool: Map<_, _> = fields
        .clone()
        .into_iter()
        .filter(|(key, _)| ["tool_name", "toolName"].contains(&key.as_str()))
        .collect();
    let Ok(usual) = case::complete(event, &Value::Object(tool.clone())) else {
        return payload.clone();
    };
    let mut kept = fields.clone();
    kept.retain(|key, value| {
        tool.contains_key(key)
            || !(usual.payload.get(key) == Some(value) || key.ends_with("_id") && key != "agent_id")
    });
    Value::Object(kept)
}

/// Reports get published, so a credential is left to come from the environment.
fn without_secret(variable: &str) -> String {
    let name = variable.split('=').next().unwrap_or_default();
    let secret = ["KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL"]
        .iter()
        .any(|word| name.to_uppercase().contains(word));
    if secret || variable.contains('@') { name } else { variable }.to_owned()
}

/// One pair of single quotes, which reads better around JSON than the mixture that `shlex` makes.
fn quoted(word: &str) -> String {
    match shlex::try_quote(word) {
        Ok(same) if same == word => word.to_owned(),
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// JSON that survives a terminal and a copy.
fn in_ascii(payload: &Value) -> String {
    let unit = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..0x7f) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    payload.to_string().encode_utf16().map(unit).collect()
}
