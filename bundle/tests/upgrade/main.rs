//! What the first release stored must open whole in every later one.
//!
//! `version-1/` is what commit 1ad7568 wrote in one short session with `config.toml`, after `install`
//! for four agents. Never edit it: a new format gets a folder of its own.

#[path = "../support/mod.rs"]
mod support;
mod version_1;

use serde_json::{Value, json};
use support::eventually;
use version_1::{SETTINGS, world};

#[test]
fn facts_and_messages_are_all_there() {
    let world = world();
    assert!(world.output(&["memory", "facts"]).contains("Deploy on Tuesdays"));
    let export = world.output(&["memory", "export"]);
    for text in ["Billing must use advisory locks.", "Billing now takes an advisory lock."] {
        assert!(export.contains(text), "{export}");
    }
    assert!(world.output(&["memory", "search", "advisory locks"]).contains("Billing must use"));
}

#[test]
fn the_journal_has_every_entry() {
    let world = world();
    let log = world.output(&["log", "--json"]);
    let entries: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let events: Vec<&Value> = entries.iter().map(|entry| &entry["event"]).collect();
    assert_eq!(events, ["start", "prompt", "call", "call", "result", "stop", "end"]);
    assert_eq!(entries[2]["verdict"], "ask");
    world.cli(&["log", "--check"]).assert().code(1);
}

#[test]
fn a_snapshot_is_listed_and_restores() {
    let world = world();
    world.start("startup");
    assert!(world.output(&["undo", "list"]).contains("before rm notes.md"));
    world.output(&["undo", "restore", "1"]);
    assert_eq!(world.read("notes.md"), "My own notes.\n");
}

#[test]
fn the_config_is_still_trusted_and_a_rule_that_has_fired_stays_quiet() {
    let world = world();
    let start = world.start("startup");
    assert!(start.context().contains("House rules."), "{start:?}");
    assert!(start.context().contains("Deploy on Tuesdays"), "{start:?}");
    let prompt = world.prompt("Make the footer blue.");
    assert!(!prompt.context().contains("Said only once."), "{prompt:?}");
}

#[test]
fn a_failed_job_is_in_the_inbox_and_a_held_one_runs() {
    let world = world();
    assert!(world.output(&["inbox"]).contains("job \"broken\" gave up"));
    world.send("PreCompact", json!({ "trigger": "auto" }));
    eventually(|| world.project.join("report.txt").exists());
}

#[test]
fn installed_entries_are_replaced_in_place_and_can_be_removed() {
    let world = world();
    for (host, file) in SETTINGS {
        let mut install = world.cli(&["install", "--host", host]);
        install.env("PATH", "/usr/bin:/bin").assert().success();
        let settings: Value = serde_json::from_str(&world.read(world.home.join(file))).unwrap();
        for (event, entries) in settings["hooks"].as_object().unwrap() {
            assert_eq!(entries.as_array().unwrap().len(), 1, "{host} {event}");
        }
    }
    world.cli(&["uninstall"]).env("PATH", "/usr/bin:/bin").assert().success();
    assert_eq!(world.read(world.home.join(SETTINGS[0].1)), "{ \"model\": \"opus\" }\n");
    for (_, file) in &SETTINGS[1..] {
        assert!(!world.home.join(file).exists(), "{file}");
    }
}
