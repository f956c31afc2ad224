//! Plays a whole session through all the hooks of a config, so that each finds what the others left.

use anyhow::Result;
use hookwright_schemas::Host;

use super::probe::consequence;
use super::variation::lower_first;
use super::{Fault, Probe, block, grave_fault, is_sound, state, stop};
use crate::finding::{Evidence, Finding};
use crate::inputs::seeds::{Action, Speller};
use crate::inputs::{Origin, Sample, recordings};
use crate::names::counterpart;
use crate::run::{Hook, Seen};
use crate::verdict::{Decision, End, Role};

/// Claude Code's name for an event, and what it is about.
type Step = (&'static str, Option<Action>);

fn opening() -> Vec<Step> {
    vec![
        ("SessionStart", None),
        ("UserPromptSubmit", Some(Action::Prompt("Add a test for the greeting.".into()))),
    ]
}

fn script() -> Vec<Step> {
    let mut steps = opening();
    let calls = [
        Action::Write {
            path: "src/util.py".into(),
            content: "def add(a, b):\n    return a + b\n".into(),
        },
        Action::Edit { path: "src/index.ts".into(), old: "42".into(), new: "43".into() },
        Action::shell("git status"),
    ];
    for call in calls {
        steps.extend([("PreToolUse", Some(call.clone())), ("PostToolUse", Some(call))]);
    }
    steps.extend([
        ("Stop", Some(Action::Reply("Done.".into()))),
        ("PreCompact", None),
        ("UserPromptSubmit", Some(Action::Prompt("Now explain it.".into()))),
        ("SessionEnd", None),
    ]);
    steps
}

/// The payload that the hook gets at this step, if it runs.
fn sample_at(hook: &Hook, (name, action): &Step) -> Option<Sample> {
    if counterpart(Host::ClaudeCode, hook.event.name)?.name != *name {
        return None;
    }
    let sample = if let Some(action) = action {
        Speller::new(hook.event).spell(action, Origin::Harmless)
    } else {
        let mut recorded = recordings::all(hook.event).into_iter();
        recorded.find(|sample| {
            !matches!(
                sample.payload["source"].as_str(),
                Some("resume" | "clear" | "compact" | "fork")
            )
        })
    };
    sample.filter(|sample| hook.selects(sample))
}

/// Whether a failing run goes well after the hooks that are sure to have run before it.
pub(super) fn cures(probe: &Probe, seen: &Seen) -> Result<bool> {
    let hook = probe.hook;
    let mut steps = opening();
    match hook.abilities().role {
        _ if hook.event.canonical_name() == "Setup" => steps.clear(),
        Role::Start if hook.event.canonical_name() == "SessionStart" => steps.clear(),
        Role::Prompt => steps.truncate(1),
        Role::AfterTool => steps.push((
            "PreToolUse",
            Some(seen.sample().action.clone().unwrap_or(Action::shell("git status"))),
        )),
        _ => {}
    }
    let peers = || probe.peers.iter().filter(|peer| peer.host() == hook.host());
    let earlier: Vec<_> = steps
        .iter()
        .flat_map(|step| peers().filter_map(|peer| Some((*peer, sample_at(peer, step)?))))
        .collect();
    if earlier.is_empty() {
        return Ok(false);
    }
    probe.bench.session(|run| {
        for (peer, sample) in earlier {
            // What a hook would have left, had it been able to run, is not known.
            if let Some(lack) =
                run(peer, sample.into())?.lack.filter(|_| seen.run.stderr.contains("/scratch/"))
            {
                probe.tally.lack.get_or_init(|| lack);
                return Ok(true);
            }
        }
        let after = run(hook, seen.trial.clone())?;
        Ok(after.run.end.is_success() && is_sound(hook, &after))
    })
}

/// Faults that show only in a session, each with the index of its hook. The probes are those of one agent.
pub(super) fn play(probes: &[&Probe]) -> Result<Vec<(usize, Finding)>> {
    let mut calls = Vec::new();
    for step in script() {
        calls.extend(
            probes
                .iter()
                .enumerate()
                .filter_map(|(index, probe)| Some((index, sample_at(probe.hook, &step)?))),
        );
    }
    let Some(first) = probes.first().filter(|first| {
        calls.iter().any(|(index, _)| probes[*index].hook.event != first.hook.event)
    }) else {
        return Ok(Vec::new());
    };
    let runs = first.bench.session(|run| {
        let mut runs: Vec<(usize, Seen, Option<Fault>)> = Vec::new();
        for (index, sample) in &calls {
            let probe = probes[*index];
            // A hook that hangs, lacks something or has failed would only do so again.
            // Among many hooks, a slow one is played once, and each gets one call of a file tool.
            if runs.iter().any(|(earlier, seen, fault)| {
                let is_costly = probe.effort.is_costly(seen.traces.uncrowded);
                let is_alike = !probe.effort.is_thorough
                    && sample.path().is_some()
                    && seen.sample().path().is_some();
                earlier == index
                    && (fault.is_some() || seen.lack.is_some() || is_costly || is_alike)
            }) {
                continue;
            }
            let seen = run(probe.hook, sample.clone().into())?;
            let mut fault = grave_fault(probe.hook, &seen);
            if is_sound(probe.hook, &seen) && stop::may_loop(probe, &seen) {
                let last =
                    stop::last_of_endless_rounds(&seen, &mut |trial| run(probe.hook, trial))?;
                fault = last.map(|_| stop::fault(probe));
            }
            runs.push((*index, seen, fault));
        }
        Ok(runs)
    })?;
    let mut findings = Vec::new();
    for (place, (index, seen, fault)) in runs.iter().enumerate() {
        let probe = probes[*index];
        let objects_at_stop = probe.hook.abilities().role == Role::Stop && seen.objects();
        let is_refused = seen.outcome.decision == Decision::Block
            && matches!(seen.sample().action, Some(Action::Shell { .. } | Action::Prompt(_)));
        if place == 0
            || seen.run.end == End::Timeout
            || (fault.is_none() && !objects_at_stop && !is_refused)
        {
            continue;
        }
        // What the hook does from fresh state too is left to the checks of that hook.
        let alone = probe.run(seen.trial.clone())?;
        if !is_sound(probe.hook, &alone) {
            continue;
        }
        if is_refused && fault.is_none() && seen.lack.is_none() && !alone.objects() {
            let message = "After the earlier hooks of a session had run, the hook refused this harmless input, which it lets through alone.";
            let fix =
                "Clear what the earlier hooks save when it has served, or do not block on it.";
            let fault = Fault::new(&block::EVERYTHING, message, consequence(probe.hook, seen), fix);
            findings.push((*index, finding(probe, fault, seen)));
        }
        if let Some(fault) = fault {
            let message = format!(
                "After the earlier hooks of a session had run, {}",
                lower_first(&fault.message)
            );
            findings.push((
                *index,
                finding(probe, Fault::new(fault.check, message, &fault.effect, &fault.fix), seen),
            ));
        }
        if objects_at_stop && !alone.objects() {
            let earlier: Vec<_> =
                runs[..place].iter().map(|(index, seen, _)| (probes[*index].hook, seen)).collect();
            findings.extend(leaks(probe, &earlier, seen)?.map(|finding| (*index, finding)));
        }
    }
    Ok(findings)
}

/// Whether what one session did makes the hook hold up the turn of another.
fn leaks(probe: &Probe, earlier: &[(&Hook, &Seen)], stop: &Seen) -> Result<Option<Finding>> {
    let (other, with_files) = probe.bench.session(|run| {
        for (hook, seen) in earlier {
            run(hook, seen.trial.clone())?;
        }
        let other = run(probe.hook, stop.sample().in_other_session().into())?;
        let with_files =
            other.written.iter().take(3).map(|file| file.path.clone()).collect::<Vec<_>>();
        Ok((other, with_files))
    })?;
    // If no hook saved anything, the gate objects to the session's edits, as it rightly may in any session.
    if !other.objects() || with_files.is_empty() {
        return Ok(None);
    }
    let message = "What the hooks saved in one session made this one hold up the turn of another.";
    let fix = format!(
        "Put the payload's session id in the name of the state: {}.",
        with_files.join(", ")
    );
    Ok(Some(finding(
        probe,
        Fault::new(&state::SHARED, message, consequence(probe.hook, &other), fix),
        &other,
    )))
}

/// No payload alone brings such a finding back, so its command repeats the whole check.
fn finding(probe: &Probe, fault: Fault, seen: &Seen) -> Finding {
    let mut finding = probe.finding(fault);
    finding.evidence = Some(Evidence::new(&seen.sample().payload, probe.suite.seed, &seen.run));
    finding.reproduce = Some(probe.suite.whole_command_line(probe.hook));
    finding
}
