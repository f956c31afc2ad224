//! Runs the handlers in order, and applies the rules for when one of them fails.

use anyhow::anyhow;
use hookwright_agents::event::{Kind, Moment};
use hookwright_agents::output;
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::places;

use super::{Hook, delivery, early_end, panics, unchecked};
use crate::handlers::{Handler, InExplain, Phase};

/// The name under which failures outside any handler are recorded.
pub const CORE: &str = "hookwright";

/// What the handlers make of an event. It serves both a real call and `explain`.
pub fn run(hook: &Hook, handlers: &[Handler]) -> Reply {
    let mut reply = Reply::new(hook.event.accepts, hook.config.context_budget.0);
    let is_live = !hook.workflow.is_dry();
    let is_copy = is_live && is_copy(hook, &mut reply);
    if hook.policy_unreadable && hook.event.moment() == Moment::BeforeTool {
        reply.object(Verdict::Ask, unchecked(&anyhow!("{} is unreadable", places::POLICY_FILE)));
    }

    let chosen: Vec<&Handler> = handlers.iter().filter(|handler| runs(hook, handler)).collect();
    let mut prepared_as_guard = None;
    for handler in &chosen {
        let is_guard = handler.phase.guards();
        if is_copy && !is_guard {
            continue;
        }
        let reply_changed = reply.steps.last().is_some_and(|step| step.acted);
        if is_live && (reply_changed || prepared_as_guard != Some(is_guard)) {
            early_end::prepare_reply(hook, &chosen, &reply, handler.phase);
            prepared_as_guard = Some(is_guard);
        }
        reply.begin(handler.name);
        if let Err(error) = panics::as_error(|| (handler.run)(hook, &mut reply)) {
            fail(hook, &mut reply, handler.phase, &error);
        }
    }

    if is_live && !is_copy {
        run_stand_ins(hook, handlers, &mut reply);
    }
    reply
}

/// Whether a handler takes part in this event.
pub fn runs(hook: &Hook, handler: &Handler) -> bool {
    if !hook.is_on(handler) {
        return false;
    }
    let uses_event = handler.moments.contains(&hook.event.moment());
    if !hook.workflow.is_dry() {
        return uses_event;
    }
    match handler.in_explain {
        InExplain::Skipped => false,
        InExplain::Runs => uses_event,
        InExplain::ExplainsRules => true,
    }
}

/// Records a failure. A guard that fails asks before a tool call, and withholds a result that was
/// still to be searched. Any other handler is skipped.
pub fn fail(hook: &Hook, reply: &mut Reply, phase: Phase, error: &anyhow::Error) {
    reply.failed(error);
    if phase.guards() && hook.event.moment() == Moment::BeforeTool {
        reply.object(Verdict::Ask, unchecked(error));
    }
    if let Kind::AfterTool(_, result) = &hook.event.kind
        && phase.guards()
        && hook.config.data.masks_results()
        && !reply.is_result_cleared
    {
        reply.withhold(output::withheld(&result.output));
    }
}

/// Whether another scope has delivered this event already. In doubt it has not.
fn is_copy(hook: &Hook, reply: &mut Reply) -> bool {
    panics::as_error(|| delivery::is_copy(hook)).unwrap_or_else(|error| {
        reply.begin(CORE);
        reply.failed(&error);
        false
    })
}

/// Runs what stands in for the handlers that `HOOKWRIGHT_OFF` names.
fn run_stand_ins(hook: &Hook, handlers: &[Handler], reply: &mut Reply) {
    for handler in handlers {
        if let Some(when_off) = handler.when_off
            && hook.switched_off.contains(&handler.name)
            && let Err(error) = panics::as_error(|| when_off(hook))
        {
            reply.begin(handler.name);
            reply.failed(&error);
        }
    }
}
