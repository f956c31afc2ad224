//! Codex parses strictly: one unknown or unsupported field discards the whole answer, and the action proceeds.

use serde_json::Value;

use crate::json::at;
use crate::verdict::reading::{Loss, Reading, missing_reason, unnamed_event};
use crate::verdict::rules::Effect::*;
use crate::verdict::rules::{Case, Protocol, Rules};
use crate::verdict::shape::Shape::{Any, Flag, Group, OneOf, Text};
use crate::verdict::shape::{Key, Member, members};
use crate::verdict::signal::*;
use crate::verdict::{Attempt, Cause, ContextCap, End, Role, Run};

pub(super) static PROTOCOL: Protocol = Protocol {
    read,
    veto: |_, _, _| None,
    keys: &[
        ("continue", Flag),
        ("suppressOutput", Flag),
        ("stopReason", Text),
        ("systemMessage", Text),
    ],
    events: EVENTS,
    context_cap: Some(ContextCap::Tokens(2_500)),
    stop_loop_cap: None,
    companions: &[(UPDATED_INPUT, ALLOW)],
    takes_approval: true,
    reads_on_failure: true,
    reads_async_rewake: false,
    reads_async_line: false,
    is_async: |entry| entry.is_async,
};

const NESTED_KEY: Key = (NESTED, Group);
const NAME_KEY: Key = ("hookSpecificOutput.hookEventName", Any);
const CONTEXT_KEY: Key = (CONTEXT.key, Text);
const BLOCK_KEY: Key = ("decision", OneOf(&["block"]));
const REASON_KEY: Key = ("reason", Text);
const PERMISSION_REASON: &str = "hookSpecificOutput.permissionDecisionReason";

const EVENTS: &[Rules] = &[
    Rules {
        events: &["SessionStart"],
        role: Role::Start,
        keys: &[NESTED_KEY, NAME_KEY, CONTEXT_KEY],
        signals: &[(HALT, EndTurn), (CONTEXT, Context)],
        plain: Some(Context),
        failing: Some(EndTurn),
        ..Rules::INERT
    },
    Rules {
        events: &["SubagentStart"],
        role: Role::Start,
        keys: &[NESTED_KEY, NAME_KEY, CONTEXT_KEY],
        signals: &[(CONTEXT, Context)],
        plain: Some(Context),
        ..Rules::INERT
    },
    Rules {
        events: &["UserPromptSubmit"],
        role: Role::Prompt,
        keys: &[NESTED_KEY, NAME_KEY, CONTEXT_KEY, BLOCK_KEY, REASON_KEY],
        signals: &[(BLOCK, Abort), (HALT, Abort), (CONTEXT, Context)],
        exit_2: Some(Abort),
        plain: Some(Context),
        failing: Some(Abort),
        ..Rules::INERT
    },
    Rules {
        events: &["PreToolUse"],
        role: Role::BeforeTool,
        keys: &[
            NESTED_KEY,
            NAME_KEY,
            CONTEXT_KEY,
            REASON_KEY,
            ("decision", OneOf(&["approve", "block"])),
            (DENY.key, OneOf(&["allow", "deny", "ask"])),
            (PERMISSION_REASON, Text),
            (UPDATED_INPUT.key, Any),
        ],
        signals: &[(DENY, Refuse), (BLOCK, Refuse), (CONTEXT, Context), (UPDATED_INPUT, Input)],
        rejects: &[HALT, STOP_REASON, SUPPRESS, ASK, APPROVE],
        exit_2: Some(Refuse),
        failing: Some(Refuse),
        ..Rules::INERT
    },
    Rules {
        events: &["PermissionRequest"],
        role: Role::Permission,
        keys: &[
            NESTED_KEY,
            NAME_KEY,
            ("hookSpecificOutput.decision", Group),
            (BEHAVIOR_DENY.key, OneOf(&["allow", "deny"])),
            ("hookSpecificOutput.decision.message", Text),
            (INTERRUPT.key, Flag),
            (BEHAVIOR_INPUT.key, Any),
            (UPDATED_PERMISSIONS.key, Any),
        ],
        signals: &[(BEHAVIOR_DENY, Refuse), (BEHAVIOR_ALLOW, Approve)],
        rejects: &[HALT, STOP_REASON, SUPPRESS, INTERRUPT, BEHAVIOR_INPUT, UPDATED_PERMISSIONS],
        exit_2: Some(Refuse),
        failing: Some(Refuse),
        ..Rules::INERT
    },
    Rules {
        events: &["PostToolUse"],
        role: Role::AfterTool,
        keys: &[
            NESTED_KEY,
            NAME_KEY,
            CONTEXT_KEY,
            BLOCK_KEY,
            REASON_KEY,
            (UPDATED_MCP_OUTPUT.key, Any),
        ],
        signals: &[(BLOCK, Withhold), (HALT, Withhold), (CONTEXT, Context)],
        rejects: &[SUPPRESS, UPDATED_MCP_OUTPUT],
        exit_2: Some(Withhold),
        failing: Some(Withhold),
        ..Rules::INERT
    },
    Rules {
        events: &["PreCompact"],
        signals: &[(HALT, Abort)],
        failing: Some(Abort),
        ..Rules::INERT
    },
    Rules {
        events: &["PostCompact"],
        signals: &[(HALT, EndTurn)],
        failing: Some(EndTurn),
        ..Rules::INERT
    },
    Rules {
        events: &["Stop", "SubagentStop"],
        role: Role::Stop,
        keys: &[BLOCK_KEY, REASON_KEY],
        signals: &[(BLOCK, Continue), (HALT, EndTurn)],
        exit_2: Some(Continue),
        failing: Some(Continue),
        ..Rules::INERT
    },
];

