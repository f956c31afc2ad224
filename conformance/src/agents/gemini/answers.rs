//! Gemini CLI validates nothing. JSON decides whatever the exit code, which matters only for plain text.

use serde_json::Value;

use crate::verdict::reading::{Loss, Reading, failure_of, js_trim};
use crate::verdict::rules::Effect::{self, *};
use crate::verdict::rules::{Case, Protocol, Rules};
use crate::verdict::shape::Shape::{Any, Group};
use crate::verdict::signal::*;
use crate::verdict::{Cause, End, Role, Run};

pub(super) static PROTOCOL: Protocol = Protocol {
    read,
    veto,
    keys: &[
        ("continue", Any),
        ("stopReason", Any),
        ("suppressOutput", Any),
        ("systemMessage", Any),
        ("decision", Any),
        ("reason", Any),
        (NESTED, Group),
        ("hookSpecificOutput.hookEventName", Any),
    ],
    events: EVENTS,
    context_cap: None,
    stop_loop_cap: None,
    companions: &[],
    takes_approval: false,
    reads_on_failure: false,
    reads_async_rewake: false,
    reads_async_line: false,
    is_async: |_| false,
};

const fn event(events: &'static [&'static str], role: Role, exit_2: Option<Effect>) -> Rules {
    Rules { events, role, exit_2, plain: Some(Notice), ..Rules::INERT }
}

const EVENTS: &[Rules] = &[
    Rules { signals: &[(CONTEXT, Context)], ..event(&["SessionStart"], Role::Start, None) },
    Rules {
        signals: &[(DECISION_DENY, Abort), (BLOCK, Abort), (HALT, Abort), (CONTEXT, Context)],
        ..event(&["BeforeAgent"], Role::Prompt, Some(Abort))
    },
    Rules {
        signals: &[
            (HALT, Abort),
            (DECISION_DENY, Refuse),
            (BLOCK, Refuse),
            (DECISION_ASK, Ask),
            (TOOL_INPUT, Input),
        ],
        ..event(&["BeforeTool"], Role::BeforeTool, Some(Refuse))
    },
    Rules {
        keys: &[("hookSpecificOutput.tailToolCallRequest", Any)],
        signals: &[
            (DECISION_DENY, Withhold),
            (BLOCK, Withhold),
            (HALT, EndTurn),
            (CONTEXT, Context),
        ],
        ..event(&["AfterTool"], Role::AfterTool, Some(Withhold))
    },
    Rules {
        keys: &[("hookSpecificOutput.clearContext", Any)],
        signals: &[(BLOCK, Continue), (DECISION_DENY, Continue), (HALT, EndTurn)],
        ..event(&["AfterAgent"], Role::Stop, Some(Continue))
    },
    Rules {
        keys: &[("hookSpecificOutput.llm_request", Any), ("hookSpecificOutput.llm_response", Any)],
        signals: &[(DECISION_DENY, Abort), (BLOCK, Abort), (HALT, Abort)],
        ..event(&["BeforeModel", "AfterModel"], Role::Other, Some(Abort))
    },
    Rules {
        keys: &[("hookSpecificOutput.toolConfig", Any)],
        ..event(&["BeforeToolSelection"], Role::Other, None)
    },
    event(&["PreCompress", "Notification", "SessionEnd"], Role::Other, None),
];

fn read(case: &Case, run: &Run) -> Reading {
    let code = match run.end {
        End::Exit(code) => code,
        End::Signal(_) => 0,
        _ => return Reading::failed(case, &run.end),
    };
    let text = [&run.stdout, &run.stderr]
        .into_iter()
        .map(|stream| js_trim(stream))
        .find(|text| !text.is_empty());
    let mut reading = match (text, text.and_then(parse), code) {
        (_, Some(answer), _) => Reading { loss: overruled_exit(code), ..Reading::json(answer) },
        (None, _, _) => Reading { loss: overruled_exit(code), ..Reading::default() },
        (Some(text), _, 0 | 1) => Reading::plain(text),
        (Some(text), _, _) => Reading { exit_block: Some(text.to_owned()), ..Reading::default() },
    };
    reading.failure = (!run.end.is_success() && code != 2).then(|| failure_of(&run.end));
    reading
}

/// JSON that was encoded twice is accepted too.
fn parse(text: &str) -> Option<Value> {
    match serde_json::from_str(text).ok()? {
        Value::String(inner) => serde_json::from_str(&inner).ok(),
        answer => Some(answer),
    }
}

fn overruled_exit(code: i32) -> Option<Loss> {
    let why = "Gemini CLI blocks on exit 2 only when the hook prints plain text";
    let fix = format!(
        "Write the reason to stderr and nothing to stdout, or print {}.",
        DECISION_DENY.example("")
    );
    (code == 2).then(|| Loss::new(Cause::MissingReason, why, fix))
}

fn veto(case: &Case, signal: &Signal, answer: &Value) -> Option<Loss> {
    let blocks = case.rules.exit_2.is_some()
        && [BLOCK, DECISION_DENY].iter().any(|block| block.sent(answer).is_some());
    (*signal == CONTEXT && blocks).then(|| {
        Loss::new(
            Cause::Unsupported,
            "Gemini CLI drops context that comes with a block",
            "Put the text in `reason`.",
        )
    })
}
