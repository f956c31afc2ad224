//! What `doctor` finds.

use serde_json::{Value, json};

use crate::machine::{CLAUDE, CODEX, GEMINI, INSTALLED};
use crate::support::World;

fn installed(host: &str) -> World {
    let world = World::new();
    world.succeeds(&format!("install --host {host}"));
    world
}

#[track_caller]
fn assert_finds(world: &World, fault: &str) {
    let said = world.fails("doctor");
    assert!(said.lines().any(|line| line.contains("BROKEN") && line.contains(fault)), "{said}");
}

#[test]
fn no_hooks_at_all_is_broken() {
    assert_finds(&World::without_git(), "not installed");
}

#[test]
fn it_finds_damaged_entries_and_install_mends_them() {
    type Damage = fn(&mut Value);
    let world = installed("claude-code");
    let damages: [(Damage, &str); 4] = [
        (|hooks| hooks["Stop"] = json!([]), "no entry for Stop"),
        (|hooks| hooks["Stop"][0]["hooks"][0]["timeout"] = 1.into(), "changed for Stop"),
        (|hooks| hooks["PreToolUse"][0]["matcher"] = "Read".into(), "changed for PreToolUse"),
        (
            |hooks| hooks["Stop"] = json!([hooks["Stop"][0], hooks["Stop"][0]]),
            "duplicate entries for Stop",
        ),
    ];
    for (damage, fault) in damages {
        world.edit_json(&world.home.join(CLAUDE.user_file), |settings| {
            damage(&mut settings["hooks"]);
        });
        assert_finds(&world, fault);
        world.succeeds("install --host claude-code");
    }
    world.succeeds("doctor");
}

#[test]
fn it_finds_a_binary_that_is_missing_or_answers_nothing() {
    let world = installed("claude-code");
    let binary = world.write(world.home.join(INSTALLED), "");
    assert_finds(&world, "let `rm -rf ~` through");
    std::fs::remove_file(binary).unwrap();
    assert_finds(&world, "binary is missing");
}

#[test]
fn it_finds_each_agents_switch() {
    let switches = [
        (
            "claude-code",
            ".claude/settings.local.json",
            r#"{"disableAllHooks":true}"#,
            "disableAllHooks",
        ),
        ("codex", ".codex/config.toml", "features.hooks = false", "features.hooks"),
        (
            "gemini",
            GEMINI.project_file,
            r#"{"hooksConfig":{"enabled":false}}"#,
            "hooksConfig.enabled",
        ),
        (
            "gemini",
            GEMINI.project_file,
            r#"{"hooksConfig":{"disabled":["hookwright"]}}"#,
            "hooksConfig.disabled",
        ),
        (
            "copilot",
            ".github/copilot/settings.json",
            r#"{"disableAllHooks":true}"#,
            "disableAllHooks",
        ),
    ];
    for (host, file, content, fault) in switches {
        let world = installed(host);
        world.write(file, content);
        assert_finds(&world, fault);
    }
}

#[test]
fn it_finds_what_makes_an_agent_ignore_the_whole_file() {
    let world = installed("codex");
    world.edit_json(&world.home.join(CODEX.user_file), |settings| settings["$schema"] = "x".into());
    assert_finds(&world, "$schema");
    assert_finds(&world, "not approved");

    let world = installed("claude-code");
    world.edit_json(&world.home.join(CLAUDE.user_file), |settings| {
        settings["hooks"]["PermissionRequest"] = json!([{ "hooks": [{ "type": "shell" }] }]);
    });
    assert_finds(&world, "PermissionRequest");
    world.write(world.home.join(CLAUDE.user_file), "{\n,");
    assert_finds(&world, "line 2 column 1");
}

#[test]
fn it_finds_config_errors_and_untrusted_config() {
    let world = installed("claude-code");
    world.write(".hookwright.toml", "[journal]\nkeep = '3d'\n");
    assert_finds(&world, "not trusted");
    world.succeeds("trust");
    world.user_config("\n[jornal]\n");
    assert_finds(&world, "config.toml:2");
}

#[test]
fn it_never_runs_a_command_from_a_repositorys_settings() {
    let world = installed("claude-code");
    let program = world.write("hookwright", "#!/bin/sh\ntouch \"$HOME/ran\"");
    std::fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .unwrap();
    let mut manifest = world.line("manifest --host claude-code --scope project --command");
    world.write(CLAUDE.project_file, manifest.arg(program).output().unwrap().stdout);
    assert!(world.succeeds("doctor").contains("duplicate of the user scope"));
    assert!(!world.home.join("ran").exists());
}

#[test]
fn it_shows_when_each_handler_ran_acted_and_failed() {
    let world = installed("claude-code");
    let commands = |code| {
        let output = world.line("doctor --json").assert().code(code).get_output().clone();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(report["ok"], code == 0);
        let handler = report["handlers"]
            .as_array()
            .unwrap()
            .iter()
            .find(|handler| handler["name"] == "commands");
        ["last_ran", "last_acted", "last_failed"].map(|key| handler.unwrap()[key].is_string())
    };
    assert_eq!(commands(0), [false, false, false]);
    world.shell("ls");
    assert_eq!(commands(0), [true, false, false]);
    world.shell("rm -rf ~");
    assert_eq!(commands(0), [true, true, false]);

    let journal =
        world.snapshot().into_keys().find(|path| path.ends_with("journal.jsonl")).unwrap();
    let lines = world.read(&journal);
    let mut last: Value = serde_json::from_str(lines.trim_end().lines().last().unwrap()).unwrap();
    last["handlers"] = json!([{ "name": "commands", "error": "the disk is full" }]);
    world.write(&journal, format!("{lines}{last}\n"));
    assert_eq!(commands(1), [true, true, true]);
    world.shell("ls");
    assert_eq!(commands(0), [true, true, true]);
}
