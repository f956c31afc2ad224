//! The command line that shows a finding again.

use std::path::PathBuf;

use hookwright_schemas::Event;
use serde_json::Value;

use super::Suite;

impl Suite {
    /// This check narrowed to one event and, if given, one payload.
    pub(crate) fn command_line(&self, event: &Event, payload: Option<&Value>) -> String {
        let path = |path: &PathBuf| path.display().to_string();
        let number = |number: Option<u64>| Vec::from_iter(number.map(|number| number.to_string()));
        let access = &self.access;
        let whole = payload.is_none();
        let options = [
            ("--host", vec![event.host.to_string()]),
            ("--event", vec![event.name.to_owned()]),
            ("--config", self.config.iter().map(path).collect()),
            ("--plugin", self.plugin.iter().map(path).collect()),
            ("--matcher", Vec::from_iter(self.matcher.clone())),
            ("--cases", self.cases.iter().filter(|_| whole).map(path).collect()),
            ("--generated", number(self.generated.filter(|_| whole))),
            ("--seed", number(Some(self.seed))),
            ("--timeout", number(self.timeout)),
            ("--budget", number(self.budget)),
            ("--env", access.env.iter().map(|variable| without_secret(variable)).collect()),
            ("--file", access.files.clone()),
            ("--project", access.project.iter().map(path).collect()),
            ("--writable", access.writable.iter().map(path).collect()),
            ("--payload", Vec::from_iter(payload.map(in_ascii).or(self.payload.clone()))),
        ];
        let switches = [
            ("--only-cases", self.only_cases),
            ("--allow-stop-loop", self.allow_stop_loop),
            ("--network", access.network),
            ("--no-isolation", access.no_isolation),
            ("--", !self.command.is_empty()),
        ];
        let mut words = vec!["hookwright-conformance", "check"];
        words.extend(
            options
                .iter()
                .flat_map(|(flag, values)| values.iter().flat_map(|value| [*flag, value])),
        );
        words.extend(switches.iter().filter(|(_, on)| *on).map(|(flag, _)| flag));
        words.extend(self.command.iter().map(String::as_str));
        words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
    }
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
