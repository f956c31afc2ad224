//! Claude Code ignores unknown keys, and discards an answer in which a known key has the wrong type.

use std::mem::discriminant;

use serde_json::Value;

use crate::json::{at, text_at};
use crate::verdict::reading::{Loss, Reading, event_name_loss, failure_of, js_trim, unnamed_event};
use crate::verdict::rules::Effect::{self, *};
use crate::verdict::rules::{Case, Protocol, Rules};
use crate::verdict::shape::Shape::{Any, Flag, Group, List, Object, OneOf, Text};
use crate::verdict::shape::{Key, Member, members};
use crate::verdict::signal::*;
use crate::verdict::{Cause, ContextCap, End, Entry, Role, Run};

pub(super) static PROTOCOL: Protocol = Protocol {
    read,
    veto,
    keys: &[
        ("continue", Flag),
        ("suppressOutput", Flag),
        ("stopReason", Text),
        ("decision", OneOf(&["approve", "block"])),
        ("reason", Text),
        ("systemMessage", Text),
        ("terminalSequence", Text),
        ("async", Flag),
        ("asyncTimeout", Any),
        (NESTED, Group),
        ("hookSpecificOutput.hookEventName", Any),
    ],
    events: EVENTS,
    context_cap: Some(ContextCap::Utf16Units(10_000)),
    stop_loop_cap: Some(8),
    companions: &[(INTERRUPT, BEHAVIOR_DENY), (BEHAVIOR_INPUT, BEHAVIOR_ALLOW)],
    takes_approval: true,
    reads_on_failure: true,
    reads_async_rewake: true,
    reads_async_line: true,
    is_async: Entry::in_background,
};

const CONTEXT_KEY: Key = (CONTEXT.key, Text);
const REASON_KEY: Key = ("hookSpecificOutput.permissionDecisionReason", Text);
const TITLE_KEY: Key = ("hookSpecificOutput.sessionTitle", Text);
const WATCH_KEY: Key = ("hookSpecificOutput.watchPaths", List);

/// These events have no `hookSpecificOutput`, and sending one is an error.
const FLAT_ONLY: &[&str] = &[
    "PreCompact",
    "PostCompact",
    "SessionEnd",
    "TaskCreated",
    "TaskCompleted",
    "TeammateIdle",
    "ConfigChange",
    "InstructionsLoaded",
    "StopFailure",
    "Interrupt",
    "DirectoryAdded",
    "WorktreeRemove",
];

/// An event that exit 2, and a failure under `onFailure: "block"`, act on alike.
const fn gate(events: &'static [&'static str], role: Role, effect: Effect) -> Rules {
    Rules { events, role, exit_2: Some(effect), failing: Some(effect), ..Rules::INERT }
}

