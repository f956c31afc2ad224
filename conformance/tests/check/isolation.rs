use std::net::TcpListener;

use serde_json::Value;

use crate::{Desk, assert_clean};

/// What `script` prints as a SessionStart hook, or `None` where this system has no namespaces.
fn printed(desk: &Desk, flags: &str, script: &str) -> Option<String> {
    desk.write("hook.sh", script).write("case.json", r#"{"event": "SessionStart", "payload": {}}"#);
    let report =
        desk.check(&format!("--cases case.json --only-cases --bless {flags} -- bash hook.sh"));
    let case: Value = serde_json::from_str(&desk.read("case.json")).unwrap();
    let context = case["expect"]["context"].as_str().unwrap_or_default().to_owned();
    (report["isolation"]["read_only"] == true || flags.contains("--no-isolation"))
        .then_some(context)
}

#[test]
fn the_environment_is_cleared_but_for_what_flags_add() {
    let desk = Desk::new();
    desk.write("rules.txt", "strict");
    let script = "echo \"[$DESK_SECRET] $(ls ~ | tr -d '\\n') $(cat ~/extra 2>/dev/null)\"";
    assert_eq!(printed(&desk, "--no-isolation", script).unwrap(), "[]");
    let flags = "--no-isolation --env DESK_SECRET --file rules.txt=~/extra";
    assert_eq!(printed(&desk, flags, script).unwrap(), "[hunter2] extra strict");
}

#[test]
fn nothing_outside_is_written_or_reached_unless_a_flag_allows_it() {
    let (desk, outside) = (Desk::new(), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (folder, port) = (outside.path().display(), listener.local_addr().unwrap().port());
    let script =
        format!("touch '{folder}/made'; (: >/dev/tcp/127.0.0.1/{port}) && echo reached; true");
    let Some(isolated) = printed(&desk, "", &script) else { return };
    assert_eq!((isolated.as_str(), outside.path().join("made").exists()), ("", false));
    let allowed = printed(&desk, &format!("--network --writable '{folder}'"), &script).unwrap();
    assert_eq!((allowed.as_str(), outside.path().join("made").exists()), ("reached", true));
    desk.write("hook.sh", &format!("touch '{folder}/other'"));
    assert!(desk.refusal("check --event SessionStart -- sh hook.sh").contains("--writable"));
    desk.write("hook.sh", &format!("until (: >/dev/tcp/127.0.0.1/{port}) 2>&-; do sleep 1; done"));
    assert!(
        desk.refusal("check --event SessionStart --timeout 1 -- bash hook.sh")
            .contains("--network")
    );
}

#[test]
fn a_cleared_variable_is_blamed_on_the_suite() {
    let desk = Desk::new();
    desk.write("hook.sh", "set -u; echo \"$DESK_SECRET\"");
    assert!(desk.refusal("check --event SessionStart -- sh hook.sh").contains("--env DESK_SECRET"));
}

#[test]
fn a_hooks_children_end_with_it() {
    let desk = Desk::new();
    let alive = desk.path().join("alive");
    assert!(std::process::Command::new("mkfifo").arg(&alive).status().unwrap().success());
    let reader = std::thread::spawn(move || std::fs::read(alive));
    desk.write("hook.sh", &format!("exec 3>'{}/alive'; sleep 600 & wait", desk.path().display()));
    let report =
        desk.check("--no-isolation --timeout 1 --event SessionStart --payload {} -- sh hook.sh");
    assert_eq!(crate::ids(&report), ["hang/never-exits"]);
    // The pipe ends only when its last writer has.
    assert!(reader.join().unwrap().is_ok());
}

#[test]
fn installed_packages_stay_usable() {
    let desk = Desk::new();
    desk.write("app/node_modules/.bin/lint", "#!/bin/sh\necho node")
        .write("app/.venv/bin/tool", "#!/bin/sh\necho venv");
    let command =
        "\"$CLAUDE_PROJECT_DIR\"/node_modules/.bin/lint && \"$CLAUDE_PROJECT_DIR\"/.venv/bin/tool";
    let config = serde_json::json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}});
    desk.write("app/.claude/settings.json", &config.to_string());
    desk.write(
        "case.json",
        r#"{"event": "SessionStart", "payload": {}, "expect": {"context": "node\nvenv"}}"#,
    );
    assert_clean(&desk.check("--config app/.claude/settings.json --cases case.json --only-cases"));
}
