//! Seals, and rules that test a scope.

use super::*;

#[test]
fn a_sealed_scope_refuses_edits_shell_writes_and_its_parents_removal() {
    let world = World::configured("[[scope]]\npath = \"libs/vendor\"\nsealed = true");
    world.write("libs/vendor/a.c", "x");
    world.commit();
    std::os::unix::fs::symlink("libs/vendor", world.project.join("link")).unwrap();
    let edit = world.before("Write", json!({ "file_path": "link/new.c", "content": "x" }));
    for answer in [edit, world.shell("echo x >> libs/vendor/a.c"), world.shell("rm -r libs")] {
        assert_eq!(answer.verdict(), "deny");
        assert_has(answer.reason(), "`vendor` (libs/vendor) is sealed");
    }
    assert_eq!(world.shell("cp libs/vendor/a.c libs/vendor.c").verdict(), "");
}

#[test]
fn a_rule_sees_the_scope_of_the_file_or_of_the_prompt() {
    let world = World::configured(
        "[[scope]]\npath = \"apps/*\"\n[[context]]\non = [\"prompt\", \"edit\"]\nwhen = { scope = \"api\" }\ntext = \"<{scope} at {scope_path}>\"",
    );
    assert_has(world.agent_writes("apps/api/a.go", "x").context(), "<api at apps/api>");
    assert_eq!(world.agent_writes("apps/web/a.go", "x").context(), "");
    assert_has(world.prompt("Speed up the API").context(), "<api at apps/api>");
    assert_lacks(world.prompt("Be rapid").context(), "<api at");
}

#[test]
fn a_write_is_asked_about_while_a_registry_of_seals_is_unreadable() {
    let world = World::configured("[[scope]]\nregistry = \"scopes.json\"\nsealed = true");
    world.write("scopes.json", "{\"scopes\": ");
    let answer = world.before("Write", json!({ "file_path": "vendor/a.c", "content": "x" }));
    assert_eq!(answer.verdict(), "ask");
    assert_has(answer.reason(), "scopes.json");
    assert_eq!(world.shell("ls").verdict(), "");
}
