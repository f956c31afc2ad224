//! `undo turn` and `undo redo`: which turn, and whose changes.

use serde_json::json;

use crate::support::World;
use crate::{OPAQUE, assert_has};

#[test]
fn each_undo_goes_one_turn_further_back_and_skips_those_that_changed_nothing() {
    let world = World::dirty();
    let first = world.disk();
    world.turn("Remove the notes.", "rm notes.md");
    let second = world.disk();
    world.turn("Change b.", "echo changed > src/b.txt");
    world.turn(
        "Build it.",
        "mkdir -p dist node_modules; echo x > node_modules/x; touch src/c.txt; rmdir dist",
    );
    world.sh("rm -r node_modules");
    let listed = world.output(&["undo"]);
    assert!(
        listed.find("Change b.").unwrap() < listed.find("Remove the notes.").unwrap()
            && !listed.contains("Build"),
        "{listed}"
    );
    assert_has(&world.output(&["undo", "diff"]), "-changed\n+b\n");
    assert_has(&world.output(&["undo", "diff", "t1"]), "+notes\n");
    for state in [second, first] {
        world.output(&["undo", "turn"]);
        assert_eq!(world.disk(), state);
    }
    world
        .cli(&["undo", "turn"])
        .assert()
        .failure()
        .stderr(predicates::str::contains("no turn is left"));
    assert_has(world.prompt("Go on.").context(), "have been undone, among them notes.md.");
}

#[test]
fn what_the_person_changed_afterwards_stays_and_a_file_that_both_changed_is_named() {
    let world = World::dirty();
    world.turn("Go.", "rm notes.md; echo x > src/b.txt; mkdir new; echo x > new/x");
    world.sh("echo later > src/c.txt; echo mine >> src/b.txt; echo mine > new/mine");
    assert_has(&world.output(&["undo", "turn"]), "Left src/b.txt");
    assert_eq!(
        ["notes.md", "src/b.txt", "src/c.txt", "new/mine"].map(|path| world.read(path)),
        ["notes\n", "x\nmine\n", "later\n", "mine\n"]
    );
    assert!(!world.has("new/x"));
    world.output(&["undo", "restore", "t1", "src/b.txt"]);
    assert_eq!(world.read("src/b.txt"), "b\n");
}

#[test]
fn what_the_person_saved_a_moment_before_the_call_is_what_comes_back() {
    let world = World::dirty();
    world.prompt("Go.");
    world.agent_writes("notes.md", "agent\n");
    world.sh("echo fresh > notes.md; echo fresh > src/c.txt");
    world.program_runs("rm notes.md");
    world.stop("Done.");
    assert_has(&world.output(&["undo", "turn"]), "notes.md, as you had it");
    assert_eq!([world.read("notes.md"), world.read("src/c.txt")], ["fresh\n"; 2]);
}

#[test]
fn an_interrupted_turn_is_undone() {
    let world = World::dirty();
    let before = world.disk();
    world.prompt("Go on for ever.");
    world.shell(OPAQUE);
    world.sh("rm notes.md; echo x > src/b.txt; echo x > new.txt");
    assert_has(&world.output(&["undo"]), "Go on for ever.");
    assert_has(world.prompt("Stop!").context(), "deleted notes.md");
    world.output(&["undo", "turn"]);
    assert_eq!(world.disk(), before);
}

#[test]
fn edits_after_a_refused_call_are_the_persons() {
    let world = World::dirty();
    world.prompt("Go.");
    assert_eq!(world.shell("git reset --hard").verdict(), "ask");
    world.sh("echo more >> notes.md; echo x > new.txt");
    world.prompt("No.");
    world.cli(&["undo", "turn"]).assert().failure();
}

#[test]
fn a_file_that_was_moved_in_from_outside_is_not_removed() {
    let world = World::dirty();
    world.sh("echo only copy > ../photo.jpg; sleep 0.05");
    world.turn("Go.", "mv ../photo.jpg .; echo x > new.txt");
    world.output(&["undo", "turn"]);
    assert!(world.has("photo.jpg") && !world.has("new.txt"));
}

#[test]
fn git_is_left_as_it_is_and_a_commit_is_mentioned() {
    let world = World::dirty();
    let before = world.disk();
    world.turn("Commit it.", "echo x > src/b.txt; git commit -qam all");
    let repository = || {
        let walk = walkdir::WalkDir::new(world.project.join(".git"))
            .sort_by_file_name()
            .into_iter()
            .flatten();
        walk.map(|entry| {
            (entry.path().symlink_metadata().unwrap().modified().unwrap(), entry.into_path())
        })
        .collect::<Vec<_>>()
    };
    let untouched = repository();
    assert_has(&world.output(&["undo", "turn"]), "The turn committed");
    world.turn("Look.", "true");
    assert_eq!((world.disk(), repository()), (before, untouched));
}

