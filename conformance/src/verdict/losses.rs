//! Sets what a hook attempted against what the agent did, and explains each difference.

use serde_json::Value;

use super::attempts::{Attempted, Place, attempts};
use super::reading::{Loss, Reading, js_trim};
use super::rules::{Case, Effect};
use super::shape::members;
use super::signal::TOOL_INPUT;
use super::{Attempt, Cause, Decision, Delivery, Ignored, Outcome, Role, Run};

/// What became of the requests in the answer that the agent read.
#[derive(Default)]
pub(super) struct Trace {
    pub honoured: Vec<Attempt>,
    pub vetoed: Vec<(Attempt, Loss)>,
}

pub(super) fn ignored(
    case: &Case,
    run: &Run,
    reading: &Reading,
    trace: &Trace,
    outcome: &Outcome,
) -> Vec<Ignored> {
    let mut attempted = attempts(case.rules.role, run);
    if reading.json.as_ref().is_some_and(|answer| TOOL_INPUT.sent(answer).is_some()) {
        attempted.push(Attempted {
            attempt: Attempt::RewriteInput,
            source: TOOL_INPUT.key.into(),
            place: Place::Answer,
        });
    }
    let mut found = surplus(case, reading, &attempted);
    for mut attempted in attempted {
        if is_met(case, attempted.attempt, trace, outcome) {
            continue;
        }
        // Plain text is how Claude Code and Codex take context here, so that is what its author expects.
        if attempted.attempt == Attempt::Text
            && matches!(case.rules.role, Role::Start | Role::Prompt)
        {
            attempted.attempt = Attempt::Context;
        }
        let loss = explain(case, run, reading, trace, &attempted);
        found.push(entry(attempted.attempt, attempted.source, loss));
    }
    found.extend(halt_without_block(case, outcome));
    found.sort_by_key(|ignored| ignored.attempt);
    found.dedup_by(|a, b| a.attempt == b.attempt && a.attempt != Attempt::Surplus);
    found
}

fn entry(attempt: Attempt, source: String, Loss { cause, why, fix }: Loss) -> Ignored {
    Ignored { attempt, source, cause, why, fix }
}

/// An attempt is met if any spelling of it worked, or if a block made it moot.
fn is_met(case: &Case, attempt: Attempt, trace: &Trace, outcome: &Outcome) -> bool {
    let vetoed = trace.vetoed.iter().any(|(vetoed, _)| *vetoed == attempt);
    let blocked = outcome.decision == Decision::Block && !vetoed;
    let approvable = matches!(case.rules.role, Role::BeforeTool | Role::Permission)
        && case.protocol.takes_approval;
    let honoured = trace.honoured.contains(&attempt);
    let stops_anyway = case.rules.role == Role::Stop && outcome.decision != Decision::Continue;
    match attempt {
        Attempt::Block | Attempt::Ask | Attempt::RewriteInput => honoured || blocked,
        Attempt::EndTurn => outcome.ends_turn || blocked || stops_anyway,
        // Where plain text is context, even a botched JSON answer arrives.
        Attempt::Context => {
            honoured
                || outcome
                    .context
                    .as_ref()
                    .is_some_and(|context| context.delivery == Delivery::Whole)
        }
        Attempt::Text => outcome.context.is_some() || case.rules.plain == Some(Effect::Consumed),
        Attempt::Approve => honoured || !approvable || outcome.input.is_some(),
        Attempt::RewriteOutput | Attempt::Surplus => honoured,
    }
}

