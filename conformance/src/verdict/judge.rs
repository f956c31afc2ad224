use hookwright_schemas::Host;
use serde_json::Value;

use super::losses::{self, Trace};
use super::reading::{Loss, Reading};
use super::rules::{Case, Effect};
use super::{
    Attempt, Cause, Context, ContextCap, Decision, Delivery, End, Entry, OnFailure, Outcome, Run,
    timeout,
};
use crate::json::text_at;

/// What `host` does when the hook of `entry`, given `payload` on `event`, produces `run`.
pub fn judge(host: Host, event: &str, entry: &Entry, payload: &Value, run: &Run) -> Outcome {
    let case = Case::new(host, event, payload);
    let detached = after_async_line(&case, run);
    let background = detached.is_some() || (case.protocol.is_async)(entry);
    let run = detached.as_ref().unwrap_or(run);
    let reading = if run.elapsed > timeout(host, event, entry) {
        Reading::failed(&case, &End::Timeout)
    } else {
        (case.protocol.read)(&case, run)
    };
    let mut outcome = Outcome { failure: reading.failure.clone(), ..Outcome::default() };
    let mut trace = Trace::default();
    for request in requests(&case, entry, &reading) {
        let loss = match request.objection.clone() {
            None if background && !matches!(request.effect, Effect::Context | Effect::Rewake) => {
                Some(in_background())
            }
            objection => objection,
        };
        if let Some(loss) = loss {
            trace.vetoed.push((request.attempt, loss));
        } else {
            trace.honoured.push(request.attempt);
            apply(&mut outcome, &request);
        }
    }
    let message = reading.json.as_ref().and_then(|answer| text_at(answer, "systemMessage"));
    outcome.notice = message.map(str::to_owned).or(outcome.notice);
    if let Some(loss) = outcome.input.as_ref().and_then(|input| incomplete_input(payload, input)) {
        outcome.decision = Decision::Block;
        trace.honoured.retain(|attempt| *attempt != Attempt::RewriteInput);
        trace.vetoed.push((Attempt::RewriteInput, loss));
    }
    settle(&mut outcome, &case, entry, background);
    outcome.ignored = losses::ignored(&case, run, &reading, &trace, &outcome);
    outcome
}

/// One part of an accepted answer that has an effect on this event.
struct Request<'a> {
    attempt: Attempt,
    effect: Effect,
    /// A reason, or the context.
    text: Option<&'a str>,
    value: Option<&'a Value>,
    objection: Option<Loss>,
}

impl<'a> Request<'a> {
    fn bare(attempt: Attempt, effect: Effect, text: Option<&'a str>) -> Self {
        Self {
            attempt,
            effect,
            text: text.filter(|text| !text.is_empty()),
            value: None,
            objection: None,
        }
    }
}

fn requests<'a>(case: &Case, entry: &Entry, reading: &'a Reading) -> Vec<Request<'a>> {
    let rules = case.rules;
    let signals = rules.signals.iter().filter_map(|(signal, effect)| {
        let answer = reading.json.as_ref()?;
        let value = signal.sent(answer)?;
        let text = if signal.attempt == Attempt::Context {
            value.as_str()
        } else {
            signal.reason_in(answer)
        };
        let objection = (case.protocol.veto)(case, signal, answer);
        Some(Request {
            value: Some(value),
            objection,
            ..Request::bare(signal.attempt, *effect, text)
        })
    });
    let rewakes = case.protocol.reads_async_rewake && entry.async_rewake;
    let exit = if rewakes { Some(Effect::Rewake) } else { rules.exit_2 }
        .zip(reading.exit_block.as_deref());
    let exit = exit.map(|(effect, reason)| Request::bare(Attempt::Block, effect, Some(reason)));
    let plain = rules.plain.zip(reading.plain.as_deref());
    let plain = plain.map(|(effect, text)| Request::bare(Attempt::Text, effect, Some(text)));
    let closed = reading.fails_closed
        || (case.protocol.reads_on_failure && entry.on_failure == Some(OnFailure::Block));
    let failing = rules.failing.filter(|_| closed && reading.failure.is_some());
    let failing = failing
        .map(|effect| Request::bare(Attempt::Block, effect, reading.failure_quote.as_deref()));
    signals.chain(exit).chain(plain).chain(failing).collect()
}

