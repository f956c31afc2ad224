//! A staged version that no file holds is work too.

use crate::support::World;
use crate::{assert_has, quoted_command};

const STAGE: &str = "echo staged > src/b.txt; git add src/b.txt";

#[test]
fn a_staged_version_that_differs_from_the_file_comes_back_beside_it() {
    let cases = [
        ("echo later > src/b.txt", "git reset -q --hard"),
        ("echo b > src/b.txt", "git checkout -q HEAD src/b.txt"),
        ("rm src/b.txt", "git reset -q; git gc -q --prune=now"),
        ("echo later > src/b.txt", "git rm -qf src/b.txt"),
    ];
    for (then, script) in cases {
        let world = World::dirty();
        world.sh(&format!("{STAGE}; {then}"));
        let answer = world.turn("Go.", script);
        assert_has(answer.notice(), "discarded the staged version of src/b.txt");
        world.output(&quoted_command(answer.context().rsplit(". ").nth(1).unwrap()));
        assert_eq!(world.read("src/b.txt.staged"), "staged\n", "{script}");
    }
}

#[test]
fn a_version_is_watched_from_when_the_file_still_held_it() {
    let world = World::dirty();
    world.sh(STAGE);
    world.turn("Look.", "true");
    world.sh("echo later > src/b.txt");
    assert_has(world.turn("Go.", "git reset -q --hard").notice(), "staged version of src/b.txt");
}

#[test]
fn ordinary_use_of_the_index_says_nothing() {
    let edit = "echo later > src/b.txt";
    let cases: [(&str, &[&str]); 7] = [
        (edit, &["git add -A"]),
        (edit, &["git commit -qm part"]),
        (edit, &["git commit -qam all"]),
        (edit, &["git reset -q"]),
        (edit, &["git stash -q"]),
        ("true", &["mv src/b.txt b.txt", "echo more >> b.txt; git add -A"]),
        (
            "git commit -qam all",
            &["echo 1 > own; git add own", "echo 2 > own", "git reset -q --hard"],
        ),
    ];
    for (then, scripts) in cases {
        let world = World::dirty();
        world.sh(&format!("{STAGE}; {then}"));
        world.prompt("Go.");
        for script in scripts {
            assert_eq!(world.program_runs(script).context(), "", "{script}");
        }
    }
}

#[test]
fn what_was_staged_comes_back_with_a_deleted_repository() {
    let world = World::dirty();
    world.sh(&format!("{STAGE}; echo later > src/b.txt"));
    world.turn("Start over.", "rm -rf .git");
    world.output(&["undo", "turn"]);
    assert_eq!(world.git(&["show", ":src/b.txt"]).trim(), "staged");
}
