//! The verdict model, with no agent: against what the agents were seen to do, and in what it tells an author.

use std::collections::BTreeSet;

use std::time::Duration;

use hookwright_conformance::live::verify::{Row, Scene, answers, scenes};
use hookwright_conformance::schema::validate_output;
use hookwright_conformance::verdict::{
    Attempt, Cause, Decision, Entry, Outcome, Places, Run, http_headers, judge, launch, timeout,
};
use hookwright_schemas::Host::{self, ClaudeCode, Codex, Copilot, Gemini};
use serde_json::{Value, json};

fn rows(host: Host) -> Vec<(Scene, Row)> {
    let scenes = scenes(host).expect("the rows load");
    scenes
        .iter()
        .flat_map(|scene| scene.rows.iter().map(|row| (scene.clone(), row.clone())))
        .collect()
}

fn outcome(host: Host, event: &str, run: &Run) -> Outcome {
    judge(
        host,
        event,
        &Entry::default(),
        &json!({ "tool_name": "Bash", "tool_input": { "command": "ls" } }),
        run,
    )
}

fn named(host: Host, event: &str, answer: &str) -> Outcome {
    outcome(
        host,
        event,
        &answers().expect("the answers load")[answer].run(host, event, &Entry::default(), 0),
    )
}

fn serious(outcome: &Outcome) -> Vec<(Attempt, Cause)> {
    outcome.serious().map(|ignored| (ignored.attempt, ignored.cause)).collect()
}

#[test]
fn the_model_predicts_what_each_agent_was_seen_to_do() {
    for (host, at_least) in [(ClaudeCode, 150), (Codex, 60), (Gemini, 30), (Copilot, 30)] {
        let rows = rows(host);
        let wrong = rows.iter().filter(|(scene, row)| scene.predict(row) != row.recorded);
        let wrong: Vec<_> = wrong
            .map(|(scene, row)| {
                format!("{}: [{}], seen [{}]", row.name, scene.predict(row), row.recorded)
            })
            .collect();
        assert!(wrong.is_empty(), "{host}:\n{}", wrong.join("\n"));
        let names: BTreeSet<_> = rows.iter().map(|(_, row)| &row.name).collect();
        assert!(
            names.len() == rows.len() && rows.len() >= at_least,
            "{host}: {} names, {} rows",
            names.len(),
            rows.len()
        );
    }
}

#[test]
fn an_answer_that_the_agent_acted_on_fits_its_output_schema() {
    for (scene, row) in [ClaudeCode, Codex].into_iter().flat_map(rows) {
        let run = row.answer.run(scene.host, &scene.event, &row.entry, row.id);
        let (Some(outcome), Ok(answer @ Value::Object(_))) =
            (scene.outcome(&row), serde_json::from_str(&run.stdout))
        else {
            continue;
        };
        if run.end.is_success() && outcome.failure.is_none() && outcome.ignored.is_empty() {
            let violations =
                validate_output(scene.host.event(&scene.event).unwrap(), &answer).unwrap();
            assert!(violations.is_empty(), "{} {}: {violations:?}", scene.host, row.name);
        }
    }
}

