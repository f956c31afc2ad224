//! `init`, `explain`, and what `doctor` says of rules.

use std::collections::BTreeMap;

use super::*;

const PRESETS: [&str; 5] = ["rooms", "engine", "learnings", "recall", "research"];

fn everything_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries
        .map(|entry| (entry.path().to_owned(), std::fs::read(entry.path()).unwrap_or_default()))
        .collect()
}

fn explain(world: &World, event: &str, fields: Value) -> String {
    let mut explain = world.cli(&["explain"]);
    let finished = explain.write_stdin(world.payload(event, fields).to_string()).assert().success();
    String::from_utf8_lossy(&finished.get_output().stdout).into_owned()
}

fn doctor(world: &World) -> String {
    String::from_utf8_lossy(&world.cli(&["doctor"]).output().unwrap().stdout).into_owned()
}

#[test]
fn each_preset_is_trusted_sound_and_alive_in_an_empty_repository() {
    for preset in PRESETS {
        let world = World::preset(preset);
        for answer in [world.start("startup"), world.prompt("Hello there"), world.stop("Hello.")] {
            assert_eq!((answer.verdict(), answer.notice()), ("", ""), "{preset}");
        }
        world.output(&["install", "--host", "claude-code"]);
        world.cli(&["doctor"]).assert().success();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn each_preset_answers_alike_in_a_folder_whose_name_is_not_utf8() {
    for preset in PRESETS {
        let turn = |world: World| {
            world.output(&["init", "--preset", preset]);
            let mut answers = vec![world.start("startup"), world.prompt("Work in the room.")];
            for note in ["room/ideas/queue.md", "mage/notes/queue.md", "src/queue.py"] {
                answers.push(world.agent_writes(note, "# Queue\n\n[Gone](gone.md)\n"));
            }
            answers.extend([world.stop("Done."), world.start("resume")]);
            eventually(|| !world.output(&["inbox"]).contains("In the queue"));
            assert_lacks(&world.output(&["log", "--json"]), "\"error\"");
            answers.iter().map(|answer| answer.verdict().to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(turn(World::new().into_latin1()), turn(World::new()), "{preset}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_command_gets_the_very_bytes_of_a_path() {
    let world = World::new().into_latin1();
    world.project_config(
        r#"
        [[gate]]
        when.changed = "*.txt"
        require.run = ["grep", "-q", "sound", "{paths}"]
        [[job]]
        on = "stop"
        when.changed = "*.txt"
        run = ["sh", "-c", "cp {path} {root}/copy"]
        "#,
    );
    for (text, verdict) in [("sound", ""), ("broken", "block")] {
        world.prompt("Change it.");
        world.agent_writes("a.txt", text);
        assert_eq!(world.stop("Done.").verdict(), verdict);
        eventually(|| world.project.join("copy").exists());
    }
}

#[test]
fn a_nul_in_any_placeholder_reaches_a_command_as_a_space() {
    let script = r"test {reply} = 'a b' && test {cwd} = {root}'/a b'";
    let world = World::configured(&format!("[[gate]]\nrequire.run = ['sh', '-c', {script:?}]"));
    let stop = |reply| {
        let cwd = world.project.join("a\0b");
        world.send("Stop", json!({ "last_assistant_message": reply, "cwd": cwd }))
    };
    assert_eq!(stop("a\0b").reason(), "");
    assert_eq!(stop("other").verdict(), "block");
}

#[test]
fn explain_shows_a_commands_verdict_rule_and_effects() {
    let world = World::new();
    world.write("README.md", "Uncommitted.");
    let told = world.output(&["explain", "sudo git reset --hard > log.txt"]);
    for part in ["reason:  [commands]", "(rule ", "runs:    git reset --hard", "writes:  log.txt"] {
        assert_has(&told, part);
    }
    assert_lacks(&told, "verdict: none");
    assert_has(&world.output(&["explain", "git status"]), "verdict: none");
    assert!(!world.state().exists());
}

#[test]
fn explain_says_why_each_rule_did_or_did_not_fire() {
    let world = World::preset("research");
    let told = explain(&world, "UserPromptSubmit", json!({ "prompt": "Investigate the cache" }));
    for part in [
        "label \"research\" fired",
        "context \"checklist\" fired",
        "context \"standing rules\" skipped: it runs on start",
        "gate \"index\" skipped: it runs on stop",
    ] {
        assert_has(&told, part);
    }
    let told = explain(&world, "UserPromptSubmit", json!({ "prompt": "Rename it" }));
    assert_has(&told, "context \"checklist\" skipped: the label `research` is not set");
}

#[test]
fn explain_runs_nothing_and_leaves_no_mark() {
    let world = World::preset("rooms");
    let more = r#"
        [[action]]
        on = ["prompt", "stop", "edit"]
        once = "session"
        run = ["touch", "ran"]
        [[context]]
        once = "1h"
        run = ["touch", "ran"]
        [[gate]]
        require = { run = ["touch", "ran"] }
        [[gate]]
        require = { changed = "never" }
    "#;
    world.project_config(&(world.read(".hookwright.toml") + more));
    world.write(world.home.join("MindrianRooms/ferry/USER.md"), "x");
    let before = everything_in(&world.home);
    let edit = json!({ "tool_name": "Write", "tool_input": { "file_path": ".hookwright.toml" } });
    for (event, fields) in [
        ("SessionStart", json!({})),
        ("UserPromptSubmit", json!({ "prompt": "Pitch the ferry" })),
        ("PreToolUse", bash("rm -rf ~/MindrianRooms")),
        ("PostToolUse", edit),
        ("SessionEnd", json!({})),
    ] {
        explain(&world, event, fields);
    }
    let told = explain(&world, "Stop", json!({}));
    assert_has(&told, "it would run `touch ran`");
    assert_has(&told, "verdict: deny");
    assert_eq!(everything_in(&world.home), before);
}

#[test]
fn doctor_reports_rules_that_can_never_fire() {
    let world = World::configured(
        r#"
        action = [{ name = "ping", on = "task", notify = "Hi" }]
        context = [
          { name = "late", on = "stop", text = "x" },
          { name = "typo", when = { label = "reserch" }, text = "x" },
          { name = "pathless", on = "prompt", when = { path = "*" }, text = "x" },
          { name = "matcher", when = { tool = "Bash(pnpm dev)" }, text = "x" },
          { name = "sound", text = "x" },
        ]
        "#,
    );
    world.output(&["install", "--host", "codex"]);
    let report = doctor(&world);
    for part in [
        "action \"ping\" can never fire in Codex (it has no `task` event)",
        "context \"late\" can never fire",
        "no [[label]] is named `reserch`",
        "`prompt` has no `path` to test",
        "`Bash(pnpm dev)` is no tool",
    ] {
        assert_has(&report, part);
    }
    assert_lacks(&report, "\"sound\"");
}

#[test]
fn each_source_hook_has_a_row_in_the_manual_and_a_scenario_test() {
    let bundle = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = std::fs::read_to_string(bundle.join("../docs/reference/preset-rows.md")).unwrap();
    let sources = everything_in(&bundle.join("tests")).into_values();
    let sources: String = sources.filter_map(|bytes| String::from_utf8(bytes).ok()).collect();
    let names = sources.split("\nfn row_").skip(1);
    let tested: Vec<u32> =
        names.flat_map(|name| name.split('_').map_while(|part| part.parse().ok())).collect();
    for row in 1..=76 {
        assert_has(&manual, &format!("\n| {row} |"));
        assert!(tested.contains(&row), "no test is named row_{row:02}_…");
    }
}
