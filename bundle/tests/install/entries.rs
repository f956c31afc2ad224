//! What the entries say, and what they do when the binary is gone.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use hookwright_schemas::{Host, bridge};
use serde_json::Value;

use crate::machine::{AGENTS, Agent, INSTALLED, entry, text};
use crate::support::World;

fn manifest(world: &World, agent: &Agent, scope: &str) -> Value {
    let line = format!("manifest --host {} --scope {scope}", agent.name);
    serde_json::from_str(bridge::json_of(&world.succeeds(&line))).unwrap()
}

/// Run with BLESS=1 to write them anew. A change to Codex's entries revokes everyone's approval.
#[test]
fn the_committed_plugins_are_the_generated_ones() {
    let (world, root) = (World::without_git(), Path::new(env!("CARGO_MANIFEST_DIR")));
    for &host in Host::ALL {
        let folder = format!("plugins/{host}");
        let committed = root.join(&folder);
        let fresh = if std::env::var_os("BLESS").is_some() {
            committed.clone()
        } else {
            world.home.join(&folder)
        };
        world.line(&format!("manifest --host {host} --plugin")).arg(&fresh).assert().success();
        let mut compare = assert_cmd::Command::new("git");
        compare
            .args(["diff", "--no-index", "--exit-code"])
            .args([&committed, &fresh])
            .assert()
            .success();
        let printed = world.succeeds(&format!("manifest --host {host}"));
        assert_eq!(
            printed,
            world.read(committed.join(hookwright_agents::agent(host).layout().plugin_hooks))
        );
    }
}

#[test]
fn a_lost_binary_blocks_only_tool_calls_and_only_where_it_was_installed() {
    let world = World::without_git();
    for content in [None, Some("#!/bin/sh\nkill -KILL $$"), Some("\x7fELF( for another machine")] {
        if let Some(content) = content {
            let binary = world.write(world.home.join(INSTALLED), content);
            std::fs::set_permissions(binary, PermissionsExt::from_mode(0o755)).unwrap();
        }
        for (agent, scope) in
            AGENTS.iter().flat_map(|agent| ["user", "project"].map(|scope| (agent, scope)))
        {
            let settings = manifest(&world, agent, scope);
            for event in settings["hooks"].as_object().unwrap().keys() {
                let output = world.fire(agent, &settings, event);
                let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
                let case = format!("{} {scope} {event}: {output:?}", agent.name);
                if event == "SessionStart" || event == "session.created" {
                    assert!(output.status.success() && stdout.contains("Hookwright is"), "{case}");
                    serde_json::from_str::<Value>(&stdout).unwrap();
                } else if scope == "user"
                    && (event == agent.before_tool || event == "PreSkillShellCommand")
                {
                    assert!(
                        output.status.code() == Some(2) || stdout.contains("\"deny\""),
                        "{case}"
                    );
                    assert!((stdout + &stderr).contains(agent.user_file), "{case}");
                } else {
                    assert!(output.status.success() && stdout.is_empty(), "{case}");
                    assert!(entry(&settings, event).get("onFailure").is_none(), "{case}");
                }
            }
        }
    }
}

#[test]
fn a_given_program_runs_without_a_shell_where_the_agent_can_and_stays_one_word_elsewhere() {
    let (world, program) = (World::without_git(), "/opt/it's $(mine)/hookwright");
    let with_program = |host| -> Value {
        serde_json::from_str(&world.output(&[
            "manifest",
            "--host",
            host,
            "--scope",
            "user",
            "--command",
            program,
        ]))
        .unwrap()
    };
    let direct = with_program("claude-code");
    assert_eq!(entry(&direct, "Stop")["command"], program);
    assert_eq!(entry(&direct, "Stop")["args"][0], "hook");
    let words = shlex::split(entry(&with_program("codex"), "Stop")["command"].as_str().unwrap());
    assert_eq!(words.unwrap()[..2], [program, "hook"]);
}

#[test]
fn timeouts_are_in_each_agents_unit() {
    let world = World::without_git();
    let timeouts = AGENTS.map(|agent| {
        entry(&manifest(&world, &agent, "user"), agent.before_tool)["timeout"].clone()
    });
    assert_eq!(timeouts, [600, 600, 600_000, 600, 600, 600_000]);
}

#[test]
fn no_call_fails_while_the_program_is_replaced() {
    let world = World::without_git();
    world.succeeds("install --host claude-code");
    let installed = world.home.join(INSTALLED);
    let newer = world.home.join("newer");
    // A child makes the copy, so that no thread of this process holds it open for writing.
    let copy = r#"cp "$0" "$1" && echo >> "$1""#;
    assert!(
        world
            .command("sh")
            .args(["-c", copy])
            .args([&installed, &newer])
            .status()
            .unwrap()
            .success()
    );
    let upgrades =
        r#"for n in 1 2 3; do for p in "$0" "$1"; do "$p" install --host claude-code; done; done"#;
    let mut upgrading = world.command("sh");
    upgrading.args(["-ec", upgrades]).arg(&newer).arg(crate::support::BINARY);
    let mut upgrading = upgrading.stdout(std::process::Stdio::null()).spawn().unwrap();
    while upgrading.try_wait().unwrap().is_none() {
        assert!(world.command(&installed).arg("--version").output().unwrap().status.success());
    }
    assert!(upgrading.wait().unwrap().success());
}
