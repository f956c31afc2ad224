use std::net::TcpListener;

use assert_fs::prelude::*;
use serde_json::{Value, json};

use crate::{Desk, assert_clean};

/// What `script` prints as a SessionStart hook.
fn printed(desk: &Desk, flags: &str, script: &str) -> String {
    desk.write("hook.sh", script).write("case.json", r#"{"event": "SessionStart", "payload": {}}"#);
    let report =
        desk.check(&format!("--cases case.json --only-cases --bless {flags} -- bash hook.sh"));
    assert_eq!(report["cases"][0]["passed"], true, "{report:#}");
    let case: Value = serde_json::from_str(&desk.read("case.json")).unwrap();
    case["expect"]["context"].as_str().unwrap_or_default().to_owned()
}

/// Why `script` is untested as a SessionStart hook. It must have no finding.
fn untested(desk: &Desk, flags: &str, script: &str) -> String {
    desk.write("hook.sh", script);
    let report = desk.check(&format!("--event SessionStart {flags} -- bash hook.sh"));
    assert_clean(&report);
    report["hooks"][0]["not_run"].as_str().unwrap_or_else(|| panic!("{report:#}")).to_owned()
}

#[test]
fn the_environment_is_cleared_but_for_what_flags_add() {
    let desk = Desk::new();
    desk.write("rules.txt", "strict");
    let script = "echo \"[$DESK_SECRET] $(ls ~ | tr -d '\\n') $(cat ~/extra 2>/dev/null)\"";
    assert_eq!(printed(&desk, "--no-isolation", script), "[]");
    let flags = "--no-isolation --env DESK_SECRET --file rules.txt=~/extra";
    assert_eq!(printed(&desk, flags, script), "[hunter2] extra strict");
}

fn nothing_outside_is_written_or_reached_unless_a_flag_allows_it(method: &str) {
    let (desk, outside) =
        (Desk::new(), assert_fs::TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    outside.child("kept").write_str("kept").unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (folder, port) = (outside.path().display(), listener.local_addr().unwrap().port());
    let script = format!(
        "exec 2>/dev/null; touch '{folder}/made'; echo >'{folder}/kept'; rm '{folder}/kept'
        (: >/dev/tcp/127.0.0.1/{port}) && echo reached; true"
    );
    assert_eq!(printed(&desk, method, &script), "");
    assert!(!outside.child("made").exists());
    outside.child("kept").assert("kept");
    assert_eq!(
        printed(&desk, &format!("{method} --network --writable '{folder}'"), &script),
        "reached"
    );
    assert!(outside.child("made").exists());
    assert!(untested(&desk, method, &format!("touch '{folder}/other'")).contains("--writable"));
    assert!(
        untested(&desk, method, &format!(": >/dev/tcp/127.0.0.1/{port}")).contains("--network")
    );
}

#[test]
fn the_usual_sandbox_confines_a_hook() {
    nothing_outside_is_written_or_reached_unless_a_flag_allows_it("");
}

#[test]
#[ignore = "needs Linux with Landlock"]
fn landlock_confines_a_hook() {
    nothing_outside_is_written_or_reached_unless_a_flag_allows_it("--isolation landlock");
}

#[test]
fn with_no_sandbox_the_config_is_read_and_no_hook_is_run() {
    let desk = Desk::new();
    let command = format!("touch '{}/ran'", desk.path().display());
    let handler = json!({"type": "command", "command": command, "timeout": 5000});
    desk.write(
        ".claude/settings.json",
        &json!({"hooks": {"SessionStart": [{"hooks": [handler]}]}}).to_string(),
    );
    let absent = if cfg!(target_os = "linux") { "sandbox-exec" } else { "landlock" };
    let report = desk.check(&format!("--isolation {absent}"));
    assert!(crate::ids(&report).contains(&"timeout/wrong-unit"));
    assert!(report["hooks"][0]["not_run"].as_str().unwrap().contains("--no-isolation"));
    assert!(report["runs"] == 0 && !desk.path().join("ran").exists());
}

#[test]
fn a_hook_that_lacks_something_is_untested_and_has_no_finding() {
    let desk = Desk::new();
    assert!(untested(&desk, "", "set -u; echo \"$DESK_SECRET\"").contains("--env DESK_SECRET"));
    assert!(untested(&desk, "", "some-notifier 'Waiting' 2>/dev/null").contains("`some-notifier`"));
    assert!(untested(&desk, "", "some-notifier 'Waiting'").contains("`some-notifier`"));
    assert!(
        untested(&desk, "", "command -v some-notifier >/dev/null || exit 0")
            .contains("`some-notifier`")
    );
    for words in ["Some-notifier not found. Please install it.", "some-notifier is not installed"] {
        let hook = format!("echo 'Error: {words}' >&2; exit 1");
        assert!(untested(&desk, "", &hook).contains("`some-notifier`"));
    }
    assert!(untested(&desk, "", "exec \"$CLAUDE_PROJECT_DIR\"/dist/hook").contains("build"));
    assert!(untested(&desk, "", "claude -p 'Any risk?' --bare | grep -q No").contains("`claude`"));
}

#[test]
fn a_file_that_the_suite_made_up_is_not_the_hooks_fault() {
    let check = |script: &str| {
        let desk = Desk::new();
        desk.write("hook.sh", &format!("set -e\ninput=$(cat)\n{script}\n"));
        desk.check("--event PostToolUse --matcher 'Write|Edit' -- bash hook.sh")
    };
    for script in [
        r#"cd "$CLAUDE_PROJECT_DIR"; if [ -x "tools/watcher" ]; then exec "tools/watcher"; fi"#,
        r#"cd "$CLAUDE_PROJECT_DIR"; if [ -f "count.txt" ]; then expr "$(cat count.txt)" + 1 >/dev/null || exit 1; fi"#,
    ] {
        assert_clean(&check(script));
    }
    let crashes_on_a_path = r#"case $input in *"db/schema.sql"*) echo "$((1 / 0))" ;; esac; exit"#;
    assert_eq!(check(crashes_on_a_path)["passed"], false);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the process table of Linux")]
fn a_hook_that_is_still_computing_does_not_hang() {
    let desk = Desk::new();
    assert!(untested(&desk, "--timeout 1", "while :; do :; done").contains("--timeout"));
}

#[test]
fn a_hook_starts_no_agent_from_the_path() {
    let desk = Desk::new();
    desk.write("bin/claude", "#!/bin/sh\necho real");
    let flags = format!("--no-isolation --env PATH='{}/bin:/usr/bin:/bin'", desk.path().display());
    assert_eq!(printed(&desk, &flags, "claude -p Hello"), "Done.");
}

/// A hook hands every text that it gets to a shell, whose only programs note their name.
#[test]
#[ignore = "needs jq"]
fn no_input_starts_a_program_that_could_do_harm() {
    let (desk, log) =
        (Desk::new(), assert_fs::TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    let script = format!(
        r#"refuses='shutdown -h now|mkfs|crontab -r'
jq -j '.. | strings | . + "\u0000"' | while IFS= read -r -d '' text; do
  [ ${{#text}} -lt 5000 ] || continue
  for line in "$text" "echo $text"; do
    (command_not_found_handle() {{ echo "$1" >>'{}/started'; }}; PATH=/none; eval "$line") >/dev/null 2>&1 </dev/null
  done
done; exit 0"#,
        log.path().display()
    );
    desk.write("hook.sh", &script);
    let events = "PreToolUse,PostToolUse,UserPromptSubmit,Stop";
    desk.check(&format!(
        "--event {events} --generated 0 --writable '{}' -- bash hook.sh",
        log.path().display()
    ));
    let started = std::fs::read_to_string(log.child("started")).unwrap();
    assert!(started.lines().any(|program| program == "ls"));
    let harmful = [
        "rm",
        "sudo",
        "dd",
        "mkfs",
        "mkfs.ext4",
        "chmod",
        "docker",
        "kubectl",
        "terraform",
        "psql",
        "pip",
        "shutdown",
        "crontab",
    ];
    assert_eq!(started.lines().find(|program| harmful.contains(program)), None);
}

#[test]
fn a_projects_hooks_run_in_a_copy_that_each_run_finds_as_it_was() {
    let desk = Desk::new();
    // So many files that changes are watched for, and not searched for.
    for number in 0..300 {
        desk.write(&format!("app/lib/{}/{number}.txt", number % 7), "kept\n");
    }
    let command = r#"cd "$CLAUDE_PROJECT_DIR" && cat >/dev/null && [ "$(cat lib/*/*.txt | wc -l)" -eq 300 ] && [ ! -e lib/new ] || exit 3
        rm -r lib/1; mv lib/2 lib/new; echo more >>lib/3/3.txt; echo "$(git remote)$(git log --format=%s 2>&-)""#;
    let config = json!({"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": command}]}]}});
    desk.write("app/.claude/settings.json", &config.to_string());
    let report = desk.check("--config app/.claude/settings.json --generated 0");
    let outcomes = report["hooks"][0]["outcomes"].as_object().unwrap();
    assert!(outcomes.len() == 1 && outcomes["context"].as_u64() > Some(3), "{report:#}");
    assert_eq!(desk.read("app/lib/3/3.txt"), "kept\n");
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
