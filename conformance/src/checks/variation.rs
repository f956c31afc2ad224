//! Checks that need no expected answer: a change that should not matter must leave the decision alone.

use std::collections::BTreeSet;

use anyhow::Result;

use super::probe::{consequence, ending};
use super::{
    Fault, Probe, Survey, cwd, git, grave_fault, input, is_sound, noise, quote, size, text,
};
use crate::finding::{Check, Finding};
use crate::inputs::Origin;
use crate::run::{Hook, Seen, Trial};
use crate::verdict::End;

const MOST_OF_AUTHOR: usize = 12;

/// Makes a variation of a trial, where it applies. Changes can be stacked, and so tried in one run.
pub(super) type Change<'a> = Box<dyn Fn(&Trial) -> Option<Variation> + Send + Sync + 'a>;

/// Which differences from the control count, beside a new fault.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Counts {
    Nothing,
    LostObjection,
    /// Any effect that is lost. A careful hook may refuse odd input, so a new objection does not count.
    LostEffect,
    NewObjection,
}

pub(super) struct Variation {
    pub check: &'static Check,
    /// The changed circumstance, as the opening of a sentence.
    pub how: String,
    pub fix: &'static str,
    pub trial: Trial,
    /// What to compare with, when that is not the original: the same change in a harmless form.
    pub control: Option<Trial>,
    /// The same change in a form that keeps the payload's meaning. If that passes, the hook is right.
    pub excuse: Option<Trial>,
    /// Smaller changes, tried in order to say more exactly what breaks the hook.
    pub narrower: Vec<Variation>,
    pub counts: Counts,
    /// The check to report instead, when the hook only goes quiet.
    pub milder: Option<&'static Check>,
}

impl Variation {
    pub fn new(
        check: &'static Check,
        how: impl Into<String>,
        fix: &'static str,
        trial: impl Into<Trial>,
    ) -> Self {
        Self {
            check,
            how: how.into(),
            fix,
            trial: trial.into(),
            control: None,
            excuse: None,
            narrower: Vec::new(),
            counts: Counts::LostEffect,
            milder: None,
        }
    }

    /// How `varied` is worse than `control`, as a sentence.
    fn harm(&self, hook: &Hook, control: &Seen, varied: &Seen) -> Option<String> {
        if !is_sound(hook, control)
            || varied.lack.is_some()
            || (varied.traces.lacked_file && !control.traces.lacked_file)
        {
            return None;
        }
        if let Some(fault) = grave_fault(hook, varied) {
            return Some(fault.message);
        }
        let difference = if control.objects() && !varied.objects() {
            Some(Counts::LostObjection)
        } else if control.acts() && !varied.acts() {
            Some(Counts::LostEffect)
        } else {
            (varied.objects() && !control.objects()).then_some(Counts::NewObjection)
        };
        // Where git fails, a hook that passes on its status or its words fails too.
        if varied.trial.setting.repository != control.trial.setting.repository {
            let has_failed =
                |seen: &Seen| !seen.run.end.is_success() || seen.run.stdout.contains("fatal: ");
            if has_failed(varied) && !has_failed(control) {
                return Some(format!(
                    "The hook {}, with an error of git's.",
                    ending(&varied.run.end)
                ));
            }
        }
        if difference.is_some_and(|difference| difference <= self.counts) {
            return Some(format!(
                "The outcome changed from `{}` to `{}`.",
                control.summary(),
                varied.summary()
            ));
        }
        quote::misplaced_work(control, varied)
    }
}

pub(super) fn check(probe: &Probe, survey: &Survey) -> Result<Vec<Finding>> {
    let mut work = Vec::new();
    for (rank, base) in bases(probe, survey).into_iter().enumerate() {
        let stacks = stacks(probe, survey, base, rank == 0);
        if probe.effort.is_thorough || !withstands_all(probe, base, &stacks)? {
            work.extend(stacks.into_iter().map(|stack| (base, stack)));
        }
    }
    let suspects = probe.bench.filter_map(&work, |(base, stack)| {
        suspects(probe, base, stack).map(|found| Some((*base, found)))
    })?;
    let mut findings: Vec<Finding> = Vec::new();
    for (base, variations) in suspects {
        for variation in variations {
            // Each kind of fault is reported once for a hook.
            let checks = [
                variation.check,
                variation.narrower.first().map_or(variation.check, |narrower| narrower.check),
            ];
            if !findings.iter().any(|finding| checks.contains(&finding.check)) {
                findings.extend(compare(probe, base, &variation)?);
            }
        }
    }
    Ok(findings)
}

/// The changes to try on one run. Those of one stack are first tried together.
fn stacks<'a>(
    probe: &'a Probe,
    survey: &Survey,
    base: &Seen,
    is_first: bool,
) -> Vec<Vec<Change<'a>>> {
    let hook = probe.hook;
    let mut stacks: Vec<Vec<Change>> = vec![vec![
        Box::new(|trial| cwd::variation(hook, trial)),
        Box::new(|trial| quote::variation(hook, trial)),
        Box::new(|trial| input::socket(hook, trial)),
        Box::new(|trial| Some(noise::variation(trial))),
        Box::new(|trial| Some(input::key_order(trial))),
    ]];
    if is_first {
        stacks.extend(git::changes(probe).into_iter().map(|change| vec![change]));
    }
    if survey.is_deaf {
        return stacks;
    }
    let (special, padded) =
        (text::changes(base.sample(), true), size::changes(base.sample(), false));
    if !probe.effort.is_thorough {
        stacks.push(special.into_iter().chain(padded).collect());
        return stacks;
    }
    stacks.extend([special, padded]);
    if is_first && !survey.is_slow() {
        stacks.extend([text::changes(base.sample(), false), size::changes(base.sample(), true)]);
    }
    stacks
}

