use anyhow::Result;

use super::{Fault, Probe, Survey, grave_fault, script};
use crate::finding::{Check, Finding, Level};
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
    if probe.hook.abilities().role != Role::Stop || probe.suite.allow_stop_loop {
        return Ok(None);
    }
    let mut blocked: Vec<_> = (survey.seen.iter())
        .filter(|seen| {
            seen.outcome.decision == Decision::Continue && grave_fault(probe.hook, seen).is_none()
        })
        .filter(|seen| seen.sample().payload["stop_hook_active"].is_boolean())
        .collect();
    blocked.dedup_by_key(|seen| seen.outcome.reason.clone());
    for first in blocked.into_iter().take(3) {
        let again = first.sample().edited(|payload| payload["stop_hook_active"] = true.into());
        let endless = probe.bench.session(probe.hook, |run| {
            let mut last = run(first.trial.clone())?;
            for _ in 0..ROUNDS {
                last = run(again.clone().into())?;
                if last.outcome.decision != Decision::Continue {
                    return Ok(None);
                }
            }
            Ok(Some(last))
        })?;
        let Some(last) = endless else { continue };
        let agent = probe.hook.host().title();
        let effect = match verdict::stop_loop_cap(probe.hook.host()) {
            Some(cap) => {
                format!("{agent} sends the model round {cap} times, and then overrides the hook.")
            }
            None => format!("{agent} sends the model round again without end."),
        };
        let message = format!(
            "The hook kept the turn going {ROUNDS} more times with `stop_hook_active` true."
        );
        let fix = "Exit 0 when `stop_hook_active` is true, or count the rounds. If the loop is meant, pass --allow-stop-loop.";
        return Ok(Some(probe.finding_on(
            Fault::new(&ENDLESS_LOOP, message, effect, fix),
            first.sample(),
            &last,
        )));
    }
    Ok(None)
}
