//! Gates, and the cap on their blocks.

use super::*;

const NEVER_MET: &str = "[[gate]]\nrequire = { exists = \"never\" }";

fn verdicts(count: usize, mut stop: impl FnMut(usize) -> Answer) -> Vec<String> {
    (0..count).map(|round| stop(round).verdict().to_owned()).collect()
}

#[test]
fn blocks_end_at_two_a_turn_whatever_the_model_writes() {
    let world = World::configured(NEVER_MET);
    for _turn in 0..2 {
        world.prompt("Go.");
        let stop = |round| world.stop(&format!("Reply {round}"));
        assert_eq!(verdicts(4, stop), ["block", "block", "", ""]);
    }
    assert_has(world.stop("Again").notice(), "gave up");
}

#[test]
fn a_reason_that_comes_back_as_a_prompt_does_not_reset_the_cap() {
    for opening in ["", "Another hook objects too.\n"] {
        let world = World::configured(NEVER_MET);
        let round = |round: usize| {
            let answer =
                world.send_as("gemini", "AfterAgent", json!({ "stop_hook_active": round > 0 }));
            let prompt = format!("{opening}[hookwright] {}", answer.reason());
            world.send_as("gemini", "BeforeAgent", json!({ "prompt": prompt }));
            answer
        };
        assert_eq!(verdicts(4, round), ["block", "block", "", ""]);
    }
}

#[test]
fn nothing_is_blocked_if_the_counter_cannot_be_saved() {
    let world = World::new();
    world.user_config(NEVER_MET);
    world.prompt("Go.");
    let lock = world.state_files().find(|file| file.ends_with("workflow.json.lock")).unwrap();
    std::fs::remove_file(&lock).unwrap();
    std::fs::create_dir(&lock).unwrap();
    let answer = world.stop("Done.");
    assert_eq!(answer.verdict(), "");
    assert_has(answer.notice(), "gates failed");
}

#[test]
fn a_failing_command_blocks_a_task_with_its_output() {
    let world = World::configured(
        "[[gate]]\non = \"task\"\nrequire = { run = [\"sh\", \"-c\", \"echo 3 tests fail; test -e fixed\"] }",
    );
    let finish = || world.send("TaskCompleted", json!({ "task_subject": "Port it" }));
    assert_has(finish().reason(), "3 tests fail");
    world.write("fixed", "");
    assert_eq!(finish().verdict(), "");
}

#[test]
fn a_command_that_hangs_is_ended_and_does_not_pass() {
    let world =
        World::configured("[[gate]]\nrequire = { run = [\"sleep\", \"60\"], timeout = \"100ms\" }");
    assert_has(world.stop("Done.").reason(), "did not finish");
}

#[test]
fn files_are_counted_once_however_often_they_are_edited() {
    let world = World::configured(
        "[[gate]]\nwhen = { changed = \"src/\", files = 2 }\nrequire = { changed = \"CHANGELOG.md\" }",
    );
    world.prompt("Go.");
    world.agent_writes("src/a.rs", "1");
    world.agent_writes("src/a.rs", "2");
    assert_eq!(world.stop("Done.").verdict(), "");
    world.agent_writes("src/b.rs", "1");
    assert_has(world.stop("Done.").reason(), "no `CHANGELOG.md` changed this turn");
}

#[test]
fn a_similar_name_in_the_index_is_no_link() {
    let world = World::configured(
        "[[gate]]\nwhen = { created = \"kb/*.md\" }\nrequire = { linked = \"index.md\" }",
    );
    for (index, verdict) in
        [("[x](kb/mcp-tools.md)", "block"), ("\u{feff}[x](kb/tools.md)\r\n", "")]
    {
        world.write("index.md", index);
        world.prompt("Go.");
        let note = world.write("kb/tools.md", "x");
        assert_eq!(world.stop("Done.").verdict(), verdict, "{index}");
        std::fs::remove_file(note).unwrap();
    }
}
