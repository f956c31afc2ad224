//! No real handler crashes on demand, so these tests serve a call in a copy of the test program.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;
use hookwright_agents::event::Moment;
use hookwright_agents::reply::Reply;
use hookwright_schemas::Host;
use serde_json::{Value, json};

use super::{Args, Hook, serve};
use crate::handlers::{Handler, Phase, commands, journal};

const CRASH: &str = "HOOKWRIGHT_TEST_CRASH";

fn crash(_hook: &Hook, _reply: &mut Reply) -> Result<()> {
    match std::env::var(CRASH)?.as_str() {
        "memory" | "rewritten" => {
            drop(std::hint::black_box(Vec::<u8>::with_capacity(isize::MAX as usize)));
        }
        "abort" => std::process::abort(),
        "thread" => std::thread::spawn(|| panic!("token=hunter2")).join().unwrap(),
        _ => panic!("token=hunter2"),
    }
    Ok(())
}

fn rewrite(_hook: &Hook, reply: &mut Reply) -> Result<()> {
    if std::env::var(CRASH)? == "rewritten" {
        reply.input = Some(json!({ "command": "masked" }));
        reply.acted();
    }
    Ok(())
}

fn add_context(_hook: &Hook, reply: &mut Reply) -> Result<()> {
    reply.add_context("A later handler ran.");
    Ok(())
}

/// The child's side of `answer`.
fn serve_if_child() {
    let Ok(kind) = std::env::var(CRASH) else { return };
    let phase = if kind == "rule" { Phase::Act } else { Phase::Judge };
    let moments = &[Moment::BeforeTool];
    let crashing = Handler { name: "crashing", phase, moments, run: crash, ..Handler::DEFAULTS };
    let rewriting = Handler { name: "rewriting", run: rewrite, ..crashing };
    let later = Handler { name: "later", moments, run: add_context, ..Handler::DEFAULTS };
    let args = Args { host: Host::ClaudeCode, event: None, scope: None };
    serve(&args, &[commands::HANDLER, rewriting, crashing, later, journal::HANDLER]);
    std::process::exit(0);
}

fn answer(home: &Path, kind: &str, command: &str) -> Value {
    let mut child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env_clear()
        .env("HOME", home)
        .env(CRASH, kind)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let payload = json!({
        "session_id": "s", "cwd": home, "hook_event_name": "PreToolUse",
        "tool_name": "Bash", "tool_input": { "command": command },
    });
    child.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    // The test harness speaks first.
    let printed = String::from_utf8(output.stdout).unwrap();
    printed.find('{').map_or(Value::Null, |start| serde_json::from_str(&printed[start..]).unwrap())
}

fn decision(answer: &Value) -> &Value {
    &answer["hookSpecificOutput"]["permissionDecision"]
}

#[test]
fn a_guard_that_crashes_asks_and_names_the_cause() {
    serve_if_child();
    let bug = "a bug in Hookwright (bundle/src/hook/tests.rs";
    for (kind, cause) in
        [("guard", bug), ("thread", bug), ("memory", "crashed"), ("abort", "crashed")]
    {
        let home = assert_fs::TempDir::new().unwrap();
        let answer = answer(home.path(), kind, "ls");
        assert_eq!(decision(&answer), "ask");
        let reason = answer["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap();
        assert!(reason.contains(cause), "{reason}");
        assert!(!answer.to_string().contains("hunter2"), "{answer}");
    }
}

#[test]
fn a_crash_keeps_an_earlier_deny() {
    serve_if_child();
    for kind in ["guard", "rule", "abort"] {
        let home = assert_fs::TempDir::new().unwrap();
        assert_eq!(decision(&answer(home.path(), kind, "rm -rf /")), "deny");
    }
}

#[test]
fn a_panic_skips_only_its_handler_and_is_reported_once_and_recorded_always() {
    serve_if_child();
    let home = assert_fs::TempDir::new().unwrap();
    let first = answer(home.path(), "rule", "ls");
    assert_eq!(decision(&first), &Value::Null);
    assert!(first["systemMessage"].as_str().unwrap().contains("a bug in Hookwright"), "{first}");
    assert!(first.to_string().contains("A later handler ran."), "{first}");
    assert_eq!(answer(home.path(), "rule", "ls")["systemMessage"], Value::Null);

    let mut files = walkdir::WalkDir::new(home.path()).into_iter().flatten();
    let journal = files.find(|file| file.file_name() == crate::journal::FILE).unwrap();
    let recorded = fs_err::read_to_string(journal.path()).unwrap();
    assert_eq!(recorded.matches("a bug in Hookwright").count(), 2, "{recorded}");
}

#[test]
fn a_rewritten_call_needs_no_more_memory_to_be_answered() {
    serve_if_child();
    let home = assert_fs::TempDir::new().unwrap();
    let answer = answer(home.path(), "rewritten", "ls");
    assert_eq!(answer["hookSpecificOutput"]["updatedInput"]["command"], "masked");
    assert!(answer.to_string().contains("Hookwright crashed"), "{answer}");
}
