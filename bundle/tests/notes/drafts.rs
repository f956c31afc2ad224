use serde_json::json;

use crate::support::{BINARY, World};
use crate::{LEARNINGS, assert_has, configured};

#[test]
fn row_66_a_captured_note_is_said_to_await_review() {
    let world = configured(LEARNINGS);
    let answer = world.agent_writes("mage/retries.md", "# Retries\n");
    assert_has(answer.context(), &["mage/retries.md is a draft and awaits review", "Ask the user"]);
    for settled in ["mage/notes/retries.md", "mage/AGENTS.md"] {
        assert_eq!(world.agent_writes(settled, "# Retries\n").context(), "");
    }
}

#[test]
fn a_new_note_is_redirected_to_the_drafts() {
    let world = configured(LEARNINGS);
    let native = world.home.join(".claude/projects/p/memory");
    let token = format!("ghp_{}", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");
    let answer =
        world.before("Write", json!({ "file_path": native.join("ci.md"), "content": token }));
    let input = &answer.0["hookSpecificOutput"]["updatedInput"];
    assert_eq!(input["file_path"], json!(world.project.join("mage/.mage/staging/ci.md")));
    assert!(!input.to_string().contains(&token) && answer.verdict().is_empty());
    let index =
        world.before("Write", json!({ "file_path": native.join("MEMORY.md"), "content": "" }));
    assert_eq!(index.context(), "");

    let patch =
        format!("*** Begin Patch\n*** Add File: {}/ci.md\n+x\n*** End Patch", native.display());
    let call = json!({ "tool_name": "apply_patch", "tool_input": { "command": patch } });
    assert_has(world.send_as("codex", "PreToolUse", call).reason(), &["mage/.mage/staging/ci.md"]);
}

#[test]
fn a_lesson_is_staged_groomed_and_graduated() {
    let world = configured(LEARNINGS);
    let draft = "mage/.mage/staging/größe-no-retries.md";
    let mut stage = world.cli(&["notes", "stage", "Größe: \"no\" retries", "--tag", "ci"]);
    stage
        .write_stdin("See [it](../../../README.md#top).\n")
        .assert()
        .success()
        .stdout(format!("{draft}\n"));
    assert_has(&world.output(&["notes", "stage", "Größe no retries", "Other"]), &["retries-2.md"]);
    world.write(
        "mage/notes/ci.md",
        "[x]: ../.mage/staging/größe-no-retries.md\r\n\r\n[x] `[y](z.md)`\r\n",
    );

    world.output(&["notes", "groom", draft]);
    let note = "mage/notes/größe-no-retries.md";
    assert_has(
        &world.read(note),
        &["title: \"Größe: \\\"no\\\" retries\"", "[it](../../README.md#top)"],
    );
    assert_eq!(
        world.read("mage/notes/ci.md"),
        "[x]: größe-no-retries.md\r\n\r\n[x] `[y](z.md)`\r\n"
    );
    assert_eq!(world.items("draft").len(), 1);

    for session in ["a", "a", "b", "c", "d", "e"] {
        world.start("startup");
        assert!(world.items("graduate").is_empty(), "{session}");
        let input = json!({ "file_path": world.project.join(note) });
        world.send(
            "PostToolUse",
            json!({ "session_id": session, "tool_name": "Read", "tool_input": input }),
        );
    }
    world.start("startup");
    world.output(&["inbox", "accept", &world.items("graduate")[0]]);
    let skill = world.read(".claude/skills/größe-no-retries/SKILL.md");
    assert_has(&skill, &["name: \"größe-no-retries\"", "[it](../../../README.md#top)"]);
    assert_has(&world.failure(&["notes", "graduate", note]), &["exists"]);
}

#[test]
fn grooming_never_replaces_a_note_or_leaves_the_folder() {
    let world = configured(LEARNINGS);
    world.write("mage/a.md", "Draft");
    world.write("mage/notes/a.md", "Note");
    assert_has(&world.failure(&["notes", "groom", "mage/a.md"]), &["mage/notes/a.md", "exists"]);
    world.cli(&["notes", "groom", "mage/a.md", "--to", "../src"]).assert().failure();
    assert_eq!([world.read("mage/a.md"), world.read("mage/notes/a.md")], ["Draft", "Note"]);
}

/// Runs a subcommand that can write no file of more than a few kilobytes.
fn fails_short_of_space(world: &World, args: &str) {
    let script = format!("ulimit -f 8; exec \"$0\" {args}");
    let run = world.command("sh").args(["-c", &script, BINARY]).output().unwrap();
    assert_has(&String::from_utf8_lossy(&run.stderr), &["too large"]);
}

#[test]
fn grooming_that_was_cut_short_can_be_run_again() {
    let world = configured(LEARNINGS);
    world.write("mage/a.md", "# A\n");
    world.write("mage/notes/b.md", format!("[a](../a.md)\n{}", "text\n".repeat(9000)));
    fails_short_of_space(&world, "notes groom mage/a.md");
    assert_eq!(world.text("mage/a.md"), "# A\n");
    world.output(&["notes", "groom", "mage/a.md"]);
    assert_eq!([world.text("mage/a.md"), world.text("mage/notes/a.md")], ["", "# A\n"]);
    assert!(world.text("mage/notes/b.md").starts_with("[a](a.md)"));
}

#[test]
fn a_note_that_could_not_be_written_is_flattened_the_next_time() {
    let world = configured(LEARNINGS);
    let body = "text\n".repeat(9000);
    world.write("mage/notes/a.md", format!("---\nmetadata:\n  kind: tip\n---\n{body}"));
    fails_short_of_space(&world, "notes flatten");
    world.output(&["notes", "flatten"]);
    assert!(world.text("mage/notes/a.md").starts_with("---\nkind: tip\n"));
}

#[test]
fn drafts_of_one_title_that_are_staged_at_once_are_all_kept() {
    let world = configured(LEARNINGS);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| world.output(&["notes", "stage", "Same", "Text."]));
        }
    });
    assert_eq!(world.items("draft").len(), 8);
}
