//! The shell guard: stops a command that would lose work.

mod files;
mod hazards;

use anyhow::Result;
use hookwright_agents::event::{Action, Moment};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::project::Project;
use hookwright_effects::rules;
pub use hookwright_effects::rules::Settings;

use super::{Handler, InExplain, Phase};
use crate::config::Config;
use crate::effects::Invocation;
use crate::handlers::Diagnosis;
use crate::hook::Hook;

const REASON_LIMIT: usize = 4;

pub const HANDLER: Handler = Handler {
    name: "commands",
    about: "Stops shell commands that would lose work, history, data or infrastructure.",
    phase: Phase::Judge,
    in_explain: InExplain::Runs,
    moments: &[Moment::BeforeTool],
    enabled: |config| config.commands.enabled,
    run,
    diagnose: Some(diagnose),
    ..Handler::DEFAULTS
};

/// One reason to stop a command.
struct Stop {
    verdict: Verdict,
    rule: &'static str,
    reason: String,
}

impl Stop {
    fn ask(rule: &'static str, reason: String) -> Self {
        Self { verdict: Verdict::Ask, rule, reason }
    }
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let settings = &hook.config.commands;
    let Some(Action::Shell { command, .. }) = hook.event.call().map(|call| &call.action) else {
        return Ok(());
    };
    if settings.allow.iter().any(|allowed| allowed.trim() == command.trim()) {
        return Ok(());
    }
    let effects = hook.effects();
    for (index, invocation) in effects.invocations.iter().enumerate() {
        if let Some((verdict, reason)) = rules::judge(invocation, effects, settings)?
            && !is_excepted(hook, Some(index), "")
        {
            object(
                reply,
                if verdict == rules::Verdict::Deny { Verdict::Deny } else { Verdict::Ask },
                reason,
            );
        }
    }
    let mut stop = |stop: Option<Stop>| {
        if let Some(Stop { verdict, rule, reason }) = stop {
            object(reply, verdict, format!("{} (rule {rule})", hookwright_secrets::scrub(&reason)));
        }
    };
    stop(effects.unevaluated.as_ref().map(|why| {
        let advice = "Correct it, or split it into simpler commands.";
        Stop::ask("shell.unreadable", format!("This command could not be checked: {why}. {advice}"))
    }));
    stop(files::judge(hook));
    for (hazard, by) in &effects.hazards {
        if !is_excepted(hook, *by, hazards::rule(hazard)) {
            stop(hazards::judge(hazard, hook)?);
        }
    }
    Ok(())
}

/// A loop can break one rule many times. Past a few reasons, only a stricter verdict is news.
fn object(reply: &mut Reply, verdict: Verdict, reason: String) {
    let earlier = &reply.objections;
    let is_stricter = earlier.iter().all(|it| it.verdict < verdict);
    if is_stricter || (earlier.len() < REASON_LIMIT && earlier.iter().all(|it| it.reason != reason))
    {
        reply.object(verdict, reason);
    }
}

/// Whether the config lets an invocation, or one that wraps it, past a rule. A redirection has none.
fn is_excepted(hook: &Hook, invocation: Option<usize>, rule: &str) -> bool {
    let (settings, all) = (&hook.config.commands, &hook.effects().invocations);
    let Some(index) = invocation else {
        return rules::is_excepted(settings, &Invocation::default(), rule);
    };
    let mut chain = std::iter::successors(all.get(index), |inner| all.get(inner.wrapper?));
    chain.any(|invocation| rules::is_excepted(settings, invocation, rule))
}

#[expect(clippy::unnecessary_wraps, reason = "the handler table sets the type")]
/// Tries the examples of the user's rules.
fn diagnose(
    _project: &Project,
    config: &Config,
    _hosts: &[hookwright_schemas::Host],
) -> Result<Vec<Diagnosis>> {
    Ok(config.commands.rule.iter().flat_map(rules::wrong_examples).map(Diagnosis::Broken).collect())
}
