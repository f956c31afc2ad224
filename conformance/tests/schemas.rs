//! Validation, generation and the `validate` command.
#![allow(clippy::unwrap_used)]

use assert_cmd::Command;
use hookwright_conformance::{generate, schema};
use hookwright_schemas::Host::{ClaudeCode, Codex, Copilot, Gemini};
use hookwright_schemas::{Event, Host, files};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{TestError, TestRunner};
use serde_json::{Value, json};

fn events() -> impl Iterator<Item = &'static Event> {
    Host::ALL.iter().flat_map(|host| host.events())
}

fn recording(host: Host, path: &str) -> Value {
    serde_json::from_str(files::get(host, path).unwrap().text).unwrap()
}

fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

fn validate(args: &[&str], stdin: impl Into<Vec<u8>>) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hookwright-conformance"));
    let output = command.arg("validate").args(args).write_stdin(stdin).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[test]
fn every_recording_is_fully_described_and_its_event_is_recognised() {
    for event in events() {
        for capture in files::captures(event) {
            let payload = serde_json::from_str(capture.text).unwrap();
            assert_eq!(schema::validate_input(event, &payload).unwrap(), [], "{:?}", capture.path);
            assert_eq!(
                schema::unknown_input_fields(event, &payload).unwrap(),
                [""; 0],
                "{:?}",
                capture.path
            );
            let recognised = schema::event_of(event.host, &payload).unwrap().unwrap();
            assert_eq!(recognised.canonical_name(), event.canonical_name(), "{:?}", capture.path);
        }
    }
}

#[test]
fn unknown_payload_fields_are_valid_and_listed() {
    let event = ClaudeCode.event("PreToolUse").unwrap();
    let mut payload = recording(ClaudeCode, "captures/PreToolUse/Bash.json");
    payload["mood"] = json!({ "a": 1 });
    payload["tool_input"]["file_path"] = json!("a");
    assert_eq!(schema::validate_input(event, &payload).unwrap(), []);
    assert_eq!(
        schema::unknown_input_fields(event, &payload).unwrap(),
        ["mood", "tool_input.file_path"]
    );
}

#[test]
fn answers_are_as_strict_as_each_agent() {
    let deny = json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "no",
    } });
    // One change to a good deny, and whether Claude Code and Codex still accept it.
    let top = [
        ("systemMessage", json!("hi"), [true, true]),
        ("systemMessage", json!(null), [false, true]),
        ("extra", json!(1), [true, false]),
        ("continue", json!(false), [true, false]),
        ("suppressOutput", json!(true), [true, false]),
        ("decision", json!("deny"), [false, false]),
    ];
    let nested = [
        ("extra", json!(1), [true, false]),
        ("hookEventName", json!("PostToolUse"), [false, true]),
        ("hookEventName", json!(null), [false, false]),
        ("permissionDecision", json!("ask"), [true, false]),
        ("permissionDecision", json!("allow"), [true, false]),
        ("permissionDecision", json!("DENY"), [false, false]),
        ("permissionDecisionReason", json!(" "), [true, false]),
        ("updatedInput", json!({ "command": "ls" }), [true, false]),
    ];
    for (parent, changes) in [("", &top[..]), ("/hookSpecificOutput", &nested[..])] {
        for (key, value, expected) in changes {
            let mut answer = deny.clone();
            answer.pointer_mut(parent).unwrap()[key] = value.clone();
            assert_eq!(
                [ClaudeCode, Codex].map(|host| accepts(host, "PreToolUse", &answer)),
                *expected,
                "{answer}"
            );
        }
    }
}

#[test]
fn answers_depend_on_the_event() {
    let context = |event| json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": "hi" } });
    let block = json!({ "decision": "block", "reason": "no" });
    for (host, event, answer, accepted) in [
        (ClaudeCode, "SessionStart", context("SessionStart"), true),
        (ClaudeCode, "PostCompact", context("PostCompact"), false),
        (ClaudeCode, "PermissionRequest", context("PermissionRequest"), false),
        (ClaudeCode, "Stop", json!({ "decision": "block" }), true),
        (Codex, "Stop", json!({ "decision": "block" }), false),
        (Codex, "Stop", context("Stop"), false),
        (Codex, "Stop", block.clone(), true),
        (Codex, "PreToolUse", block.clone(), true),
        (Codex, "PreToolUse", json!({ "hookSpecificOutput": null }), true),
        (Codex, "SessionStart", block, false),
        (Gemini, "BeforeTool", json!({ "decision": "deny", "extra": 1, "reason": null }), true),
        (Copilot, "preToolUse", json!({ "permissionDecision": "deny", "extra": 1 }), true),
    ] {
        assert_eq!(accepts(host, event, &answer), accepted, "{host} {event} {answer}");
    }
}

