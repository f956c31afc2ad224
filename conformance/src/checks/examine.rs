//! Runs the hooks of some targets through the golden cases and every check.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result};

use super::effort::Effort;
use super::probe::Tally;
use super::{Probe, every_check, session, slow};
use crate::case::{self, Case, Judged};
use crate::finding::Finding;
use crate::inputs::Sample;
use crate::parallel;
use crate::report::{CaseResult, HookResult};
use crate::run::{Bench, Hook, Isolation, NoSandbox, is_loopback};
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

struct Examiner<'a> {
    suite: &'a Suite,
    cases: &'a [Case],
    progress: &'a (dyn Fn(&str) + Sync),
    /// How many hooks can be run, in all targets, and how many have been begun.
    count: usize,
    begun: AtomicUsize,
}

/// A piece of work for one core.
enum Job<'a> {
    /// A whole session, through the hooks of one agent.
    Session(Vec<usize>),
    Hook(usize, &'a Probe<'a>),
}

/// Calls `progress` with a line of text before each hook.
pub(crate) fn examine(
    suite: &Suite,
    targets: &[Target],
    cases: &[Case],
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Examined> {
    let hooks = targets.iter().flat_map(|target| &target.hooks);
    let count = hooks.filter(|hook| reason_not_to_run(suite, hook).is_none()).count();
    let examiner = Examiner { suite, cases, progress, count, begun: AtomicUsize::new(0) };
    let mut examined = Examined::default();
    for target in targets {
        let results = target
            .hooks
            .iter()
            .map(|hook| (HookResult::new(hook, reason_not_to_run(suite, hook)), Vec::new()));
        let mut results: Vec<_> = results.collect();
        if !suite.lint_only
            && (!cases.is_empty() || results.iter().any(|(result, _)| result.not_run.is_none()))
        {
            examiner.target(target, &mut results, &mut examined)?;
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

impl Examiner<'_> {
    fn target(
        &self,
        target: &Target,
        results: &mut [(HookResult, Vec<Finding>)],
        examined: &mut Examined,
    ) -> Result<()> {
        let suite = self.suite;
        let (hooks, mut results): (Vec<&Hook>, Vec<_>) = target
            .hooks
            .iter()
            .zip(results)
            .filter(|(_, (result, _))| result.not_run.is_none())
            .unzip();
        let bench = match Bench::new(
            &target.hooks,
            target.site.clone(),
            &suite.access,
            suite.timeout.map(Duration::from_secs),
        ) {
            Ok(bench) => bench,
            Err(error) if error.is::<NoSandbox>() => {
                for (result, _) in results {
                    result.not_run = Some(error.to_string());
                }
                examined.cases.extend(
                    self.cases
                        .iter()
                        .map(|case| CaseResult { case: case.path.clone(), passed: false }),
                );
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        let judged = bench
            .filter_map(self.cases, |case| case::judge(suite, &bench, &hooks, case).map(Some))?;
        for (case, judged) in
            self.cases.iter().zip(judged).filter(|(case, _)| case.expect.is_some() || suite.bless)
        {
            examined.cases.push(CaseResult {
                case: case.path.clone(),
                passed: matches!(judged, Judged::AsExpected),
            });
            match judged {
                Judged::AsExpected => {}
                Judged::Otherwise(finding) => examined.findings.push(*finding),
                Judged::Untested { hook, lack } => results[hook].0.not_run = Some(lack.to_string()),
            }
        }
        if !suite.only_cases {
            self.check_hooks(&bench, &hooks, &mut results)?;
            let all: Vec<_> =
                hooks.iter().copied().zip(results.iter().map(|(result, _)| result)).collect();
            let events = all.chunk_by(|(a, _), (b, _)| a.event == b.event);
            examined.findings.extend(events.filter_map(|hooks| slow::total(suite, hooks)));
        }
        examined.runs += bench.runs();
        examined.isolation = Some(bench.isolation.clone());
        Ok(())
    }

    fn check_hooks(
        &self,
        bench: &Bench,
        hooks: &[&Hook],
        results: &mut [&mut (HookResult, Vec<Finding>)],
    ) -> Result<()> {
        let mut probes = Vec::new();
        for hook in hooks {
            let (own, effort) = (self.own_samples(hook)?, Effort::of(self.suite, hook, self.count));
            probes.push(Probe {
                suite: self.suite,
                bench,
                hook,
                peers: hooks,
                own,
                effort,
                tally: Tally::default(),
            });
        }
        // A session is the longest job and cannot be split, so it starts first.
        let mut jobs = Vec::new();
        for host in hookwright_schemas::Host::ALL.iter().filter(|_| self.suite.payload.is_none()) {
            jobs.push(Job::Session(
                (0..hooks.len()).filter(|index| hooks[*index].host() == *host).collect(),
            ));
        }
        jobs.extend(probes.iter().enumerate().map(|(index, probe)| Job::Hook(index, probe)));
        let done = parallel::map(bench.width, &jobs, |job| match job {
            Job::Session(members) => {
                let players: Vec<_> = members.iter().map(|index| &probes[*index]).collect();
                let found = session::play(&players).unwrap_or_else(|error| {
                    players[0].note(&format!("A whole session could not be played: {error:#}."));
                    Vec::new()
                });
                Ok((
                    None,
                    found.into_iter().map(|(place, finding)| (members[place], finding)).collect(),
                ))
            }
            Job::Hook(index, probe) => {
                let (result, found) = self.one_hook(probe, results[*index].0.clone());
                Ok((
                    Some((*index, result)),
                    found.into_iter().map(|finding| (*index, finding)).collect::<Vec<_>>(),
                ))
            }
        })?;
        // Backwards, so that a session adds only the faults that a hook does not have alone.
        for (result, found) in done.into_iter().rev() {
            if let Some((index, result)) = result {
                results[index].0 = result;
            }
            for (index, finding) in found {
                let findings = &mut results[index].1;
                if !findings.iter().any(|earlier| earlier.check == finding.check) {
                    findings.push(finding);
                }
            }
        }
        Ok(())
    }

    /// Trouble with one hook leaves that hook untested, and the others are still checked.
    fn one_hook(&self, probe: &Probe, mut result: HookResult) -> (HookResult, Vec<Finding>) {
        let (hook, number) = (probe.hook, self.begun.fetch_add(1, Relaxed) + 1);
        (self.progress)(&format!(
            "[{number}/{}] {} {} {}",
            self.count,
            hook.host(),
            hook.event.name,
            hook.label
        ));
        let findings = every_check(probe, &mut result).unwrap_or_else(|error| {
            result.not_run = Some(format!("the suite could not run it: {error:#}"));
            Vec::new()
        });
        (result, findings)
    }

    /// The author's own payloads for the hook's event.
    fn own_samples(&self, hook: &Hook) -> Result<Vec<Sample>> {
        if let Some(text) = &self.suite.payload {
            let payload = serde_json::from_str(text).context("--payload is not JSON")?;
            return Ok(vec![case::complete(hook.event, &payload)?]);
        }
        let cases =
            self.cases.iter().filter(|case| case.event().is_ok_and(|event| event == hook.event));
        cases.map(Case::sample).collect()
    }
}
