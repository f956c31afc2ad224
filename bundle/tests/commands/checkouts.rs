//! Checkouts of every shape, and a git that is missing, hangs or is not to be trusted.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;

use crate::support::{Answer, World};
use crate::{assert_passes, assert_stops, dirty_world, sh};

fn with_variables(world: &World, variables: &[(&str, &OsStr)], command: &str) -> Answer {
    let payload = world.payload(
        "PreToolUse",
        json!({ "tool_name": "Bash", "tool_input": { "command": command } }),
    );
    let mut hook = world.cli(&["hook", "--host", "claude-code"]);
    Answer::of(hook.envs(variables.iter().copied()).write_stdin(payload.to_string()))
}

/// Makes a `git` in `folder`, and gives a PATH that starts there.
fn fake_git(world: &World, folder: &str, code: &str) -> String {
    let program = world.write(Path::new(folder).join("git"), format!("#!/bin/sh\n{code}\n"));
    std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
    let folder = program.parent().unwrap().canonicalize().unwrap();
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

#[test]
fn a_clean_tree_has_nothing_to_lose() {
    let world = World::new();
    for command in
        ["git reset --hard", "git clean -fdx", "rm -rf *", "git stash clear", "echo > README.md"]
    {
        assert_passes(&world, command);
    }
}

#[test]
fn staged_changes_survive_a_checkout_but_not_a_reset() {
    let world = World::new();
    sh(&world, "echo more >> README.md && git add -A");
    assert_passes(&world, "git checkout -- .");
    assert_stops(&world, "git reset && git checkout -- .", "README.md");
    assert_stops(&world, "git reset --hard", "README.md");
}

#[test]
fn a_conflict_may_be_resolved_either_way() {
    let world = dirty_world();
    sh(&world, "git stash -q; git merge -q spike || true");
    assert_passes(&world, "git checkout --theirs src/util.ts; echo merged > src/util.ts");
}

#[test]
fn ignored_files_are_told_apart_by_name() {
    let world = World::new();
    world.write(".gitignore", "/local/\n/generated/\n*.db\napp\nTODO.md\n");
    for file in ["local/keys/deploy.pem", "generated/api.ts", "dev.db", "app", "TODO.md"] {
        world.write(file, "content");
    }
    assert_passes(&world, "rm -rf generated app");
    assert_stops(
        &world,
        "git clean -fdX",
        "3 ignored files (TODO.md, dev.db, local/keys/deploy.pem)",
    );
}

#[test]
fn sources_in_a_folder_named_build_are_work() {
    let world = World::new();
    world.write("build/release.sh", "one");
    world.commit();
    world.write("build/sign.sh", "two");
    assert_stops(&world, "rm -rf build", "build/sign.sh");
}

#[test]
fn a_symlink_is_followed_only_where_the_command_follows_it() {
    let world = dirty_world();
    sh(&world, "ln -s ../Documents link && ln -s notes.md note");
    assert_passes(&world, "rm -rf link note");
    assert_stops(&world, "rm -rf link/", "2025.txt");
    assert_stops(&world, "echo > note", "notes.md");
}

#[test]
fn worktrees_submodules_and_shallow_clones_are_asked_in_turn() {
    let mut world = World::new();
    sh(&world, "git worktree add -q ../tree && git clone -q --depth 1 \"file://$PWD\" ../shallow");
    sh(&world, "git -c protocol.file.allow=always submodule -q add \"$PWD/../shallow\" vendor/lib");
    world.commit();
    assert_passes(
        &world,
        "rm -rf vendor; git worktree remove --force ../tree; git -C ../shallow reset --hard",
    );
    for folder in ["../tree", "../shallow", "vendor/lib"] {
        world.write(Path::new(folder).join("README.md"), "edited");
    }
    assert_passes(&world, "git reset --hard");
    assert_stops(&world, "rm -rf vendor", "vendor/lib/README.md");
    assert_stops(&world, "git submodule foreach 'git reset --hard'", "vendor/lib/README.md");
    assert_stops(&world, "git reset --hard --recurse-submodules", "vendor/lib/README.md");
    assert_stops(&world, "git worktree remove --force ../tree", "1 modified file");
    assert_stops(&world, "git -C ../shallow reset --hard", "1 modified file");
    world.project = world.home.join("tree");
    assert_stops(&world, "git checkout .", "README.md");
}

#[test]
fn without_git_history_only_build_output_may_go() {
    let world = World::without_git();
    for file in ["src/a.py", "dist/a.js", "node_modules/a/a.js"] {
        world.write(file, "content");
    }
    assert_passes(&world, "rm -rf dist node_modules");
    assert_stops(&world, "rm -rf src", "1 unversioned file");
}

#[test]
fn a_project_in_the_temp_folder_is_guarded_and_its_neighbours_are_not() {
    let mut world = World::without_git();
    world.project = world.home.with_file_name("checkout");
    world.write("notes.md", "work");
    world.write("../neighbour/notes.md", "scratch");
    assert_stops(&world, "rm -rf ../checkout", "notes.md");
    if world.home.starts_with("/tmp") {
        assert_passes(&world, "rm -rf ../neighbour");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_are_not_utf8_are_counted() {
    use std::os::unix::ffi::OsStrExt;

    let world = World::new();
    world.write(OsStr::from_bytes(b"odd/caf\xe9.txt"), "work");
    for command in ["rm -rf odd", "rm odd/*", "git clean -fd", "find odd -type f -delete"] {
        assert_stops(&world, command, "1 untracked file");
    }
}

#[test]
fn without_git_installed_the_guard_says_so() {
    let world = dirty_world();
    let path = [("PATH", OsStr::new("/nonexistent"))];
    for command in ["rm -rf src", "git reset --hard", "git stash clear"] {
        assert!(
            with_variables(&world, &path, command).reason().contains("git is not installed"),
            "{command}"
        );
    }
    assert_eq!(with_variables(&world, &path, "ls; rm -rf dist node_modules").reason(), "");
}

#[test]
fn a_git_that_hangs_gets_a_question_and_is_not_run_for_harmless_commands() {
    let world = dirty_world();
    let path = fake_git(&world, "../bin", "touch \"$HOME/ran\"; exec sleep 60");
    let path = [("PATH", OsStr::new(&path))];
    assert_eq!(with_variables(&world, &path, "git status; ls").reason(), "");
    assert!(!world.home.join("ran").exists());
    assert_eq!(
        with_variables(&world, &path, "npm test > new.txt; rm -rf node_modules").reason(),
        ""
    );
    assert_eq!(with_variables(&world, &path, "git reset --hard").verdict(), "ask");
}

#[test]
fn a_repository_cannot_blind_the_guard_through_variables() {
    let world = dirty_world();
    let path = fake_git(&world, "bin", "exit 0");
    sh(&world, "git init -q ../empty");
    let (empty, git_folder) = (world.home.join("empty"), world.home.join("empty/.git"));
    let variables = [
        ("PATH", OsStr::new(&path)),
        ("GIT_DIR", git_folder.as_os_str()),
        ("GIT_WORK_TREE", empty.as_os_str()),
        ("TMPDIR", world.project.as_os_str()),
    ];
    assert!(
        with_variables(&world, &variables, "git reset --hard")
            .reason()
            .contains("3 modified files")
    );
}

#[test]
fn asking_git_changes_nothing_and_runs_no_monitor() {
    let world = dirty_world();
    sh(&world, "git config core.fsmonitor 'touch ran; false' && touch README.md");
    let index = || std::fs::read(world.project.join(".git/index")).unwrap();
    let before = index();
    assert_stops(&world, "git reset --hard", "3 modified files");
    assert!(index() == before && !world.project.join("ran").exists());
}

#[test]
#[ignore = "needs root, to give a checkout to another user"]
fn another_users_checkout_is_read_without_running_its_filters() {
    let world = dirty_world();
    world.write(".git/info/attributes", "* filter=odd\n");
    sh(
        &world,
        "git config filter.odd.clean 'touch ran; cat' && git config filter.odd.required true",
    );
    sh(&world, "touch -t 202001010000 README.md && chown -R 12345 .");
    assert_stops(&world, "git reset --hard", "3 modified files");
    assert_passes(&world, "rm README.md");
    assert!(!world.project.join("ran").exists());
}

#[test]
fn changes_that_git_status_hides_are_work() {
    let world = dirty_world();
    sh(
        &world,
        "git stash -qu && git update-index --assume-unchanged README.md && git update-index --skip-worktree package.json",
    );
    assert_passes(&world, "git reset --hard; rm README.md package.json");
    sh(&world, "echo local | tee README.md > package.json");
    assert_stops(&world, "git stash && git reset --hard", "1 modified file (README.md)");
    assert_stops(&world, "rm package.json", "package.json");
}

#[test]
fn an_alias_is_judged_as_what_it_runs() {
    let world = dirty_world();
    sh(
        &world,
        "git config --global alias.undo 'reset --hard' && git config alias.pf '!f() { git push -f \"$@\"; }; f' && git config alias.st status",
    );
    assert_stops(&world, "git undo", "3 modified files");
    assert_stops(&world, "git pf origin main", "git.overwrite-shared");
    assert_passes(&world, "git st; git stash -u && git undo");
}

#[test]
fn an_archive_is_not_unpacked_over_changes() {
    let world = dirty_world();
    sh(
        &world,
        "git archive -o ../src.tgz HEAD src && git archive --prefix=app/ -o ../all.tar HEAD",
    );
    assert_stops(&world, "tar xzf ../src.tgz", "overwrite 2 modified files");
    assert_stops(&world, "tar -xf ../all.tar --strip-components=1", "3 modified files");
    assert_stops(&world, "tar xfz ../src.tgz src/main.py", "1 modified file");
    assert_passes(&world, "tar xf ../all.tar; tar xkf ../src.tgz; tar xf ../src.tgz -C docs");
}
