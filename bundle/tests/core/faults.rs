//! No guard passes a call in silence, no other handler blocks one, and nothing is lost.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};

use crate::journal::entries;
use crate::support::{Answer, BINARY, World};

/// A turn that reaches every default handler, with the verdict each event must get.
pub fn turn(world: &World) -> Vec<(Value, &'static str)> {
    world.write("README.md", "Uncommitted.");
    let shell =
        |command: &str| json!({ "tool_name": "Bash", "tool_input": { "command": command } });
    [
        ("SessionStart", json!({ "source": "startup" }), ""),
        ("UserPromptSubmit", json!({ "prompt": "Which queue should invoices use?" }), ""),
        ("PreToolUse", shell("ls"), ""),
        ("PostToolUse", shell("ls"), ""),
        ("PreToolUse", shell("git reset --hard"), "ask"),
        ("PreToolUse", shell("rm -rf /"), "deny"),
        ("Stop", json!({ "last_assistant_message": "Invoices use the billing queue." }), ""),
        ("PreCompact", json!({ "trigger": "auto" }), ""),
        ("SessionEnd", json!({ "reason": "other" }), ""),
    ]
    .map(|(event, fields, verdict)| (world.payload(event, fields), verdict))
    .into()
}

/// Plays the turn, and returns the notices.
pub fn assert_turn_holds(world: &World, hook: impl Fn() -> assert_cmd::Command) -> Vec<String> {
    let answers = turn(world).into_iter().map(|(payload, verdict)| {
        let answer = Answer::of(hook().write_stdin(payload.to_string()));
        assert_eq!(answer.verdict(), verdict, "{payload}: {answer:?}");
        answer.warning()
    });
    answers.filter(|notice| !notice.is_empty()).collect()
}

fn hook(world: &World) -> assert_cmd::Command {
    world.cli(&["hook", "--host", "claude-code", "--scope", "user"])
}

fn spawn(world: &World, payload: &Value) -> Child {
    let mut hook = world.command(BINARY);
    hook.args(["hook", "--host", "claude-code", "--scope", "user"]);
    let mut child = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    child
}

#[test]
fn an_unreadable_payload_stops_a_call_and_nothing_else() {
    let world = World::new();
    let no_command =
        json!({ "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {} });
    let cases = [
        (String::new(), "empty"),
        (r#"{"hook_event_name":"PreToolUse","tool_na"#.into(), "EOF"),
        ("[]".into(), "not a JSON object"),
        (format!("{{\"a\":{}", "[".repeat(100_000)), "recursion limit"),
        (" ".repeat((64 << 20) + 1), "64 MiB"),
    ];
    let answer = |host, event, stdin: &str| {
        Answer::of(world.cli(&["hook", "--host", host, "--event", event]).write_stdin(stdin))
    };
    for (stdin, cause) in &cases {
        let asked = answer("claude-code", "PreToolUse", stdin);
        assert!(asked.verdict() == "ask" && asked.reason().contains(cause), "{asked:?}");
        assert_eq!(answer("codex", "PreToolUse", stdin).verdict(), "deny");
        let stop = answer("claude-code", "Stop", stdin);
        assert!(stop.verdict().is_empty() && stop.notice().contains(cause), "{stop:?}");
    }
    assert!(
        answer("claude-code", "PreToolUse", &no_command.to_string()).reason().contains("`command`")
    );
}

#[test]
fn a_payload_that_never_ends_is_answered_at_the_deadline() {
    let world = World::new();
    let mut hook = world.command(BINARY);
    hook.args(["hook", "--host", "codex", "--event", "PreToolUse"]);
    let mut child = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let _held_open = child.stdin.take();
    let answer = Answer(serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap());
    assert!(answer.verdict() == "deny" && answer.reason().contains("5 s"), "{answer:?}");
}

#[test]
fn a_result_that_cannot_be_searched_is_withheld_in_its_own_shape() {
    let world = World::new();
    world.shell("ls");
    let answer = |stdout: &str| {
        let call = json!({
            "tool_name": "Bash", "tool_input": { "command": "env" },
            "tool_response": { "stdout": "STDOUT", "stderr": "", "interrupted": false },
        });
        let payload = world.payload("PostToolUse", call).to_string().replace("STDOUT", stdout);
        Answer::of(hook(&world).args(["--event", "PostToolUse"]).write_stdin(payload))
    };
    let too_large = answer(&"x".repeat(65 << 20));
    // The search waits for this lock until the deadline.
    answer("first");
    let lock = world.state_files().find(|path| path.ends_with("deliveries-1")).unwrap();
    let lock = std::fs::File::open(lock).unwrap();
    lock.lock().unwrap();
    for (answer, cause) in [(too_large, "64 MiB"), (answer("second"), "5 s")] {
        let output = &answer.0["hookSpecificOutput"]["updatedToolOutput"];
        assert!(output["stdout"].as_str().unwrap().contains("is withheld"), "{answer:?}");
        assert!(output["interrupted"] == false && answer.notice().contains(cause), "{answer:?}");
    }
}

#[test]
fn a_guards_verdict_outlives_another_handler_that_hangs() {
    let world = World::new();
    world.shell("ls");
    let journal = world.state_files().find(|path| path.ends_with("journal.jsonl")).unwrap();
    std::fs::remove_file(&journal).unwrap();
    assert!(world.command("mkfifo").arg(journal).status().unwrap().success());
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(world.shell("rm -rf /").verdict(), "deny"));
        let harmless = world.shell("ls");
        assert!(
            harmless.verdict().is_empty() && harmless.notice().contains("skipped"),
            "{harmless:?}"
        );
    });
}

