//! How findings are joined, shown, ignored and mended.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::discovery::{front_matter, hooks};
use crate::{Desk, GUARD, assert_clean, ids};

const SETTINGS: &str = ".claude/settings.json";
const DELETE: &str = r#"--payload '{"tool_name": "Bash", "tool_input": {"command": "rm -rf a"}}'"#;

fn guards(commands: &[&str]) -> String {
    let handlers: Vec<_> =
        commands.iter().map(|command| json!({ "type": "command", "command": command })).collect();
    format!(
        "{:#}",
        json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": handlers }] } })
    )
}

fn stdout(desk: &Desk, line: &str) -> String {
    String::from_utf8(desk.run(line).stdout).unwrap()
}

#[test]
fn a_fault_that_hooks_share_is_one_finding_and_its_command_runs_one_hook() {
    let desk = Desk::new();
    let script = r#""$CLAUDE_PROJECT_DIR"/guard.sh"#;
    desk.write("guard.sh", &GUARD.replace("exit 2", "exit 1"));
    desk.write(SETTINGS, &guards(&[&format!("{script} a"), &format!("{script} b"), "cat >>~/log"]));
    let report = desk.check(DELETE);
    assert_eq!(ids(&report), ["exit/lost-answer"]);
    assert_eq!(
        [0, 1, 2].map(|index| &report["hooks"][index]["status"]),
        ["failed", "failed", "passed"]
    );
    let finding = &report["findings"][0];
    assert_eq!([&finding["location"]["line"], &finding["also_at"][0]["line"]], [7, 11]);
    let again = finding["reproduce"].as_str().unwrap().replace(" --budget 60000", "");
    assert!(
        again.starts_with("hookwright-conformance check .claude/settings.json:7 --payload")
            && again.len() < 160,
        "{again}"
    );
    let again = desk.check(again.trim_start_matches("hookwright-conformance check"));
    assert_eq!(
        (ids(&again), again["hooks"].as_array().unwrap().len()),
        (vec!["exit/lost-answer"], 1)
    );
}

