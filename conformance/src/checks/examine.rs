//! Runs the hooks of some targets through the golden cases and every check.

use anyhow::{Context, Result};

use super::{Probe, slow};
use crate::case::{self, Case};
use crate::finding::Finding;
use crate::inputs::Sample;
use crate::report::{CaseResult, HookResult};
use crate::run::{Bench, Hook, Isolation, is_loopback};
use crate::suite::{Suite, Target};
use crate::verdict::Kind;

#[derive(Default)]
pub(crate) struct Examined {
    /// One for each hook of each target, in their order, with what running it found.
    pub hooks: Vec<(HookResult, Vec<Finding>)>,
    /// What is about a case, or about several hooks together.
    pub findings: Vec<Finding>,
    pub cases: Vec<CaseResult>,
    /// `None` if nothing was run.
    pub isolation: Option<Isolation>,
    pub runs: usize,
}

/// Calls `progress` with a line of text before each hook.
pub(crate) fn examine(
    suite: &Suite,
    targets: &[Target],
    cases: &[Case],
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Examined> {
    let mut examined = Examined::default();
    for target in targets {
        let results =
            target.hooks.iter().map(|hook| HookResult::new(hook, reason_not_to_run(suite, hook)));
        let mut results: Vec<_> = results.map(|result| (result, Vec::new())).collect();
        if !suite.lint_only {
            let bench = Bench::new(&target.hooks, target.site.clone(), &suite.access)?;
            compare_cases(suite, &bench, target, cases, &mut examined)?;
            for (index, (hook, (result, found))) in
                target.hooks.iter().zip(&mut results).enumerate()
            {
                if result.not_run.is_none() && !suite.only_cases {
                    let (number, count) = (index + 1, target.hooks.len());
                    progress(&format!(
                        "[{number}/{count}] {} {} {}",
                        hook.host(),
                        hook.event.name,
                        hook.label
                    ));
                    *found = one_hook(suite, &bench, hook, cases, result)
                        .with_context(|| format!("cannot check `{}`", hook.label))?;
                }
            }
            let all: Vec<_> =
                target.hooks.iter().zip(results.iter().map(|(result, _)| result)).collect();
            let events = all.chunk_by(|(a, _), (b, _)| a.event == b.event);
            examined.findings.extend(events.filter_map(|hooks| slow::total(suite, hooks)));
            examined.runs += bench.runs();
            examined.isolation = Some(bench.isolation.clone());
        }
        examined.hooks.extend(results);
    }
    Ok(examined)
}

fn reason_not_to_run(suite: &Suite, hook: &Hook) -> Option<String> {
    match hook.entry.kind {
        _ if suite.lint_only => Some("--lint-only".into()),
        Kind::Command
            if hook.entry.shell.as_deref() == Some("powershell")
                || hook.entry.command.is_empty() =>
        {
            Some("it is for PowerShell".into())
        }
        Kind::Command => None,
        Kind::Http
            if suite.access.network || hook.entry.url.as_deref().is_some_and(is_loopback) =>
        {
            None
        }
        Kind::Http => Some("its URL is on another machine: --network sends payloads there".into()),
        kind => Some(format!("only the agent can run a hook of type {kind}")),
    }
}

fn one_hook(
    suite: &Suite,
    bench: &Bench,
    hook: &Hook,
    cases: &[Case],
    result: &mut HookResult,
) -> Result<Vec<Finding>> {
    let own = match &suite.payload {
        Some(text) => vec![case::complete(
            hook.event,
            &serde_json::from_str(text).context("--payload is not JSON")?,
        )?],
        None => cases
            .iter()
            .filter(|case| case.event().is_ok_and(|event| event == hook.event))
            .map(Case::sample)
            .collect::<Result<Vec<Sample>>>()?,
    };
    let before = bench.runs();
    let findings = super::every_check(&Probe { suite, bench, hook, own }, result)?;
    result.runs = bench.runs() - before;
    Ok(findings)
}

fn compare_cases(
    suite: &Suite,
    bench: &Bench,
    target: &Target,
    cases: &[Case],
    report: &mut Examined,
) -> Result<()> {
    let runnable: Vec<_> =
        target.hooks.iter().filter(|hook| reason_not_to_run(suite, hook).is_none()).collect();
    let judged =
        bench.filter_map(cases, |case| case::judge(suite, bench, &runnable, case).map(Some))?;
    for (case, finding) in
        cases.iter().zip(judged).filter(|(case, _)| case.expect.is_some() || suite.bless)
    {
        report.cases.push(CaseResult { case: case.path.clone(), passed: finding.is_none() });
        report.findings.extend(finding);
    }
    Ok(())
}