#[test]
fn a_lost_attempt_is_named_once_with_its_cause() {
    use {Attempt::*, Cause::*};
    for (host, event, answer, attempt, cause) in [
        (ClaudeCode, "PreToolUse", "exit-1", Block, ExitCode),
        (ClaudeCode, "PreToolUse", "flat-deny", Block, Misplaced),
        (ClaudeCode, "PreToolUse", "nested-block", Block, Misplaced),
        (ClaudeCode, "PreToolUse", "deny-null-message", Block, InvalidValue),
        (ClaudeCode, "PreToolUse", "deny-capitals", Block, InvalidValue),
        (ClaudeCode, "PreToolUse", "decision-deny", Block, InvalidValue),
        (ClaudeCode, "PreToolUse", "deny-no-event", Block, EventName),
        (ClaudeCode, "PreToolUse", "deny-other-event", Block, EventName),
        (ClaudeCode, "PreToolUse", "deny-after-noise", Block, Noise),
        (ClaudeCode, "PreToolUse", "deny-twice", Block, Noise),
        (ClaudeCode, "PreToolUse", "deny-truncated", Block, BrokenJson),
        (ClaudeCode, "PreToolUse", "deny-on-stderr", Block, WrongStream),
        (ClaudeCode, "PreToolUse", "deny-then-hangs", Block, Timeout),
        (ClaudeCode, "PreToolUse", "deny-after-async", Block, Async),
        (ClaudeCode, "PreToolUse", "halt", Block, Misplaced),
        (ClaudeCode, "PreToolUse", "rewrite-without-command", RewriteInput, InvalidValue),
        (ClaudeCode, "PermissionRequest", "deny", Block, Misplaced),
        (ClaudeCode, "PermissionRequest", "exit-2", Block, ExitCode),
        (ClaudeCode, "PostToolUse", "replace-output-text", RewriteOutput, InvalidValue),
        (ClaudeCode, "PreCompact", "context", Context, EventCannot),
        (ClaudeCode, "SessionStart", "flat-context", Context, Misplaced),
        (ClaudeCode, "SessionStart", "block", Block, EventCannot),
        (ClaudeCode, "SessionStart", "plain-exit-1", Context, ExitCode),
        (Codex, "PreToolUse", "ask", Ask, Unsupported),
        (Codex, "PreToolUse", "deny-unknown-key", Block, UnknownKey),
        (Codex, "PreToolUse", "deny-no-reason", Block, MissingReason),
        (Codex, "PreToolUse", "exit-2-silent", Block, MissingReason),
        (Codex, "PreToolUse", "deny-exit-1", Block, ExitCode),
        (Codex, "PreToolUse", "rewrite", RewriteInput, Unsupported),
        (Codex, "PostToolUse", "halt", EndTurn, EventCannot),
        (Codex, "SessionStart", "plain-in-brackets", Context, BrokenJson),
        (Gemini, "BeforeTool", "deny", Block, Misplaced),
        (Gemini, "BeforeTool", "exit-2-empty-object", Block, MissingReason),
        (Gemini, "SessionStart", "plain", Context, Misplaced),
        (Copilot, "preToolUse", "deny", Block, Misplaced),
        (Copilot, "SessionStart", "context", Context, Misplaced),
        (Copilot, "Stop", "exit-2", Block, ExitCode),
    ] {
        assert_eq!(
            serious(&named(host, event, answer)),
            [(attempt, cause)],
            "{host} {event} {answer}"
        );
    }
}

#[test]
fn harmless_surplus_is_not_serious() {
    for (host, event, answer) in [
        (ClaudeCode, "PreToolUse", "deny-unknown-key"),
        (ClaudeCode, "PreToolUse", "plain"),
        (ClaudeCode, "PreToolUse", "deny-exit-2"),
        (ClaudeCode, "PreToolUse", "deny-and-rewrite"),
        (ClaudeCode, "PreToolUse", "exit-3"),
        (ClaudeCode, "UserPromptSubmit", "both-contexts"),
        (ClaudeCode, "UserPromptSubmit", "context-after-noise"),
        (ClaudeCode, "Stop", "approve"),
        (ClaudeCode, "Stop", "block-and-halt"),
        (Codex, "PreToolUse", "allow"),
        (Codex, "PreToolUse", "allow-rewrite"),
        (Gemini, "BeforeTool", "decision-allow"),
        (Gemini, "SessionStart", "stderr-exit-0"),
        (Copilot, "Stop", "halt"),
        (Copilot, "SessionStart", "both-contexts"),
    ] {
        assert_eq!(serious(&named(host, event, answer)), [], "{host} {event} {answer}");
    }
    let surplus = named(ClaudeCode, "PreToolUse", "deny-unknown-key").ignored;
    assert_eq!((surplus[0].attempt, surplus[0].source.as_str()), (Attempt::Surplus, "extra"));
}

