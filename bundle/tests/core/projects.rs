use std::path::Path;

use serde_json::json;

use crate::journal::entries;
use crate::support::World;

fn prompt_in(world: &World, folder: &Path) {
    world.send("UserPromptSubmit", json!({ "cwd": folder, "prompt": "hello" }));
}

/// Moves the checkout away, and makes a new repository at its path.
fn replace_checkout(world: &World, kept_as: &str) {
    std::fs::rename(&world.project, world.home.join(kept_as)).unwrap();
    world.write("README.md", "Another.");
    world.git(&["init", "-q"]);
}

#[test]
fn worktrees_and_subfolders_are_one_project() {
    let world = World::new();
    world.git(&["worktree", "add", "-q", "--detach", "../second tree"]);
    prompt_in(&world, &world.home.join("second tree"));
    prompt_in(&world, world.write("a/b/file", "").parent().unwrap());
    assert_eq!(entries(&world, &[]).len(), 2);
}

#[test]
fn a_first_commit_or_a_remote_changes_nothing() {
    let world = World::without_git();
    world.git(&["init", "-q"]);
    world.start("startup");
    world.commit();
    world.git(&["remote", "add", "origin", "https://example.com/app.git"]);
    world.start("startup");
    assert_eq!(entries(&world, &[]).len(), 2);
}

#[test]
fn another_repository_at_the_same_path_is_another_project() {
    let world = World::new();
    world.start("startup");
    replace_checkout(&world, "first");
    assert!(entries(&world, &[]).is_empty());
}

#[test]
fn a_fresh_clone_keeps_the_state_of_the_checkout_it_replaced() {
    let world = World::new();
    let entries_as = |remote: &str| {
        world.git(&["remote", "add", "origin", remote]);
        world.start("startup");
        entries(&world, &[]).len()
    };
    assert_eq!(entries_as("https://example.com/app.git"), 1);
    replace_checkout(&world, "first");
    assert_eq!(entries_as("https://example.com/other.git"), 1);
    replace_checkout(&world, "second");
    assert_eq!(entries_as("https://example.com/app.git"), 2);
}

#[test]
fn a_repository_in_the_home_folder_does_not_join_the_folders_below_it() {
    let world = World::without_git();
    world.git(&["init", "-q", ".."]);
    prompt_in(&world, world.write("../other/file", "").parent().unwrap());
    assert!(entries(&world, &[]).is_empty());
}

#[test]
fn a_session_id_cannot_name_a_path() {
    let world = World::new();
    world.send(
        "UserPromptSubmit",
        json!({ "session_id": "../../../../../../project/x", "prompt": "hello" }),
    );
    assert_eq!(entries(&world, &[]).len(), 1);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}
