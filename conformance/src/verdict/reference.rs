//! The protocol reference, written from the agents' tables.

use hookwright_schemas::Host;
use serde_json::{Value, json};

use super::rules::{Case, Effect};
use super::signal::{self, Signal};
use super::{
    Decision, End, Entry, Outcome, Run, context_cap, judge, stop_loop_cap, timeout, timeout_unit,
    waits_for_pipes,
};
use crate::names::counterpart;

const INTRODUCTION: &str = "# What each agent does with a hook's answer

This page is generated from the suite's verdict model, which [`verify-host`](../verify-host.md) holds to the real
agents. `nested` stands for `hookSpecificOutput`, which must also name the event in `hookEventName`. A dash means
that nothing happens, and **rejected** that the agent throws the whole answer away and goes on without it.
";

/// By Claude Code's name for the event.
const MOMENTS: &[(&str, &str)] = &[
    ("A session starts", "SessionStart"),
    ("A prompt is submitted", "UserPromptSubmit"),
    ("Before a tool", "PreToolUse"),
    ("Permission is needed", "PermissionRequest"),
    ("After a tool", "PostToolUse"),
    ("The agent is about to stop", "Stop"),
    ("Before compaction", "PreCompact"),
];

const SIGNALS: &[Signal] = &[
    signal::DENY,
    signal::FLAT_DENY,
    signal::BLOCK,
    signal::DECISION_DENY,
    signal::BEHAVIOR_DENY,
    signal::FLAT_BEHAVIOR_DENY,
    signal::ASK,
    signal::DECISION_ASK,
    signal::ALLOW,
    signal::BEHAVIOR_ALLOW,
    signal::FLAT_BEHAVIOR_ALLOW,
    signal::HALT,
    signal::CONTEXT,
    signal::FLAT_CONTEXT,
    signal::UPDATED_INPUT,
    signal::TOOL_INPUT,
    signal::MODIFIED_ARGS,
    signal::UPDATED_OUTPUT,
    signal::MODIFIED_RESULT,
];

/// The text of `docs/reference/protocol.md`.
pub fn markdown() -> String {
    let mut page =
        format!("{INTRODUCTION}\n## Limits\n\n{}\n## The same answer in each agent\n", limits());
    for (title, moment) in MOMENTS {
        page += &format!("\n### {title}\n\n{}", comparison(moment));
    }
    page += "\n## Every event\n\nEvents that are not listed take no answer that changes what the agent or the model does.\n";
    for host in Host::ALL {
        page +=
            &format!("\n### {} {}\n\n{}", host.title(), host.verified_version(), events_of(*host));
    }
    page
}

fn table(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut lines: Vec<Vec<String>> = rows.into_iter().collect();
    lines.insert(1, vec!["---".to_owned(); lines[0].len()]);
    lines.iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect()
}

fn across(label: &str, cell: impl Fn(Host) -> String) -> Vec<String> {
    [label.to_owned()].into_iter().chain(Host::ALL.iter().copied().map(cell)).collect()
}

fn limits() -> String {
    let or_unknown = |cap: Option<String>| cap.unwrap_or_else(|| "none found".to_owned());
    table([
        across("", |host| host.title().to_owned()),
        across("`timeout: 1` is", |host| format!("{:?}", timeout_unit(host))),
        across("Default timeout on tools", |host| {
            format!("{:?}", timeout(host, "PreToolUse", &Entry::default()))
        }),
        across("Context cap on all events", |host| {
            or_unknown(context_cap(host).map(|cap| cap.to_string()))
        }),
        across("Stop blocks obeyed in a row", |host| {
            stop_loop_cap(host).map_or("no limit found".into(), |cap| cap.to_string())
        }),
        across("Waits for a child that holds stdout", |host| {
            if waits_for_pipes(host) { "yes" } else { "no" }.to_owned()
        }),
    ])
}