fn explain(
    case: &Case,
    run: &Run,
    reading: &Reading,
    trace: &Trace,
    attempted: &Attempted,
) -> Loss {
    let attempt = attempted.attempt;
    if let Some((_, loss)) = trace.vetoed.iter().find(|(vetoed, _)| *vetoed == attempt) {
        return loss.clone();
    }
    let (agent, event, source) = (case.host.title(), case.event, &attempted.source);
    let rejection = reading.loss.clone();
    let Some(how) = how_to(case, attempt) else {
        let specific =
            rejection.filter(|loss| matches!(loss.cause, Cause::Unsupported | Cause::EventCannot));
        return specific.unwrap_or_else(|| impossible(case, attempt));
    };
    match (attempted.place, rejection) {
        (_, Some(loss))
            if matches!(loss.cause, Cause::Timeout | Cause::Crash | Cause::MissingReason) =>
        {
            loss
        }
        (Place::AmidNoise, _) => {
            let why = format!(
                "stdout holds more than the one JSON object, so {agent} does not read it as an answer"
            );
            Loss::new(
                Cause::Noise,
                why,
                "Print one JSON object on stdout, and send everything else to stderr.",
            )
        }
        (Place::Stderr, _) => Loss::new(
            Cause::WrongStream,
            format!("{agent} reads a JSON answer from stdout, not stderr"),
            how,
        ),
        (Place::ExitCode, _) => {
            Loss::new(Cause::ExitCode, format!("{source} does not block {event} in {agent}"), how)
        }
        (Place::Prose, _) if attempt == Attempt::Block => Loss::new(
            Cause::ExitCode,
            "the hook announces a refusal in plain text and exits 0, which lets the call through",
            how,
        ),
        (_, Some(loss))
            if loss.cause == Cause::UnknownKey && loss.why.contains(&format!("`{source}`")) =>
        {
            Loss::new(Cause::Misplaced, loss.why, how)
        }
        (_, Some(loss)) => loss,
        (Place::Prose, None) if !run.end.is_success() => Loss::new(
            Cause::ExitCode,
            format!("{agent} takes plain stdout only from a hook that succeeds"),
            "Exit 0.",
        ),
        (Place::BrokenJson, None) => match serde_json::from_str::<Value>(js_trim(&run.stdout)) {
            Err(error) => Loss::broken_json(&error),
            Ok(_) => Loss::new(Cause::BrokenJson, "stdout is not a JSON object", how),
        },
        (Place::Prose, None) => Loss::new(
            Cause::Misplaced,
            format!("{agent} does not give plain stdout to the model on {event}"),
            how,
        ),
        (Place::Answer, None) => Loss::new(
            Cause::Misplaced,
            format!("{agent} does not act on `{source}`, as the hook sends it, on {event}"),
            how,
        ),
    }
}

/// A sentence on how to make the attempt work on this event, if it can.
fn how_to(case: &Case, attempt: Attempt) -> Option<String> {
    let wanted = if attempt == Attempt::Text { Attempt::Context } else { attempt };
    let by_exit = case
        .rules
        .exit_2
        .filter(|effect| wanted == Attempt::Block && *effect != Effect::RefuseQuietly);
    let example = case.rules.signal_for(wanted).map(|signal| {
        let mut example = signal.example(case.event);
        for (needy, companion) in case.protocol.companions {
            if needy == signal {
                companion.write_into(&mut example, case.event);
            }
        }
        example
    });
    match (example, by_exit) {
        (Some(example), Some(_)) => {
            Some(format!("Print {example} and exit 0, or write the reason to stderr and exit 2."))
        }
        (Some(example), None) => Some(format!("Print {example} and exit 0.")),
        (None, Some(_)) => Some("Write the reason to stderr and exit 2.".to_owned()),
        (None, None) => None,
    }
}

fn impossible(case: &Case, attempt: Attempt) -> Loss {
    let (agent, event) = (case.host.title(), case.event);
    let wanted = if attempt == Attempt::Text { Attempt::Context } else { attempt };
    let able = case.protocol.events.iter().filter(|rules| rules.signal_for(wanted).is_some());
    let elsewhere: Vec<_> =
        able.filter_map(|rules| rules.events.first().copied()).take(6).collect();
    let fix = match (how_to(case, Attempt::Block), elsewhere.is_empty()) {
        (Some(block), _) if matches!(attempt, Attempt::Ask | Attempt::EndTurn) => {
            format!("Block instead. {block}")
        }
        (_, true) => format!("Leave it out: {agent} has no way to do this."),
        (_, false) => format!("Use an event that can, such as {}.", elsewhere.join(", ")),
    };
    Loss::new(Cause::EventCannot, format!("in {agent} a {event} hook cannot {wanted}"), fix)
}

/// Claude Code runs the tool first and ends the turn afterwards.
fn halt_without_block(case: &Case, outcome: &Outcome) -> Option<Ignored> {
    let runs = matches!(outcome.decision, Decision::Proceed | Decision::Approve);
    let how = how_to(case, Attempt::Block)
        .filter(|_| case.rules.role == Role::BeforeTool && outcome.ends_turn && runs)?;
    let why = "`continue: false` ends the turn only after the tool has run";
    Some(entry(Attempt::Block, "continue".into(), Loss::new(Cause::Misplaced, why, how)))
}

/// Keys of an accepted answer that the agent does not know and that attempt nothing.
fn surplus(case: &Case, reading: &Reading, attempted: &[Attempted]) -> Vec<Ignored> {
    let signal_keys = case
        .rules
        .signals
        .iter()
        .flat_map(|(signal, _)| [Some(signal.key), signal.reason])
        .flatten();
    let used: Vec<&str> =
        signal_keys.chain(attempted.iter().map(|attempted| attempted.source.as_str())).collect();
    let all = reading.json.iter().flat_map(|answer| members(case, answer));
    all.filter(|member| member.shape.is_none() && !used.contains(&member.key.as_str()))
        .map(|member| {
            let why =
                format!("{} does not know `{}` on {}", case.host.title(), member.key, case.event);
            let loss = Loss::new(Cause::UnknownKey, why, format!("Remove `{}`.", member.key));
            entry(Attempt::Surplus, member.key, loss)
        })
        .collect()
}
