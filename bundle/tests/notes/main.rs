//! Notes, links, jobs and the inbox, through the executable.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

#[path = "../support/mod.rs"]
mod support;
#[path = "../memory/tiny_model.rs"]
mod tiny_model;

mod drafts;
mod inbox;
mod jobs;
mod links;
mod real_agents;
mod saved;
mod upkeep;

use serde_json::{Value, json};
use support::{Answer, World, eventually};

const ROOMS: &str = include_str!("../../presets/rooms-notes.toml");
const LEARNINGS: &str = include_str!("../../presets/learnings-notes.toml");

fn configured(config: &str) -> World {
    let world = World::new();
    world.project_config(config);
    world
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

impl World {
    /// Empty if there is no such file.
    fn text(&self, path: &str) -> String {
        std::fs::read_to_string(self.project.join(path)).unwrap_or_default()
    }

    fn start_as(&self, session: &str, source: &str) -> Answer {
        self.send("SessionStart", json!({ "session_id": session, "source": source }))
    }

    /// The ids of the open items of one kind.
    fn items(&self, kind: &str) -> Vec<String> {
        let all: Vec<Value> = serde_json::from_str(&self.output(&["inbox", "--json"])).unwrap();
        let of_kind = all.iter().filter(|item| item["kind"] == kind);
        of_kind.map(|item| item["id"].as_str().unwrap().to_owned()).collect()
    }

    fn drain(&self) {
        eventually(|| !self.output(&["inbox"]).contains("In the queue"));
    }

    /// What a subcommand that exits 1 prints, on either stream.
    fn failure(&self, args: &[&str]) -> String {
        let output = self.cli(args).assert().code(1).get_output().clone();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    }
}