const EVENTS: &[Rules] = &[
    Rules {
        events: &["SessionStart"],
        role: Role::Start,
        keys: &[
            CONTEXT_KEY,
            TITLE_KEY,
            WATCH_KEY,
            ("hookSpecificOutput.initialUserMessage", Text),
            ("hookSpecificOutput.reloadSkills", Flag),
        ],
        signals: &[(CONTEXT, Context)],
        plain: Some(Context),
        ..Rules::INERT
    },
    Rules {
        keys: &[CONTEXT_KEY, TITLE_KEY, ("hookSpecificOutput.suppressOriginalPrompt", Flag)],
        signals: &[(BLOCK, Abort), (HALT, Abort), (CONTEXT, Context)],
        plain: Some(Context),
        ..gate(&["UserPromptSubmit", "UserPromptExpansion"], Role::Prompt, Abort)
    },
    Rules {
        keys: &[(DENY.key, OneOf(&["allow", "deny", "ask"])), REASON_KEY],
        signals: &[(DENY, Refuse), (BLOCK, Refuse), (ASK, Refuse), (HALT, Abort)],
        ..gate(&["PreSkillShellCommand"], Role::BeforeTool, Refuse)
    },
    Rules {
        keys: &[
            (DENY.key, OneOf(&["allow", "deny", "ask", "defer"])),
            REASON_KEY,
            CONTEXT_KEY,
            (UPDATED_INPUT.key, Object),
        ],
        signals: &[
            (DENY, Refuse),
            (BLOCK, Refuse),
            (ASK, Ask),
            (DEFER, Defer),
            (ALLOW, Approve),
            (APPROVE, Approve),
            (HALT, EndTurn),
            (CONTEXT, Context),
            (UPDATED_INPUT, Input),
        ],
        ..gate(&["PreToolUse"], Role::BeforeTool, Refuse)
    },
    Rules {
        events: &["PermissionRequest"],
        role: Role::Permission,
        keys: &[
            ("hookSpecificOutput.decision", Group),
            (BEHAVIOR_DENY.key, OneOf(&["allow", "deny"])),
            ("hookSpecificOutput.decision.message", Text),
            (INTERRUPT.key, Flag),
            (BEHAVIOR_INPUT.key, Object),
            (UPDATED_PERMISSIONS.key, List),
        ],
        signals: &[
            (BEHAVIOR_DENY, Refuse),
            (BEHAVIOR_ALLOW, Approve),
            (INTERRUPT, EndTurn),
            (BEHAVIOR_INPUT, Input),
        ],
        failing: Some(Refuse),
        ..Rules::INERT
    },
    Rules {
        keys: &[
            CONTEXT_KEY,
            (UPDATED_OUTPUT.key, Any),
            (UPDATED_MCP_OUTPUT.key, Any),
            ("hookSpecificOutput.classifierContext", Text),
        ],
        signals: &[
            (BLOCK, Feedback),
            (HALT, EndTurn),
            (CONTEXT, Context),
            (UPDATED_OUTPUT, Output),
            (UPDATED_MCP_OUTPUT, Output),
        ],
        ..gate(&["PostToolUse"], Role::AfterTool, Feedback)
    },
    Rules {
        keys: &[CONTEXT_KEY],
        signals: &[(BLOCK, Feedback), (CONTEXT, Context)],
        ..gate(&["PostToolUseFailure"], Role::AfterTool, Feedback)
    },
    Rules {
        keys: &[CONTEXT_KEY],
        signals: &[(BLOCK, EndTurn), (HALT, EndTurn), (CONTEXT, Context)],
        ..gate(&["PostToolBatch"], Role::AfterTool, EndTurn)
    },
    Rules {
        events: &["Stop", "SubagentStop"],
        role: Role::Stop,
        keys: &[CONTEXT_KEY],
        signals: &[(BLOCK, Continue), (HALT, EndTurn), (CONTEXT, ContextAndContinue)],
        exit_2: Some(Continue),
        ..Rules::INERT
    },
    Rules {
        events: &["SubagentStart"],
        role: Role::Start,
        keys: &[CONTEXT_KEY],
        signals: &[(CONTEXT, Context)],
        ..Rules::INERT
    },
    Rules { signals: &[(BLOCK, Refuse)], ..gate(&["TaskCreated"], Role::Other, Refuse) },
    Rules {
        events: &["TaskCompleted"],
        signals: &[(BLOCK, Refuse)],
        exit_2: Some(Refuse),
        ..Rules::INERT
    },
    Rules {
        events: &["TeammateIdle"],
        signals: &[(BLOCK, Continue), (HALT, EndTurn)],
        exit_2: Some(Continue),
        ..Rules::INERT
    },
    Rules {
        signals: &[(BLOCK, RefuseQuietly)],
        plain: Some(SummariserContext),
        ..gate(&["PreCompact"], Role::Other, RefuseQuietly)
    },
    Rules {
        keys: &[(DENY.key, OneOf(&["allow", "deny", "ask"])), REASON_KEY],
        signals: &[(DENY, Refuse), (BLOCK, Refuse), (ASK, Ask), (ALLOW, Approve)],
        ..gate(&["PreModelSwitch"], Role::Other, Refuse)
    },
    Rules {
        events: &["PostModelSwitch"],
        keys: &[CONTEXT_KEY],
        signals: &[(CONTEXT, Context)],
        plain: Some(Context),
        ..Rules::INERT
    },
    Rules {
        keys: &[
            (DECLINE.key, OneOf(&["accept", "decline", "cancel"])),
            ("hookSpecificOutput.content", Object),
        ],
        signals: &[(DECLINE, RefuseQuietly), (BLOCK, RefuseQuietly)],
        ..gate(&["Elicitation", "ElicitationResult"], Role::Other, RefuseQuietly)
    },
    Rules {
        signals: &[(BLOCK, RefuseQuietly)],
        ..gate(&["ConfigChange"], Role::Other, RefuseQuietly)
    },
    Rules {
        keys: &[("hookSpecificOutput.worktreePath", Text)],
        plain: Some(Consumed),
        ..gate(&["WorktreeCreate"], Role::Other, Refuse)
    },
    Rules { events: &["Setup", "Notification"], keys: &[CONTEXT_KEY], ..Rules::INERT },
    Rules { events: &["CwdChanged", "FileChanged"], keys: &[WATCH_KEY], ..Rules::INERT },
    Rules {
        events: &["MessageDisplay"],
        keys: &[("hookSpecificOutput.displayContent", Text)],
        ..Rules::INERT
    },
    Rules {
        events: &["PermissionDenied"],
        keys: &[("hookSpecificOutput.retry", Flag)],
        ..Rules::INERT
    },
];