#[test]
fn a_crash_or_a_log_line_is_not_taken_for_a_block() {
    for run in [
        Run::exited(1, "", "Traceback (most recent call last):\n  KeyError: 'blocked'"),
        Run::exited(1, "", "hook.sh: line 3: /var/log/hook: Permission denied"),
        Run::exited(0, "checked 3 blocked patterns", ""),
        Run::exited(0, "", r#"{"level":"debug","blocked":true}"#),
    ] {
        assert_eq!(serious(&outcome(ClaudeCode, "PreToolUse", &run)), [], "{run:?}");
    }
    let announced =
        outcome(ClaudeCode, "PreToolUse", &Run::exited(0, "[guard] BLOCKED: rm -rf", ""));
    assert_eq!(serious(&announced), [(Attempt::Block, Cause::ExitCode)]);
}

/// A fix that says "Print X" is only worth giving if the agent acts on X.
#[test]
fn every_suggested_answer_works() {
    let mut tried = 0;
    for (scene, row) in Host::ALL.iter().flat_map(|host| rows(*host)) {
        for ignored in scene.outcome(&row).unwrap_or_default().ignored {
            let Some((_, suggestion)) = ignored.fix.split_once("Print {") else { continue };
            let text = format!("{{{suggestion}");
            let answer = serde_json::Deserializer::from_str(&text)
                .into_iter::<Value>()
                .next()
                .unwrap()
                .unwrap();
            let mended = judge(
                scene.host,
                &scene.event,
                &Entry::default(),
                &json!({}),
                &Run::exited(0, answer.to_string(), ""),
            );
            assert!(
                mended != Outcome::default()
                    && mended.failure.is_none()
                    && mended.ignored.is_empty(),
                "{}: {answer}",
                row.name
            );
            tried += 1;
        }
    }
    assert!(tried > 50, "only {tried} fixes were tried");
}

#[test]
fn an_answer_that_comes_after_the_timeout_is_lost() {
    let entry = Entry { timeout: Some(10.0), ..Entry::default() };
    let slow = Run { elapsed: Duration::from_millis(50), ..Run::exited(2, "", "No.") };
    assert_eq!(judge(Codex, "PreToolUse", &entry, &json!({}), &slow).decision, Decision::Block);
    assert_eq!(
        serious(&judge(Gemini, "BeforeTool", &entry, &json!({}), &slow)),
        [(Attempt::Block, Cause::Timeout)]
    );
    assert_eq!(timeout(Codex, "SessionEnd", &entry), Duration::from_secs(3));
}

#[test]
fn exit_2_is_lost_in_the_background_unless_it_is_meant_to_wake_the_agent() {
    let judged = |entry| {
        serious(&judge(
            ClaudeCode,
            "PostToolUse",
            &entry,
            &json!({}),
            &Run::exited(2, "", "Tests fail."),
        ))
    };
    assert_eq!(
        judged(Entry { is_async: true, ..Entry::default() }),
        [(Attempt::Block, Cause::Async)]
    );
    assert_eq!(judged(Entry { async_rewake: true, ..Entry::default() }), []);
}

#[test]
fn megabytes_of_odd_output_are_judged() {
    for unit in ["{", "{\"a\":", "é{}", "\"", "["] {
        let run = Run::exited(0, unit.repeat(200_000), "");
        assert_eq!(outcome(ClaudeCode, "PreToolUse", &run).decision, Decision::Proceed);
    }
}

#[test]
fn the_exec_form_fills_in_only_its_own_placeholders() {
    let places = Places { project: "/my project".into(), ..Places::default() };
    let args =
        ["${CLAUDE_PROJECT_DIR}/a", "$CLAUDE_PROJECT_DIR", "${HOME}"].map(String::from).to_vec();
    let entry = Entry { args: Some(args), ..Entry::shell("hook") };
    assert_eq!(
        launch(ClaudeCode, "Stop", &entry, &places).args,
        ["/my project/a", "$CLAUDE_PROJECT_DIR", "${HOME}"]
    );
    assert_eq!(launch(Codex, "Stop", &entry, &places).args, ["-c", "hook"]);
}

#[test]
fn an_http_header_gets_only_the_listed_variables() {
    let entry: Entry =
        serde_json::from_value(json!({ "headers": { "X": "$A ${B}" }, "allowedEnvVars": ["A"] }))
            .unwrap();
    let env =
        [("A", "1"), ("B", "2")].map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    assert_eq!(http_headers(&entry, &env)["X"], "1 ");
}
