use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::{Answer, World};

#[test]
fn row_19_writes_stay_inside_whatever_the_spelling() {
    let world = World::new();
    world.write("../other/keep", "");
    symlink(world.home.join("other"), world.project.join("link")).unwrap();
    symlink(world.home.join("missing"), world.project.join("dangling")).unwrap();
    for path in ["../other/a", "link/new/a", "dangling", "link/../a", "../project-2/a", "/etc/motd"]
    {
        assert_eq!(world.asks_to_write(path, "a").verdict(), "ask", "{path}");
    }
    world.expect(
        "ask",
        &["echo a >> ~/.bashrc", "cd link && date > a", "ls | tee ../a", "cp README.md ../other/"],
    );
    for header in [
        "Add File: ../a\n+a",
        "Delete File: link/keep",
        "Update File: README.md\n*** Move to: ../a",
    ] {
        let patch = format!("*** Begin Patch\n*** Add File: fine\n+a\n*** {header}\n*** End Patch");
        assert_eq!(world.codex("apply_patch", &patch).verdict(), "deny", "{header}");
    }
}

#[test]
fn row_19_the_usual_places_pass() {
    let world = World::new();
    world.user_config("writes.roots = ['~/notes']");
    world.git(&["worktree", "add", "-q", "../tree"]);
    world.send("DirectoryAdded", json!({ "directory": world.home.join("added") }));
    let paths = [
        "new/a",
        "/tmp/a",
        "../tree/src/a",
        "../notes/a",
        "../added/a",
        "../.claude/plans/a.md",
        "../.claude/projects/p/memory/a.md",
    ];
    for path in paths {
        assert_eq!(world.asks_to_write(path, "a").verdict(), "", "{path}");
    }
    world.expect(
        "",
        &[
            "ls > /dev/null 2> /dev/stderr",
            "echo a=1 >> \"$GITHUB_OUTPUT\"",
            "mkdir -p ~/bin && chmod +x ~/bin/tool",
            "rm -rf ~/.cache/pip",
        ],
    );
}

#[test]
fn a_ci_variable_opens_a_runners_file_and_no_other() {
    let world = World::new();
    for (file, verdict) in [("work/_runner_file_commands/output", ""), (".bashrc", "ask")] {
        let file = world.write(world.home.join(file), "a\n");
        let input = json!({ "command": format!("echo b >> {}", file.display()) });
        let payload =
            world.payload("PreToolUse", json!({ "tool_name": "Bash", "tool_input": input }));
        let mut hook = world.cli(&["hook", "--host", "claude-code"]);
        assert_eq!(
            Answer::of(hook.env("GITHUB_OUTPUT", file).write_stdin(payload.to_string())).verdict(),
            verdict
        );
    }
}

#[test]
fn a_folder_is_asked_about_until_a_write_there_has_been_approved() {
    let world = World::new();
    assert_eq!(world.asks_to_write("../other/a", "a").verdict(), "ask");
    assert_eq!(world.asks_to_write("../other/a", "a").verdict(), "ask");
    world.agent_writes("../other/a", "a");
    assert_eq!(world.asks_to_write("../other/deep/b", "b").verdict(), "");
    world.agent_writes("../loose.txt", "a");
    world.shell("echo a > ~");
    world.after("Bash", json!({ "command": "echo a > ~" }), json!({}));
    assert_eq!(world.asks_to_write("../.bashrc", "a").verdict(), "ask");
    let input = json!({ "file_path": world.home.join("other/a"), "content": "" });
    let later = json!({ "session_id": "later", "tool_name": "Write", "tool_input": input });
    assert_eq!(world.send("PreToolUse", later).verdict(), "ask");
}

#[test]
fn row_65_a_protected_file_is_refused_with_its_hint() {
    let world = World::new();
    world.write(
        ".hookwright.toml",
        "writes.protect = { 'docs/generated/**' = 'Run `make docs` instead.' }",
    );
    world.write("docs/generated/api/a.md", "a");
    world.commit();
    symlink("docs/generated", world.project.join("link")).unwrap();
    assert!(world.asks_to_write("link/api/b.md", "b").reason().contains("Run `make docs`"));
    world.expect(
        "deny",
        &["sed -i s/a/b/ docs/generated/api/a.md", "rm -r docs", "mv docs/generated old"],
    );
    world.expect("", &["make docs", "cat docs/generated/api/a.md > docs/a.md", "rm link"]);
}

#[test]
fn the_agent_cannot_quietly_change_the_guards() {
    let world = World::new();
    world.user_config("writes.roots = ['~']");
    world.output(&["install", "--host", "claude-code", "--scope", "project"]);
    let paths = [
        ".hookwright.toml",
        "../.config/hookwright/config.toml",
        "../.local/state/hookwright/allow/stops.json",
        "../.local/bin/hookwright",
        ".claude/settings.json",
    ];
    for path in paths {
        assert_eq!(world.asks_to_write(path, "{}").verdict(), "ask", "{path}");
    }
    let local = ".claude/settings.local.json";
    assert_eq!(world.asks_to_write(local, r#"{"disableAllHooks": true}"#).verdict(), "ask");
    assert_eq!(world.asks_to_write(local, r#"{"model": "a"}"#).verdict(), "");
    world.commit();
    world.expect(
        "deny",
        &["sh -c 'hookwright allow 0123abcd'", "hookwright trust; hookwright allow a"],
    );
    world.expect(
        "ask",
        &[
            "hookwright trust",
            "env A=1 ~/.local/bin/hookwright uninstall --host codex",
            "nix run .#hookwright -- trust",
            "claude plugin disable hookwright@hookwright",
            "rm -r .claude",
            "mv ~/.config ~/.old",
        ],
    );
    world.expect(
        "",
        &[
            "hookwright doctor",
            "hookwright trust --help",
            "echo hookwright trust",
            "cat .hookwright.toml",
        ],
    );
}

#[test]
fn a_directory_added_to_codex_passes() {
    let world = World::new();
    let patch = "*** Begin Patch\n*** Add File: ../added/a\n+a\n*** End Patch";
    assert_eq!(world.codex("apply_patch", patch).verdict(), "deny");
    let sandbox =
        json!({ "type": "workspace-write", "writable_roots": [world.home.join("added")] });
    let line = json!({ "type": "turn_context", "payload": { "sandbox_policy": sandbox } });
    world.write("../transcript.jsonl", format!("{line}\n"));
    assert_eq!(world.codex("apply_patch", patch).verdict(), "");
}
