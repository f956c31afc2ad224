//! Qwen Code validates nothing. It reads stderr at exit 2, and at exit 0 stdout, or stderr if that is empty.

use serde_json::Value;

use crate::verdict::reading::{Loss, Reading, js_trim};
use crate::verdict::rules::Effect::{
    Abort, Approve, Ask, Context, ContextAndContinue, Continue, EndTurn, Input, Notice, Output,
    Refuse, RefuseQuietly, SummariserContext,
};
use crate::verdict::rules::{Case, Protocol, Rules};
use crate::verdict::shape::Shape::{Any, Group};
use crate::verdict::signal::{
    ASK, BEHAVIOR_ALLOW, BEHAVIOR_DENY, BLOCK, CONTEXT, DECISION_DENY, DENY, HALT, NESTED, Signal,
    UPDATED_INPUT, UPDATED_OUTPUT,
};
use crate::verdict::{Cause, End, Role, Run};

pub(super) static PROTOCOL: Protocol = Protocol {
    read,
    veto,
    keys: &[
        ("continue", Any),
        ("stopReason", Any),
        ("suppressOutput", Any),
        ("systemMessage", Any),
        ("terminalSequence", Any),
        ("decision", Any),
        ("reason", Any),
        (NESTED, Group),
        ("hookSpecificOutput.hookEventName", Any),
    ],
    events: EVENTS,
    context_cap: None,
    stop_loop_cap: Some(7),
    companions: &[],
    takes_approval: false,
    reads_on_failure: true,
    reads_async_rewake: false,
    reads_async_line: false,
    is_async: |entry| entry.is_async,
};

const USUAL: Rules = Rules { plain: Some(Notice), ..Rules::INERT };

const EVENTS: &[Rules] = &[
    Rules {
        events: &["SessionStart"],
        role: Role::Start,
        signals: &[(CONTEXT, Context)],
        plain: Some(Context),
        ..USUAL
    },
    Rules {
        events: &["SubagentStart"],
        role: Role::Start,
        signals: &[(CONTEXT, Context)],
        ..USUAL
    },
    Rules {
        events: &["UserPromptSubmit", "UserPromptExpansion"],
        role: Role::Prompt,
        signals: &[(BLOCK, Abort), (DECISION_DENY, Abort), (HALT, Abort), (CONTEXT, Context)],
        exit_2: Some(Abort),
        plain: Some(Context),
        failing: Some(Abort),
        ..USUAL
    },
    Rules {
        events: &["PreToolUse"],
        role: Role::BeforeTool,
        keys: &[("hookSpecificOutput.permissionDecision", Any)],
        signals: &[
            (DENY, Refuse),
            (BLOCK, Refuse),
            (DECISION_DENY, Refuse),
            (HALT, Abort),
            (ASK, Ask),
            (CONTEXT, Context),
            (UPDATED_INPUT, Input),
        ],
        exit_2: Some(Refuse),
        failing: Some(Refuse),
        ..USUAL
    },
    Rules {
        events: &["PermissionRequest"],
        role: Role::Permission,
        keys: &[("hookSpecificOutput.decision", Group)],
        signals: &[(BEHAVIOR_DENY, Refuse), (BEHAVIOR_ALLOW, Approve)],
        failing: Some(Refuse),
        ..USUAL
    },
    Rules {
        events: &["PostToolUse"],
        role: Role::AfterTool,
        signals: &[(HALT, EndTurn), (CONTEXT, Context), (UPDATED_OUTPUT, Output)],
        ..USUAL
    },
    Rules {
        events: &["PostToolUseFailure", "PostToolBatch"],
        role: Role::AfterTool,
        signals: &[(HALT, EndTurn), (CONTEXT, Context)],
        ..USUAL
    },
    Rules {
        events: &["Stop"],
        role: Role::Stop,
        signals: &[(BLOCK, Continue), (DECISION_DENY, Continue), (CONTEXT, ContextAndContinue)],
        exit_2: Some(Continue),
        ..USUAL
    },
    Rules {
        events: &["SubagentStop"],
        role: Role::Stop,
        signals: &[(BLOCK, Continue), (DECISION_DENY, Continue)],
        exit_2: Some(Continue),
        ..USUAL
    },
    Rules {
        events: &["PreCompact"],
        signals: &[(BLOCK, RefuseQuietly), (CONTEXT, SummariserContext)],
        exit_2: Some(RefuseQuietly),
        plain: Some(SummariserContext),
        ..USUAL
    },
    Rules {
        events: &["TodoCreated", "TodoCompleted"],
        signals: &[(BLOCK, Refuse), (DECISION_DENY, Refuse)],
        exit_2: Some(Refuse),
        ..USUAL
    },
];

fn read(case: &Case, run: &Run) -> Reading {
    let (stdout, stderr) = (js_trim(&run.stdout), js_trim(&run.stderr));
    match run.end {
        End::Exit(0) | End::Http(200..=299) => {}
        End::Exit(2) => return read_exit_2(case, stderr),
        End::Timeout => return Reading::failed(case, &run.end),
        _ => {
            return Reading {
                failure_quote: Some(stderr.to_owned()),
                ..Reading::failed(case, &run.end)
            };
        }
    }
    let text = if stdout.is_empty() { stderr } else { stdout };
    match parse(text) {
        Ok(answer @ Value::Object(_)) => Reading::json(answer),
        Err(error) if text.starts_with('{') => Reading::rejected(case, Loss::broken_json(&error)),
        _ => Reading::plain(stdout),
    }
}

fn read_exit_2(case: &Case, stderr: &str) -> Reading {
    let always_blocks =
        matches!(case.event, "Stop" | "SubagentStop" | "PreCompact" | "UserPromptSubmit");
    match parse(stderr) {
        Ok(answer @ Value::Object(_)) => {
            Reading { exit_block: always_blocks.then(String::new), ..Reading::json(answer) }
        }
        _ if always_blocks || !stderr.is_empty() => {
            Reading { exit_block: Some(stderr.to_owned()), ..Reading::default() }
        }
        _ => {
            let why =
                "at exit 2 Qwen Code reads only stderr, and blocks only if that holds a reason";
            let fix = "Write the reason to stderr, or exit 0 after printing the answer.";
            Reading { loss: Some(Loss::new(Cause::MissingReason, why, fix)), ..Reading::default() }
        }
    }
}

/// JSON that was encoded twice is accepted too.
fn parse(text: &str) -> serde_json::Result<Value> {
    match serde_json::from_str(text)? {
        Value::String(inner) => serde_json::from_str(&inner),
        answer => Ok(answer),
    }
}

fn veto(_case: &Case, signal: &Signal, answer: &Value) -> Option<Loss> {
    let is_misshapen =
        *signal == UPDATED_OUTPUT && signal.sent(answer)?.get("llmContent").is_none();
    let why = "the new result has no `llmContent`, so the model gets neither it nor the old one";
    let fix = r#"Make `updatedToolOutput` look like {"llmContent":"..."}."#;
    is_misshapen.then(|| Loss::new(Cause::InvalidValue, why, fix))
}