fn apply(outcome: &mut Outcome, request: &Request) {
    let text = request.text.map(str::to_owned);
    let adds_reason = outcome.reason.is_none() && text.is_some();
    let prevails =
        |new: Decision| new > outcome.decision || (new == outcome.decision && adds_reason);
    if let Some((decision, reason_to_model)) =
        decision_of(request.effect).filter(|(new, _)| prevails(*new))
    {
        outcome.decision = decision;
        outcome.reason = text.clone().filter(|_| request.attempt != Attempt::Context);
        outcome.reason_to_model = reason_to_model;
    }
    let context = |delivery| text.clone().map(|text| Context { text, delivery });
    match request.effect {
        Effect::Abort | Effect::EndTurn | Effect::Defer => outcome.ends_turn = true,
        Effect::Withhold => outcome.output = Some(text.unwrap_or_default().into()),
        Effect::Context | Effect::ContextAndContinue => {
            outcome.context = outcome.context.take().or(context(Delivery::Whole));
        }
        Effect::Rewake => outcome.context = context(Delivery::Later),
        Effect::SummariserContext => outcome.context = context(Delivery::Summariser),
        Effect::Input => outcome.input = outcome.input.take().or(request.value.cloned()),
        Effect::Output => outcome.output = outcome.output.take().or(request.value.cloned()),
        Effect::Notice => outcome.notice = text,
        _ => {}
    }
}

/// The decision, and whether its reason goes to the model.
fn decision_of(effect: Effect) -> Option<(Decision, bool)> {
    match effect {
        Effect::Refuse => Some((Decision::Block, true)),
        Effect::RefuseQuietly | Effect::Abort => Some((Decision::Block, false)),
        Effect::Ask => Some((Decision::Ask, false)),
        Effect::Approve => Some((Decision::Approve, false)),
        Effect::Defer => Some((Decision::Defer, false)),
        Effect::Feedback | Effect::Withhold => Some((Decision::Feedback, true)),
        Effect::Continue | Effect::ContextAndContinue => Some((Decision::Continue, true)),
        _ => None,
    }
}

/// Resolves effects that bear on one another.
fn settle(outcome: &mut Outcome, case: &Case, entry: &Entry, background: bool) {
    if outcome.ends_turn {
        outcome.reason_to_model = false;
        if outcome.decision == Decision::Continue {
            outcome.decision = Decision::Proceed;
        }
    }
    if outcome.decision == Decision::Block {
        outcome.input = None;
    }
    let cap = match (
        case.rules.context_cap.or(case.protocol.context_cap),
        entry.additional_context_limit,
    ) {
        (Some(ContextCap::Tokens(_)), Some(0)) => None,
        (Some(ContextCap::Tokens(_)), Some(limit)) => Some(ContextCap::Tokens(limit)),
        (cap, _) => cap,
    };
    if let Some(context) =
        outcome.context.as_mut().filter(|context| context.delivery == Delivery::Whole)
    {
        let capped = cap.map_or(Delivery::Whole, |cap| cap.delivery(&context.text));
        context.delivery = if background { Delivery::Later } else { capped };
    }
}

/// Every agent replaces the whole input, and fails a call that then lacks what the tool needs.
fn incomplete_input(payload: &Value, input: &Value) -> Option<Loss> {
    let original = payload.get("tool_input").or(payload.get("toolArgs"))?;
    let key = ["command", "file_path"]
        .into_iter()
        .find(|key| original[key].is_string() && !input[key].is_string())?;
    let why = format!("the new input replaces the old one and has no `{key}`, so the call fails");
    Some(Loss::new(
        Cause::InvalidValue,
        why,
        "Return the whole input, with only the changed fields different.",
    ))
}

/// Claude Code detaches a hook whose first line is `{"async":true}`, and takes the rest for its answer.
fn after_async_line(case: &Case, run: &Run) -> Option<Run> {
    let (first, rest) = run.stdout.split_once('\n').unwrap_or((&run.stdout, ""));
    let detaches = case.protocol.reads_async_line
        && serde_json::from_str::<Value>(first).is_ok_and(|line| line["async"] == true);
    detaches.then(|| Run { stdout: rest.to_owned(), ..run.clone() })
}

fn in_background() -> Loss {
    let why = "the hook runs in the background, so the agent has moved on before it answers";
    Loss::new(Cause::Async, why, "Remove `async` from a hook that has to decide something.")
}