#[test]
fn a_slip_that_entries_share_is_one_finding() {
    let desk = Desk::new();
    desk.write(
        SETTINGS,
        &guards(&["true", "false"]).replace(r#""type": "command""#, r#""type": "exec""#),
    );
    let report = desk.check("--lint-only");
    assert_eq!(ids(&report), ["config/invalid"]);
    assert_eq!(report["findings"][0]["also_at"].as_array().unwrap().len(), 1);
}

#[test]
fn a_known_finding_does_not_hide_that_the_hook_is_dead() {
    let desk = Desk::new();
    desk.write("run.sh", "#!/bin/sh\nexec \"$(dirname \"$0\")/strat.sh\"\n");
    desk.write(SETTINGS, &guards(&["$CLAUDE_PROJECT_DIR/run.sh"]))
        .write("known.txt", "quote/unquoted-root\n");
    let report = desk.check(&format!("--baseline known.txt {DELETE}"));
    assert_eq!(ids(&report), ["launch/cannot-start", "quote/unquoted-root"]);
}

#[test]
fn what_reading_finds_is_printed_before_any_hook_has_run_and_only_once() {
    let desk = Desk::new();
    desk.write("guard.sh", GUARD).write(SETTINGS, &guards(&["$CLAUDE_PROJECT_DIR/guard.sh"]));
    let (reader, writer) = std::io::pipe().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_hookwright-conformance"));
    command
        .args(["check", "--payload", "{}"])
        .current_dir(desk.path())
        .env("HOME", desk.path().join("home"));
    let mut child = command
        .stdin(Stdio::null())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    drop(command);
    let lines: Vec<_> = BufReader::new(reader).lines().map(Result::unwrap).collect();
    child.wait().unwrap();
    assert!(
        lines[0].starts_with("MUST quote/unquoted-root  .claude/settings.json:7"),
        "{lines:#?}"
    );
    assert_eq!(lines.iter().filter(|line| line.starts_with("MUST quote")).count(), 1);
}

#[test]
fn a_check_is_ignored_by_option_or_by_comment_and_strict_fails_a_should() {
    let desk = Desk::new();
    desk.write("guard.sh", &GUARD.replace("grep -q", "grep -qP"));
    desk.write(SETTINGS, &guards(&[r#""$CLAUDE_PROJECT_DIR"/guard.sh"#]));
    assert_eq!(desk.check("--lint-only")["passed"], true);
    assert_eq!(desk.check("--lint-only --strict")["passed"], false);
    for name in ["launch/not-on-macos", "slow,launch"] {
        assert_eq!(desk.check(&format!("--lint-only --strict --ignore {name}"))["passed"], true);
    }
    assert!(desk.refusal("check --ignore launch/not-on-mac").contains("launch/not-on-macos"));
    desk.write("guard.sh", &(desk.read("guard.sh") + "# hookwright-ignore: launch/not-on-macos\n"));
    assert_clean(&desk.check("--lint-only"));
}

#[test]
fn sarif_and_annotations_give_the_file_and_line_and_keep_a_configs_text_as_text() {
    let desk = Desk::new();
    desk.write(
        "a b,c/.claude/settings.json",
        &guards(&["true"]).replace("Bash", "Bash(x\\n::error::100%)"),
    );
    let sarif: Value =
        serde_json::from_str(&stdout(&desk, "check --lint-only --format sarif")).unwrap();
    let (run, id) = (&sarif["runs"][0], "matcher/never-matches");
    assert_eq!([&run["tool"]["driver"]["rules"][0]["id"], &run["results"][0]["ruleId"]], [id, id]);
    let place = &run["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%20b%2Cc/.claude/settings.json");
    assert_eq!(place["region"]["startLine"], 5);

    let log = stdout(&desk, "check --lint-only --format github --sarif hooks.sarif");
    let commands: Vec<_> = log.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert_eq!(commands.len(), 1, "{log}");
    assert!(commands[0].starts_with("::error file=a b%2Cc/.claude/settings.json,line=5,"), "{log}");
    assert!(commands[0].contains("x%0A::error::100%25"), "{log}");
    assert_eq!(serde_json::from_str::<Value>(&desk.read("hooks.sarif")).unwrap(), sarif);
}

#[test]
fn a_report_names_the_release_that_the_hooks_need() {
    let desk = Desk::new();
    desk.write(SETTINGS, &hooks("PreSkillShellCommand", "true"));
    assert!(stdout(&desk, "check --lint-only").contains("Needs Claude Code 2.1.332 or later"));
    assert_clean(&desk.check("--lint-only --oldest claude-code=2.1.332"));
    assert_eq!(
        ids(&desk.check("--lint-only --oldest claude-code=2.1.252")),
        ["host/needs-version"]
    );
}

#[test]
fn fix_makes_each_stated_edit_and_keeps_every_other_byte() {
    let (bare, quoted) = ("$CLAUDE_PROJECT_DIR/guard.sh", r#""$CLAUDE_PROJECT_DIR/guard.sh""#);
    let rooted = r#""${CLAUDE_PROJECT_DIR}/guard.sh""#;
    let as_on_windows = |text: String| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    let timed = |seconds: &str| {
        guards(&["true"]).replace("\"type\"", &format!("\"timeout\": {seconds}, \"type\""))
    };
    let toml = |command: &str| {
        format!(
            "[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = 'command'\ncommand = '{command}' # é\n"
        )
    };
    let skill = ".claude/skills/a/SKILL.md";
    for (file, before, after) in [
        (
            SETTINGS,
            guards(&[&format!("é=1 sh {bare} {bare}"), bare]),
            guards(&[&format!("é=1 sh {quoted} {quoted}"), quoted]),
        ),
        (
            SETTINGS,
            as_on_windows(guards(&["./guard.sh -x"])),
            as_on_windows(guards(&[&format!("{rooted} -x")])),
        ),
        (
            SETTINGS,
            guards(&["true"]).replace("Bash", "Edit|write"),
            guards(&["true"]).replace("Bash", "Edit|Write"),
        ),
        (SETTINGS, timed("30000"), timed("30")),
        (".gemini/settings.json", hooks("PreToolUse", quoted), hooks("BeforeTool", rooted)),
        (
            ".codex/config.toml",
            toml(quoted),
            toml(r#""$(git rev-parse --show-toplevel)/guard.sh""#),
        ),
        (skill, front_matter(bare), front_matter(&Value::from(quoted).to_string())),
        (skill, front_matter(&format!("'{bare}'")), front_matter(&format!("'{quoted}'"))),
        (
            skill,
            front_matter(&format!(">-\n            sh {bare}\n            -x")),
            front_matter(&format!(">-\n            sh {quoted}\n            -x")),
        ),
    ] {
        let desk = Desk::new();
        desk.write("guard.sh", GUARD).write(file, &before);
        let diff = desk.run("check --diff");
        assert_eq!((diff.status.code(), desk.read(file)), (Some(1), before.clone()), "{diff:?}");
        assert!(diff.stdout.starts_with(format!("diff --git a/{file}").as_bytes()));
        let report = desk.check("--lint-only --fix");
        assert_eq!(desk.read(file), after);
        assert_clean(&report);
        assert!(desk.run("check --diff").status.success());
    }
}

#[test]
fn fix_sets_an_execute_bit_follows_a_link_and_leaves_what_is_in_doubt() {
    let desk = Desk::new();
    let doubtful = ["./absent.sh", "cat $CLAUDE_PROJECT_DIR/*.md"];
    desk.write("guard.sh", GUARD).write(".claude/keep", "");
    desk.write(
        "linked.txt",
        &guards(&["guard/../guard.sh", doubtful[0], doubtful[1], "./guard.sh"]),
    );
    std::os::unix::fs::symlink("../linked.txt", desk.path().join(SETTINGS)).unwrap();
    let script = desk.path().join("guard.sh");
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o640)).unwrap();
    desk.check("--lint-only --fix");
    assert_eq!(script.metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert!(desk.path().join(SETTINGS).is_symlink());
    let rooted = r#""${CLAUDE_PROJECT_DIR}/guard.sh""#;
    assert_eq!(
        desk.read("linked.txt"),
        guards(&["guard/../guard.sh", doubtful[0], doubtful[1], rooted])
    );
}
