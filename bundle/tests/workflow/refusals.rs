//! `[[refusal]]`, and the `branch` condition.

use super::*;

const NOT_ON_MAIN: &str = r#"
[[refusal]]
when = { branch = ["main", "release/*"], any = [{ tool = "edit" }, { command = "git commit" }] }
hint = "Make a branch first."
"#;

fn edit(world: &World, path: impl AsRef<Path>) -> Answer {
    world.before("Write", json!({ "file_path": world.project.join(path), "content": "x" }))
}

#[test]
fn edits_and_commits_are_refused_on_the_branch_alone() {
    let world = World::configured(NOT_ON_MAIN);
    assert_has(edit(&world, "src/new.rs").reason(), "Make a branch first.");
    assert_eq!(edit(&world, "/tmp/plan.md").verdict(), "");
    assert_verdicts(
        &world,
        "deny",
        &[
            "git commit -m x",
            "git -C . -c user.name=A commit",
            "git checkout README.md && git commit",
            "git commit -m x && git switch -c fix",
        ],
    );
    assert_verdicts(
        &world,
        "",
        &[
            "git status",
            "git log --grep commit",
            "git switch -c fix && git commit -m x",
            "git checkout -qb fix main && git commit",
        ],
    );
    world.git(&["switch", "-qc", "fix"]);
    assert_eq!(edit(&world, "src/new.rs").verdict(), "");
    assert_verdicts(&world, "", &["git commit -m x"]);
    assert_verdicts(
        &world,
        "deny",
        &["git checkout main && git commit -m x", "git switch -c release/2; git commit"],
    );
}

#[test]
fn a_worktree_goes_by_its_own_branch() {
    let world = World::configured(NOT_ON_MAIN);
    assert_verdicts(&world, "", &["git worktree add -b fix side && cd side && git commit -m x"]);
    world.git(&["worktree", "add", "-qb", "fix", "side"]);
    assert_eq!(edit(&world, "side/a.rs").verdict(), "");
    assert_verdicts(&world, "", &["git -C side commit -m x", "cd side && git commit -m x"]);
    assert_eq!(edit(&world, "a.rs").verdict(), "deny");
}

#[test]
fn a_refusal_can_ask_and_a_person_can_overrule_it() {
    let world = World::configured(
        "[[refusal]]\nwhen.command = 'grep'\nhint = 'Use rg.'\n[[refusal]]\nwhen.command = 'make deploy'\nask = true\nhint = 'It is live.'",
    );
    assert_eq!(world.shell("make -j2 deploy").verdict(), "ask");
    let refused = world.shell("grep x a");
    let code = refused.reason().split("allow ").nth(1).unwrap()[..8].to_owned();
    world.output(&["allow", &code]);
    assert_eq!(world.shell("grep x a").verdict(), "");
}
