//! Which files count as changed this turn.

use super::*;

const CONFIG: &str = r#"
[[context]]
on = "stop"
to = "user"
when = { changed = "**" }
text = "changed {paths}."

[[context]]
on = "stop"
to = "user"
when = { created = "**" }
text = "created {paths}."
"#;

#[track_caller]
fn assert_turn(world: &World, work: impl FnOnce(), expected: &str) {
    world.prompt("Go.");
    work();
    let told = world.stop("Done.").notice().replace("[hookwright] ", "").replace('\n', " ");
    assert_eq!(told, expected);
}

#[test]
fn older_uncommitted_work_counts_only_when_its_content_changes() {
    let world = World::configured(CONFIG);
    world.write("old.txt", "old");
    world.write("README.md", "dirty");
    assert_turn(&world, || drop(world.write("README.md", "dirty")), "");
    assert_turn(&world, || drop(world.write("old.txt", "new")), "changed old.txt.");
    assert_turn(&world, || world.commit(), "");
}

#[test]
fn shell_edits_deletions_and_commits_count() {
    let world = World::configured(CONFIG);
    let work = || {
        world.write("a b/é.txt", "new");
        std::fs::remove_file(world.project.join("README.md")).unwrap();
        world.commit();
    };
    assert_turn(&world, work, "changed README.md, a b/é.txt. created a b/é.txt.");
}

#[test]
fn the_first_commit_blames_only_this_turn() {
    let world = World::without_git();
    world.git(&["init", "-q"]);
    world.project_config(CONFIG);
    let work = || {
        world.write("a.txt", "new");
        world.commit();
    };
    assert_turn(&world, work, "changed a.txt. created a.txt.");
}

#[test]
fn it_works_outside_git() {
    let world = World::without_git();
    world.project_config(CONFIG);
    world.write("old.txt", "old");
    assert_turn(
        &world,
        || drop(world.write("d/a.txt", "new")),
        "changed d/a.txt. created d/a.txt.",
    );
}

#[test]
fn an_ignored_file_counts_only_when_a_tool_writes_it() {
    let world = World::configured(CONFIG);
    world.write(".gitignore", "*.log\n");
    let work = || {
        world.write("build.log", "by a build");
        world.agent_writes("note.log", "by the agent");
    };
    assert_turn(&world, work, "changed note.log. created note.log.");
}

#[test]
fn an_edit_that_was_refused_or_undone_does_not_count() {
    let world = World::configured(CONFIG);
    let work = || {
        world.before("Write", json!({ "file_path": "never.txt", "content": "x" }));
        world.agent_writes("README.md", "other");
        world.agent_writes("README.md", "A project.\n");
    };
    assert_turn(&world, work, "");
}

#[test]
fn with_undo_off_git_is_not_run_unless_a_rule_asks() {
    let world = World::configured(
        "[[context]]\non = \"prompt\"\ntext = \"Hello.\"\n[[gate]]\nrequire = { used = \"shell\" }",
    );
    world.user_config("undo.enabled = false");
    let record = world.fake("git");
    let answer = world.send_with_fakes("UserPromptSubmit", json!({ "prompt": "Go." }));
    assert_has(answer.context(), "Hello.");
    assert!(!record.exists());
    world.project_config(CONFIG);
    world.send_with_fakes("UserPromptSubmit", json!({ "prompt": "Go." }));
    assert!(record.exists());
}

#[test]
fn shell_edits_and_commits_in_a_submodule_count() {
    let world = World::configured(CONFIG);
    world.git(&["clone", "-q", ".", "../library"]);
    world.git(&["-c", "protocol.file.allow=always", "submodule", "add", "../library", "lib"]);
    world.commit();
    world.write("lib/old.txt", "old");
    assert_turn(&world, || drop(world.write("lib/README.md", "new")), "changed lib/README.md.");
    let work = || {
        world.write("lib/a.txt", "new");
        world.git(&["-C", "lib", "add", "-A"]);
        world.git(&["-C", "lib", "commit", "-qm", "Work"]);
    };
    assert_turn(&world, work, "changed lib/a.txt. created lib/a.txt.");
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_whose_name_is_not_utf8_counts_in_its_own_turn_only() {
    use std::os::unix::ffi::OsStrExt;
    let world = World::configured(&format!(
        "{CONFIG}[[job]]\non = \"stop\"\nwhen.changed = \"**\"\nhold_until = \"end\"\nrun = [\"true\", \"{{paths}}\"]"
    ));
    let write = |text| drop(world.write(std::ffi::OsStr::from_bytes(b"caf\xe9"), text));
    assert_turn(&world, || write("one"), "changed caf\u{fffd}. created caf\u{fffd}.");
    assert_turn(&world, || world.commit(), "");
    assert_turn(&world, || write("two"), "changed caf\u{fffd}.");
}