fn read(case: &Case, run: &Run) -> Reading {
    let mut reading = match run.end {
        End::Exit(_) | End::Signal(_) | End::Http(200..=299) => {
            read_stdout(case, js_trim(&run.stdout))
        }
        _ => Reading::failed(case, &run.end),
    };
    if run.end == End::Exit(2) {
        reading.exit_block = Some(run.stderr.trim().to_owned());
        reading.failure = None;
    } else if !run.end.is_success() {
        reading.failure = Some(failure_of(&run.end));
    }
    reading.plain = reading.plain.filter(|_| run.end.is_success());
    if let (End::Http(_), Some(_)) = (&run.end, &reading.plain) {
        let loss = Loss::new(
            Cause::BrokenJson,
            "the response is not a JSON object",
            "Respond with JSON, or with no body.",
        );
        reading = Reading::rejected(case, loss);
    }
    let rejected = run.end.is_success() && reading.json.is_none();
    reading.failure_quote =
        Some(if rejected { &run.stdout } else { &run.stderr }.trim().to_owned());
    // This hook stands in for the operation, so there is nothing to fall back on.
    reading.fails_closed = case.event == "WorktreeCreate";
    reading
}

fn read_stdout(case: &Case, stdout: &str) -> Reading {
    if !(stdout.starts_with('{') && stdout.ends_with('}')) {
        return Reading::plain(stdout);
    }
    let mut answer: Value = match serde_json::from_str(stdout) {
        Ok(answer) => answer,
        Err(error) => return Reading::rejected(case, Loss::broken_json(&error)),
    };
    let named =
        text_at(&answer, "hookSpecificOutput.hookEventName").unwrap_or(case.event).to_owned();
    // The nested keys are validated as those of the event that they name.
    if let Some(loss) = objection(&Case::new(case.host, &named, case.payload), case, &answer) {
        return Reading::rejected(case, loss);
    }
    if named == case.event {
        return Reading::json(answer);
    }
    answer[NESTED] = Value::Null;
    let loss = event_name_loss(
        case,
        format!("`hookEventName` is \"{named}\", so Claude Code discards `{NESTED}`"),
    );
    Reading { failure: Some(loss.failure()), loss: Some(loss), ..Reading::json(answer) }
}

fn objection(named: &Case, case: &Case, answer: &Value) -> Option<Loss> {
    let misfit = members(named, answer).iter().find_map(Member::misfit);
    if misfit.is_some() || at(answer, NESTED).is_none() {
        return misfit;
    }
    if FLAT_ONLY.contains(&case.event) {
        let why = format!("{} takes no `{NESTED}`", case.event);
        let fix = format!(
            "Leave `{NESTED}` out. Context can be added on SessionStart, which also fires after compaction."
        );
        return Some(Loss::new(Cause::EventCannot, why, fix));
    }
    if FLAT_ONLY.contains(&named.event) {
        return Some(event_name_loss(case, format!("`hookEventName` is \"{}\"", named.event)));
    }
    let undecided = named.rules.role == Role::Permission && at(answer, BEHAVIOR_DENY.key).is_none();
    unnamed_event(case, answer).or_else(|| {
        let fix = format!("Answer {}.", BEHAVIOR_DENY.example(named.event));
        undecided.then(|| {
            Loss::new(Cause::Misplaced, format!("`{}` is missing", BEHAVIOR_DENY.key), fix)
        })
    })
}

fn veto(case: &Case, signal: &Signal, answer: &Value) -> Option<Loss> {
    let value = signal.sent(answer)?;
    let tool = text_at(case.payload, "tool_name")?;
    if tool.starts_with("mcp__") {
        return None;
    }
    if *signal == UPDATED_MCP_OUTPUT {
        let why = format!("`{}` applies to MCP tools only", signal.key);
        return Some(Loss::new(Cause::Misplaced, why, format!("Use `{}`.", UPDATED_OUTPUT.key)));
    }
    (*signal == UPDATED_OUTPUT && !has_response_shape(tool, value, case.payload)).then(|| {
        let why = format!(
            "`{}` does not have the shape of {tool}'s response, so the original goes through",
            signal.key
        );
        Loss::new(
            Cause::InvalidValue,
            why,
            "Return the payload's `tool_response` with only its text changed.",
        )
    })
}

fn has_response_shape(tool: &str, value: &Value, payload: &Value) -> bool {
    if tool == "Bash" {
        return value["stdout"].is_string()
            && value["stderr"].is_string()
            && value["interrupted"].is_boolean();
    }
    at(payload, "tool_response")
        .is_none_or(|response| discriminant(response) == discriminant(value))
}
