//! Numbered snapshots: `undo list`, `diff` and `restore`.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Answer, World};

impl World {
    /// The hook sees a command, which then runs. No result is reported.
    fn agent_runs(&self, command: &str) -> Answer {
        let answer = self.shell(command);
        self.sh(command);
        answer
    }
}

#[test]
fn a_deleted_folder_comes_back_as_it_was_and_git_is_untouched() {
    let world = World::new();
    let script = world.write("work/deep/run é.sh", [0, 159, 146, 150]);
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o750)).unwrap();
    symlink("../missing", world.project.join("work/link")).unwrap();
    std::fs::create_dir_all(world.project.join("work/in/empty")).unwrap();
    let git_state =
        || (std::fs::read(world.project.join(".git/index")).unwrap(), world.git(&["for-each-ref"]));
    let before = git_state();
    assert!(world.agent_runs("rm -r work").reason().contains("undo restore 1"));
    assert!(world.output(&["undo"]).contains("before rm -r work"));
    world.output(&["undo", "restore"]);
    assert_eq!(std::fs::read(&script).unwrap(), [0, 159, 146, 150]);
    assert_eq!(script.metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert!(world.project.join("work/link").is_symlink());
    assert!(world.project.join("work/in/empty").is_dir());
    assert_eq!(git_state(), before);
}

#[test]
fn restoring_saves_what_it_replaces() {
    let world = World::new();
    world.write("README.md", "first\n");
    world.write("other.md", "other\n");
    world.agent_runs("git reset -q --hard && git clean -fdq");
    world.write("README.md", "second\n");
    assert!(world.output(&["undo", "diff", "1"]).contains("-second\n+first\n"));
    world.output(&["undo", "restore", "1", "README.md"]);
    assert_eq!(world.read("README.md"), "first\n");
    assert!(!world.project.join("other.md").exists());
    world.output(&["undo", "restore", "2"]);
    assert_eq!(world.read("README.md"), "second\n");
    world.cli(&["undo", "restore", "1", "absent"]).assert().failure();
    world.cli(&["undo", "restore", "9"]).assert().failure();
}

#[test]
fn the_agents_own_edits_pass_once_saved() {
    let world = World::new();
    world.agent_writes("README.md", "by the agent\n");
    assert_eq!(world.agent_runs("git checkout -q README.md").verdict(), "");
    world.output(&["undo", "restore"]);
    assert_eq!(world.read("README.md"), "by the agent\n");
}

#[test]
fn a_snapshot_outlives_its_repository() {
    let world = World::new();
    world.write("draft.md", "mine");
    world.shell("rm draft.md");
    std::fs::remove_dir_all(&world.project).unwrap();
    world.cli(&["undo", "restore"]).current_dir(&world.home).assert().success();
    assert_eq!(world.read("draft.md"), "mine");
}

#[test]
fn a_file_outside_the_project_is_saved_before_a_tool_replaces_it() {
    let world = World::new();
    world.write("../letter.md", "mine");
    world.agent_writes("../letter.md", "the agent's");
    world.output(&["undo", "restore"]);
    assert_eq!(world.read("../letter.md"), "mine");
}

#[test]
fn row_23_every_edit_is_kept_when_asked_but_no_ignored_file() {
    let world = World::new();
    world.agent_writes("a.md", "unasked");
    assert!(!world.output(&["undo"]).contains("Snapshots"));
    world.user_config("undo.edits = true");
    world.write(".gitignore", "ignored.md\n");
    for version in ["one", "two"] {
        world.agent_writes("a.md", version);
        world.agent_writes("ignored.md", version);
    }
    assert!(!world.output(&["undo"]).split_once("Snapshots").unwrap().1.contains("ignored.md"));
    for (id, version) in [("1", "unasked"), ("2", "one"), ("3", "two")] {
        world.output(&["undo", "restore", id]);
        assert_eq!(world.read("a.md"), version);
    }
}

#[test]
fn damage_to_the_store_costs_only_the_damaged_copy() {
    let world = World::new();
    world.write("../a.md", "first");
    world.shell("rm ../a.md");
    let copy =
        world.state().join("undo/contents").read_dir().unwrap().next().unwrap().unwrap().path();
    world.write(&copy, "wrong");
    world.write(world.state().join("undo/tally.json"), "{");
    world.write("b.md", "second");
    assert!(world.agent_runs("rm ../a.md b.md").reason().contains("undo restore 2"));
    assert_eq!(world.read(&copy), "first");
    world.write(&copy, "wrong");
    world
        .cli(&["undo", "restore", "2"])
        .assert()
        .failure()
        .stderr(predicates::str::contains("a.md"));
    assert_eq!(world.read("b.md"), "second");
}

#[test]
fn diff_does_not_read_a_file_that_has_become_huge() {
    let world = crate::support::World::new();
    let file = world.write("data.txt", "small");
    world.shell("rm data.txt");
    std::fs::File::create(file).unwrap().set_len(1 << 30).unwrap();
    let told = "data.txt: too large to compare, 1073741824 bytes now and 5 saved";
    assert!(world.output(&["undo", "diff"]).contains(told));
}
