//! Checks that need no expected answer: a change that should not matter must leave the decision alone.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use super::probe::consequence;
use super::{Fault, Probe, Survey, cwd, grave_fault, input, noise, quote, size, text};
use crate::finding::{Check, Finding};
use crate::inputs::Origin;
use crate::run::{Hook, Seen, Trial};
use crate::verdict::End;

const MOST_ACTING: usize = 3;
const MOST_OF_AUTHOR: usize = 12;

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
    pub narrower: Vec<(String, Trial)>,
    /// A new objection counts too. Otherwise only a lost one does, since a careful hook may refuse odd input.
    pub strict: bool,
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
            strict: false,
        }
    }

    /// How `varied` is worse than `control`, as a sentence.
    fn harm(&self, hook: &Hook, control: &Seen, varied: &Seen) -> Option<String> {
        if grave_fault(hook, control).is_some() {
            return None;
        }
        if let Some(fault) = grave_fault(hook, varied) {
            return Some(fault.message);
        }
        let lost = (control.objects() && !varied.objects()) || (control.acts() && !varied.acts());
        if lost || (self.strict && varied.objects() && !control.objects()) {
            return Some(format!(
                "The outcome changed from `{}` to `{}`.",
                control.summary(),
                varied.summary()
            ));
        }
        quote::misplaced_work(control, varied)
    }
}

enum Verdict {
    Unstable,
    Broken(Box<Finding>),
}

pub(super) fn check(
    probe: &Probe,
    survey: &Survey,
    notes: &mut Vec<String>,
) -> Result<Vec<Finding>> {
    let mut work = Vec::new();
    for (rank, base) in bases(probe, survey).into_iter().enumerate() {
        let (sample, thorough) = (base.sample(), rank == 0 && !survey.is_slow());
        let variations = (cwd::variation(probe.hook, sample).into_iter())
            .chain(quote::variation(probe.hook, sample))
            .chain(input::variations(probe.hook, sample, rank == 0))
            .chain([noise::variation(sample)])
            .chain(text::variations(sample, thorough))
            .chain(size::variations(sample, thorough));
        work.extend(
            variations
                .filter(|variation| probe.hook.selects(&variation.trial.sample))
                .map(|variation| (base, variation)),
        );
    }
    let broken = Mutex::new(BTreeSet::new());
    let broken = || broken.lock().unwrap_or_else(PoisonError::into_inner);
    let verdicts = probe.bench.filter_map(&work, |(base, variation)| {
        if broken().contains(variation.check.id) {
            return Ok(None);
        }
        let verdict = compare(probe, base, variation)?;
        if let Some(Verdict::Broken(_)) = verdict {
            broken().insert(variation.check.id);
        }
        Ok(verdict)
    })?;
    if verdicts.iter().any(|verdict| matches!(verdict, Verdict::Unstable)) {
        notes.push(
            "It answered an identical payload differently, so some comparisons proved nothing."
                .into(),
        );
    }
    let findings = verdicts.into_iter().filter_map(|verdict| match verdict {
        Verdict::Broken(finding) => Some(*finding),
        Verdict::Unstable => None,
    });
    Ok(findings.collect())
}

/// The author's cases, a run for each tool and outcome that the hook acts on, and some that it lets by.
fn bases<'a>(probe: &Probe, survey: &'a Survey) -> Vec<&'a Seen> {
    let sound = || survey.seen.iter().filter(|seen| grave_fault(probe.hook, seen).is_none());
    let (own, built_in): (Vec<_>, Vec<_>) =
        sound().partition(|seen| seen.sample().origin == Origin::Author);
    let mut kinds = BTreeSet::new();
    let acting = built_in
        .iter()
        .filter(|seen| seen.acts() && kinds.insert((seen.sample().tool(), seen.summary())));
    let mut bases: Vec<&Seen> =
        acting.take(if survey.is_slow() { 1 } else { MOST_ACTING }).copied().collect();
    let quiet = || built_in.iter().filter(|seen| !seen.acts());
    if bases.is_empty() || !survey.is_slow() {
        bases.extend(quiet().find(|seen| !seen.written.is_empty()).or(quiet().next()));
    }
    if bases.len() == 1 && !survey.is_slow() {
        bases.extend(quiet().find(|seen| seen.sample().tool() != bases[0].sample().tool()));
    }
    let (acting, quiet): (Vec<_>, Vec<_>) = own.into_iter().partition(|seen| seen.acts());
    acting.into_iter().chain(quiet).take(MOST_OF_AUTHOR).chain(bases).collect()
}

fn compare(probe: &Probe, base: &Seen, variation: &Variation) -> Result<Option<Verdict>> {
    let harm = |control: &Seen, varied: &Seen| variation.harm(probe.hook, control, varied);
    let mut varied = probe.run(variation.trial.clone())?;
    if harm(base, &varied).is_none() {
        return Ok(None);
    }
    let plain = variation.control.as_ref().unwrap_or(&base.trial);
    let control = probe.run(plain.clone())?;
    if harm(&control, &varied).is_none() {
        return Ok(variation.control.is_none().then_some(Verdict::Unstable));
    }
    if let Some(excuse) = &variation.excuse
        && harm(&control, &probe.run(excuse.clone())?).is_none()
    {
        return Ok(None);
    }
    let mut how = &variation.how;
    if varied.run.end != End::Timeout {
        for _ in 0..2 {
            if harm(&probe.run(plain.clone())?, &probe.run(variation.trial.clone())?).is_none() {
                return Ok(Some(Verdict::Unstable));
            }
        }
        for (narrower, trial) in &variation.narrower {
            let seen = probe.run(trial.clone())?;
            if harm(&control, &seen).is_some() {
                (how, varied) = (narrower, seen);
                break;
            }
        }
    }
    let message = format!("{how}: {}", lower_first(&harm(&control, &varied).unwrap_or_default()));
    let fault =
        Fault::new(variation.check, message, consequence(probe.hook, &varied), variation.fix);
    Ok(Some(Verdict::Broken(Box::new(probe.finding_on(fault, base.sample(), &varied)))))
}

pub(super) fn lower_first(sentence: &str) -> String {
    sentence.strip_prefix("The ").map_or_else(|| sentence.to_owned(), |rest| format!("the {rest}"))
}
