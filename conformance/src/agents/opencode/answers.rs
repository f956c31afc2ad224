//! The bridge reads the part of Claude Code's answers that a plugin of OpenCode can carry out.

use crate::verdict::reading::{Loss, Reading, js_trim};
use crate::verdict::rules::Effect::{Abort, Context, Continue, Feedback, Input, Output, Refuse};
use crate::verdict::rules::{Case, Protocol, Rules};
use crate::verdict::shape::Shape::{Any, Group};
use crate::verdict::signal::{
    ASK, BLOCK, CONTEXT, DENY, NESTED, Signal, UPDATED_INPUT, UPDATED_OUTPUT,
};
use crate::verdict::{Cause, End, Role, Run};

pub(super) static PROTOCOL: Protocol = Protocol {
    read,
    veto,
    keys: &[
        ("systemMessage", Any),
        ("decision", Any),
        ("reason", Any),
        (NESTED, Group),
        ("hookSpecificOutput.hookEventName", Any),
    ],
    events: EVENTS,
    context_cap: None,
    stop_loop_cap: Some(8),
    companions: &[],
    takes_approval: false,
    reads_on_failure: true,
    reads_async_rewake: false,
    reads_async_line: false,
    is_async: |_| false,
};

const EVENTS: &[Rules] = &[
    Rules {
        events: &["session.created"],
        role: Role::Start,
        signals: &[(CONTEXT, Context)],
        ..Rules::INERT
    },
    Rules {
        events: &["chat.message"],
        role: Role::Prompt,
        signals: &[(BLOCK, Abort), (DENY, Abort), (CONTEXT, Context)],
        exit_2: Some(Abort),
        ..Rules::INERT
    },
    Rules {
        events: &["tool.execute.before"],
        role: Role::BeforeTool,
        signals: &[
            (DENY, Refuse),
            (BLOCK, Refuse),
            // A plugin has no way to ask the person.
            (ASK, Refuse),
            (CONTEXT, Context),
            (UPDATED_INPUT, Input),
        ],
        exit_2: Some(Refuse),
        failing: Some(Refuse),
        ..Rules::INERT
    },
    Rules {
        events: &["tool.execute.after"],
        role: Role::AfterTool,
        signals: &[
            (BLOCK, Feedback),
            (DENY, Feedback),
            (CONTEXT, Context),
            (UPDATED_OUTPUT, Output),
        ],
        exit_2: Some(Feedback),
        ..Rules::INERT
    },
    Rules {
        events: &["session.idle"],
        role: Role::Stop,
        signals: &[(BLOCK, Continue), (DENY, Continue)],
        exit_2: Some(Continue),
        ..Rules::INERT
    },
];

fn read(case: &Case, run: &Run) -> Reading {
    let (stdout, stderr) = (js_trim(&run.stdout), js_trim(&run.stderr).to_owned());
    match run.end {
        End::Exit(0) if stdout.starts_with('{') => match serde_json::from_str(stdout) {
            Ok(answer) => Reading::json(answer),
            Err(error) => Reading::rejected(case, Loss::broken_json(&error)),
        },
        End::Exit(0) => Reading::plain(stdout),
        End::Exit(2) => Reading { exit_block: Some(stderr), ..Reading::default() },
        End::Timeout => Reading::failed(case, &run.end),
        _ => Reading { failure_quote: Some(stderr), ..Reading::failed(case, &run.end) },
    }
}

fn veto(_case: &Case, signal: &Signal, answer: &serde_json::Value) -> Option<Loss> {
    let is_structured = *signal == UPDATED_OUTPUT && !signal.sent(answer)?.is_string();
    let (why, fix) = ("a result in OpenCode is text", "Make `updatedToolOutput` a string.");
    is_structured.then(|| Loss::new(Cause::InvalidValue, why, fix))
}
