//! Loading and linting of config files and plugins.
#![allow(clippy::unwrap_used)]

mod commands;
mod examples;
mod files;
mod matchers;
mod sources;

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use hookwright_conformance::lint::{self, Loaded, Source};
use hookwright_schemas::Host::{self, Codex, Copilot, Gemini};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A project with one correct script, `hooks/guard.sh`.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        project.write("hooks/guard.sh", "#!/bin/sh\n", 0o755);
        project
    }

    fn write(&self, name: &str, text: &str, mode: u32) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
        path
    }

    fn source(&self, name: &str, text: &str) -> Source {
        Source::Config(self.write(name, text, 0o644))
    }

    fn load(&self, host: Host, text: &str) -> Loaded {
        lint::load(host, &self.source(file_of(host), text)).unwrap()
    }
}

fn file_of(host: Host) -> &'static str {
    let others = [
        (Codex, ".codex/hooks.json"),
        (Gemini, ".gemini/settings.json"),
        (Copilot, ".github/hooks/demo.json"),
    ];
    others
        .iter()
        .find(|(other, _)| *other == host)
        .map_or(".claude/settings.json", |(_, file)| file)
}

fn ids(loaded: &Loaded) -> String {
    loaded.findings.iter().map(|finding| finding.check.id).collect::<Vec<_>>().join(" ")
}

fn lines(loaded: &Loaded) -> Vec<usize> {
    loaded.findings.iter().map(|finding| finding.location.as_ref().unwrap().line).collect()
}

fn config(event: &str, matcher: &str, command: &str) -> Value {
    json!({ "hooks": { event: [{ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] }] } })
}
