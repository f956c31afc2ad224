//! The workflow handlers and the presets, through the executable.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

#[path = "../support/mod.rs"]
mod support;

mod actions;
mod changes;
mod checks;
mod cli;
mod context;
mod conventions;
mod engine;
mod formatters;
mod gates;
mod hooks;
mod identity;
mod init;
mod learnings;
mod real_agents;
mod recipes;
mod refusals;
mod research;
mod rooms;
mod scopes;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use support::{Answer, World, eventually};

const HOUR: Duration = Duration::from_hours(1);

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in: {text}");
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "`{part}` is in: {text}");
}

impl World {
    /// A repository with no commit, in which `init --preset` has run.
    fn preset(name: &str) -> Self {
        let world = Self::without_git();
        world.git(&["init", "-q", "-b", "main"]);
        world.output(&["init", "--preset", name]);
        world
    }

    fn configured(config: &str) -> Self {
        let world = Self::new();
        world.project_config(config);
        world
    }

    fn edit_config(&self, from: &str, to: &str) {
        let config = self.read(".hookwright.toml");
        assert_has(&config, from);
        self.project_config(&config.replace(from, to));
    }

    fn script(&self, path: impl AsRef<Path>, body: &str) -> PathBuf {
        let path = self.write(path, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    /// A program for `send_with_fakes` that records its arguments, and the file it records them in.
    fn fake(&self, name: &str) -> PathBuf {
        let record = self.home.join(format!("{name}.args"));
        let body =
            format!("printf '%s\\n' \"$@\" > '{0}.new' && mv '{0}.new' '{0}'", record.display());
        self.script(self.home.join("bin").join(name), &body);
        record
    }

    fn send_with_fakes(&self, event: &str, fields: Value) -> Answer {
        let path = format!("{}/bin:{}", self.home.display(), std::env::var("PATH").unwrap());
        let mut hook = self.cli(&["hook", "--host", "claude-code", "--event", event]);
        Answer::of(hook.env("PATH", path).write_stdin(self.payload(event, fields).to_string()))
    }

    fn age(&self, path: impl AsRef<Path>, age: Duration) {
        let file = std::fs::File::open(self.project.join(path)).unwrap();
        file.set_modified(SystemTime::now() - age).unwrap();
    }

    /// A file written as this agent writes one, and the answer to the event after.
    fn writes_as(&self, host: &str, path: &str, content: &str) -> Answer {
        if host != "codex" {
            return self.agent_writes(path, content);
        }
        let patch = format!("*** Begin Patch\n*** Add File: {path}\n+{content}\n*** End Patch");
        let call = json!({ "tool_name": "apply_patch", "tool_input": { "command": patch } });
        self.send_as(host, "PreToolUse", call.clone());
        self.write(path, content);
        self.send_as(host, "PostToolUse", call)
    }
}

fn bash(command: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_input": { "command": command } })
}

/// Asks about each command, and names those that do not get the verdict.
#[track_caller]
fn assert_verdicts(world: &World, verdict: &str, commands: &[&str]) {
    let wrong: Vec<_> =
        commands.iter().filter(|command| world.shell(command).verdict() != verdict).collect();
    assert!(wrong.is_empty(), "not {verdict:?}: {wrong:#?}");
}
