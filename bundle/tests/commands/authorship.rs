//! What the checkpoints show to be the agent's own work, and what it does not.

use serde_json::json;

use crate::support::World;
use crate::{assert_passes, assert_stops, sh};

/// The agent runs a command: the event before, the command itself, and the event after.
fn agent_runs(world: &World, command: &str) {
    assert_passes(world, command);
    sh(world, command);
    world.after("Bash", json!({ "command": command }), json!({}));
}

#[test]
fn files_made_in_this_session_may_go() {
    let world = World::new();
    world.agent_writes("probe.py", "print(1)");
    agent_runs(
        &world,
        "echo a > out.txt; echo b >> out.txt; cp README.md copy.md; mv probe.py kept.py",
    );
    agent_runs(&world, "git clone -q . clone; cp -r clone other; sort -o sorted README.md");
    agent_runs(&world, "echo again > out.txt");
    assert_passes(&world, "rm -rf out.txt copy.md kept.py clone other sorted");
    assert_passes(&world, "git clean -ffd");
}

#[test]
fn another_session_has_no_claim_on_them() {
    let world = World::new();
    world.agent_writes("probe.py", "print(1)");
    let call = json!({ "session_id": "other", "tool_name": "Bash", "tool_input": { "command": "rm probe.py" } });
    assert_eq!(world.send("PreToolUse", call).verdict(), "ask");
}

#[test]
fn a_file_that_the_person_has_changed_since_is_work() {
    let world = World::new();
    world.agent_writes("draft.md", "agent");
    world.write("draft.md", "human");
    assert_stops(&world, "rm draft.md", "draft.md");
    agent_runs(&world, "echo more >> draft.md");
    assert_stops(&world, "rm draft.md", "draft.md");
}

#[test]
fn a_call_that_was_refused_or_has_failed_made_nothing() {
    let world = World::new();
    let input = |name: &str| json!({ "file_path": world.project.join(name), "content": "agent" });
    world.before("Write", input("refused.md"));
    world.write("refused.md", "human");
    world.before("Write", input("failed.md"));
    world.write("failed.md", "human");
    world.send(
        "PostToolUseFailure",
        json!({ "tool_name": "Write", "tool_input": input("failed.md"), "error": "no" }),
    );
    assert_stops(&world, "rm refused.md failed.md", "2 untracked files");
}

#[test]
fn the_persons_file_is_not_scratch_for_being_touched_moved_or_put_in_the_agents_folder() {
    let world = World::new();
    for name in ["a.md", "b.md", "c.md"] {
        world.write(name, name);
    }
    agent_runs(
        &world,
        "touch a.md; mv b.md moved.md; mkdir box; mv c.md box/; echo x > box/own.md",
    );
    world.write("box/late.md", "human");
    assert_stops(&world, "rm a.md moved.md", "2 untracked files");
    assert_stops(&world, "rm -r box", "2 untracked files under box/ (box/c.md, box/late.md)");
}

#[test]
fn the_agents_own_edits_may_be_discarded_once_undo_has_them() {
    let world = World::new();
    world.agent_writes("README.md", "First try.\n");
    agent_runs(&world, "echo Second try. >> README.md");
    assert_passes(&world, "git checkout -- README.md");
    assert!(world.output(&["undo"]).contains("git checkout"));
    world.user_config("undo.enabled = false");
    assert_stops(&world, "git reset --hard", "README.md");
}

#[test]
fn edits_on_top_of_the_persons_are_work_until_those_are_committed() {
    let world = World::new();
    world.write("README.md", "Human.\n");
    agent_runs(&world, "echo Agent. >> README.md");
    assert_stops(&world, "git reset --hard", "1 modified file");
    world.commit();
    agent_runs(&world, "echo More. >> README.md");
    assert_passes(&world, "git reset --hard");
}

#[test]
fn a_backup_from_before_the_agents_edits_may_be_put_back() {
    let world = World::new();
    world.write("README.md", "Human.\n");
    agent_runs(&world, "cp README.md saved.md");
    agent_runs(&world, "echo Experiment. >> README.md");
    assert_passes(&world, "cp saved.md README.md");
    world.write("saved.md", "Something else.\n");
    assert_stops(&world, "cp saved.md README.md", "overwrite");
}

#[test]
fn a_script_from_an_earlier_call_is_looked_into_but_the_projects_own_is_not() {
    let world = World::new();
    world.write("notes.md", "human");
    world.write("project.sh", "rm -rf $(list-old)\n");
    world.agent_writes("tidy.sh", "#!/bin/sh\ncd \"$(dirname \"$0\")\"\nrm -f *.md\n");
    assert_stops(&world, "./tidy.sh", "notes.md");
    assert_stops(&world, "cd .. && bash project/tidy.sh", "notes.md");
    assert_passes(&world, "sh project.sh");
}