#[test]
fn it_is_per_worktree_and_follows_a_rename() {
    let mut world = World::dirty();
    world.git(&["worktree", "add", "-q", "../tree"]);
    let told = world.turn("Go.", "rm notes.md .env");
    let main = std::mem::replace(&mut world.project, world.home.join("tree"));
    world.turn("Go there.", "echo x > src/b.txt");
    world.project = world.home.join("renamed");
    std::fs::rename(&main, &world.project).unwrap();
    world.output(&[&crate::quoted_command(told.context())[..], &[".env"]].concat());
    world.output(&["undo", "turn"]);
    assert_eq!(
        [world.read("notes.md"), world.read(".env"), world.read("../tree/src/b.txt")],
        ["notes\n", "A=1\n", "x\n"]
    );
    assert!(!main.exists());
}

#[test]
fn another_live_session_is_warned_of_and_keeps_its_changes() {
    let world = World::dirty();
    let other = |event: &str| {
        let call = json!({ "session_id": "other", "tool_name": "Write", "tool_input": { "file_path": "theirs.md", "content": "x" }, "reason": "other" });
        world.send(event, call)
    };
    world.prompt("Go.");
    world.shell(OPAQUE);
    other("PreToolUse");
    world.sh("echo x > theirs.md");
    other("PostToolUse");
    world.sh("rm notes.md");
    world.after("Bash", json!({ "command": OPAQUE }), json!({}));
    assert_has(&world.output(&["undo", "turn"]), "Another session");
    assert!(world.has("notes.md") && world.has("theirs.md"));
    other("SessionEnd");
    assert!(!world.output(&["undo", "redo"]).contains("Another session"));
}

#[test]
fn the_model_can_undo_its_own_turn_and_go_on() {
    let world = World::dirty();
    world.prompt("Go.");
    world.program_runs("rm notes.md");
    let undo = format!("{} undo turn", crate::support::BINARY);
    let (before, after) = world.call(&undo, &undo);
    assert_eq!((before.verdict(), after.context()), ("", ""));
    assert_eq!(world.shell("rm notes.md").verdict(), "ask");
    world.agent_writes("second.md", "try");
    world.output(&["undo", "turn"]);
    assert!(world.has("notes.md") && !world.has("second.md"));
}

#[test]
fn the_person_can_type_it_in_the_chat() {
    let world = World::dirty();
    world.turn("Go.", "rm notes.md");
    assert_eq!(world.prompt("Could you undo turn signals in the UI?").verdict(), "");
    let answer = world.prompt("Undo turn.");
    assert_eq!((answer.verdict(), &answer.0["continue"]), ("", &json!(false)));
    assert_has(answer.0["stopReason"].as_str().unwrap(), "Restored notes.md");
    let redo = json!({ "prompt": "hookwright undo redo" });
    assert_eq!(world.send_as("codex", "UserPromptSubmit", redo).verdict(), "block");
    assert!(!world.has("notes.md"));
}

#[test]
fn a_rules_formatter_is_part_of_the_turn() {
    let world = World::dirty();
    world.project_config(
        "[[action]]\non = 'edit'\nrun = ['sh', '-c', 'echo formatted >> \"$0\"', '{path}']",
    );
    world.prompt("Go.");
    world.agent_writes("src/b.txt", "new\n");
    assert_eq!(world.read("src/b.txt"), "new\nformatted\n");
    world.stop("Done.");
    world.output(&["undo", "turn"]);
    assert_eq!(world.read("src/b.txt"), "b\n");
}

#[test]
fn so_is_another_hooks_formatter() {
    let world = World::dirty();
    let before = world.disk();
    world.prompt("Go.");
    for (written, formatted) in
        [("let a='x'", "let a = \"x\";\n"), ("let b=[1,2]", "let b = [1, 2];\n")]
    {
        world.agent_writes("src/b.txt", written);
        world.write("src/b.txt", formatted);
    }
    world.stop("Done.");
    world.output(&["undo", "turn"]);
    assert_eq!(world.disk(), before);
}

#[test]
fn a_session_in_a_nested_worktree_keeps_its_changes() {
    let world = World::dirty();
    world.git(&["worktree", "add", "-q", "trees/one"]);
    world.send("SessionStart", json!({ "session_id": "other", "cwd": world.project.join("trees/one"), "source": "startup" }));
    world.turn("Go.", "rm notes.md; echo theirs > trees/one/src/b.txt");
    world.output(&["undo", "turn"]);
    assert_eq!(
        [world.read("notes.md"), world.read("trees/one/src/b.txt")],
        ["notes\n", "theirs\n"]
    );
}

#[test]
fn a_call_whose_start_was_missed_is_still_part_of_the_turn() {
    let world = World::dirty();
    let before = world.disk();
    world.prompt("Go.");
    world.sh("rm notes.md; echo x > new.txt");
    assert_has(world.after("Bash", json!({ "command": OPAQUE }), json!({})).context(), "notes.md");
    world.output(&["undo", "turn"]);
    assert_eq!(world.disk(), before);
}

#[test]
fn a_read_only_call_never_opens_the_store() {
    let world = World::new();
    world.call("git status && ls | wc -l", "true");
    world.before("Read", json!({ "file_path": "README.md" }));
    assert!(!world.state_paths().any(|path| path.ends_with("checkpoints")));
}