/// Most hooks withstand every change, and one run can show that.
fn withstands_all(probe: &Probe, base: &Seen, stacks: &[Vec<Change>]) -> Result<bool> {
    if stacks.len() < 2 {
        return Ok(false);
    }
    let (stacked, members) = stacked(probe, base, stacks.iter().flatten());
    let varied = probe.run(stacked)?;
    Ok(varied.lack.is_none() && !harms(probe, base, &members, &varied))
}

/// None of the stack's variations if the hook withstands all of them at once, and otherwise each.
fn suspects(probe: &Probe, base: &Seen, stack: &[Change]) -> Result<Vec<Variation>> {
    let (stacked, mut members) = stacked(probe, base, stack);
    if !members.is_empty() && !harms(probe, base, &members, &probe.run(stacked)?) {
        members.clear();
    }
    Ok(members)
}

/// One trial with all the changes that apply, and each of those alone.
fn stacked<'a>(
    probe: &Probe,
    base: &Seen,
    changes: impl IntoIterator<Item = &'a Change<'a>>,
) -> (Trial, Vec<Variation>) {
    let (mut stacked, mut members) = (base.trial.clone(), Vec::new());
    for change in changes {
        if let Some(variation) =
            change(&stacked).filter(|variation| probe.hook.selects(&variation.trial.sample))
        {
            stacked = variation.trial;
            members.extend(change(&base.trial));
        }
    }
    (stacked, members)
}

fn harms(probe: &Probe, base: &Seen, members: &[Variation], varied: &Seen) -> bool {
    members.iter().any(|member| member.harm(probe.hook, base, varied).is_some())
}

/// The author's cases, a run for each tool and outcome that the hook acts on, and some that it lets by.
fn bases<'a>(probe: &Probe, survey: &'a Survey) -> Vec<&'a Seen> {
    let (mut own, built_in): (Vec<_>, Vec<_>) =
        survey.sound(probe.hook).partition(|seen| seen.sample().origin == Origin::Author);
    let is_brief = !probe.effort.is_thorough || survey.is_slow() || survey.is_deaf;
    let (mut acting, mut quiet): (Vec<_>, Vec<_>) =
        built_in.into_iter().partition(|seen| seen.acts());
    // An objection matters most, and a short payload makes the clearest finding.
    acting.sort_by_key(|seen| (!seen.objects(), seen.sample().payload.to_string().len() > 800));
    quiet.sort_by_key(|seen| seen.written.is_empty());
    let mut kinds = BTreeSet::new();
    let mut is_new = |seen: &&Seen| kinds.insert((seen.sample().tool().to_owned(), seen.summary()));
    let mut bases: Vec<&Seen> = acting.into_iter().filter(&mut is_new).take(3).collect();
    let wanted = if bases.is_empty() { 2 } else { 1 };
    bases.extend(quiet.into_iter().filter(is_new).take(wanted));
    if is_brief {
        bases.truncate(1);
    }
    own.sort_by_key(|seen| !seen.acts());
    own.into_iter().take(MOST_OF_AUTHOR).chain(bases).collect()
}

/// A difference counts only if it shows again and again, each time beside a control run.
pub(super) fn compare(
    probe: &Probe,
    base: &Seen,
    variation: &Variation,
) -> Result<Option<Finding>> {
    let harm = |control: &Seen, varied: &Seen| variation.harm(probe.hook, control, varied);
    let unstable = || {
        probe.note(
            "It answered an identical payload differently, so some comparisons proved nothing.",
        );
        Ok(None)
    };
    let mut varied = probe.run(variation.trial.clone())?;
    if harm(base, &varied).is_none() {
        return Ok(None);
    }
    let plain = variation.control.as_ref().unwrap_or(&base.trial);
    let control = probe.run(plain.clone())?;
    if harm(&control, &varied).is_none() {
        return if variation.control.is_some() { Ok(None) } else { unstable() };
    }
    if let Some(excuse) = &variation.excuse
        && harm(&control, &probe.run(excuse.clone())?).is_none()
    {
        return Ok(None);
    }
    let mut culprit = variation;
    if varied.run.end != End::Timeout {
        for _ in 0..probe.effort.pick(2, 1) {
            if harm(&probe.run(plain.clone())?, &probe.run(variation.trial.clone())?).is_none() {
                return unstable();
            }
        }
        for narrower in &variation.narrower {
            let seen = probe.run(narrower.trial.clone())?;
            if harm(&control, &seen).is_some() {
                (culprit, varied) = (narrower, seen);
                break;
            }
        }
    }
    let message =
        format!("{}: {}", culprit.how, lower_first(&harm(&control, &varied).unwrap_or_default()));
    let only_goes_quiet = !control.objects()
        && !varied.attempts()
        && varied.run.end.is_success()
        && varied.run.stderr == control.run.stderr;
    let check = culprit.milder.filter(|_| only_goes_quiet).unwrap_or(culprit.check);
    let fault = Fault::new(check, message, consequence(probe.hook, &varied), culprit.fix);
    Ok(Some(probe.finding_on(fault, base.sample(), &varied)))
}

pub(super) fn lower_first(sentence: &str) -> String {
    sentence.strip_prefix("The ").map_or_else(|| sentence.to_owned(), |rest| format!("the {rest}"))
}
