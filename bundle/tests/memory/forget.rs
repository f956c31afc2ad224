use predicates::str::contains;

use crate::chat::*;
use crate::support::World;

const PRIVATE: &str = "The xylograph plan is confidential.";

#[test]
fn every_way_to_forget_clears_every_file_and_survives_an_import() {
    let ways: [&[&str]; 4] =
        [&[], &["--session", "private"], &["--older-than", "0s"], &["--project"]];
    for way in ways {
        let world = decided();
        let mut chat = Chat::new(&world, "private");
        chat.turn("Before", "Fine");
        chat.prompt(PRIVATE);
        chat.write(PRIVATE, "Working");
        let id = id_of(&world, PRIVATE);
        assert!(holding(&world, "xylograph").len() >= 3, "the store, the spool and the journal");

        let by_id = [&id[..8]];
        world.output(
            &[&["memory", "forget"][..], if way.is_empty() { &by_id[..] } else { way }].concat(),
        );
        assert!(
            holding(&world, "xylograph").is_empty(),
            "{way:?}: {:?}",
            holding(&world, "xylograph")
        );
        chat.stop("Working");
        chat.import();
        assert!(
            search(&world, "xylograph").is_empty() && !stored(&world).contains(&PRIVATE.into())
        );
        let is_narrow = way.is_empty() || way[0] == "--session";
        assert_eq!(texts(&search(&world, "billing")).contains(&DECISION.into()), is_narrow);
    }
}

#[test]
fn the_index_is_as_if_a_forgotten_session_had_never_been() {
    let index_after_forgetting = |text: &str| {
        let world = decided();
        Chat::new(&world, "private").write(text, "Noted").import();
        // So many messages are merged into the postings.
        let mut other = Chat::new(&world, "other");
        for _ in 0..200 {
            other.write("Check the billing locks", "Noted");
        }
        other.import();
        world.output(&["memory", "forget", "--session", "private"]);
        let db = rusqlite::Connection::open(database(&world)).unwrap();
        let sql = "SELECT (SELECT group_concat(key || total || hex(data)) FROM postings) \
            || (SELECT group_concat(hex(data)) FROM layout) || (SELECT count(*) FROM fresh)";
        let index: String = db.query_row(sql, [], |row| row.get(0)).unwrap();
        (index, search(&world, QUESTION))
    };
    assert_eq!(
        index_after_forgetting(&format!("{PRIVATE} {QUESTION}")),
        index_after_forgetting("the")
    );
}

#[test]
fn forgetting_by_age_keeps_newer_messages_and_facts() {
    let world = decided();
    world.prompt("Today's prompt");
    world.stop("Today's reply");
    world.output(&["memory", "remember", "A fact"]);
    assert_eq!(world.output(&["memory", "forget", "--older-than", "1d"]), "Forgot 2 items.\n");
    assert_eq!(stored(&world), ["Today's prompt", "Today's reply", "A fact"]);
}

#[test]
fn a_forgotten_fact_can_be_remembered_again() {
    let world = World::without_git();
    world.output(&["memory", "remember", "--global", PRIVATE]);
    world.send_as("gemini", "SessionStart", serde_json::json!({}));
    world.output(&["memory", "forget", &id_of(&world, PRIVATE)]);
    assert!(holding(&world, "xylograph").is_empty());
    world.output(&["memory", "remember", "--global", PRIVATE]);
    assert_eq!(texts(&search(&world, "xylograph")), [PRIVATE]);
}

#[test]
fn an_unclear_request_forgets_nothing() {
    let world = decided();
    let id = id_of(&world, DECISION);
    world.cli(&["memory", "forget"]).assert().code(2);
    world.cli(&["memory", "forget", &id[..2]]).assert().code(1).stderr(contains("at least 6"));
    world.cli(&["memory", "forget", &id, "zzzzzz"]).assert().code(1).stderr(contains("zzzzzz"));
    world.cli(&["memory", "forget", "--session", "e"]).assert().code(1);
    world
        .cli(&["memory", "forget", "--session", "unknown"])
        .assert()
        .code(1)
        .stderr(contains("no session"));
    assert_eq!(stored(&world).len(), 2);
}
