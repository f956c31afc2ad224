use serde_json::json;

use crate::journal::fail;
use crate::support::World;

fn compact(world: &World) -> String {
    assert!(world.send("PreCompact", json!({ "trigger": "auto" })).0.is_null());
    world.start("compact").context().to_owned()
}

fn work(world: &World) {
    world.prompt("Move the billing code to the new client");
    world.agent_writes("src/billing.rs", "new");
    fail(world, "cargo test billing", "Exit code 101\nassertion failed");
    fail(world, "cargo test billing", "Exit code 101\nassertion failed");
    world.after(
        "Bash",
        json!({ "command": "cd api && curl https://example.com/status" }),
        json!({}),
    );
    world.after("Bash", json!({ "command": "ls curl" }), json!({}));
    world.prompt("<task-notification>Don't stop</task-notification>");
    world.prompt("No, keep the old retry limit");
}

#[test]
fn row_10_11_goal_changed_and_pinned_files_survive_compaction() {
    let world = World::new();
    let goal = "[[label]]\nname = 'migrate'\ngroup = 'goal'\nwords = 'move'";
    world.user_config(&format!("carry_over.pin = ['PLAN.md', 'missing.md']\n{goal}"));
    world.write("PLAN.md", "\u{feff}Step 2 of 5\r\n");
    work(&world);
    let context = compact(&world);
    for expected in
        ["Move the billing code", "labelled: migrate", "- src/billing.rs", "PLAN.md:\nStep 2 of 5"]
    {
        assert!(context.contains(expected), "{expected} in {context}");
    }
}

#[test]
fn row_56_the_digest_covers_one_chapter_and_only_the_persons_corrections() {
    let world = World::new();
    work(&world);
    let first = compact(&world);
    for expected in
        ["assertion failed (2 times)", "curl https://example.com", "- No, keep the old retry"]
    {
        assert!(first.contains(expected), "{expected} in {first}");
    }
    assert!(!first.contains("task-notification") && !first.contains("ls curl"), "{first}");
    fail(&world, "make docs", "no rule");
    let second = compact(&world);
    assert!(second.contains("make docs") && second.contains("src/billing.rs"), "{second}");
    assert!(!second.contains("assertion failed"), "{second}");
}

#[test]
fn nothing_is_restored_after_clear_or_in_another_session() {
    let world = World::new();
    world.user_config("memory.hint = false");
    work(&world);
    world.send("PreCompact", json!({ "trigger": "manual" }));
    assert_eq!(world.start("clear").context(), "");
    assert_eq!(
        world.send("SessionStart", json!({ "session_id": "other", "source": "compact" })).context(),
        ""
    );
}

#[test]
fn a_huge_pinned_file_crowds_out_nothing() {
    let world = World::new();
    world.user_config("carry_over.pin = ['PLAN.md']");
    world.write("PLAN.md", "étape ".repeat(50_000));
    work(&world);
    let context = compact(&world);
    assert!(context.len() < 8000 && context.contains("étape") && context.contains("curl https://"));
}

#[test]
fn the_next_prompt_stands_in_where_no_event_follows_a_compaction() {
    let world = World::new();
    let prompt = |text: &str| {
        world.send_as("copilot", "UserPromptSubmit", json!({ "prompt": text })).context().to_owned()
    };
    prompt("Move the billing code to the new client");
    world.send_as("copilot", "PreCompact", json!({ "trigger": "manual" }));
    assert!(prompt("go on").contains("Move the billing code"));
    assert_eq!(prompt("go on"), "");
}

#[test]
fn with_the_journal_off_the_transcript_and_git_stand_in_and_nothing_is_stored() {
    let world = World::new();
    world.user_config("journal.enabled = false\nmemory.enabled = false");
    let hour_ago = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1);
    let earlier = std::fs::File::create(world.project.join("earlier.txt")).unwrap();
    earlier.set_modified(std::time::UNIX_EPOCH).unwrap();
    world.write("src/billing.rs", "new");
    let said = |text: &str| json!({ "type": "user", "timestamp": hour_ago, "message": { "content": text } });
    let boundary = json!({ "type": "system", "subtype": "compact_boundary" });
    let lines = [
        said("Move the billing code to the new client"),
        said("No, not that file"),
        boundary.clone(),
        json!({ "type": "progress", "padding": "x".repeat(3 << 20) }),
        said("No, keep the old retry limit"),
        said("Now update the changelog"),
        boundary,
    ];
    world.write("../transcript.jsonl", lines.map(|line| format!("{line}\n")).concat());
    let context = compact(&world);
    let sections: Vec<&str> = context.split("\n\n").skip(1).collect();
    let expected = [
        "Goal, as first asked: Move the billing code to the new client",
        "Latest request: Now update the changelog",
        "Files changed (1, newest first):\n- src/billing.rs",
        "The user's corrections (1, newest first):\n- No, keep the old retry limit",
    ];
    assert_eq!(sections, expected);
    let holds_it = |file| std::fs::read_to_string(file).is_ok_and(|text| text.contains("billing"));
    assert!(!world.state_files().any(holds_it));
}
