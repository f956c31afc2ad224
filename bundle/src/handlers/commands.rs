//! The shell guard: stops a command or an MCP call that would lose work.

use std::collections::HashMap;

use anyhow::Result;
use hookwright_agents::event::{Action, Moment};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::project::Project;
pub use hookwright_effects::rules::Settings;
use hookwright_effects::stops::{self, Stop};
use hookwright_effects::{Cause, Loss, Stake, rules};

use super::{Diagnosis, Handler, InExplain, Phase};
use crate::config::{Config, Unattended};
use crate::hook::Hook;
use crate::services::approvals::{self, Grant};
use crate::services::{losses, scripts};

/// A loop can break one rule many times.
const REASON_LIMIT: usize = 4;

pub const HANDLER: Handler = Handler {
    name: "commands",
    about: "Stops shell commands and MCP calls that would lose work, history, data or infrastructure.",
    phase: Phase::Judge,
    in_explain: InExplain::Runs,
    moments: &[Moment::BeforeTool],
    enabled: |config| config.commands.enabled,
    run,
    diagnose: Some(diagnose),
    ..Handler::DEFAULTS
};

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    // The guard does its work even if the state cannot be written.
    if let Err(error) = scripts::note_written(hook) {
        reply.failed(&error);
    }
    let (settings, effects) = (&hook.config.commands, hook.effects());
    match hook.event.call().map(|call| &call.action) {
        Some(Action::Shell { command, .. })
            if !settings.allow.iter().any(|allowed| allowed.trim() == command.trim()) => {}
        Some(Action::Mcp { .. }) => {}
        _ => return Ok(()),
    }
    let mut found = rules::judge(effects, settings);
    found.extend(effects.unevaluated.as_deref().map(stops::of_unevaluated));
    found.retain(|stop| !is_let_through(hook, stop.by, &stop.rule, stop.verdict));
    found.extend(lost_files(hook));
    for (hazard, by) in &effects.hazards {
        if !rules::is_excepted(settings, effects, *by, stops::rule_of_hazard(hazard)) {
            let stop = stops::of_hazard(hazard, *by, &hook.project)?;
            found.extend(stop.filter(|stop| !is_approved(hook, stop.by, stop.verdict)));
        }
    }
    object(hook, found, reply);
    Ok(())
}

fn lost_files(hook: &Hook) -> Option<Stop> {
    let losses = losses::of(hook);
    let mut lost: Vec<&Loss> =
        losses.files.iter().filter(|loss| loss.stake > Stake::Scratch).collect();
    // Very many files can share a few causes.
    let mut judged = HashMap::new();
    lost.retain(|loss| {
        let (rule, is_vital) = (stops::rule_of_harm(loss.harm), loss.stake == Stake::Catastrophe);
        let verdict = if is_vital { rules::Verdict::Deny } else { rules::Verdict::Ask };
        !loss.by.iter().all(|by| {
            *judged
                .entry((*by, rule, is_vital))
                .or_insert_with(|| is_let_through(hook, *by, rule, verdict))
        })
    });
    let worst = lost.iter().map(|loss| loss.stake).max()?;
    let saving_suffices = worst == Stake::OwnEdits
        || (worst == Stake::Work && hook.config.policy.unattended == Unattended::PassIfSaved);
    if saving_suffices && losses::are_saved(hook) {
        return None;
    }
    stops::of_losses(&lost, losses.git_failure.as_deref(), &hook.project, &hook.event.cwd)
}

fn is_let_through(hook: &Hook, by: Cause, rule: &str, verdict: rules::Verdict) -> bool {
    rules::is_excepted(&hook.config.commands, hook.effects(), by, rule)
        || is_approved(hook, by, verdict)
}

/// Whether it comes from a script that the person has approved with the text that it has now.
fn is_approved(hook: &Hook, by: Cause, verdict: rules::Verdict) -> bool {
    let digest = hook.effects().script_digest(by);
    verdict == rules::Verdict::Ask
        && digest
            .is_some_and(|digest| approvals::scripts(hook).is_ok_and(|all| all.contains(&digest)))
}

fn object(hook: &Hook, mut found: Vec<Stop>, reply: &mut Reply) {
    found.sort_by_key(|stop| std::cmp::Reverse(stop.verdict));
    let Some(strictest) = found.first() else { return };
    let scripts: Vec<String> =
        found.iter().filter_map(|stop| hook.effects().script_digest(stop.by)).collect();
    if strictest.verdict == rules::Verdict::Ask {
        reply.advice.person.push(if scripts.len() == found.len() {
            "Once you allow it, you are not asked again until the script changes.".into()
        } else {
            format!(
                "To always allow this, set `commands.exception = [{{ rule = \"{}\" }}]`.",
                strictest.rule
            )
        });
    }
    if !scripts.is_empty()
        && let Err(error) = approvals::offer(hook, scripts.into_iter().map(Grant::Script))
    {
        reply.failed(&error);
    }
    for stop in &found {
        if reply.objections.len() >= REASON_LIMIT {
            break;
        }
        let reason = stop.reason(hook.effects(), &hook.project);
        if reply.objections.iter().all(|earlier| earlier.reason != reason) {
            reply.object(
                if stop.verdict == rules::Verdict::Deny { Verdict::Deny } else { Verdict::Ask },
                reason,
            );
            if !stop.instead.is_empty() && !reply.advice.model.contains(&stop.instead) {
                reply.advice.model.push(stop.instead.clone());
            }
        }
    }
}

/// Tries the examples of the user's rules.
#[expect(clippy::unnecessary_wraps, reason = "the table of handlers sets the type")]
fn diagnose(
    _: &Project,
    config: &Config,
    _: &[hookwright_schemas::Host],
) -> Result<Vec<Diagnosis>> {
    Ok(config.commands.rule.iter().flat_map(rules::wrong_examples).map(Diagnosis::Broken).collect())
}
