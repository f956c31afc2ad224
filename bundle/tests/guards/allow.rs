use serde_json::json;

use crate::code_in;
use crate::support::{Answer, World};

const COMMAND: &str = "docker volume rm data";

fn allow(world: &World, stop: &Answer) {
    world.cli(&["allow", code_in(stop.reason())]).current_dir("/").assert().success();
}

#[test]
fn a_code_lets_that_call_through_once_from_any_folder() {
    let world = World::new();
    let stop = world.codex("Bash", COMMAND);
    assert_eq!(world.codex("Bash", COMMAND).verdict(), "deny");
    assert!(world.output(&["allow"]).contains(COMMAND));
    allow(&world, &stop);
    assert_eq!(world.codex("Bash", "docker volume rm other").verdict(), "deny");
    let elsewhere =
        json!({ "tool_name": "Bash", "tool_input": { "command": COMMAND }, "cwd": world.home });
    assert_eq!(world.send_as("codex", "PreToolUse", elsewhere).verdict(), "deny");
    assert_eq!(world.codex("Bash", COMMAND).verdict(), "");
    assert_eq!(world.codex("Bash", COMMAND).verdict(), "deny");
}

#[test]
fn one_allowance_covers_both_scopes_and_undo_saves_once() {
    let world = World::new();
    world.write("draft.md", "mine");
    let payload = world.payload(
        "PreToolUse",
        json!({ "tool_name": "Bash", "tool_input": { "command": "rm draft.md" } }),
    );
    let deliver = |scope| {
        Answer::of(
            world
                .cli(&["hook", "--host", "codex", "--scope", scope])
                .write_stdin(payload.to_string()),
        )
    };
    allow(&world, &deliver("user"));
    assert_eq!([deliver("project").verdict(), deliver("user").verdict()], ["", ""]);
    assert_eq!([deliver("user").verdict(), deliver("project").verdict()], ["deny", "deny"]);
    assert_eq!(world.output(&["undo"]).matches("before rm").count(), 1);
}

#[test]
fn an_allowance_expires() {
    let world = World::new();
    allow(&world, &world.codex("Bash", COMMAND));
    let file = world.state().join("allow/stops.json");
    let mut stops: serde_json::Value = serde_json::from_str(&world.read(&file)).unwrap();
    stops["data"][0]["since"] = json!(jiff::Timestamp::now() - jiff::SignedDuration::from_mins(61));
    world.write(&file, stops.to_string());
    assert_eq!(world.codex("Bash", COMMAND).verdict(), "deny");
}

#[test]
fn a_wrong_code_is_an_error() {
    let world = World::new();
    for code in ["0123abcd", "../../x", ""] {
        world.cli(&["allow", code]).assert().failure();
    }
}

#[test]
fn guards_decide_the_same_without_a_state_folder() {
    let world = World::new();
    world.break_state();
    world.write("draft.md", "mine");
    world.expect("ask", &[COMMAND, "rm draft.md", "echo a >> ~/notes.txt"]);
    world.expect("", &["ls", "rm README.md", "echo a > new.txt"]);
    assert!(!world.shell(COMMAND).reason().contains("hookwright allow "));
}
