//! Runs a golden case through the hooks that it selects, and compares or blesses the outcome.

use anyhow::Result;
use fs_err as fs;
use similar::TextDiff;

use super::{Case, Expect};
use crate::checks::case as check;
use crate::finding::{Evidence, Finding};
use crate::inputs::Sample;
use crate::run::{Bench, Hook, Lack, Seen};
use crate::suite::Suite;
use crate::verdict::Decision;

pub(crate) enum Judged {
    AsExpected,
    Otherwise(Box<Finding>),
    /// The hook at this index could not be run properly.
    Untested {
        hook: usize,
        lack: Lack,
    },
}

pub(crate) fn judge(suite: &Suite, bench: &Bench, hooks: &[&Hook], case: &Case) -> Result<Judged> {
    let (event, sample) = (case.event()?, case.sample()?);
    let chosen: Vec<_> =
        hooks.iter().copied().filter(|hook| hook.event == event && hook.selects(&sample)).collect();
    if case.expect.is_none() && !suite.bless {
        return Ok(Judged::AsExpected);
    }
    let runs = run(bench, &chosen, &sample)?;
    if let Some((culprit, lack)) =
        chosen.iter().zip(&runs).find_map(|(hook, seen)| Some((*hook, seen.lack.clone()?)))
    {
        let hook = hooks.iter().position(|hook| std::ptr::eq(*hook, culprit)).unwrap_or_default();
        return Ok(Judged::Untested { hook, lack });
    }
    if suite.bless && !chosen.is_empty() {
        let expect = Some(blessed(
            case.expect.as_ref(),
            combined(&runs),
            &combined(&run(bench, &chosen, &sample)?),
        ));
        if expect != case.expect {
            fs::write(&case.path, Case { expect, ..case.clone() }.to_text()?)?;
        }
        return Ok(Judged::AsExpected);
    }
    let Some(expected) = &case.expect else { return Ok(Judged::AsExpected) };
    let actual = combined(&runs);
    let (wanted, got) = (lines(expected), lines(&blessed(Some(expected), actual.clone(), &actual)));
    if wanted == got {
        return Ok(Judged::AsExpected);
    }
    let (name, effect) = (
        case.path.display(),
        format!("The decision of {} is `{}`.", event.host.title(), actual.decision),
    );
    let mut finding = if chosen.is_empty() {
        let fix =
            "Register a hook on this event, with a matcher and an `if` that select this payload.";
        Finding::new(
            &check::NO_HOOK_RAN,
            event.host,
            format!("No hook ran for {name}."),
            effect,
            fix,
        )
    } else {
        let diff = TextDiff::from_lines(&wanted, &got)
            .unified_diff()
            .header("expected", "actual")
            .to_string();
        let message =
            format!("The outcome of {name} is not the expected one.\n{}", diff.trim_end());
        Finding::new(
            &check::OUTCOME,
            event.host,
            message,
            effect,
            "Mend the hook or, if this is right, run again with --bless.",
        )
    };
    finding.evidence =
        runs.first().map(|seen| Evidence::new(&sample.payload, suite.seed, &seen.run));
    finding.reproduce = Some(
        Suite { cases: vec![case.path.clone()], only_cases: true, ..suite.clone() }
            .command_line(event, None),
    );
    finding.case = Some(case.path.clone());
    Ok(Judged::Otherwise(Box::new(finding.on_event(event.name))))
}

fn run(bench: &Bench, hooks: &[&Hook], sample: &Sample) -> Result<Vec<Seen>> {
    hooks.iter().map(|hook| bench.session(|run| run(hook, sample.clone().into()))).collect()
}

/// The strongest decision wins, and every context is delivered.
fn combined(runs: &[Seen]) -> Expect {
    let strongest = runs.iter().map(|seen| &seen.outcome).max_by_key(|outcome| outcome.decision);
    let contexts: Vec<_> = runs
        .iter()
        .filter_map(|seen| Some(seen.outcome.context.as_ref()?.text.trim_end()))
        .collect();
    Expect {
        decision: strongest.map_or(Decision::Proceed, |outcome| outcome.decision),
        reason: strongest.and_then(|outcome| Some(outcome.reason.as_ref()?.trim_end().to_owned())),
        context: (!contexts.is_empty()).then(|| contexts.join("\n")),
        contains: Vec::new(),
    }
}

/// The outcome in the terms that `old` uses. Text that differs in a second run, such as a time, is left out.
fn blessed(old: Option<&Expect>, actual: Expect, again: &Expect) -> Expect {
    let texts = [&actual.reason, &actual.context]
        .into_iter()
        .flatten()
        .cloned()
        .collect::<Vec<_>>()
        .join("\n");
    let contains = old
        .iter()
        .flat_map(|old| &old.contains)
        .filter(|part| texts.contains(*part))
        .cloned()
        .collect();
    let keep = |part: fn(&Expect) -> &Option<String>| {
        let asked = old.is_none_or(|old| part(old).is_some());
        part(&actual).clone().filter(|_| asked && part(&actual) == part(again))
    };
    Expect {
        decision: actual.decision,
        reason: keep(|expect| &expect.reason),
        context: keep(|expect| &expect.context),
        contains,
    }
}

fn lines(expect: &Expect) -> String {
    let texts = [("reason", &expect.reason), ("context", &expect.context)];
    let texts = texts.into_iter().filter_map(|(name, text)| Some((name, text.as_ref()?)));
    let parts = texts.chain(expect.contains.iter().map(|part| ("contains", part)));
    parts.fold(format!("decision: {}\n", expect.decision), |all, (name, text)| {
        format!("{all}{name}: {}\n", text.trim_end())
    })
}
