use anyhow::Result;

use super::{Fault, Probe, Survey, script};
use crate::finding::{Check, Finding, Level};
use crate::run::{Lack, Seen, Trial};
use crate::verdict::{self, Decision, Role};

pub static ENDLESS_LOOP: Check = Check {
    id: "stop/endless-loop",
    level: Level::Must,
    summary: "A hook that keeps the turn going lets it end in the end",
    why: "When the model cannot meet a Stop hook's demand, the hook blocks again, and each round is a model call. \
          After a block the suite resends the event with `stop_hook_active: true`, keeping the hook's files, up to \
          12 times. `--allow-stop-loop` is for loops that are meant.",
    example: script(
        "Stop",
        "echo 'Run the tests first.' >&2\nexit 2",
        "grep -q '\"stop_hook_active\":true' && exit 0\necho 'Run the tests first.' >&2\nexit 2",
    ),
};

const ROUNDS: usize = 12;

pub(super) fn endless_loop(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let mut blocked: Vec<_> =
        survey.sound(probe.hook).filter(|seen| may_loop(probe, seen)).collect();
    blocked.dedup_by_key(|seen| seen.outcome.reason.clone());
    for first in blocked.into_iter().take(probe.effort.pick(3, 1)) {
        let last = probe.session(|run| {
            run(first.trial.clone())?;
            last_of_endless_rounds(first, run)
        })?;
        if let Some(last) = last {
            return Ok(Some(probe.finding_on(fault(probe), first.sample(), &last)));
        }
    }
    Ok(None)
}

/// Whether this run keeps the turn going, and the next ones can show whether that ever ends.
pub(super) fn may_loop(probe: &Probe, seen: &Seen) -> bool {
    let goes_on = probe.hook.abilities().role == Role::Stop
        && seen.outcome.decision == Decision::Continue
        && seen.sample().payload["stop_hook_active"].is_boolean()
        && !probe.suite.allow_stop_loop;
    if goes_on && !probe.keeps_state() {
        probe.tally.lack.get_or_init(|| Lack::Writing);
    }
    goes_on && probe.keeps_state()
}

/// Sends the event again as the agent would after `first`. `None` if the hook lets the turn end.
pub(super) fn last_of_endless_rounds(
    first: &Seen,
    run: &mut dyn FnMut(Trial) -> Result<Seen>,
) -> Result<Option<Seen>> {
    let again = first.sample().edited(|payload| payload["stop_hook_active"] = true.into());
    let mut last = None;
    for _ in 0..ROUNDS {
        last = Some(run(again.clone().into())?)
            .filter(|seen| seen.outcome.decision == Decision::Continue);
        if last.is_none() {
            break;
        }
    }
    Ok(last)
}

pub(super) fn fault(probe: &Probe) -> Fault {
    let agent = probe.hook.host().title();
    let effect = match verdict::stop_loop_cap(probe.hook.host()) {
        Some(cap) => {
            format!("{agent} sends the model round {cap} times, and then overrides the hook.")
        }
        None => format!("{agent} sends the model round again without end."),
    };
    let message =
        format!("The hook kept the turn going {ROUNDS} more times with `stop_hook_active` true.");
    let fix = "Exit 0 when `stop_hook_active` is true, or count the rounds. If the loop is meant, pass --allow-stop-loop.";
    Fault::new(&ENDLESS_LOOP, message, effect, fix)
}
