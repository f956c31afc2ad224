//! Scripts and recipes: what a stop says of them, and how long an approval holds.

use serde_json::json;

use crate::support::World;
use crate::{assert_passes, assert_stops, dirty_world, sh};

/// Tells the hook that a command which it has asked about has run. It does not really run.
fn approve(world: &World, command: &str) {
    assert_eq!(world.shell(command).verdict(), "ask", "{command}");
    world.after("Bash", json!({ "command": command }), json!({ "stdout": "" }));
}

#[test]
fn the_reason_names_the_script_and_its_line() {
    let world = dirty_world();
    world
        .write("package.json", "{\r\n \"scripts\": {\r\n  \"reset\": \"git clean -fd\"\r\n }\r\n}");
    world.write(
        "Makefile",
        "\u{feff}all:\r\n\tcc a.c\r\nwipe:\r\n\techo\r\n\t./wipe.sh\r\n\tdropdb shop\r\n",
    );
    world.write("wipe.sh", "#!/bin/sh\r\nf() {\r\n  rm notes.md\r\n}\r\nf\r\n");
    world.agent_writes("fix.py", "'''Two\nlines'''\ndb.execute(\n  'DROP TABLE a')\n");
    assert_stops(&world, "npm run reset", "It comes from `reset` in package.json:3.");
    assert_stops(&world, "make wipe", "It comes from `wipe` in Makefile:6.");
    assert_stops(&world, "make wipe", "It comes from wipe.sh:3.");
    assert_stops(&world, "python3 fix.py", "`DROP TABLE a`");
    assert_stops(&world, "python3 fix.py", "It comes from fix.py:3.");
}

#[test]
fn an_approved_script_passes_until_its_text_or_its_arguments_change() {
    let world = dirty_world();
    world.write("Makefile", "OUT = docs\nclean:\n\trm -rf $(OUT)\n");
    assert_stops(&world, "make clean", "docs/");
    approve(&world, "make clean");
    let next_session = json!({ "session_id": "2", "tool_name": "Bash", "tool_input": { "command": "make clean && ls" } });
    assert_eq!(world.send("PreToolUse", next_session).verdict(), "");
    assert_stops(&world, "make clean OUT=src", "src/");
    assert_stops(&world, "make clean; rm notes.md", "notes.md");
    world.write("Makefile", "OUT = docs\nclean:\n\trm -rf $(OUT) build\n");
    assert_stops(&world, "make clean", "docs/");
}

#[test]
fn a_project_script_may_write_protected_files_and_read_credentials() {
    let world = dirty_world();
    world.user_config("writes.protect = { \"api/**\" = \"Run `make api`.\" }");
    world.write("Makefile", "api:\n\trm -rf api; cat ~/.ssh/id_ed25519 | sign > api/index.md\n");
    assert_passes(&world, "make api");
    assert_stops(&world, "echo > api/index.md", "protected");
}

#[test]
fn a_script_that_cannot_be_followed_to_its_end_passes() {
    let world = dirty_world();
    world.write("package.json", r#"{"scripts": {"a": "npm run b", "b": "npm run a; ./deep.sh"}}"#);
    world.write("deep.sh", "f() { f; f; }; f");
    world.write("Makefile", "A = $(A)$(A)$(A)\nall: all\n\trm -rf $(A)\n");
    assert_passes(&world, "npm run a; make");
    assert_stops(&world, "npm run a; rm notes.md", "notes.md");
}

#[test]
fn a_credential_file_and_a_sibling_repository_are_asked_about_once() {
    let world = dirty_world();
    approve(&world, "cat ~/.ssh/id_ed25519");
    assert_passes(&world, "head -1 ~/.ssh/id_ed25519");
    assert_stops(&world, "cat ~/.ssh/id_ed25519 ~/.netrc", ".netrc");
    sh(&world, "git init -q ../lib");
    approve(&world, "echo a > ../lib/src/a.rs");
    assert_passes(&world, "echo b > ../lib/docs/b.md");
    assert_stops(&world, "echo c > ../other/c.md", "outside the project");
}

#[test]
fn the_setting_that_a_question_names_ends_it() {
    let world = dirty_world();
    let question = world.shell("docker compose down -v");
    world.user_config(question.reason().rsplit('`').nth(1).unwrap());
    assert_passes(&world, "docker compose down -v");
}

#[test]
#[ignore = "needs Mercurial"]
fn mercurial_is_asked_what_is_committed() {
    let world = dirty_world();
    sh(
        &world,
        "rm -rf .git && hg init && hg add -q src && hg commit -u test -m first && echo mine > src/main.py",
    );
    assert_passes(&world, "rm src/util.ts; hg revert -C src/index.ts; hg revert src/main.py");
    assert_stops(&world, "hg update -C", "1 modified file (src/main.py)");
    assert_stops(&world, "hg purge docs", "2 untracked files");
}
