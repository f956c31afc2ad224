//! A check in two steps: all that reading shows, and then the runs.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use hookwright_schemas::Host;

use super::baseline::Baseline;
use super::place::Place;
use super::target::{Target, is_chosen};
use super::{Suite, merge, reproduce};
use crate::case::Case;
use crate::finding::Finding;
use crate::lint::discover::{self, Found, NotChecked};
use crate::lint::{self, Source};
use crate::names::{counterpart, no_such_event};
use crate::report::Report;
use crate::{checks, registry};

/// The word for `--ignore` that lets `--strict` accept hooks that could not be run.
const UNTESTED: &str = "untested";

/// The hooks that were found, and what reading them showed.
pub struct Plan<'a> {
    suite: &'a Suite,
    started: Instant,
    cases: Vec<Case>,
    baseline: Baseline,
    targets: Vec<Target>,
    /// What reading found, each for one hook and one agent.
    findings: Vec<Finding>,
    not_checked: Vec<NotChecked>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(suite: &'a Suite) -> Result<Self> {
        let started = Instant::now();
        validate(suite)?;
        let cases = suite.cases.iter().map(|path| Case::load(path)).collect::<Result<Vec<_>>>()?;
        let mut plan = Self {
            suite,
            started,
            cases: cases.concat(),
            baseline: Baseline::read(suite)?,
            targets: Vec::new(),
            findings: Vec::new(),
            not_checked: Vec::new(),
        };
        plan.find_targets()?;
        let hosts = plan.hosts();
        plan.cases.retain(|case| {
            hosts.contains(&case.host) && case.event().is_ok_and(|event| is_chosen(suite, event))
        });
        ensure!(
            !plan.cases.is_empty() || suite.cases.is_empty(),
            "none of the cases is for the chosen agents and events"
        );
        for target in &mut plan.targets {
            plan.findings.append(&mut target.findings);
            for (host, oldest) in &suite.oldest {
                let needs = target.needs.iter().filter(|need| need.host == *host);
                plan.findings.extend(needs.filter_map(|need| need.beyond(*oldest)));
            }
        }
        plan.findings = plan.without_ignored(plan.findings.clone());
        Ok(plan)
    }

    fn find_targets(&mut self) -> Result<()> {
        let suite = self.suite;
        if !suite.command.is_empty() {
            self.targets.push(Target::of_command(suite, &self.cases)?);
        } else if let Some(file) = &suite.config {
            let found = Found { sources: vec![Source::Config(file.clone())], ..Found::default() };
            self.add_named(found, &Place::of(file))?;
        } else if let Some(folder) = &suite.plugin {
            self.add_named(discover::in_plugin(folder, &suite.hosts)?, &Place::of(folder))?;
            self.require_hooks(folder)?;
        } else {
            let here = [PathBuf::from(".")];
            let paths = if suite.paths.is_empty() { &here } else { suite.paths.as_slice() };
            for place in paths.iter().map(|path| Place::of(path)) {
                if fs_err::metadata(&place.path)?.is_dir() {
                    self.add_found(discover::in_folder(&place.path), &place);
                } else {
                    self.add_named(discover::of_file(&place.path)?, &place)?;
                }
            }
            self.require_hooks(&paths[0])?;
        }
        Ok(())
    }

    /// What the person named is judged under the agents that they named.
    fn add_named(&mut self, found: Found, place: &Place) -> Result<()> {
        for source in &found.sources {
            let is_front_matter =
                source.path() != place.path && !matches!(source, Source::Plugin(_));
            let hosts = match self.suite.hosts.as_slice() {
                [] => lint::hosts_for(source),
                _ if is_front_matter => self.readers(source),
                hosts => hosts.to_vec(),
            };
            self.add_source(source, hosts, place)?;
        }
        self.add_rest(found, place);
        Ok(())
    }

    /// Of what was found, `--host` picks what that agent would read.
    fn add_found(&mut self, found: Found, place: &Place) {
        for source in &found.sources {
            // One config that cannot be read must not cost the report on the others.
            if let Err(error) = self.add_source(source, self.readers(source), place) {
                let (file, reason) = (source.path().to_owned(), format!("{error:#}"));
                self.not_checked.push(NotChecked { file, reason });
            }
        }
        self.add_rest(found, place);
    }

    fn readers(&self, source: &Source) -> Vec<Host> {
        match self.suite.hosts.as_slice() {
            [] => lint::hosts_for(source),
            hosts => hosts.iter().copied().filter(|host| source.is_read_by(*host)).collect(),
        }
    }

    fn add_source(&mut self, source: &Source, hosts: Vec<Host>, place: &Place) -> Result<()> {
        if hosts.is_empty() {
            return Ok(());
        }
        let target = Target::of_source(self.suite, source, hosts, place)?;
        // Paths may overlap, as a plugin's folder and its hooks file do.
        let is_same = |other: &Target| {
            let places = |target: &Target| {
                target
                    .read
                    .iter()
                    .map(|hook| (hook.event, hook.location.clone()))
                    .collect::<Vec<_>>()
            };
            places(other) == places(&target) && other.findings == target.findings
        };
        let is_beside_the_line =
            place.line.is_some() && target.read.is_empty() && target.findings.is_empty();
        if !is_beside_the_line && !self.targets.iter().any(is_same) {
            self.targets.push(target);
        }
        Ok(())
    }

    fn add_rest(&mut self, found: Found, place: &Place) {
        if place.line.is_some() {
            return;
        }
        let hosts = &self.suite.hosts;
        let is_wanted = |finding: &Finding| hosts.is_empty() || hosts.contains(&finding.hosts[0]);
        self.findings.extend(found.findings.into_iter().filter(is_wanted));
        for file in found.not_checked {
            if !self.not_checked.contains(&file) {
                self.not_checked.push(file);
            }
        }
    }

    /// A check of nothing must not look like a pass.
    fn require_hooks(&self, path: &Path) -> Result<()> {
        ensure!(
            !(self.targets.is_empty() && self.findings.is_empty() && self.not_checked.is_empty()),
            "no hooks were found in `{}`. To check a script, say its event: check --event PreToolUse -- ./hook.sh",
            path.display()
        );
        Ok(())
    }

    fn hosts(&self) -> Vec<Host> {
        self.targets.iter().flat_map(|target| target.hosts.clone()).collect()
    }

    fn hook_of(&self, finding: &Finding) -> Option<&lint::Hook> {
        let mut hooks = self.targets.iter().flat_map(|target| &target.read);
        hooks.find(|hook| merge::is_about(finding, hook.event, &hook.label, hook.location.as_ref()))
    }

    fn without_ignored(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain(|finding| {
            let by_hook = self.hook_of(finding).into_iter().flat_map(|hook| &hook.ignores);
            !self.suite.ignore.iter().chain(by_hook).any(|name| finding.check.is_named(name))
        });
        findings
    }

    /// What reading found, as the report will have it. Running a hook may still replace a lesser finding.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = self.findings.clone();
        self.baseline.mark(&mut findings);
        merge::joined(findings)
    }

    /// Those of [`Self::findings`] that no run can replace.
    pub fn settled_findings(&self) -> Vec<Finding> {
        let mut findings = self.findings();
        findings.retain(|finding| self.suite.lint_only || !merge::may_be_replaced(finding));
        findings
    }

    /// Runs the hooks, and calls `progress` with a line of text now and then.
    pub fn run(self, progress: impl Fn(&str) + Sync) -> Result<Report> {
        let suite = self.suite;
        let examined = checks::examine(suite, &self.targets, &self.cases, &progress)?;
        let mut findings = self.findings.clone();
        let mut results = examined.hooks.into_iter();
        let mut hooks = Vec::new();
        for target in &self.targets {
            for (hook, (result, mut found)) in target.hooks.iter().zip(results.by_ref()) {
                for finding in &mut found {
                    finding.handler.clone_from(&hook.location);
                    finding.scripts =
                        self.hook_of(finding).map(|read| read.scripts.clone()).unwrap_or_default();
                    reproduce::narrow(suite, target, hook, finding);
                }
                merge::add(&mut findings, hook, target.site.plugin, self.without_ignored(found));
                hooks.push(result);
            }
            hooks.extend(target.held_back.iter().cloned());
        }
        findings.extend(self.without_ignored(examined.findings));
        self.baseline.apply(suite, &self.hosts(), &mut findings)?;
        for hook in &mut hooks {
            merge::conclude(hook, &findings);
        }
        let runs_everything = !suite.lint_only && !suite.only_cases;
        Ok(Report {
            findings: merge::joined(findings),
            hooks,
            cases: examined.cases,
            not_checked: self.not_checked,
            needs: merge::distinct_needs(self.targets.into_iter().flat_map(|target| target.needs)),
            isolation: examined.isolation,
            runs: examined.runs,
            seed: suite.seed,
            seconds: self.started.elapsed().as_millis() as f64 / 1000.0,
            strict: suite.strict,
            fails_untested: suite.strict
                && runs_everything
                && !suite.ignore.iter().any(|name| name == UNTESTED),
        })
    }
}

fn validate(suite: &Suite) -> Result<()> {
    ensure!(
        !suite.bless || suite.baseline.is_some() || !suite.cases.is_empty(),
        "--bless needs --cases or --baseline"
    );
    let hosts = if suite.hosts.is_empty() { Host::ALL } else { &suite.hosts };
    for name in &suite.events {
        let is_known = name == "all" || hosts.iter().any(|host| counterpart(*host, name).is_some());
        ensure!(is_known, no_such_event(hosts, name));
    }
    for name in &suite.ignore {
        let is_known = name == UNTESTED || registry::all().iter().any(|check| check.is_named(name));
        ensure!(is_known, registry::no_such_check(name));
    }
    Ok(())
}
