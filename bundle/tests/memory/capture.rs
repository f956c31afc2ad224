use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::chat::*;
use crate::support::{BINARY, World};

#[test]
fn row_68_stop_stores_each_finished_turn_once() {
    let world = World::without_git();
    let mut chat = Chat::new(&world, "s");
    chat.turn("yes", "Done.");
    chat.stop("Done.");
    chat.turn("yes", "Done.");
    assert_eq!(rows(&world), 4);
    chat.start("resume");
    chat.import();
    assert_eq!(stored(&world), ["yes", "Done.", "yes", "Done."]);
}

#[test]
fn row_69_session_end_stores_what_remains() {
    let world = World::without_git();
    Chat::new(&world, "s")
        .write("Interrupted", "Half")
        .send("SessionEnd", json!({ "reason": "other" }));
    assert_eq!(rows(&world), 2);
}

#[test]
fn row_70_compaction_stores_the_turn_in_progress() {
    for trigger in ["auto", "manual"] {
        let world = World::without_git();
        let mut chat = Chat::new(&world, "s");
        chat.prompt("A long job");
        chat.write("A long job", "Starting.").send("PreCompact", json!({ "trigger": trigger }));
        assert_eq!(rows(&world), 2);
        chat.stop("Finished.");
        assert_eq!(stored(&world), ["A long job", "Starting.", "Finished."]);
    }
}

#[test]
fn without_a_transcript_the_payloads_are_stored() {
    let world = World::without_git();
    let chat = Chat::new(&world, "s");
    for prompt in ["again", "again", "<task-notification>done</task-notification>"] {
        chat.prompt(prompt);
        chat.stop(if prompt == "again" { "Done." } else { "Noted." });
    }
    chat.stop("Noted.");
    assert_eq!(stored(&world), ["again", "Done.", "again", "Done.", "Noted."]);
}

#[test]
fn a_transcript_that_lags_by_any_amount_gives_each_message_once() {
    for written in [0, 30, 250, 400] {
        let world = World::without_git();
        let mut chat = Chat::new(&world, "s");
        chat.turn("First", "Done.");
        chat.prompt("Second");
        let turn = chat.line("user", "Second") + &chat.line("assistant", "Done.");
        let (early, late) = turn.split_at(written.min(turn.len() - 5));
        chat.append(early);
        chat.stop("Done.");
        assert_eq!(rows(&world), 4, "{written}");
        chat.append(late);
        chat.turn("Third", "Done.");
        chat.import();
        assert_eq!(stored(&world), ["First", "Done.", "Second", "Done.", "Third", "Done."]);
    }
}

#[test]
fn a_reply_that_is_in_no_payload_and_is_written_after_the_end_is_stored() {
    let world = World::without_git();
    let mut chat = Chat::new(&world, "s");
    let [prompt, reply] = [chat.line("user", "Prompt"), chat.line("assistant", "Reply")];
    chat.append(prompt);
    chat.send("Stop", json!({}));
    chat.send("SessionEnd", json!({}));
    chat.append(reply);
    Chat::new(&world, "next").start("startup");
    assert_eq!(rows(&world), 2);
}

#[test]
fn a_fork_adds_only_its_own_turns() {
    let world = World::without_git();
    let mut parent = Chat::new(&world, "parent");
    parent.turn("Start", DECISION);
    let mut fork = Chat::new(&world, "fork");
    let copied = std::fs::read_to_string(&parent.transcript).unwrap();
    fork.append(copied.replace("\"sessionId\":\"parent\"", "\"sessionId\":\"fork\""));
    fork.start("fork");
    assert_eq!(
        fork.turn(QUESTION, "As said.").context(),
        "",
        "the fork still sees its parent's turns"
    );
    assert_eq!(stored(&world), ["Start", DECISION, QUESTION, "As said."]);
}

#[test]
fn a_secret_reaches_no_file() {
    let world = World::without_git();
    let mut chat = Chat::new(&world, "s");
    chat.turn(&format!("Deploy with {TOKEN}"), &format!("Used {TOKEN}"));
    chat.prompt(&format!("And again with {TOKEN}"));
    world.output(&["memory", "remember", &format!("The token is {TOKEN}")]);
    assert_eq!(stored(&world).len(), 3);
    assert!(holding(&world, &TOKEN[8..]).is_empty());
}

#[test]
fn a_launch_off_the_record_stays_off_after_resume_fork_and_import() {
    for ends_cleanly in [true, false] {
        let world = World::without_git();
        let mut chat = Chat::new(&world, "s");
        chat.turn("Before", "One");
        chat.off = true;
        chat.start("resume");
        chat.write("hush hush", "hush then");
        if ends_cleanly {
            chat.stop("hush then");
        }
        let fork = Chat::new(&world, "fork");
        fork.append(std::fs::read(&chat.transcript).unwrap());
        fork.start("fork");
        chat.off = false;
        chat.start("resume");
        chat.turn("After", "Two");
        chat.import();
        assert_eq!(stored(&world), ["Before", "One", "After", "Two"]);
        assert!(holding(&world, "hush").is_empty());
    }
}

#[test]
fn a_long_unseen_transcript_is_finished_in_the_background() {
    let world = World::without_git();
    let mut chat = Chat::new(&world, "s");
    let noise = json!({ "type": "api-request-blob", "text": "x".repeat(1 << 20) });
    for turn in 0..5 {
        chat.write(&format!("Prompt {turn}"), "Reply").append(format!("{noise}\n"));
    }
    chat.prompt("Last");
    let line = chat.line("user", "Last");
    chat.append(line);
    chat.stop("Only in the payload");
    eventually(|| rows(&world) == 12);
    assert_eq!(stored(&world)[10..], ["Last", "Only in the payload"]);
}

#[test]
fn another_sessions_start_finishes_for_one_that_was_killed() {
    let world = World::without_git();
    let mut killed = Chat::new(&world, "killed");
    killed.prompt("Last words");
    killed.write("Last words", DECISION);
    let next = Chat::new(&world, "next");
    next.start("startup");
    assert!(next.prompt(QUESTION).context().contains(DECISION));
}

#[test]
fn sixteen_sessions_with_killed_hooks_lose_nothing_and_repeat_nothing() {
    let world = &World::without_git();
    let session = |number: u64| {
        let (mut chat, mut said) = (Chat::new(world, &format!("s{number}")), Vec::new());
        for turn in 0..5 {
            let (prompt, reply) =
                (format!("Prompt {number} {turn}"), format!("Reply {number} {turn}"));
            chat.prompt(&prompt);
            chat.write(&prompt, &reply);
            let mut hook = world.command(BINARY);
            hook.args(["hook", "--host", "claude-code"])
                .stdin(Stdio::piped())
                .stdout(Stdio::null());
            let mut hook = hook.spawn().unwrap();
            let payload = chat.payload("Stop", json!({ "last_assistant_message": reply }));
            hook.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
            std::thread::sleep(Duration::from_micros((number * 5 + turn) * 7919 % 60_000));
            hook.kill().unwrap();
            hook.wait().unwrap();
            said.extend([prompt, reply]);
        }
        said
    };
    let mut said: Vec<String> = std::thread::scope(|scope| {
        let sessions: Vec<_> = (0..16).map(|number| scope.spawn(move || session(number))).collect();
        sessions.into_iter().flat_map(|session| session.join().unwrap()).collect()
    });
    let mut stored = stored(world);
    said.sort();
    stored.sort();
    assert_eq!(stored, said);
}
