//! The `learnings` preset's loop: digest, stage, groom.

use super::*;

/// A chapter with a correction in it, and what the model is told once it has closed.
fn close_chapter(world: &World) -> String {
    world.prompt("Fix the flaky retry test");
    world.prompt("No, use ava instead of jest");
    world.send("PreCompact", json!({ "trigger": "auto" }));
    world.start("compact").context().to_owned()
}

#[test]
fn row_56_the_digest_asks_for_lessons_in_the_words_of_the_autonomy_level() {
    for (level, mandate) in [
        ("operator", "leave it to the user"),
        ("approver", "File the clear ones"),
        ("overseer", "Graduate the notes"),
    ] {
        let world = World::preset("learnings");
        world.edit_config("autonomy = \"operator\"", &format!("autonomy = \"{level}\""));
        let told = close_chapter(&world);
        for part in ["use ava instead", "notes stage \"TITLE\"", mandate, "1 unmined chapter."] {
            assert_has(&told, part);
        }
    }
}

#[test]
fn row_56_a_chapter_is_unmined_until_a_lesson_is_staged() {
    let world = World::preset("learnings");
    assert_lacks(world.start("compact").context(), "Mine");
    close_chapter(&world);
    assert_has(&close_chapter(&world), "2 unmined chapters");
    world.output(&["notes", "stage", "Use ava", "This project tests with ava."]);
    world.output(&["notes", "stage", "Retry tests", "They need a fake clock."]);
    assert_has(world.start("compact").context(), "Backlog: 2 drafts, 1 unmined chapter.");
    for _ in 0..8 {
        close_chapter(&world);
    }
    assert_has(&close_chapter(&world), "9+ unmined chapters");
}
