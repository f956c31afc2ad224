//! What the first format stored wrongly, or not at all.

use hookwright_base::text::digest;
use serde_json::json;

use crate::chat::*;
use crate::support::World;

const WRAPPER: &str = "<system_instruction>\nWork in ~/spaces/lisbon.\n</system_instruction>";

/// Turns a store's header back. The tables of the first format were the same.
fn as_first_format(world: &World, changes: &str) {
    execute(world, &format!("{changes}; PRAGMA user_version = 1"));
}

#[test]
fn stored_wrappers_are_taken_off_and_an_import_adds_nothing_twice() {
    let world = World::without_git();
    let prompt = format!("{WRAPPER}\n\nBilling must use locks.");
    let mut chat = Chat::new(&world, "s");
    chat.write(&prompt, DECISION).write("Placeholder", "Ready.").import();
    // The first format named a message by its text with the wrapper.
    assert_eq!(
        id_of(&world, "Billing must use locks."),
        digest(["user", "s-1", &prompt].join("\0"))
    );
    as_first_format(
        &world,
        &format!(
            "UPDATE items SET text = '{prompt}' WHERE number = 1; UPDATE items SET text = '{WRAPPER}' WHERE number = 3"
        ),
    );
    Chat::new(&world, "later").start("startup");
    eventually(|| rows(&world) == 3);
    assert_eq!(stored(&world), ["Billing must use locks.", DECISION, "Ready."]);
    assert!(search(&world, "lisbon placeholder").is_empty());
    assert_eq!(search(&world, "must use")[0]["text"], "Billing must use locks.");
    world.output(&["memory", "forget", &id_of(&world, "Billing must use locks.")]);
    chat.import();
    assert!(!stored(&world).concat().contains("Billing must"));
}

#[test]
fn words_said_in_a_forgotten_turn_stay_out_though_the_first_format_never_read_them() {
    let world = World::without_git();
    let mut chat = Chat::new(&world, "s");
    chat.write("A private matter", "Let me look.").import();
    world.output(&["memory", "forget", "--session", "s"]);
    as_first_format(&world, "SELECT 1");
    let reason =
        "The user doesn't want to proceed with this tool use. So the user said:\nNot that file.";
    let content = json!([{ "type": "tool_result", "is_error": true, "content": reason }]);
    let line = json!({ "type": "user", "uuid": "r", "timestamp": "2020-05-08T12:00:00Z", "message": { "content": content } });
    chat.append(format!("{line}\n"));
    chat.import();
    assert_eq!(stored(&world), [""; 0]);
}

#[test]
fn importing_again_takes_out_a_codex_subagent_unless_it_holds_the_only_copy() {
    for (parent, left) in [(json!(null), 0), (json!("gone"), 1)] {
        let world = World::without_git();
        let import = |source| {
            let meta = json!({ "id": "t", "cwd": world.project, "source": source, "forked_from_id": parent });
            let message =
                json!({ "type": "message", "role": "user", "content": "Review the diff." });
            let lines = [
                json!({ "type": "session_meta", "payload": meta }),
                json!({ "type": "response_item", "payload": message }),
            ];
            let file =
                world.write(world.home.join("t.jsonl"), format!("{}\n{}\n", lines[0], lines[1]));
            world.output(&["memory", "import", file.to_str().unwrap()]);
        };
        import(json!("cli"));
        assert_eq!(stored(&world), ["Review the diff."]);
        import(json!({ "subagent": "review" }));
        assert_eq!(stored(&world).len(), left);
    }
}