#[test]
fn lone_surrogates_and_stray_bytes_change_no_verdict() {
    let world = World::new();
    for (command, verdict) in [("echo HALF", ""), ("rm -rf / # HALF", "deny")] {
        let call = json!({ "tool_name": "Bash", "tool_input": { "command": command } });
        let payload = world.payload("PreToolUse", call).to_string();
        let (before, after) = payload.split_once("HALF").unwrap();
        for half in [&b"\\ud83d"[..], b"\xff"] {
            let stdin = [before.as_bytes(), half, after.as_bytes()].concat();
            assert_eq!(Answer::of(hook(&world).write_stdin(stdin)).verdict(), verdict);
        }
    }
}

#[test]
fn a_home_that_cannot_exist_is_reported_once() {
    let world = World::new();
    let impossible = world.write("../file", "").join("home");
    let notices = assert_turn_holds(&world, || {
        let mut hook = hook(&world);
        hook.env("HOME", &impossible);
        hook
    });
    assert!(matches!(&notices[..], [notice] if notice.contains("file/home")), "{notices:?}");
}

#[test]
fn corrupt_state_is_set_aside_and_work_goes_on() {
    let world = World::new();
    assert_eq!(assert_turn_holds(&world, || hook(&world)), [""; 0]);
    let garbage = b"\x00\xff not what was written ".repeat(200);
    world.state_files().for_each(|path| std::fs::write(path, &garbage).unwrap());
    assert!(assert_turn_holds(&world, || hook(&world)).concat().contains("corrupt"));
    let mut set_aside =
        world.state_files().filter(|path| path.to_string_lossy().contains("corrupt"));
    assert!(set_aside.any(|path| std::fs::read(path).unwrap() == garbage));
    assert_eq!(assert_turn_holds(&world, || hook(&world)), [""; 0]);
}

#[test]
fn a_kill_at_any_point_leaves_state_that_works() {
    let world = World::new();
    for (payload, _) in turn(&world) {
        let started = Instant::now();
        spawn(&world, &payload).wait().unwrap();
        let whole_run = started.elapsed();
        for step in 0..12 {
            let mut child = spawn(&world, &payload);
            std::thread::sleep(whole_run * step / 12);
            child.kill().unwrap();
            child.wait().unwrap();
        }
    }
    assert_eq!(assert_turn_holds(&world, || hook(&world)), [""; 0]);
    assert_eq!(entries(&world, &["-n", "1"])[0]["event"], "end");
}

#[test]
fn thirty_two_hooks_at_once_lose_no_entry() {
    let world = World::new();
    let call = |number: usize| {
        let input = json!({ "command": format!("echo {number}") });
        world.payload("PreToolUse", json!({ "tool_name": "Bash", "tool_input": input }))
    };
    let children: Vec<Child> = (0..32).map(|number| spawn(&world, &call(number))).collect();
    for child in children {
        assert!(child.wait_with_output().unwrap().stdout.is_empty());
    }
    assert_eq!(entries(&world, &[]).len(), 32);
}

#[test]
fn a_clock_that_jumps_either_way_removes_nothing() {
    let year = Duration::from_hours(24 * 365);
    // State that is all a year old, or a year ahead, is what a jump of the clock looks like.
    for then in [SystemTime::now() - year, SystemTime::now() + year] {
        let world = World::new();
        assert_turn_holds(&world, || hook(&world));
        let recorded = entries(&world, &[]).len();
        world.write(world.state().join("swept.json"), json!({ "v": 1, "data": then }).to_string());
        for path in world.state_paths() {
            std::fs::File::open(path).unwrap().set_modified(then).unwrap();
        }
        assert_eq!(world.send("SessionStart", json!({ "session_id": "after" })).notice(), "");
        assert_eq!(entries(&world, &[]).len(), recorded + 1);
    }
}

