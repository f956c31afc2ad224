//! Answers the agent when a call cannot run to its end: time is up, or the process crashed.

use std::sync::Arc;

use anyhow::anyhow;
use hookwright_agents::event::Kind;
use hookwright_agents::output;
use hookwright_agents::reply::Reply;
use hookwright_base::deadline::{self, EarlyAnswer};

use super::{Hook, dispatch};
use crate::handlers::{Handler, Phase};

const LATE: &str = "no result within the limit of 5 s";
const CRASHED: &str = "Hookwright crashed";
const LATE_OR_CRASHED: &str = "Hookwright crashed or had no result within the limit of 5 s";

const _: () = assert!(deadline::LIMIT.as_secs() == 5, "the messages above state the limit");

/// Prepares an answer for each cause.
pub fn prepare(answer: impl Fn(&str) -> Arc<EarlyAnswer>) {
    deadline::prepare(answer(LATE), answer(CRASHED));
}

/// If the call ends early from here on, the agent gets the reply so far, as if a handler of this
/// phase had failed.
pub fn prepare_reply(hook: &Hook, handlers: &[&Handler], so_far: &Reply, phase: Phase) {
    if so_far.input.is_none() && so_far.output.is_none() {
        return prepare(|cause| ending(hook, handlers, so_far, phase, cause));
    }
    // A rewritten input or output can be very large, so both causes share one copy.
    let either = ending(hook, handlers, so_far, phase, LATE_OR_CRASHED);
    deadline::prepare(Arc::clone(&either), either);
}

fn ending(
    hook: &Hook,
    handlers: &[&Handler],
    so_far: &Reply,
    phase: Phase,
    cause: &str,
) -> Arc<EarlyAnswer> {
    let mut reply = so_far.clone();
    reply.begin(dispatch::CORE);
    // A copy of a long result would stay in memory to the end, for an answer that is hardly ever given.
    if let Kind::AfterTool(_, result) = &hook.event.kind
        && !reply.long_texts.is_empty()
    {
        reply.withhold(output::withheld(&result.output));
    }
    dispatch::fail(hook, &mut reply, phase, &anyhow!("{cause}"));
    reply.add_notice(format!("Some handlers were skipped: {cause}."));
    let record = handlers.iter().find_map(|handler| handler.on_early_end?(hook, &reply).ok());
    EarlyAnswer::new(
        hookwright_agents::encode(hook.event.sender(), &hook.event.name, &reply),
        record,
    )
}
