//! Faults and policy that need mounts of their own, each in a private mount namespace.

use serde_json::json;

use crate::faults::assert_turn_holds;
use crate::journal::entries;
use crate::support::{Answer, BINARY, World};

const READ_ONLY_HOME: &str = "mount --bind ~ ~ && mount -o remount,bind,ro ~";

/// The hook, started after a shell script has changed the mounts.
fn hook_after(world: &World, script: &str) -> assert_cmd::Command {
    let mut hook = assert_cmd::Command::from_std(world.command("unshare"));
    let script = format!("{script} && exec \"$0\" hook --host claude-code --scope user");
    hook.args(["--map-root-user", "--mount", "sh", "-c", &script, BINARY]);
    hook
}

fn shell_under_policy(world: &World, policy: &str, command: &str) -> Answer {
    world.write("../etc/hookwright/policy.toml", policy);
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": command } });
    let mut hook = hook_after(world, "mount --bind ~/etc /etc");
    Answer::of(
        hook.env("HOOKWRIGHT_OFF", "journal")
            .write_stdin(world.payload("PreToolUse", call).to_string()),
    )
}

#[test]
#[ignore = "needs mount namespaces"]
fn a_full_disk_leaves_the_guards_working() {
    let world = World::new();
    let fill = "mkdir -p ~/.local && mount -t tmpfs -o size=4k full ~/.local && echo full >~/.local/filler";
    let notices = assert_turn_holds(&world, || hook_after(&world, fill));
    assert!(notices.concat().contains("No space left"), "{notices:?}");
}

#[test]
#[ignore = "needs mount namespaces"]
fn a_read_only_home_leaves_the_guards_working() {
    let world = World::new();
    let notices = assert_turn_holds(&world, || hook_after(&world, READ_ONLY_HOME));
    assert!(matches!(&notices[..], [notice] if notice.contains("Read-only")), "{notices:?}");
}

#[test]
#[ignore = "needs mount namespaces"]
fn a_home_that_turns_read_only_is_reported_at_the_next_prompt() {
    let world = World::new();
    assert_eq!(world.send("SessionStart", json!({ "source": "startup" })).notice(), "");
    let notice = |event, fields| {
        let mut hook = hook_after(&world, READ_ONLY_HOME);
        Answer::of(hook.write_stdin(world.payload(event, fields).to_string())).notice().to_owned()
    };
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": "ls" } });
    assert_eq!(notice("PreToolUse", call), "");
    assert!(notice("UserPromptSubmit", json!({ "prompt": "Go on." })).contains("Read-only"));
}

#[test]
#[ignore = "needs mount namespaces"]
fn a_locked_handler_cannot_be_loosened_or_switched_off() {
    let world = World::new();
    world.user_config("commands.enabled = false\njournal.enabled = false");
    world.project_config("commands.allow = ['git reset --hard']");
    world.write("README.md", "Uncommitted.");
    assert_eq!(shell_under_policy(&world, "", "git reset --hard").verdict(), "");
    let answer =
        shell_under_policy(&world, "policy.lock = ['commands', 'journal']", "git reset --hard");
    assert_eq!((answer.verdict(), entries(&world, &[]).len()), ("ask", 1));
}

#[test]
#[ignore = "needs mount namespaces"]
fn an_unreadable_policy_makes_guards_ask() {
    let answer = shell_under_policy(&World::new(), "[policy", "ls");
    assert_eq!(answer.verdict(), "ask");
    assert!(answer.notice().contains("policy.toml:1:"), "{answer:?}");
}

#[test]
#[ignore = "needs mount namespaces"]
fn policy_can_trust_a_project_and_still_wins_over_it() {
    let world = World::new();
    world.write(".hookwright.toml", "commands.enabled = false");
    let trusting = format!("policy.trust = ['{}/*']", world.home.display());
    let verdict =
        |policy: &str| shell_under_policy(&world, policy, "git push --force").verdict().to_owned();
    assert_ne!(verdict(""), "");
    assert_eq!(verdict(&trusting), "");
    assert_ne!(verdict(&format!("{trusting}\ncommands.enabled = true")), "");
}

#[test]
#[ignore = "needs mount namespaces"]
fn only_the_policy_can_switch_off_its_own_rules() {
    let world = World::new();
    world.user_config("scopes.enabled = false");
    let policy = "scope = [{ name = 'vendor', path = 'vendor', sealed = true }]";
    let answer = shell_under_policy(&world, policy, "echo x > vendor/a");
    assert_eq!(answer.verdict(), "deny");
    assert!(answer.notice().contains("can set scopes.enabled"), "{answer:?}");
}

#[test]
#[ignore = "needs mount namespaces"]
fn a_policy_holds_as_people_save_it() {
    let world = World::new();
    world.user_config("commands.enabled = false");
    let policy = "\u{feff}# Ours.\r[policy]\rlock = 'Commands'\runattended = 'REFUSE'\r";
    assert_eq!(shell_under_policy(&world, policy, "rm -rf /").verdict(), "deny");
    assert_eq!(shell_under_policy(&world, policy, "ls").verdict(), "");
}
