//! Policy lives in /etc, so each call gets a mount namespace with an /etc of its own.

use serde_json::json;

use crate::support::{Answer, BINARY, World};

fn under_policy(world: &World, policy: &str, command: &str) -> Answer {
    world.write("../etc/hookwright/policy.toml", policy);
    let script = "mount --bind ~/etc /etc && exec \"$0\" hook --host claude-code";
    let mut hook = assert_cmd::Command::from_std(world.command("unshare"));
    hook.args(["--map-root-user", "--mount", "sh", "-c", script, BINARY]);
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": command } });
    Answer::of(hook.write_stdin(world.payload("PreToolUse", call).to_string()))
}

#[test]
#[ignore = "needs mount namespaces"]
fn an_unattended_call_passes_only_if_all_it_destroys_is_saved() {
    let verdict = |world: &World, command| {
        under_policy(world, "policy.unattended = 'pass-if-saved'", command).verdict().to_owned()
    };
    let (world, stateless) = (World::new(), World::new());
    world.user_config("undo.call_limit_mb = 1");
    world.write("large.csv", vec![b'a'; 1_000_001]);
    world.write("draft.md", "mine");
    assert_eq!(verdict(&world, "rm draft.md"), "");
    assert!(world.output(&["undo"]).contains("draft.md"));
    for command in
        ["rm draft.md large.csv", "rm draft.md; docker volume rm a", "ssh host rm -r /srv/a"]
    {
        assert_ne!(verdict(&world, command), "", "{command}");
    }
    stateless.break_state();
    stateless.write("draft.md", "mine");
    assert_eq!(verdict(&stateless, "rm draft.md"), "ask");
}

#[test]
#[ignore = "needs mount namespaces"]
fn a_locked_guards_denial_cannot_be_allowed() {
    let world = World::new();
    let command = "terraform destroy";
    let stop = under_policy(&world, "", command);
    world.output(&["allow", crate::code_in(stop.reason())]);
    let answer = under_policy(&world, "policy.lock = ['commands']", command);
    assert_eq!(answer.verdict(), "deny");
    assert!(!answer.reason().contains(" allow "));
}
