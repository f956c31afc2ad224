//! Copilot CLI reads top-level keys. Only `PreToolUse`, so spelled, also reads Claude Code's nested ones.

use serde_json::Value;

use crate::verdict::reading::{Reading, js_trim, missing_reason};
use crate::verdict::rules::Effect::*;
use crate::verdict::rules::{Case, Protocol, Rules};
use crate::verdict::shape::Shape::{Any, Group};
use crate::verdict::signal::*;
use crate::verdict::{ContextCap, End, Role, Run};

pub(super) static PROTOCOL: Protocol = Protocol {
    read,
    veto: |case, signal, answer| missing_reason(case, signal, answer).filter(|_| *signal == BLOCK),
    keys: &[(NESTED, Group), ("hookSpecificOutput.hookEventName", Any)],
    events: EVENTS,
    context_cap: None,
    stop_loop_cap: Some(8),
    companions: &[],
    takes_approval: true,
    reads_on_failure: false,
    reads_async_rewake: false,
    reads_async_line: false,
    is_async: |_| false,
};

const BEFORE_TOOL: Rules = Rules {
    role: Role::BeforeTool,
    exit_2: Some(RefuseQuietly),
    failing: Some(RefuseQuietly),
    ..Rules::INERT
};

const EVENTS: &[Rules] = &[
    Rules {
        events: &["SessionStart", "sessionStart", "SubagentStart", "subagentStart"],
        role: Role::Start,
        signals: &[(FLAT_CONTEXT, Context)],
        ..Rules::INERT
    },
    Rules {
        events: &["UserPromptSubmit", "userPromptSubmitted"],
        role: Role::Prompt,
        keys: &[("modifiedPrompt", Any)],
        signals: &[(BLOCK, Abort), (FLAT_CONTEXT, Context)],
        ..Rules::INERT
    },
    Rules {
        events: &["PreToolUse"],
        signals: &[
            (FLAT_DENY, Refuse),
            (DENY, Refuse),
            (FLAT_ASK, Ask),
            (ASK, Ask),
            (FLAT_ALLOW, Approve),
            (ALLOW, Approve),
            (FLAT_CONTEXT, Context),
            (CONTEXT, Context),
            (MODIFIED_ARGS, Input),
            (UPDATED_INPUT, Input),
        ],
        ..BEFORE_TOOL
    },
    Rules {
        events: &["preToolUse"],
        signals: &[
            (FLAT_DENY, Refuse),
            (FLAT_ASK, Ask),
            (FLAT_ALLOW, Approve),
            (FLAT_CONTEXT, Context),
            (MODIFIED_ARGS, Input),
        ],
        ..BEFORE_TOOL
    },
    Rules {
        events: &["PermissionRequest", "permissionRequest"],
        role: Role::Permission,
        signals: &[(FLAT_BEHAVIOR_DENY, Refuse), (FLAT_BEHAVIOR_ALLOW, Approve)],
        exit_2: Some(RefuseQuietly),
        ..Rules::INERT
    },
    Rules {
        events: &["PostToolUse", "postToolUse"],
        role: Role::AfterTool,
        signals: &[(BLOCK, Withhold), (FLAT_CONTEXT, Context), (MODIFIED_RESULT, Output)],
        context_cap: Some(ContextCap::KeptUnits(10_240)),
        ..Rules::INERT
    },
    Rules {
        events: &["PostToolUseFailure", "postToolUseFailure"],
        role: Role::AfterTool,
        signals: &[(FLAT_CONTEXT, Context)],
        exit_2: Some(Feedback),
        ..Rules::INERT
    },
    Rules {
        events: &["Stop", "agentStop", "SubagentStop", "subagentStop"],
        role: Role::Stop,
        signals: &[(BLOCK, Continue)],
        ..Rules::INERT
    },
    Rules {
        events: &["Notification", "notification"],
        signals: &[(FLAT_CONTEXT, Context)],
        ..Rules::INERT
    },
];

fn read(case: &Case, run: &Run) -> Reading {
    match run.end {
        End::Exit(0) | End::Http(200..=299) => read_stdout(js_trim(&run.stdout)),
        End::Exit(2) => read_exit_2(run),
        End::Timeout => Reading::failed(case, &run.end),
        _ => Reading { fails_closed: true, ..Reading::failed(case, &run.end) },
    }
}

/// Top-level keys still count, and nested ones do not.
fn read_exit_2(run: &Run) -> Reading {
    let mut json = read_stdout(js_trim(&run.stdout)).json;
    if let Some(answer) = &mut json {
        answer[NESTED] = Value::Null;
    }
    Reading { json, exit_block: Some(run.stderr.trim().to_owned()), ..Reading::default() }
}

fn read_stdout(stdout: &str) -> Reading {
    match serde_json::from_str(stdout) {
        Ok(answer @ Value::Object(_)) => Reading::json(answer),
        _ => Reading::plain(stdout),
    }
}
