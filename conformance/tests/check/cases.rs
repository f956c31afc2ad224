use serde_json::{Value, json};

use crate::{Desk, GUARD, assert_clean, ids};

#[test]
fn a_recorded_payload_becomes_a_case_that_is_blessed_and_then_held() {
    let desk = Desk::new();
    let here = desk.path().canonicalize().unwrap();
    let command = format!("rm -rf {}/src", here.display());
    let payload = json!({"hook_event_name": "PreToolUse", "cwd": here, "tool_name": "Bash", "tool_input": {"command": command}});
    desk.command("record").write_stdin(payload.to_string()).assert().success().stdout("");
    let name = "hook-cases/claude-code-PreToolUse-Bash-1.json";
    assert!(desk.read(name).contains("rm -rf /scratch/project/src"));

    let check = "--cases hook-cases --only-cases -- ./hook.sh";
    assert_clean(&desk.write("hook.sh", GUARD).check(&format!("--bless {check}")));
    let case: Value = serde_json::from_str(&desk.read(name)).unwrap();
    assert_eq!(case["expect"], json!({"decision": "block", "reason": "Use the trash."}));
    assert_clean(&desk.check(check));
    let report = desk.write("hook.sh", &GUARD.replace("trash", "bin")).check(check);
    assert!(
        report["findings"][0]["message"]
            .as_str()
            .unwrap()
            .contains("-reason: Use the trash.\n+reason: Use the bin.")
    );
}

#[test]
fn the_recorder_never_exits_as_a_block_would() {
    let desk = Desk::new();
    desk.command("record --no-such-flag").assert().code(1);
    desk.command("record --print-config --event Nope").assert().code(1);
    desk.command("record").write_stdin("not JSON").assert().code(1);
}

#[test]
fn an_authors_case_reaches_a_branch_that_no_seed_does() {
    let desk = Desk::new();
    desk.write("hook.sh", "if grep -q 'la[u]nch-r[o]cket'; then echo Blocked >&2; exit 1; fi");
    desk.write("case.json", "\u{feff}{\"event\": \"UserPromptSubmit\",\r\n\"payload\": {\"prompt\": \"launch-rocket\"}}\r\n");
    assert_eq!(
        ids(&desk.check("--cases case.json --generated 0 -- sh hook.sh")),
        ["exit/lost-answer"]
    );
}

#[test]
fn a_bad_case_is_refused_with_its_cause() {
    let desk = Desk::new();
    let cases = [
        (r#"{"event": "Stop", "payload": {}, "expected": {}}"#, "unknown field `expected`"),
        (r#"{"event": "Stop", "payload": {"stop_hook_active": "yes"}}"#, "stop_hook_active"),
        (r#"{"event": "Stop", "payload": {}, "files": {"../a": ""}}"#, "must lie in the project"),
        (r#"{"event": "stop", "payload": {}}"#, "nearest is Stop"),
        (r#"{"version": 2, "novelty": 1}"#, "version is 2"),
    ];
    for (text, cause) in cases {
        let error = desk.write("case.json", text).refusal("check --cases case.json -- true");
        assert!(error.contains("case.json") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_baseline_excuses_a_failure_until_it_passes() {
    let desk = Desk::new();
    let check = "--event SessionEnd --generated 0 --baseline known.txt -- sh hook.sh";
    desk.write("hook.sh", "exit 1").check(&format!("--bless {check}"));
    let report = desk.check(check);
    assert_eq!((&report["passed"], &report["findings"][0]["known"]), (&json!(true), &json!(true)));
    assert_eq!(ids(&desk.write("hook.sh", "exit 0").check(check)), ["baseline/unexpected-pass"]);
}

#[test]
fn exported_cases_hold_whole_payloads_beside_their_schemas() {
    let desk = Desk::new();
    desk.command("export out").assert().success();
    let case: Value = serde_json::from_str(&desk.read("out/cases/codex/hard-reset.json")).unwrap();
    desk.command("validate --host codex -")
        .write_stdin(case["payload"].to_string())
        .assert()
        .success();
    assert!(desk.read("out/schemas/codex/PreToolUse.input.json").contains("$schema"));
}

#[test]
fn git_leaves_a_recorded_payload_out_until_it_is_renamed() {
    let desk = Desk::new();
    let git = |line: &str| {
        let mut git = std::process::Command::new("git");
        git.args(line.split(' ')).current_dir(desk.path()).env_clear().env("HOME", desk.path());
        String::from_utf8(
            git.envs(std::env::var_os("PATH").map(|path| ("PATH", path))).output().unwrap().stdout,
        )
        .unwrap()
    };
    git("init -q");
    for _ in 0..2 {
        desk.command("record --event Stop").write_stdin("{}").assert().success();
    }
    let folder = desk.path().join("hook-cases");
    std::fs::rename(folder.join("claude-code-Stop-1.json"), folder.join("kept.json")).unwrap();
    assert_eq!(
        git("ls-files --others --exclude-standard"),
        "hook-cases/.gitignore\nhook-cases/kept.json\n"
    );
}

#[test]
fn a_baseline_keeps_its_meaning_with_comments_and_in_a_run_without_its_cases() {
    let desk = Desk::new();
    let lines =
        "\u{feff}exit/crash claude-code SessionEnd  # since May\r\n\r\ncase/unexpected-outcome\r\n";
    desk.write("hook.sh", "exit 1").write("known.txt", lines);
    let check = "--event SessionEnd --generated 0 --baseline known.txt -- sh hook.sh";
    let report = desk.check(check);
    assert_eq!((ids(&report), &report["passed"]), (vec!["exit/crash"], &json!(true)));
    desk.check(&format!("--bless {check}"));
    assert!(desk.read("known.txt").contains("case/unexpected-outcome"));
}

#[test]
fn a_baseline_reads_the_same_with_any_line_ending() {
    let check = "--event SessionEnd --generated 0 --baseline known.txt -- sh hook.sh";
    for ending in ["\n", "\r\n", "\r"] {
        let desk = Desk::new();
        let lines = ["# Known faults", "exit/crash claude-code SessionEnd", ""].join(ending);
        desk.write("hook.sh", "exit 1").write("known.txt", &lines);
        assert_eq!(desk.check(check)["passed"], true, "{ending:?}");
    }
}

#[test]
fn a_closed_stderr_changes_no_exit_code() {
    let check = "check --host codex --event SessionEnd --generated 0 -- true";
    for (line, code) in [(check, 0), ("explain no/such-check", 2)] {
        let (desk, (reader, writer)) = (Desk::new(), std::io::pipe().unwrap());
        drop(reader);
        let mut suite = std::process::Command::new(env!("CARGO_BIN_EXE_hookwright-conformance"));
        suite.args(line.split(' ')).current_dir(desk.path()).env("HOME", desk.path().join("home"));
        assert_eq!(suite.stderr(writer).output().unwrap().status.code(), Some(code), "{line}");
    }
}

#[test]
fn an_endless_payload_is_refused() {
    let refused = Desk::new().run("validate --host codex /dev/zero");
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("limit of 64 MiB"));
}
