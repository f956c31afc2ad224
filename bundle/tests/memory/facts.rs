use serde_json::json;

use crate::chat::*;
use crate::support::World;

fn remember(world: &World, args: &[&str]) {
    world.output(&[&["memory", "remember"], args].concat());
}

#[test]
fn row_71_facts_come_in_a_fixed_order_at_start_resume_and_compaction() {
    let world = World::without_git();
    assert_eq!(world.start("startup").context(), "");
    remember(&world, &["--global", "Global"]);
    remember(&world, &["--importance", "1", "Minor"]);
    remember(&world, &["Older"]);
    remember(&world, &["Newer"]);
    remember(&world, &["--global", "--importance", "9", "Major"]);
    for source in ["startup", "resume", "compact"] {
        assert!(
            world
                .start(source)
                .context()
                .ends_with("\n- Major\n- Older\n- Newer\n- Global\n- Minor"),
            "{source}"
        );
    }
    let elsewhere = world.send("SessionStart", json!({ "source": "startup", "cwd": world.home }));
    assert!(elsewhere.context().ends_with(":\n- Major\n- Global"));
}

#[test]
fn facts_return_with_the_next_prompt_where_no_start_follows_a_compaction() {
    for (host, compaction, prompt) in
        [("copilot", "PreCompact", "UserPromptSubmit"), ("gemini", "PreCompress", "BeforeAgent")]
    {
        let world = World::without_git();
        remember(&world, &["Deploy on Tuesdays"]);
        let has_fact = || {
            world.send_as(host, prompt, json!({ "prompt": "ok" })).context().contains("Tuesdays")
        };
        let at_start =
            world.send_as(host, "SessionStart", json!({})).context().contains("Tuesdays");
        assert_ne!(at_start, has_fact(), "at the start or with the first prompt");
        assert!(!has_fact());
        world.send_as(host, compaction, json!({ "trigger": "manual" }));
        assert_eq!([has_fact(), has_fact()], [true, false]);
    }
}

#[test]
fn the_same_fact_is_kept_once_with_its_latest_importance() {
    let world = World::without_git();
    for importance in ["3", "3", "8"] {
        remember(&world, &["--importance", importance, "Tabs"]);
    }
    let facts = exported(&world);
    assert_eq!((facts.len(), &facts[0]["importance"]), (1, &json!(8)));
}

#[test]
fn a_fact_that_did_not_fit_is_counted_and_can_be_recalled() {
    let world = World::without_git();
    world.user_config("[memory]\nfacts_budget = 500\n");
    remember(&world, &["--importance", "9", "Short"]);
    remember(&world, &[DECISION, &"Indeed. ".repeat(50)]);
    assert!(world.start("startup").context().contains("- Short\n1 more did not fit"));
    assert!(world.prompt(QUESTION).context().contains(DECISION));
}

#[test]
fn an_empty_or_oversize_fact_is_refused() {
    let world = World::without_git();
    for (fact, cause) in [(" ".into(), "empty"), ("long ".repeat(500), "at most 2000 bytes")] {
        world
            .cli(&["memory", "remember", &fact])
            .assert()
            .code(1)
            .stderr(predicates::str::contains(cause));
    }
}

#[test]
fn remember_that_in_a_prompt_saves_a_fact_and_says_how_to_take_it_back() {
    let world = World::without_git();
    let answer =
        Chat::new(&world, "a").prompt("Remember that we deploy on Tuesdays. Now fix the footer.");
    let id = id_of(&world, "we deploy on Tuesdays.");
    assert!(
        answer.notice().contains(&format!("memory forget {}", &id[..10])),
        "{}",
        answer.notice()
    );
    assert!(answer.context().contains("has been saved") && !answer.context().contains("> ("));
    assert!(Chat::new(&world, "b").start("startup").context().contains("- we deploy on Tuesdays."));
}
