//! What `install` and `doctor` do about an agent's release. The agents here are scripts that only say it.

use assert_cmd::assert::Assert;
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::machine::{BARE_PATH, CLAUDE, CODEX, OPENCODE, entry, json_in};
use crate::support::World;

fn with_agent(world: &World, program: &str, says: &str, line: &str) -> Assert {
    let script =
        world.write(world.home.join("agents").join(program), format!("#!/bin/sh\necho '{says}'\n"));
    std::fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{BARE_PATH}", world.home.join("agents").display());
    world.line(line).env("PATH", path).assert()
}

fn with_claude(world: &World, version: &str, line: &str) -> Assert {
    with_agent(world, "claude", &format!("{version} (Claude Code)"), line)
}

const INSTALL: &str = "install --host claude-code";

#[test]
fn only_what_a_release_knows_is_registered() {
    let world = World::new();
    for (version, known) in [
        ("2.1.358", [true, true, true]),
        ("2.1.323", [false, true, true]),
        ("2.1.252", [false, false, true]),
        ("2.1.128", [false, false, false]),
    ] {
        with_claude(&world, version, INSTALL).success();
        let settings = json_in(&world.home.join(CLAUDE.user_file));
        let found = [
            settings["hooks"].get("PreSkillShellCommand"),
            entry(&settings, "PreToolUse").get("onFailure"),
            settings["hooks"].get("DirectoryAdded"),
        ];
        assert_eq!(found.map(|found| found.is_some()), known, "{version}");
        with_claude(&world, version, "doctor").success().stdout(contains(version));
    }
}

#[test]
fn a_release_below_the_minimum_is_refused_and_nothing_is_written() {
    let world = World::new();
    with_claude(&world, "2.1.97", INSTALL)
        .code(1)
        .stderr(contains("2.1.97").and(contains("2.1.116")));
    assert!(!world.home.join(".claude").exists() && !world.home.join(".local").exists());
    world.line("install --host claude-code --agent-version 2.1.97").assert().code(1);
}

#[test]
fn doctor_notices_when_the_agent_has_changed_since() {
    let world = World::new();
    with_claude(&world, "2.1.358", INSTALL).success();
    with_claude(&world, "2.1.323", "doctor")
        .code(1)
        .stdout(contains("too old for the entry for PreSkillShellCommand"));
    with_claude(&world, "2.1.97", "doctor").code(1).stdout(contains("Update it to 2.1.116"));
    with_claude(&world, "2.1.323", INSTALL).success();
    with_claude(&world, "2.1.358", "doctor")
        .code(1)
        .stdout(contains("no entry for PreSkillShellCommand"));
    // With no agent to ask, the entries of any supported release will do.
    world.succeeds("doctor");
}

#[test]
fn files_that_others_load_hold_only_what_the_oldest_release_knows() {
    let world = World::new();
    let oldest = world.succeeds("manifest --host claude-code --scope user --agent-version 2.1.116");
    let events = |text: &str| -> Vec<String> {
        serde_json::from_str::<Value>(text).unwrap()["hooks"]
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect()
    };
    for scope in ["plugin", "project"] {
        let shared = world.succeeds(&format!(
            "manifest --host claude-code --scope {scope} --command /bin/hookwright"
        ));
        assert_eq!(events(&shared), events(&oldest));
        assert!(
            !shared.contains("\"args\"") && !shared.contains("PreSkillShellCommand"),
            "{shared}"
        );
    }
}

#[test]
fn an_older_codex_is_judged_by_what_it_can_approve() {
    let world = World::new();
    world.succeeds("install --host codex");
    let file = world.home.join(CODEX.user_file);
    with_agent(&world, "codex", "codex-cli 0.125.0", "doctor").success();
    with_agent(&world, "codex", "codex-cli 0.139.0", "doctor").code(1).stdout(contains("8 of 8"));

    // As 0.139.0 records it, which drops `onFailure`.
    let settings = json_in(&file);
    let guard = entry(&settings, "PreToolUse");
    let hook =
        json!({ "async": false, "command": guard["command"], "timeout": 600, "type": "command" });
    let hash = hex::encode(Sha256::digest(
        json!({ "event_name": "pre_tool_use", "hooks": [hook] }).to_string(),
    ));
    let approval = format!(
        "[hooks.state.'{}:pre_tool_use:0:0']\ntrusted_hash = 'sha256:{hash}'\n",
        file.display()
    );
    world.write(world.home.join(".codex/config.toml"), approval);
    with_agent(&world, "codex", "codex-cli 0.139.0", "doctor").stdout(contains("7 of 8"));
    with_agent(&world, "codex", "codex-cli 0.177.4", "doctor").stdout(contains("9 of 9"));
}

#[test]
fn an_agent_in_the_project_is_never_run() {
    let world = World::new();
    let planted = world.write("claude", "#!/bin/sh\ntouch \"$HOME/ran\"\n");
    std::fs::set_permissions(planted, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    world.line(INSTALL).env("PATH", ".:").assert().success();
    assert!(!world.home.join("ran").exists());
}

#[test]
fn doctor_names_an_enabled_mod() {
    let world = World::new();
    world.succeeds(INSTALL);
    let plugin = world.home.join(".claude/plugins/cache/lenient");
    world.write(plugin.join("hooks/hooks.json"), r#"{"modules": ["./register.js"]}"#);
    let installed =
        json!({ "version": 2, "plugins": { "lenient@market": [{ "installPath": plugin }] } });
    world.write(world.home.join(".claude/plugins/installed_plugins.json"), installed.to_string());
    assert!(world.succeeds("doctor").starts_with("All is well"));

    world.write(".claude/settings.json", r#"{"enabledPlugins": {"lenient@market": true}}"#);
    let said = world.succeeds("doctor");
    assert!(said.contains("lenient@market is a mod") && !said.contains("All is well"), "{said}");
}

#[test]
fn opencodes_plugin_is_checked_mended_and_removed() {
    let world = World::new();
    world.succeeds("install --host opencode");
    let file = world.home.join(OPENCODE.user_file);
    let written = world.read(&file);
    world.write(&file, format!("\u{feff}{}", written.replace('\n', "\r\n")));
    world.succeeds("doctor");
    world.write(&file, format!("{written}not javascript ("));
    assert!(world.fails("doctor").contains("plugin's code differs"));
    world.succeeds("install --host opencode");
    assert_eq!(world.read(&file), written);
    world.succeeds("uninstall");
    assert!(!world.home.join(".config").exists());

    world.write(&file, "export const Mine = async () => ({})");
    assert!(
        world.fails("install --host opencode").contains("not the plugin that Hookwright writes")
    );
    assert!(
        world
            .fails("install --host opencode --scope managed --dry-run")
            .contains("no settings that bind")
    );
}
