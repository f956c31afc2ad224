//! What happens to people's settings files.

use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use serde_json::json;

use crate::machine::{CLAUDE, CODEX, EVERY_HOST, GEMINI, INSTALLED, entry, json_in};
use crate::support::World;

const THEIRS: &str = r#"{"hooks":{"Stop":[{"id":"a","hooks":[{"type":"command","command":"my-hookwright hook"}]}]},"z":1.50}"#;

#[test]
fn installing_twice_changes_nothing_and_uninstalling_restores_every_byte() {
    let world = World::without_git();
    let originals = [
        (CLAUDE, THEIRS),
        (
            CLAUDE,
            "\u{feff}{\r\n\t\"model\": \"\\u00e9\",\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [ ]\r\n\t}\r\n}\r\n",
        ),
        (CLAUDE, "{}\n"),
        (CLAUDE, ""),
        (CODEX, "{ \"hooks\": {} }"),
        (CODEX, "{\r  \"description\": \"Мои\"\r}\r"),
        (GEMINI, "// mine\n{\n    \"ui\": {} // a, b\n}\n"),
    ];
    for (agent, original) in originals {
        let file = world.write(world.home.join(agent.user_file), original);
        world.succeeds(&format!("install --host {}", agent.name));
        let (installed, inode) = (world.read(&file), file.metadata().unwrap().ino());
        assert!(installed.contains("--event SessionStart"), "{installed}");
        if original.contains("\r\n") {
            assert_eq!(installed.matches('\n').count(), installed.matches("\r\n").count());
            assert!(installed.starts_with('\u{feff}') && !installed.contains("  "));
        }
        world.succeeds(&format!("install --host {}", agent.name));
        assert_eq!(file.metadata().unwrap().ino(), inode);
        world.succeeds("uninstall");
        assert_eq!(world.read(&file), original);
    }
}

#[test]
fn uninstall_removes_all_that_install_created() {
    let world = World::new();
    let before = world.snapshot();
    for scope in ["user", "local"] {
        world.succeeds(&format!("install {EVERY_HOST} --scope {scope}"));
    }
    world.succeeds("uninstall");
    assert!(world.home.join(INSTALLED).exists(), "the local hooks still call it");
    world.succeeds("uninstall --scope local");
    assert_eq!(world.snapshot(), before);
}

#[test]
fn edits_made_after_the_install_survive_the_uninstall() {
    let world = World::without_git();
    let file = world.write(world.home.join(CLAUDE.user_file), THEIRS);
    let mut expected = json_in(&file);
    world.succeeds("install --host claude-code");
    let later = json!({ "type": "command", "command": "hookwright hook --host codex | tee log" });
    world.edit_json(&file, |settings| {
        assert_eq!(settings["hooks"]["Stop"][0], expected["hooks"]["Stop"][0]);
        settings["model"] = "opus".into();
        settings["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap().push(later.clone());
    });
    world.succeeds("uninstall");
    expected["model"] = "opus".into();
    expected["hooks"]["PreToolUse"] = json!([{ "hooks": [later] }]);
    assert_eq!(json_in(&file), expected);
}

#[test]
fn a_changed_entry_is_mended_in_its_place_and_strays_go() {
    let world = World::without_git();
    let old = json!({ "hooks": [{ "type": "command", "command": "'/old place/hookwright' hook --host codex" }] });
    let theirs = json!({ "hooks": [{ "type": "command", "command": "true" }] });
    let settings = json!({ "hooks": { "Stop": [old, theirs, old], "Interrupt": [old] } });
    let file = world.write(world.home.join(CODEX.user_file), settings.to_string());
    world.succeeds("install --host codex");
    let wanted =
        serde_json::from_str(&world.succeeds("manifest --host codex --scope user")).unwrap();
    let hooks = &json_in(&file)["hooks"];
    assert_eq!(hooks["Stop"], json!([{ "hooks": [entry(&wanted, "Stop")] }, theirs]));
    assert!(hooks.get("Interrupt").is_none());
}

#[test]
fn uninstall_says_when_it_moves_other_hooks_that_codex_had_approved() {
    let world = World::without_git();
    world.succeeds("install --host codex");
    world.edit_json(&world.home.join(CODEX.user_file), |settings| {
        let theirs = json!({ "hooks": [{ "type": "command", "command": "true" }] });
        settings["hooks"]["Stop"].as_array_mut().unwrap().push(theirs);
    });
    assert!(world.succeeds("uninstall").contains("approve"));
}

#[test]
fn a_linked_file_stays_linked_and_keeps_its_mode() {
    let world = World::without_git();
    let real = world.write(world.home.join("dotfiles/claude.json"), THEIRS);
    std::fs::set_permissions(&real, Permissions::from_mode(0o600)).unwrap();
    std::fs::create_dir(world.home.join(".claude")).unwrap();
    symlink("../dotfiles/claude.json", world.home.join(CLAUDE.user_file)).unwrap();
    world.succeeds("install --host claude-code");
    assert!(world.home.join(CLAUDE.user_file).is_symlink());
    assert!(world.read(&real).contains("--event Stop"));
    assert_eq!(real.metadata().unwrap().mode() & 0o777, 0o600);
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_with_its_place_named() {
    let world = World::without_git();
    let cases = [
        (CLAUDE, "{\n  \"a\": 1,\n}", "line 3 column 1"),
        (CLAUDE, "// mine\n{}", "line 1 column 1"),
        (GEMINI, &"[".repeat(100_000), "nesting depth"),
        (GEMINI, "{\n  \"a\" 1\n}", "line 2 column 7"),
        (CODEX, "{\"hooks\": []}", "`hooks` should look like {}"),
        (CODEX, &"[".repeat(100_000), "line 1 column 128"),
    ];
    for (agent, broken, cause) in cases {
        world.write(world.home.join(agent.user_file), broken);
        let before = world.snapshot();
        let said = world.fails(&format!("install --host {}", agent.name));
        assert!(said.contains(cause) && said.contains(agent.user_file), "{said}");
        assert_eq!(world.snapshot(), before);
    }
}

#[test]
fn read_only_settings_get_a_snippet_that_works_and_the_other_agents_go_on() {
    let world = World::without_git();
    let file = world.write(world.home.join(CLAUDE.user_file), THEIRS);
    std::fs::set_permissions(&file, Permissions::from_mode(0o444)).unwrap();
    let said = world.fails("install --host claude-code --host codex");
    let snippet = world.succeeds("manifest --host claude-code --scope user");
    assert!(said.contains("read-only") && said.contains(&snippet), "{said}");
    assert_eq!(world.read(&file), THEIRS);
    assert!(world.home.join(CODEX.user_file).exists());
    assert!(
        world
            .fire(&CLAUDE, &serde_json::from_str(&snippet).unwrap(), "PreToolUse")
            .status
            .success()
    );
}

#[test]
fn a_dry_run_shows_our_entries_and_neither_writes_nor_leaks() {
    let world = World::without_git();
    world.write(world.home.join(CLAUDE.user_file), r#"{"env":{"PIN":"4711"}}"#);
    let before = world.snapshot();
    let said = world.succeeds("install --host claude-code --dry-run");
    assert!(said.contains("--event PreToolUse") && !said.contains("4711"), "{said}");
    assert_eq!(world.snapshot(), before);

    world.succeeds("install --host claude-code");
    let before = world.snapshot();
    assert!(world.succeeds("uninstall --dry-run").contains(CLAUDE.user_file));
    assert_eq!(world.snapshot(), before);
}
