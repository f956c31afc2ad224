use predicates::str::contains;
use serde_json::Value;

use crate::chat::*;
use crate::support::World;

#[test]
fn injections_show_the_prompt_and_the_text_until_they_are_forgotten() {
    let world = decided();
    Chat::new(&world, "later").turn(&format!("{QUESTION} {TOKEN}"), "With a lock.");
    let shown = world.output(&["memory", "injections"]);
    assert!(shown.contains(&format!("Prompt: {QUESTION}")) && shown.contains(DECISION), "{shown}");
    assert!(holding(&world, TOKEN).iter().all(|file| !file.ends_with("recalled.jsonl")));

    let prompt = exported(&world)[2]["id"].as_str().unwrap().to_owned();
    world.output(&["memory", "forget", &prompt, &id_of(&world, DECISION)]);
    let record: Value =
        serde_json::from_str(&world.output(&["memory", "injections", "--json"])).unwrap();
    assert!(record[0]["prompt"].is_null() && record[0]["items"][0]["text"].is_null(), "{record}");
    assert_eq!(holding(&world, QUESTION), [""; 0].map(std::path::PathBuf::from));
}

#[test]
fn list_gives_the_latest_messages_and_show_gives_them_whole() {
    let world = decided();
    let long = format!("First line\n{}\n\u{1b}[2JLast line", "word ".repeat(300));
    Chat::new(&world, "later").turn("Report", &long);
    let listed = |args: &[&str]| -> Vec<String> {
        let json = world.output(&[&["memory", "list", "--json"], args].concat());
        texts(&serde_json::from_str::<Vec<Value>>(&json).unwrap())
    };
    assert_eq!(listed(&["--limit", "3"]), [DECISION, "Report", &long]);
    assert_eq!(listed(&["--session", "earlie"]), ["Pick a way to serialise the jobs.", DECISION]);
    assert_eq!(world.output(&["memory", "list"]).lines().count(), 6);

    let id = id_of(&world, &long);
    let shown = world.output(&["memory", "show", "--around", "1", &id[..8]]);
    assert!(
        shown.contains("    Report\n") && shown.contains("Last line") && !shown.contains(DECISION)
    );
    assert!(!shown.contains('\u{1b}'));
    world
        .cli(&["memory", "show", "000000"])
        .assert()
        .code(1)
        .stderr(contains("nothing here has the id"));
    World::without_git().cli(&["memory", "list"]).assert().success().stdout("");
}
