//! A slow git, a kill, a full disk and a damaged store lose nothing that was saved.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::support::{Answer, BINARY, World};
use crate::{OPAQUE, assert_has};

impl World {
    /// Sends an event to a hook that a shell starts after `setup`.
    fn send_after(&self, setup: &str, event: &str) -> Answer {
        let mut hook = assert_cmd::Command::from_std(self.command("sh"));
        hook.args([
            "-c",
            &format!("{setup}; exec \"$0\" hook --host claude-code --event {event}"),
            BINARY,
        ]);
        Answer::of(hook.write_stdin(self.opaque_event(event)))
    }

    fn opaque_event(&self, event: &str) -> String {
        self.payload(event, json!({ "tool_name": "Bash", "tool_input": { "command": OPAQUE } }))
            .to_string()
    }

    fn store_file(&self, name: &str) -> std::path::PathBuf {
        self.state_files().find(|path| path.ends_with(name)).unwrap()
    }
}

#[test]
fn with_a_git_that_hangs_or_fails_every_file_is_copied() {
    for body in ["exec sleep 60", "exit 128"] {
        let world = World::new();
        world.sh(&format!("mkdir ../bin; printf '#!/bin/sh\\n{body}\\n' > ../bin/git; chmod +x ../bin/git; echo notes > notes.md"));
        let before = world.disk();
        assert_eq!(world.send_after("PATH=$HOME/bin:$PATH", "PreToolUse").verdict(), "");
        world.sh("rm notes.md README.md");
        assert_has(world.send_after("PATH=$HOME/bin:$PATH", "PostToolUse").context(), "notes.md");
        world.output(&["undo", "turn"]);
        assert_eq!(world.disk(), before);
    }
}

#[test]
fn a_hook_killed_at_any_moment_loses_nothing() {
    let world = World::dirty();
    world.turn("First.", "rm notes.md");
    for round in 0..12 {
        for number in 0..60 {
            world.write(
                format!("work/{}/{number}", number % 6),
                format!("{round} {number}\n").repeat(number * 300),
            );
        }
        let mut hook = world.command(BINARY);
        hook.args(["hook", "--host", "claude-code"]).stdin(Stdio::piped()).stdout(Stdio::null());
        let mut hook = hook.spawn().unwrap();
        let prompt = world.payload("UserPromptSubmit", json!({ "prompt": "Go." }));
        hook.stdin.take().unwrap().write_all(prompt.to_string().as_bytes()).unwrap();
        std::thread::sleep(Duration::from_millis(2 + round * round * 2));
        hook.kill().unwrap();
        hook.wait().unwrap();
    }
    let before = world.disk();
    world.prompt("Second.");
    world.settle();
    world.program_runs("rm -r work");
    world.output(&["undo", "turn"]);
    assert_eq!(world.disk(), before);
    world.output(&["undo", "turn"]);
    assert_eq!(world.read("notes.md"), "notes\n");
}

#[test]
fn a_full_disk_is_reported_and_costs_nothing_that_was_saved() {
    // Each limit, in blocks of 512 bytes, makes a different write fail.
    for blocks in [0, 1, 3, 20] {
        let world = World::dirty();
        world.turn("First.", "rm notes.md");
        world.sh("head -c 30000 /dev/urandom > new.bin");
        let full = format!("ulimit -f {blocks}");
        let answer = world.send_after(&full, "PreToolUse");
        assert!(
            answer.verdict().is_empty() && (blocks == 0 || answer.notice().contains("undo failed")),
            "{answer:?}"
        );
        let before = world.disk();
        world.turn("Second.", "rm new.bin .env");
        world.output(&["undo", "turn"]);
        assert_eq!(world.disk(), before);
        world.output(&["undo", "turn"]);
        assert_eq!(world.read("notes.md"), "notes\n");
    }
}

#[test]
fn a_loss_is_told_and_undone_even_if_the_disk_filled_up_during_the_call() {
    let world = World::dirty();
    world.prompt("Go.");
    world.shell(OPAQUE);
    world.sh("rm notes.md");
    assert_has(world.send_after("ulimit -f 0", "PostToolUse").context(), "deleted notes.md");
    // One block is too little for the store, but enough for the file.
    world.sh(&format!("ulimit -f 1; {BINARY} undo turn | grep 'could not be recorded'"));
    assert_eq!(world.read("notes.md"), "notes\n");
}

#[test]
fn a_damaged_table_is_rebuilt_and_the_turns_survive() {
    for damage in [&b""[..], &[0xff; 64], &[7; 5000]] {
        let world = World::dirty();
        world.turn("First.", "rm notes.md");
        std::fs::write(world.store_file("table-1"), damage).unwrap();
        world.turn("Second.", "rm .env");
        world.output(&["undo", "turn"]);
        assert!(world.has(".env") && !world.has("notes.md") && world.has("src/b.txt"));
        world.output(&["undo", "turn"]);
        assert_eq!(world.read("notes.md"), "notes\n");
    }
}

#[test]
fn a_damaged_copy_costs_only_its_own_file() {
    let world = World::dirty();
    world.write("long.md", "0123456789abcdefghij");
    world.turn("Go.", "rm notes.md long.md");
    let pack = world.store_file("pack-1");
    let mut bytes = std::fs::read(&pack).unwrap();
    let place = bytes.windows(5).position(|part| part == b"01234").unwrap();
    bytes[place] = b'X';
    std::fs::write(pack, bytes).unwrap();
    world
        .cli(&["undo", "turn"])
        .assert()
        .failure()
        .stdout(predicates::str::contains("long.md: the saved copy is damaged"));
    assert!(world.has("notes.md") && !world.has("long.md"));
}

#[test]
fn a_sandbox_can_ask_only_for_the_few_commands_and_only_in_the_project() {
    let world = World::dirty();
    world.sh("echo outside > ../outside.md");
    world.call("rm ../outside.md", "rm ../outside.md");
    world.turn("Go.", "rm notes.md");
    let relayed = |args: &[&str]| {
        let mut command = world.cli(args);
        command.env("HOOKWRIGHT_RELAYED_IN", &world.project).assert()
    };
    relayed(&["trust"]).failure();
    relayed(&["memory", "forget", "--all"]).failure();
    relayed(&["undo", "restore", "1"])
        .failure()
        .stderr(predicates::str::contains("outside the project"));
    relayed(&["notes", "--folder", "../elsewhere", "stage", "Title", "Text"])
        .failure()
        .stderr(predicates::str::contains("outside the project"));
    relayed(&["undo", "turn"]).success();
}
