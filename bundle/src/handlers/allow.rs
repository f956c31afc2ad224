//! Gives each stopped call a code, with which a person can let that call through once, and
//! remembers what the person has approved.

use anyhow::Result;
use hookwright_agents::event::{Kind, Moment};
use hookwright_agents::reply::{Advice, Objection, Reply, Verdict};
use hookwright_base::places;

use super::{Handler, Phase};
use crate::hook::Hook;
use crate::services::{approvals, stops};

pub const HANDLER: Handler = Handler {
    name: "allow",
    about: "Lets a stopped call through once, after a person has run `hookwright allow CODE`.",
    phase: Phase::Allow,
    moments: &[Moment::BeforeTool, Moment::AfterTool],
    run,
    ..Handler::DEFAULTS
};

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let is_locked = |objection: &Objection| {
        objection.verdict == Verdict::Deny && hook.config.policy.locks(objection.handler)
    };
    let call = match &hook.event.kind {
        Kind::BeforeTool(call) if !reply.objections.is_empty() => call,
        Kind::AfterTool(call, _) => return approvals::confirm(hook, call),
        _ => return Ok(()),
    };
    if reply.objections.iter().any(is_locked) {
        reply.advice.model.push("This machine's policy makes no exception.".into());
        return Ok(());
    }
    let stop = stops::of(hook, call, reply);
    let command = format!("{} allow {}", places::own_command(), stop.code());
    match stops::admit_or_record(hook, stop) {
        Ok(true) => {
            reply.objections.clear();
            reply.advice = Advice::default();
            reply.acted();
        }
        Ok(false) if reply.verdict() == Some(Verdict::Ask) => {
            // With no person at hand, the agent refuses the call and shows nobody the question.
            let advice =
                format!("If this call is refused, the user can permit it with `{command}`.");
            reply.advice.model.push(advice);
        }
        Ok(false) => {
            reply.advice.model.push(format!(
                "Do not work around this. If the user wants it, they can run `{command}` in their \
                 own terminal, and the same call then passes once."
            ));
            let advice = format!("A call was stopped. To let it through once: `{command}`.");
            reply.advice.person.insert(0, advice);
        }
        Err(error) => reply.failed(&error),
    }
    Ok(())
}
