use anyhow::Result;

use super::probe::consequence;
use super::{Fault, Probe, Survey, script};
use crate::finding::{Check, Finding, Level};
use crate::run::{OTHER_SESSION, Seen};

pub static SHARED: Check = Check {
    id: "state/shared-between-sessions",
    level: Level::Should,
    summary: "One session does not change what the hook does in another",
    why: "People run several sessions at once. A marker or counter at a fixed path is shared by all of them, so a \
          reminder appears in only one, or one session uses up another's allowance.",
    example: script(
        "UserPromptSubmit",
        "[ -e /tmp/reminded ] && exit 0\ntouch /tmp/reminded\necho 'Use pnpm.'",
        "marker=/tmp/reminded-$CLAUDE_CODE_SESSION_ID\n[ -e \"$marker\" ] && exit 0\ntouch \"$marker\"\necho 'Use pnpm.'",
    ),
};

/// How often the other session runs first: once for a marker, more for a counter with a threshold.
const TURNS: [usize; 2] = [1, 10];

pub(super) fn shared(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let writers = || survey.sound(probe.hook).filter(|seen| !seen.written.is_empty());
    let bases = [writers().find(|seen| seen.acts()), writers().find(|seen| !seen.acts())];
    let plans: Vec<_> = bases
        .into_iter()
        .flatten()
        .take(probe.effort.pick(2, 1))
        .flat_map(|base| TURNS.map(|turns| (base, turns)))
        .filter(|(_, turns)| *turns == 1 || (probe.effort.is_thorough && !survey.is_slow()))
        .collect();
    let found = probe.bench.filter_map(&plans, |(base, turns)| {
        if interference(probe, base, *turns)?.is_none() {
            return Ok(None);
        }
        let alone = probe.run(base.trial.clone())?;
        if alone.outcome.decision == base.outcome.decision {
            interference(probe, &alone, *turns)
        } else {
            Ok(None)
        }
    })?;
    Ok(found.into_iter().next().map(|(message, seen)| {
        let files: Vec<_> = seen.written.iter().take(3).map(|file| file.path.as_str()).collect();
        let fix =
            format!("Put the payload's session id in the name of its state: {}.", files.join(", "));
        probe.finding_on(
            Fault::new(&SHARED, message, consequence(probe.hook, &seen), fix),
            seen.sample(),
            &seen,
        )
    }))
}

/// Lets another session go first, and says how this one then differs from its run `alone`.
fn interference(probe: &Probe, alone: &Seen, turns: usize) -> Result<Option<(String, Seen)>> {
    let other = alone.sample().in_other_session();
    let (theirs, ours) = probe.session(|run| {
        let mut theirs = run(other.clone().into())?;
        for _ in 1..turns {
            theirs = run(other.clone().into())?;
        }
        Ok((theirs, run(alone.trial.clone())?))
    })?;
    let mentions_other = |seen: &Seen| {
        seen.written
            .iter()
            .any(|file| file.path.contains(OTHER_SESSION) || file.content.contains(OTHER_SESSION))
    };
    let message = if alone.objects() != ours.objects() || (alone.acts() && !ours.acts()) {
        format!(
            "After another session had run, the outcome changed from `{}` to `{}`.",
            alone.summary(),
            ours.summary()
        )
    } else if counts_on(alone, &theirs, &ours, turns)
        && said(&probe.run(alone.trial.clone())?) == said(alone)
    {
        "The hook's answer counts another session's calls.".into()
    } else if mentions_other(&theirs) && !mentions_other(&ours) {
        "The hook overwrote what it had saved for another session.".into()
    } else {
        return Ok(None);
    };
    Ok(Some((message, ours)))
}

fn said(seen: &Seen) -> &str {
    &seen.run.stdout
}

/// Whether a number in the answer is higher by just the other session's calls.
fn counts_on(alone: &Seen, theirs: &Seen, ours: &Seen, turns: usize) -> bool {
    let numbers = |seen: &Seen| {
        said(seen)
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|digits| digits.parse().ok())
            .collect::<Vec<usize>>()
    };
    let (alone, theirs, ours) = (numbers(alone), numbers(theirs), numbers(ours));
    turns > 1
        && alone.iter().zip(theirs).zip(ours).any(|((alone, theirs), ours)| {
            ours.checked_sub(*alone) == Some(turns) && ours - 1 == theirs
        })
}
