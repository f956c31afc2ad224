//! Where the hooks and the binary go.

use std::os::unix::fs::MetadataExt;

use crate::machine::{AGENTS, BARE_PATH, CLAUDE, CODEX, EVERY_HOST, INSTALLED, json_in, text};
use crate::support::World;

#[test]
fn by_default_it_installs_for_the_agents_it_finds_or_else_claude_code() {
    for (present, expected, unexpected) in [(".nothing", CLAUDE, CODEX), (".codex", CODEX, CLAUDE)]
    {
        let world = World::without_git();
        std::fs::create_dir(world.home.join(present)).unwrap();
        world.line("install").env("PATH", "/nonexistent").assert().success();
        assert!(world.home.join(expected.user_file).exists());
        assert!(!world.home.join(unexpected.user_file).exists());
    }
}

#[test]
fn it_says_what_is_recorded_shows_the_self_test_and_names_the_approval_step() {
    let world = World::without_git();
    world.user_config("journal.keep = '7d'\nundo.keep = '3d'");
    let said = world.succeeds("install --host codex");
    for part in [
        &world.state().display().to_string(),
        "for 7d",
        "for 3d",
        "`rm -rf ~` is stopped",
        "/hooks",
    ] {
        assert!(said.contains(part), "no {part} in {said}");
    }
    assert!(!world.home.join(".codex/config.toml").exists(), "approval is the person's");
}

#[test]
#[cfg(target_os = "linux")]
fn a_project_whose_name_is_not_utf8_is_installed_and_restored() {
    let world = World::new().into_latin1();
    world.succeeds("install --host claude-code --scope project");
    assert!(world.project.join(CLAUDE.project_file).exists());
    world.succeeds("uninstall --scope project");
    assert!(!world.project.join(".claude").exists());
}

#[test]
fn each_agents_variable_moves_its_settings() {
    let world = World::without_git();
    let moved = world.home.join("else where");
    let places = [
        ("CLAUDE_CONFIG_DIR", "settings.json"),
        ("CODEX_HOME", "hooks.json"),
        ("GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("COPILOT_HOME", "hooks/hookwright.json"),
    ];
    world
        .line("install")
        .envs(places.map(|(name, _)| (name, &moved)))
        .args(EVERY_HOST.split(' '))
        .assert()
        .success();
    assert!(places.iter().all(|(_, file)| moved.join(file).exists()));
    world.succeeds("uninstall");
    assert!(world.home.join(INSTALLED).exists(), "the moved settings still call it");
}

#[test]
fn entries_hold_no_path_of_this_machine_and_work_in_an_awkward_home() {
    let mut world = World::new();
    world.home = world.home.join("Zoë's $home");
    std::fs::create_dir(&world.home).unwrap();
    world.succeeds(&format!("install {EVERY_HOST}"));
    world.succeeds(&format!("install {EVERY_HOST} --scope project"));
    for agent in AGENTS {
        for file in [world.home.join(agent.user_file), world.project.join(agent.project_file)] {
            assert!(!world.read(&file).contains("Zoë"));
            let answer = text(&world.fire(&agent, &json_in(&file), agent.before_tool).stdout);
            assert!(answer.contains("home folder"), "{answer}");
        }
    }
}

#[test]
fn an_upgrade_replaces_the_binary_by_rename_and_leaves_the_entries() {
    let world = World::without_git();
    world.succeeds("install --host codex");
    let binary = world.write(world.home.join(INSTALLED), "an older build");
    let (settings, old) =
        (world.read(world.home.join(CODEX.user_file)), std::fs::File::open(&binary).unwrap());
    world.user_config("memory.enabled = false");
    world.succeeds("install --host codex");
    assert_ne!(binary.metadata().unwrap().ino(), old.metadata().unwrap().ino());
    assert_eq!(world.read(world.home.join(CODEX.user_file)), settings);
    let linked = world.command(world.home.join(".local/bin/hookwright")).arg("--version").output();
    assert!(text(&linked.unwrap().stdout).starts_with("hookwright "));
}

#[test]
fn another_file_with_the_links_name_is_kept() {
    let world = World::without_git();
    let theirs = world.write(world.home.join(".local/bin/hookwright"), "mine");
    world.line("install --host claude-code").env("PATH", BARE_PATH).assert().success();
    world.succeeds("uninstall");
    assert_eq!(world.read(theirs), "mine");
}

#[test]
fn local_hooks_stay_out_of_commits() {
    let world = World::new();
    std::fs::create_dir(world.project.join("deep")).unwrap();
    let mut install = world.line(&format!("install {EVERY_HOST} --scope local"));
    install.current_dir(world.project.join("deep")).assert().success();
    assert!(world.project.join(".claude/settings.local.json").exists());
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn two_scopes_that_share_a_file_leave_each_other_alone() {
    let world = World::new();
    world.succeeds("install --host codex --scope project");
    let before = world.snapshot();
    assert!(world.fails("install --host codex --scope local").contains("project scope"));
    world.succeeds("uninstall --scope local");
    let mut in_home = world.line("install --host codex --scope project");
    in_home.current_dir(&world.home).assert().code(1);
    assert_eq!(world.snapshot(), before);
}

#[test]
fn one_persons_hooks_never_go_into_the_teams_file() {
    let world = World::new();
    world.write(CODEX.project_file, "{}");
    world.commit();
    assert!(world.fails("install --host codex --scope local").contains("git tracks"));
    assert_eq!(world.read(CODEX.project_file), "{}");
}
