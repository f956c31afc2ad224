//! The store stays within its room and its time, and says what it does not protect.

use crate::assert_has;
use crate::support::World;

fn random_file(name: &str, bytes: usize) -> String {
    format!("head -c {bytes} /dev/urandom > {name}")
}

#[test]
fn what_is_too_large_is_told_once_and_asked_about() {
    let world = World::dirty();
    world.user_config("undo.call_limit_mb = 1");
    world.sh(&format!("{}; echo small > small.bin", random_file("film.bin", 1_100_000)));
    assert_has(world.prompt("Go.").notice(), "does not protect all of film.bin");
    world.sh("echo more >> film.bin");
    assert_eq!(world.prompt("Go.").notice(), "");
    assert_eq!(world.shell("rm small.bin").verdict(), "");
    let question = world.shell("rm film.bin");
    assert_eq!(question.verdict(), "ask");
    assert_has(question.reason(), "could not save");
    assert_has(world.turn("Go.", "rm film.bin").notice(), "no copy of film.bin");
    world
        .cli(&["undo", "turn"])
        .assert()
        .failure()
        .stdout(predicates::str::contains("film.bin: it was too large"));
}

#[test]
fn a_huge_data_set_is_not_read_and_costs_the_small_files_nothing() {
    let world = World::dirty();
    for name in ["data/a", "data/b"] {
        std::fs::File::create(world.write(name, "")).unwrap().set_len(25 << 30).unwrap();
    }
    world.write("data/labels.csv", "by hand");
    assert_has(world.prompt("Go.").notice(), "does not protect all of data:");
    world.program_runs("rm data/labels.csv");
    world.output(&["undo", "turn"]);
    assert_eq!(world.read("data/labels.csv"), "by hand");
    assert!(world.copied_bytes() < 1000);
}

#[test]
fn committed_files_and_caches_are_not_copied() {
    let world = World::dirty();
    world.sh(&format!("{}; git add big; git commit -qm big", random_file("big", 500_000)));
    world.sh(&format!("mkdir node_modules env; touch env/pyvenv.cfg; echo env >> .gitignore; {}; cp node_modules/x env/x", random_file("node_modules/x", 500_000)));
    world.turn("Go.", "true");
    assert!(world.copied_bytes() < 1000, "{:?}", world.copies());
}

#[test]
fn an_only_copy_outlives_copies_of_what_still_exists() {
    let world = World::dirty();
    world.user_config("undo.store_limit_mb = 2");
    world.sh(&random_file("thesis.bin", 700_000));
    let before = world.disk();
    world.turn("Go.", "rm thesis.bin");
    for _ in 0..5 {
        world.sh(&random_file("dev.bin", 600_000));
        world.prompt("Look.");
        world.settle();
    }
    assert!(world.copied_bytes() <= 2_000_000, "{:?}", world.copies());
    world.sh("rm dev.bin");
    world.output(&["undo", "turn"]);
    assert_eq!(world.disk(), before);
}

#[test]
fn what_has_expired_goes_with_its_copies() {
    let world = World::dirty();
    world.sh(&random_file("old.bin", 100_000));
    world.user_config("undo.keep = '1ms'");
    world.turn("Long ago.", "rm old.bin");
    std::fs::remove_file(world.state().join("undo/swept.json")).unwrap();
    world.start("startup");
    world.settle();
    assert_has(&world.output(&["undo"]), "Nothing to undo");
    assert!(world.copied_bytes() < 1000);
}

#[test]
fn a_backlog_is_copied_in_the_background() {
    let world = World::dirty();
    world.user_config("undo.call_limit_mb = 1");
    for name in ["a.bin", "b.bin", "c.bin"] {
        world.sh(&random_file(name, 900_000));
    }
    let before = world.disk();
    world.prompt("Go.");
    world.settle();
    world.program_runs("rm *.bin");
    world.output(&["undo", "turn"]);
    assert_eq!(world.disk(), before);
}

#[test]
fn in_the_home_folder_the_programs_own_files_are_left_alone() {
    let mut world = World::without_git();
    world.project = world.home.clone();
    world.sh("mkdir -p .config Documents; echo a > .config/app; echo a > .history; echo letter > Documents/letter");
    world.turn("Go.", "rm Documents/letter; echo b > .config/app; echo b > .history");
    world.output(&["undo", "turn"]);
    assert_eq!(
        ["Documents/letter", ".config/app", ".history"].map(|path| world.read(path)),
        ["letter\n", "b\n", "b\n"]
    );
}

#[test]
fn with_undo_off_nothing_is_copied() {
    let world = World::new();
    world.user_config("undo.enabled = false\n[[context]]\non = 'stop'\nto = 'user'\nwhen.changed = '**'\ntext = 'Changed {paths}.'");
    world.write("secret.md", "private");
    world.prompt("Go.");
    world.program_runs("echo more >> secret.md");
    assert_has(world.stop("Done.").notice(), "Changed secret.md.");
    assert_eq!(world.copies(), []);
}
