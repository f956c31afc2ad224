//! `check` and the commands around it, as a hook's author uses them.
#![allow(clippy::unwrap_used)]

mod cases;
mod discovery;
mod examples;
mod faults;
mod isolation;
mod real_agents;
mod reference;
mod reports;
mod scripts;
mod targets;

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Output;

use serde_json::Value;
use tempfile::TempDir;

const GUARD: &str = "#!/bin/sh\nif grep -q 'rm -rf'; then echo 'Use the trash.' >&2; exit 2; fi\n";

/// An author's folder, which is also their home.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, text: &str) -> &Self {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    fn command(&self, line: &str) -> assert_cmd::Command {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_hookwright-conformance"));
        command.args(shlex::split(line).unwrap()).current_dir(self.path());
        command.env("HOME", self.path().join("home")).env("DESK_SECRET", "hunter2");
        command
    }

    fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// The JSON report, after making sure that the exit code agrees with it.
    fn check(&self, line: &str) -> Value {
        let output = self.run(&format!("check --format json --budget 60000 {line}"));
        let report: Value =
            serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        assert_eq!(output.status.code(), Some((report["passed"] == false).into()));
        report
    }

    /// What it says when it cannot do its job.
    fn refusal(&self, line: &str) -> String {
        let output = self.run(line);
        assert_eq!(output.status.code(), Some(2), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}

fn ids(report: &Value) -> Vec<&str> {
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["check"].as_str().unwrap())
        .collect()
}

#[track_caller]
fn assert_clean(report: &Value) {
    assert!(ids(report).is_empty(), "{report:#}");
}