fn accepts(host: Host, event: &str, answer: &Value) -> bool {
    schema::validate_output(host.event(event).unwrap(), answer).unwrap().is_empty()
}

#[test]
fn every_generated_payload_validates() {
    for event in events() {
        for payload in samples(
            generate::payloads(event).unwrap(),
            if event.is_tool_event() { 100 } else { 25 },
        ) {
            assert_eq!(schema::validate_input(event, &payload).unwrap(), [], "{event:?} {payload}");
        }
    }
}

#[test]
fn payloads_of_one_tool_have_its_input_and_the_fields_always_seen() {
    let event = ClaudeCode.event("PostToolUse").unwrap();
    for payload in samples(generate::tool_payloads(event, "Write").unwrap(), 20) {
        assert_eq!(payload["tool_name"], "Write");
        assert!(
            payload["tool_input"]["file_path"].as_str().unwrap().starts_with(generate::PROJECT)
        );
        assert!(payload["permission_mode"].is_string() && payload["duration_ms"].is_number());
    }
}

#[test]
fn generated_text_is_hostile_and_shrinks_to_one_character() {
    let all = samples(generate::text(), 100).concat();
    assert!(
        ['"', '\'', '\\', '\n', '\u{1b}', 'é', '🦀'].iter().all(|&hostile| all.contains(hostile))
    );

    let result = TestRunner::deterministic().run(&generate::text(), |text| {
        proptest::prop_assert!(!text.contains('"'));
        Ok(())
    });
    assert!(matches!(result, Err(TestError::Fail(_, smallest)) if smallest == "\""));
}

#[test]
fn an_unsupported_keyword_is_an_error_that_names_it() {
    let schema =
        json!({ "type": "object", "properties": { "id": { "type": "string", "maxLength": 3 } } });
    let error = generate::from_schema(&schema).unwrap_err();
    assert_eq!(format!("{error:#}"), "field `id`: keyword `maxLength`: unsupported");
}

#[test]
fn validate_passes_a_recording_however_it_was_saved() {
    let pretty = format!("{:#}", recording(Codex, "captures/Stop/tools-1.json"));
    for text in [pretty.clone(), format!("\u{feff}{}\r\n\r\n", pretty.replace('\n', "\r\n"))] {
        assert_eq!(
            validate(&["--host", "codex", "-"], text),
            (0, "-: valid Stop payload\n".to_owned())
        );
    }
}

#[test]
fn validate_names_the_path_of_a_bad_value_and_prints_no_escape() {
    let mut payload = recording(ClaudeCode, "captures/PreToolUse/Bash.json");
    payload["tool_input"] = json!({ "command": 7, "\u{1b}[2J": 1 });
    let (code, output) = validate(&["--host", "claude-code", "-"], payload.to_string());
    assert_eq!(code, 1);
    assert!(output.contains("/tool_input/command: 7 is not of type \"string\""), "{output}");
    assert!(!output.contains('\u{1b}'));
}

#[test]
fn validate_tells_invalid_input_from_a_job_it_cannot_do() {
    for text in ["", "{", "[]", "{}", r#"{"hook_event_name": "Nope"}"#, &"[".repeat(100_000)] {
        assert_eq!(validate(&["--host", "codex", "-"], text).0, 1);
    }
    assert_eq!(validate(&["--host", "codex", "no-such-file.json"], "").0, 2);
    assert_eq!(validate(&["--host", "codex", "--event", "Nope", "-"], "{}").0, 2);
    assert_eq!(validate(&["--host", "codex", "--answer", "-"], "{}").0, 2);
}

#[test]
fn validate_notes_the_keys_of_an_answer_that_the_agent_ignores() {
    let args = ["--host", "claude-code", "--answer", "--event", "PreToolUse", "-"];
    let (code, output) = validate(&args, r#"{"permissionDecision": "deny"}"#);
    assert_eq!(code, 0);
    assert!(output.contains("not read by the agent: permissionDecision"), "{output}");
}