#[test]
fn a_deleted_working_folder_stops_nothing_harmless() {
    let world = World::new();
    for (command, verdict) in [("cd .. && ls", ""), ("rm -rf /", "deny")] {
        let gone = world.project.join("gone");
        let call =
            json!({ "cwd": gone, "tool_name": "Bash", "tool_input": { "command": command } });
        let mut shell = assert_cmd::Command::from_std(world.command("sh"));
        shell.args([
            "-c",
            r#"mkdir gone && cd gone && rmdir ../gone && exec "$0" hook --host codex"#,
            BINARY,
        ]);
        let answer = Answer::of(shell.write_stdin(world.payload("PreToolUse", call).to_string()));
        assert_eq!((answer.verdict(), &*answer.warning()), (verdict, ""));
    }
}

#[test]
fn without_git_a_discard_is_asked_about() {
    let world = World::new();
    assert_turn_holds(&world, || {
        let mut hook = hook(&world);
        hook.env("PATH", &world.home);
        hook
    });
}

#[test]
fn a_git_that_hangs_is_ended_and_the_call_asked_about() {
    let world = World::new();
    let git = world.write(
        world.home.join("bin/git"),
        "#!/bin/sh\n/bin/sleep 600 &\necho $! >\"$HOME/child\"\nwait\n",
    );
    std::fs::set_permissions(&git, PermissionsExt::from_mode(0o755)).unwrap();
    let (discard, _) = turn(&world).into_iter().find(|(_, verdict)| *verdict == "ask").unwrap();
    let answer = Answer::of(
        hook(&world).env("PATH", git.parent().unwrap()).write_stdin(discard.to_string()),
    );
    assert_eq!(answer.verdict(), "ask");
    // On a busy machine, a killed process takes a moment to go.
    crate::support::eventually(|| child_has_ended(&world));
}

/// Of the process whose id is in `~/child`.
fn child_has_ended(world: &World) -> bool {
    let (child, mut shell) = (world.read("../child"), world.command("sh"));
    let state = shell.args(["-c", "cat /proc/$0/stat || ps -o stat= -p $0", child.trim()]).output();
    let state = String::from_utf8(state.unwrap().stdout).unwrap();
    state.is_empty() || state.contains('Z')
}

#[test]
fn a_hook_that_is_killed_takes_its_program_with_it() {
    let world = World::new();
    let script = "sleep 30 & echo $! >~/child; sleep 1; kill -9 $PPID; wait";
    world.user_config(&format!("[[gate]]\nrequire.run = ['sh', '-c', '{script}']"));
    let stop = world.payload("Stop", json!({ "last_assistant_message": "Done." }));
    assert_eq!(spawn(&world, &stop).wait().unwrap().code(), None);
    crate::support::eventually(|| child_has_ended(&world));
}

#[test]
#[cfg(target_os = "linux")]
fn a_project_in_a_folder_whose_name_is_not_utf8_is_guarded() {
    let world = World::new().into_latin1();
    assert_eq!(assert_turn_holds(&world, || hook(&world)), [""; 0]);
}

#[test]
fn work_in_a_worktree_or_a_submodule_is_guarded() {
    let world = World::new();
    world.git(&["worktree", "add", "-q", "../tree"]);
    world.git(&["clone", "-q", ".", "../library"]);
    world.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        "../library",
        "vendor",
    ]);
    world.commit();
    for folder in ["../tree", "vendor"] {
        let discard = format!("git -C {folder} reset --hard");
        assert_eq!(world.shell(&discard).verdict(), "", "{folder}");
        world.write(format!("{folder}/README.md"), "Uncommitted.");
        assert_eq!(world.shell(&discard).verdict(), "ask", "{folder}");
    }
    assert_eq!(world.shell("rm -rf vendor").verdict(), "ask");
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_whose_name_is_not_utf8_is_guarded() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    let world = World::new();
    world.write(OsStr::from_bytes(b"drafts/caf\xe9.txt"), "Only copy.");
    for command in ["rm -rf drafts", "rm drafts/*", "git clean -fd"] {
        assert_eq!(world.shell(command).verdict(), "ask", "{command}");
    }
}

fn hook_under(world: &World, limit: &str) -> assert_cmd::Command {
    let mut shell = assert_cmd::Command::from_std(world.command("sh"));
    shell.args(["-c", &format!("ulimit {limit}; exec \"$0\" hook --host claude-code"), BINARY]);
    shell
}

#[test]
fn a_limit_on_the_size_of_files_leaves_the_guards_working() {
    let world = World::new();
    let notices = assert_turn_holds(&world, || hook_under(&world, "-f 0"));
    assert!(notices.concat().contains("too large"), "{notices:?}");
}
