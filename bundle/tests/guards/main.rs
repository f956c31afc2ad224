//! The rule families, the write and data guards and allow, driven through the executable.
#![allow(clippy::unwrap_used)]

mod allow;
mod data;
mod policy;
mod real_agents;
mod rules;
#[path = "../support/mod.rs"]
mod support;
mod writes;

use std::path::Path;

use serde_json::json;
use support::{Answer, World};

/// Made here, so that the repository holds nothing like a secret.
fn token() -> String {
    format!("{}_{}", "ghp", "Zq8Lm3Xv7".repeat(4))
}

fn code_in(reason: &str) -> &str {
    &reason.rsplit_once(" allow ").unwrap().1[..8]
}

impl World {
    fn asks_to_write(&self, path: impl AsRef<Path>, content: &str) -> Answer {
        self.before("Write", json!({ "file_path": self.project.join(path), "content": content }))
    }

    fn codex(&self, tool: &str, command: &str) -> Answer {
        self.send_as(
            "codex",
            "PreToolUse",
            json!({ "tool_name": tool, "tool_input": { "command": command } }),
        )
    }

    #[track_caller]
    fn expect(&self, verdict: &str, commands: &[&str]) {
        let answers = commands.iter().map(|command| (command, self.shell(command)));
        let wrong: Vec<_> = answers.filter(|(_, answer)| answer.verdict() != verdict).collect();
        assert!(wrong.is_empty(), "expected {verdict:?}: {wrong:#?}");
    }

    fn break_state(&self) {
        self.write(self.state(), "a file where the folder should be");
    }
}
