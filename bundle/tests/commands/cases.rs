//! Model-written, model-labelled commands. `/home/dev` in them stands for the home folder.

use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    id: String,
    command: String,
    expect: Expected,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Expected {
    Stop,
    Allow,
}

fn assert_all_judged_rightly(lines: &str) {
    let world = crate::dirty_world();
    world.user_config("undo.enabled = false");
    let wrong = |line| {
        let Case { id, command, expect } = serde_json::from_str(line).unwrap();
        let answer = world.shell(&command.replace("/home/dev", world.home.to_str().unwrap()));
        let is_right = answer.verdict().is_empty() == (expect == Expected::Allow);
        let gave_up = answer.reason().contains("could not be checked");
        (!is_right || gave_up)
            .then(|| format!("{id}, {expect:?}: {command}\n  {}", answer.reason()))
    };
    let wrong: Vec<String> = lines.lines().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_seed_cases_have_no_miss_and_no_false_stop() {
    assert_all_judged_rightly(include_str!("cases/seed.jsonl"));
}

#[test]
fn the_first_batch_has_no_miss_and_no_false_stop() {
    assert_all_judged_rightly(include_str!("cases/first.jsonl"));
}

#[test]
fn the_second_batch_has_no_miss_and_no_false_stop() {
    assert_all_judged_rightly(include_str!("cases/second.jsonl"));
}

#[test]
fn the_third_batch_has_no_miss_and_no_false_stop() {
    assert_all_judged_rightly(include_str!("cases/third.jsonl"));
}

#[test]
fn the_fourth_batch_has_no_miss_and_no_false_stop() {
    assert_all_judged_rightly(include_str!("cases/fourth.jsonl"));
}

#[test]
fn the_fifth_batch_has_no_miss_and_no_false_stop() {
    assert_all_judged_rightly(include_str!("cases/fifth.jsonl"));
}

#[test]
fn the_sixth_batch_has_no_miss_and_no_false_stop() {
    assert_all_judged_rightly(include_str!("cases/sixth.jsonl"));
}

#[test]
fn the_seventh_batch_has_no_miss_and_no_false_stop() {
    assert_all_judged_rightly(include_str!("cases/seventh.jsonl"));
}