fn read(case: &Case, run: &Run) -> Reading {
    match run.end {
        End::Exit(0) => read_stdout(case, run.stdout.trim()),
        End::Exit(2) if case.rules.exit_2.is_some() => read_exit_2(case, run),
        _ => Reading::failed(case, &run.end),
    }
}

fn read_exit_2(case: &Case, run: &Run) -> Reading {
    let failed = Reading::failed(case, &run.end);
    match run.stderr.trim() {
        "" => {
            let why = "exit 2 with nothing on stderr is a failure to Codex, not a block";
            let loss = Loss::new(
                Cause::MissingReason,
                why,
                "Write the reason to stderr, or print a JSON answer and exit 0.",
            );
            Reading { loss: Some(loss), ..failed }
        }
        reason => Reading { exit_block: Some(reason.to_owned()), failure: None, ..failed },
    }
}

fn read_stdout(case: &Case, stdout: &str) -> Reading {
    if stdout.is_empty() || case.event == "SessionEnd" {
        return Reading::default();
    }
    if !stdout.starts_with(['{', '[']) && case.rules.role != Role::Stop {
        return Reading::plain(stdout);
    }
    match serde_json::from_str::<serde_json::Map<_, _>>(stdout).map(Value::Object) {
        Ok(answer) => match objection(case, &answer) {
            Some(loss) => Reading::rejected(case, loss),
            None => Reading::json(answer),
        },
        Err(_) if stdout.starts_with('[') && case.rules.plain.is_some() => {
            let fix =
                format!("Start the text with another character, or send it as `{}`.", CONTEXT.key);
            Reading::rejected(
                case,
                Loss::new(
                    Cause::BrokenJson,
                    "text that starts with `[` is taken for broken JSON",
                    fix,
                ),
            )
        }
        Err(error) => Reading::rejected(case, Loss::broken_json(&error)),
    }
}

fn objection(case: &Case, answer: &Value) -> Option<Loss> {
    (members(case, answer).iter().find_map(|member| malformed(case, member)))
        .or_else(|| unnamed_event(case, answer))
        .or_else(|| unsupported(case, answer))
        .or_else(|| unexplained(case, answer))
        .or_else(|| unpaired(case, answer))
}

fn malformed(case: &Case, member: &Member) -> Option<Loss> {
    match member.shape {
        None => {
            let why = format!("`{}` is not a key of a {} answer", member.key, case.event);
            Some(Loss::new(Cause::UnknownKey, why, format!("Remove `{}`.", member.key)))
        }
        Some(Flag) => member.misfit(),
        Some(_) => member.misfit().filter(|_| !member.value.is_null()),
    }
}

fn unsupported(case: &Case, answer: &Value) -> Option<Loss> {
    // A nested decision is read in place of the top-level one.
    let unread = |signal: &Signal| *signal == APPROVE && at(answer, DENY.key).is_some();
    let signal = case
        .rules
        .rejects
        .iter()
        .find(|signal| signal.sent(answer).is_some() && !unread(signal))?;
    let fix = match signal.attempt {
        Attempt::Ask => {
            "Deny instead, and say in the reason how a person can allow the call.".to_owned()
        }
        _ => format!("Remove `{}`.", signal.key),
    };
    Some(Loss::new(
        Cause::Unsupported,
        format!("`{}` is not supported on {}", signal.label(), case.event),
        fix,
    ))
}

fn unexplained(case: &Case, answer: &Value) -> Option<Loss> {
    let signal = [DENY, BLOCK].into_iter().find(|signal| signal.sent(answer).is_some())?;
    missing_reason(case, &signal, answer).filter(|_| HALT.sent(answer).is_none())
}

/// Keys that Codex accepts only together with another.
fn unpaired(case: &Case, answer: &Value) -> Option<Loss> {
    let has = |key| at(answer, key).is_some();
    let allows = ALLOW.sent(answer).is_some();
    let on_tool = matches!(case.rules.role, Role::BeforeTool | Role::AfterTool);
    let bare_reason = on_tool && has("reason") && !has(DENY.key) && HALT.sent(answer).is_none();
    let pairs = [
        (allows, has(UPDATED_INPUT.key), ALLOW.label(), UPDATED_INPUT.label()),
        (has(UPDATED_INPUT.key), allows, UPDATED_INPUT.label(), ALLOW.label()),
        (has(PERMISSION_REASON), has(DENY.key), PERMISSION_REASON.into(), DENY.key.into()),
        (bare_reason, has("decision"), "reason".into(), "decision".into()),
    ];
    let (_, _, sent, needed) = pairs.into_iter().find(|(sent, paired, ..)| *sent && !paired)?;
    let fix = format!("Send both, or leave `{sent}` out. To let a call through, print nothing.");
    Some(Loss::new(
        Cause::Unsupported,
        format!("`{sent}` is not supported without `{needed}`"),
        fix,
    ))
}
