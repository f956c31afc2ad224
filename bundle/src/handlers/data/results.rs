//! Masks the secrets in a tool's result.

use std::collections::BTreeSet;
use std::time::Duration;

use hookwright_agents::event::{Action, ToolCall, ToolResult};
use hookwright_agents::output::{each_text, with_texts};
use hookwright_agents::reply::Reply;
use hookwright_base::deadline;
use hookwright_secrets::{MASK_OPENING, UNSEARCHED};

use super::rule::{Rule, Side};
use crate::hook::Hook;

/// The search stops this long before the deadline, so that what it has done can be delivered.
const TIME_TO_ANSWER: Duration = Duration::from_millis(1500);

pub fn mask(hook: &Hook, call: &ToolCall, result: &ToolResult, reply: &mut Reply) {
    let settings = &hook.config.data;
    let rules: Vec<&Rule> =
        settings.tool.iter().filter(|rule| rule.applies_to(&call.name, Side::Result)).collect();
    // The model is told only that an edit worked.
    if rules.is_empty() && (!settings.mask_results || matches!(call.action, Action::Edit(_))) {
        return;
    }
    // Nearly every result holds no secret, so none is copied before one is found.
    let has_time = || deadline::remaining().is_none_or(|left| left > TIME_TO_ANSWER);
    let mut finds = Vec::new();
    each_text("", &result.output, &mut |field, text| {
        let found = settings.protected_in(&rules, field, text, has_time);
        if !found.is_empty() {
            finds.push((text, found));
        }
    });
    let mut kinds: BTreeSet<&str> =
        finds.iter().flat_map(|(_, found)| found).map(|found| found.kind).collect();
    if let Some(error) = &result.error {
        kinds.extend(
            settings.protected_in(&rules, "", error, has_time).iter().map(|found| found.kind),
        );
    }
    if kinds.is_empty() {
        return;
    }
    if kinds.contains(UNSEARCHED) && hook.event.accepts.output {
        let cause =
            "Part of the result was withheld, since there was no time to search it for secrets.";
        reply.add_context(&format!("{cause} Ask for less of it."));
        reply.add_notice(cause);
    }
    let kinds = Vec::from_iter(kinds).join(", ");
    if hook.event.accepts.output && !finds.is_empty() {
        finds.reverse();
        reply.output = Some(with_texts(&result.output, &mut |text| {
            let found = finds.pop_if(|(next, _)| std::ptr::eq(*next, text));
            let found = found.map(|(_, found)| found).unwrap_or_default();
            reply.long_texts.hold(hookwright_secrets::mask(text, found).into_owned())
        }));
        reply.add_context(&format!(
            "The call ran. In its result, {MASK_OPENING}KIND] stands for a hidden value ({kinds}). \
             The source holds the real one: edit around it, and never write a mask back."
        ));
        reply.acted();
    } else {
        let outcome = if result.error.is_some() { "failure" } else { "result" };
        reply.add_notice(format!(
            "The model saw a secret ({kinds}): this agent lets no hook mask the {outcome} of this {} call.",
            call.name
        ));
    }
}
