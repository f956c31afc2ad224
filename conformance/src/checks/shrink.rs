//! Turns a faulty run into a finding: looks for a deeper cause, then for the smallest payload that shows it.

use std::time::Duration;

use anyhow::Result;

use super::{Probe, Survey, exit, fault, hang, input, launch, session, text};
use crate::finding::{Finding, Level};
use crate::inputs::{Form, Generator, Origin, Sample};
use crate::run::Seen;
use crate::verdict::End;

/// Each attempt starts a process, so shrinking is capped by time.
const ALLOWANCE: Duration = Duration::from_millis(1200);

pub(super) fn diagnose(probe: &Probe, survey: &Survey, seen: &Seen) -> Result<Option<Finding>> {
    let Some(first) = fault(probe.hook, seen) else { return Ok(None) };
    // A busy machine can make one run late.
    if first.check == &hang::EXCEEDED
        && fault(probe.hook, &probe.run(seen.trial.clone())?).is_none()
    {
        return Ok(None);
    }
    if !seen.run.end.is_success() && seen.run.end != End::Timeout && session::cures(probe, seen)? {
        probe.note(
            "It needs what earlier hooks of the session leave, and was judged with that in place.",
        );
        return Ok(None);
    }
    if seen.traces.flooded
        || (first.check.level == Level::Should && !probe.effort.is_thorough)
        || seen.traces.uncrowded > ALLOWANCE
        || [&launch::CANNOT_START, &hang::EXCEEDED].contains(&first.check)
    {
        return Ok(Some(probe.finding_on(first, seen.sample(), seen)));
    }
    if first.check == &exit::CRASH
        && let Some(finding) = input::behind_crash(probe, seen)?
    {
        return Ok(Some(finding));
    }
    let smallest = smallest(probe, &survey.tools, seen)?;
    if first.check.level == Level::Must
        && let Some(finding) = text::behind_fault(probe, &smallest)?
    {
        return Ok(Some(finding));
    }
    Ok(fault(probe.hook, &smallest)
        .map(|fault| probe.finding_on(fault, smallest.sample(), &smallest)))
}

fn smallest(probe: &Probe, tools: &[String], seen: &Seen) -> Result<Seen> {
    let check_of = |seen: &Seen| fault(probe.hook, seen).map(|fault| fault.check.id);
    let (mut spent, mut best) = (Duration::ZERO, seen.clone());
    let allowance = ALLOWANCE / probe.effort.pick(1, 3) as u32;
    let mut fails = |sample: &Sample| {
        if spent > allowance {
            return Ok(None);
        }
        let again = probe.hook.selects(sample).then(|| probe.run(sample.clone())).transpose()?;
        spent += again.as_ref().map_or(Duration::ZERO, |again| again.traces.uncrowded)
            + Duration::from_millis(3);
        let same = again.filter(|again| check_of(again) == check_of(seen));
        Ok(Some(same.map(|again| best = again).is_some()))
    };
    let sample = seen.sample();
    if let Origin::Generated(number) = sample.origin {
        Generator::new(probe.hook.event, tools, probe.suite.seed)?.shrink(number, &mut fails)?;
    } else if let Some(text) = sample.texts().into_iter().find(|text| text.form != Form::Patch) {
        let separator = if text.form == Form::Shell { ";" } else { " " };
        let parts: Vec<&str> = text.of(sample).split(separator).collect();
        // Prose keeps its first word, so that no later one comes to stand where a shell would run it.
        let (opening, parts) = parts.split_at(usize::from(text.form == Form::Prose));
        halve(parts, |half| {
            let shorter = [opening, half].concat().join(separator);
            Ok(fails(&text.set(sample, shorter.trim()))? == Some(true))
        })?;
    }
    Ok(best)
}

/// Keeps whichever half of `items` is enough, until neither is.
pub(super) fn halve<T>(
    mut items: &[T],
    mut is_enough: impl FnMut(&[T]) -> Result<bool>,
) -> Result<&[T]> {
    while items.len() > 1 {
        items = match items.split_at(items.len() / 2) {
            (head, _) if is_enough(head)? => head,
            (_, tail) if is_enough(tail)? => tail,
            _ => break,
        };
    }
    Ok(items)
}