fn comparison(moment: &str) -> String {
    let event_of = |host| counterpart(host, moment).map(|event| event.name);
    let row = |label: &str, run: &dyn Fn(&str) -> Run| {
        across(label, |host| {
            let outcome = |event| judge(host, event, &Entry::default(), &json!({}), &run(event));
            event_of(host).map(|event| describe(&outcome(event))).unwrap_or_default()
        })
    };
    let named = |host| event_of(host).map_or("no such event".into(), |event| format!("`{event}`"));
    let mut rows = vec![
        across("Answer", |host| format!("{}: {}", host.title(), named(host))),
        row("Plain text", &|_| Run::exited(0, "text", "")),
        row("Exit 2 with stderr", &|_| Run::exited(2, "", "text")),
        row("Exit 2, silent", &|_| Run::exited(2, "", "")),
        row("Exit 1 with stderr", &|_| Run::exited(1, "", "text")),
        row("Program not found", &|_| Run::exited(127, "", "not found")),
        row("Timeout", &|_| Run { end: End::Timeout, ..Run::default() }),
    ];
    let cases = || {
        Host::ALL.iter().filter_map(|host| Some(Case::new(*host, event_of(*host)?, &Value::Null)))
    };
    let is_used = |signal: &&Signal| {
        cases().any(|case| case.rules.signals.iter().any(|(used, _)| used == *signal))
    };
    for signal in SIGNALS
        .iter()
        .filter(|signal| is_used(signal) || [signal::BLOCK, signal::CONTEXT].contains(signal))
    {
        rows.push(row(&code(signal), &|event| {
            Run::exited(0, signal.example(event).to_string(), "")
        }));
    }
    table(rows)
}

fn code(signal: &Signal) -> String {
    format!("`{}`", signal.label().replace(signal::NESTED, "nested"))
}

fn describe(outcome: &Outcome) -> String {
    let decision = match outcome.decision {
        Decision::Proceed => "",
        Decision::Approve => "approves",
        Decision::Ask => "asks",
        Decision::Defer => "defers",
        Decision::Feedback => "tells the model",
        Decision::Continue => "goes on",
        Decision::Block => "blocks",
    };
    let parts = [
        (true, decision),
        (outcome.ends_turn, "ends the turn"),
        (outcome.context.is_some(), "context"),
        (outcome.input.is_some(), "rewrites the input"),
        (outcome.output.is_some(), "replaces the result"),
        (matches!(outcome.failure, Some(super::Failure::Answer { .. })), "**rejected**"),
    ];
    let words: Vec<_> = parts
        .into_iter()
        .filter(|(holds, word)| *holds && !word.is_empty())
        .map(|(_, word)| word)
        .collect();
    if words.is_empty() { "-".to_owned() } else { words.join(", ") }
}

fn events_of(host: Host) -> String {
    let protocol = crate::agents::of(host).answers;
    let failing =
        if protocol.reads_on_failure { "A failure with `onFailure: \"block\"`" } else { "A crash" };
    let header = ["Event", "JSON", "Exit 2", "Plain text", failing].map(str::to_owned).to_vec();
    let rows = protocol
        .events
        .iter()
        .filter(|rules| rules.effects().any(|effect| effect != Effect::Notice))
        .map(|rules| {
            let signals =
                rules.signals.iter().map(|(signal, effect)| format!("{} {effect}", code(signal)));
            let rejected =
                rules.rejects.iter().map(|signal| format!("{} is **rejected**", code(signal)));
            let cap = rules.context_cap.map(|cap| format!("context is cut at {cap}"));
            let json = signals.chain(rejected).chain(cap).collect::<Vec<_>>().join("<br>");
            let others = [rules.exit_2, rules.plain, rules.failing]
                .map(|effect| effect.map_or("-".to_owned(), |effect| effect.to_string()));
            [rules.events.join(", "), json].into_iter().chain(others).collect()
        });
    table([header].into_iter().chain(rows))
}
