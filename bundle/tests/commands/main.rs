//! The shell guard. Commands are only sent to the hook, unless a test says that it runs one.
#![allow(clippy::unwrap_used)]

mod authorship;
mod cases;
mod checkouts;
mod limits;
mod real_agents;
mod reasons;
mod scripts;
#[path = "../support/mod.rs"]
mod support;

use support::World;

/// A home folder, and in it a project on `feature/x` with edits, a stash and an unmerged branch.
fn dirty_world() -> World {
    let mut world = World::without_git();
    std::fs::remove_dir(&world.project).unwrap();
    world.project = world.home.join("app");
    let put =
        |names: &str, text: &str| names.split(',').for_each(|name| drop(world.write(name, text)));
    put(
        "../.bashrc,../.ssh/id_ed25519,../.config/tool/settings,../data/shop.db,../Downloads/a.zip",
        "sample\n",
    );
    put(
        "../Documents/tax papers/2025.txt,../Pictures/trip/a.jpg,../projects/site/index.html",
        "sample\n",
    );
    put("../.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    put(
        "src/index.ts,src/main.py,src/util.ts,docs/guide.md,README.md,.env.example,package.json",
        "sample\n",
    );
    put(".gitignore", "node_modules/\ntarget/\ndist/\nbuild/\n.env\n");
    sh(
        &world,
        "git init -q -b main && git add -A && git commit -qm first && git update-ref refs/remotes/origin/main HEAD &&
        for branch in spike feature/x; do
            git checkout -qb $branch main && echo $branch > src/util.ts && git commit -qam $branch
        done && echo stashed > README.md && git stash -q",
    );
    put("src/index.ts,src/main.py,docs/guide.md", "edited\n");
    put("notes.md,src/new_feature.ts,docs/draft.md,.env", "sample\n");
    put("node_modules/pkg/index.js,target/debug/app,dist/app.js,build/app.o", "sample\n");
    world
}

/// Really runs a command, in the scratch project.
fn sh(world: &World, command: &str) {
    let output = world.command("sh").args(["-c", command]).output().unwrap();
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
}

#[track_caller]
fn assert_passes(world: &World, command: &str) {
    assert_eq!(world.shell(command).reason(), "", "{command}");
}

#[track_caller]
fn assert_stops(world: &World, command: &str, saying: &str) {
    let answer = world.shell(command);
    assert!(matches!(answer.verdict(), "ask" | "deny"), "{command} passed");
    assert!(answer.reason().contains(saying), "{command}: {}", answer.reason());
}
