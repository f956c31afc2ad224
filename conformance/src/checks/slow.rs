use std::time::Duration;

use anyhow::Result;

use super::{Fault, Probe, Survey, script};
use crate::finding::{Check, Finding, Level};
use crate::report::HookResult;
use crate::run::{Hook, Lack};
use crate::suite::Suite;
use crate::verdict::{End, Role};

pub static EVERY_CALL: Check = Check {
    id: "slow/over-budget",
    level: Level::Should,
    summary: "The hook stays within its time budget",
    why: "The agent waits for its hooks, and a session makes hundreds of tool calls. The budget is 0.5 s on tool \
          events, 1 s on prompts and 2 s elsewhere, for the median run; the 95th percentile may take twice that, \
          and so may all the hooks of one event together. `--budget` changes it.",
    example: script("PreToolUse", "sleep 0.6", "sleep 0.6 >/dev/null 2>&1 &"),
};

const FIX: &str = "Narrow the matcher, return early, keep package runners out of the command, or move slow work to a detached job.";

fn budget(suite: &Suite, hook: &Hook) -> Duration {
    let usual = match hook.abilities().role {
        Role::BeforeTool | Role::Permission | Role::AfterTool => 500,
        Role::Prompt => 1000,
        Role::Start | Role::Stop | Role::Other => 2000,
    };
    Duration::from_millis(suite.budget.unwrap_or(usual))
}

pub(super) fn every_call(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let budget = budget(probe.suite, probe.hook);
    let (median, p95) = (survey.percentile(50), survey.percentile(95));
    let limit = if median > budget { budget } else { budget * 2 };
    let slowest = survey.seen.iter().max_by_key(|seen| seen.traces.uncrowded);
    let Some(slowest) = slowest.filter(|seen| !seen.is_in_background(probe.hook)) else {
        return Ok(None);
    };
    let message = match &slowest.lack {
        Some(Lack::Time(waited)) if slowest.traces.uncrowded > limit => {
            format!("The hook was still at work after {waited:?}, against a budget of {budget:?}.")
        }
        // One that hangs has a finding of its own, and one that was only unlucky is quick the next time.
        None if p95 > limit
            && slowest.run.end != End::Timeout
            && probe.run(slowest.trial.clone())?.traces.uncrowded > limit =>
        {
            format!(
                "The hook takes {median:.0?} at the median and {p95:.0?} at the 95th percentile, against a budget of {budget:?}."
            )
        }
        _ => return Ok(None),
    };
    let effect =
        format!("{} waits that long on each {}.", probe.hook.host().title(), probe.hook.event.name);
    Ok(Some(probe.finding(Fault::new(&EVERY_CALL, message, effect, FIX))))
}

/// Hooks of one event that are each within the budget, and over it together.
pub(crate) fn total(suite: &Suite, hooks: &[(&Hook, &HookResult)]) -> Option<Finding> {
    let (first, _) = hooks.first()?;
    let beside = |(hook, _): &&(&Hook, &HookResult)| {
        !hook.entry.in_background() && hook.entry.matcher == first.entry.matcher
    };
    let times: Vec<_> = hooks
        .iter()
        .filter(beside)
        .map(|(_, result)| Duration::from_secs_f64(result.median_ms / 1000.0))
        .collect();
    let (budget, total) = (budget(suite, first), times.iter().sum::<Duration>());
    (total > budget * 2 && times.iter().all(|time| *time <= budget)).then(|| {
        let message = format!("The {} hooks of this event take {total:.0?} together.", times.len());
        let effect = "They run side by side, and compete for the machine each time.";
        Finding::new(&EVERY_CALL, first.host(), message, effect, FIX).on_event(first.event.name)
    })
}
