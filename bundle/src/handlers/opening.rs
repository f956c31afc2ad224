//! Holds a session's opening context back for its first prompt, where giving it at once costs that prompt.

use anyhow::Result;
use hookwright_agents::event::Moment;
use hookwright_agents::reply::Reply;

use super::{Handler, Phase};
use crate::hook::Hook;
use crate::services::opening;

pub const HANDLER: Handler = Handler {
    name: "opening",
    about: "Gives a session's opening context with its first prompt, in an agent that would otherwise lose that prompt on resume.",
    phase: Phase::Deliver,
    moments: &[Moment::SessionStart, Moment::Prompt, Moment::SessionEnd],
    run,
    ..Handler::DEFAULTS
};

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    if !hookwright_agents::agent(hook.event.host).start_context_costs_the_prompt() {
        return Ok(());
    }
    let session = hook.session()?;
    match hook.event.moment() {
        Moment::SessionStart if !reply.context.is_empty() => {
            // Saved first: if that fails, the context still goes out now.
            opening::hold(&session, &reply.context)?;
            reply.context.clear();
            reply.acted();
            Ok(())
        }
        // A refused prompt reaches no model.
        Moment::Prompt if reply.verdict().is_some() => Ok(()),
        Moment::Prompt => {
            reply.open_with(&opening::held(&session)?);
            opening::discard(&session)
        }
        _ => opening::discard(&session),
    }
}
