//! Works out which hooks to run, on which events of which agents.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hookwright_schemas::{Event, Host};

use super::Suite;
use super::command::shell_line;
use super::place::Place;
use crate::case::Case;
use crate::finding::Finding;
use crate::lint::{self, Loaded, Need, Source};
use crate::names::counterpart;
use crate::report::HookResult;
use crate::run::{Hook, Site, scripts_of};
use crate::verdict::Entry;

/// Faults that only say that one agent has no use for a hook. In a file for several, another may have.
const OF_ONE_AGENT: &[&str] =
    &["host/unknown-event", "host/handler-type", "matcher/never-matches", "matcher/unknown-tool"];

/// One config, plugin or command.
#[derive(Default)]
pub(crate) struct Target {
    pub hosts: Vec<Host>,
    /// Those that can be run.
    pub hooks: Vec<Hook>,
    pub site: Site,
    /// What reading the config found.
    pub findings: Vec<Finding>,
    /// Every hook as it was read.
    pub(super) read: Vec<lint::Hook>,
    /// The hooks that cannot be run here.
    pub(super) held_back: Vec<HookResult>,
    pub(super) needs: Vec<Need>,
}

impl Target {
    pub(super) fn of_source(
        suite: &Suite,
        source: &Source,
        hosts: Vec<Host>,
        place: &Place,
    ) -> Result<Self> {
        let mut target = Self { hosts: distinct(hosts), ..Self::default() };
        let home = std::env::home_dir();
        let loads = target.hosts.iter().map(|host| lint::load_for(*host, source, home.as_deref()));
        let mut loads = loads.collect::<Result<Vec<_>>>()?;
        if suite.hosts.is_empty() {
            forgive_shared(&mut loads);
        }
        for (host, loaded) in target.hosts.clone().into_iter().zip(loads) {
            target.site.root = fs_err::canonicalize(loaded.root)?;
            target.site.plugin = loaded.plugin;
            target.site.env.extend(loaded.env);
            for hook in loaded.hooks {
                if is_chosen(suite, hook.event) && place.holds(hook.location.as_ref()) {
                    target.add(suite, hook);
                }
            }
            for finding in loaded.findings {
                let event = finding.event.as_ref().and_then(|name| host.event(name));
                let is_wanted = finding.check.kind() == "config"
                    || event.is_none_or(|event| is_chosen(suite, event));
                if is_wanted && place.holds(finding.handler.as_ref().or(finding.location.as_ref()))
                {
                    target.findings.push(finding);
                }
            }
            target.needs.extend(loaded.needs);
        }
        Ok(target)
    }

    pub(super) fn of_command(suite: &Suite, cases: &[Case]) -> Result<Self> {
        ensure!(
            !suite.events.is_empty() || !cases.is_empty(),
            "say which event the command is for, as in --event PreToolUse"
        );
        let has_event = |host: &Host| {
            suite.events.first().is_none_or(|name| name == "all" || host.event(name).is_some())
        };
        let hosts = distinct(match (suite.hosts.is_empty(), cases.is_empty()) {
            (false, _) => suite.hosts.clone(),
            (true, false) => cases.iter().map(|case| case.host).collect(),
            (true, true) => Vec::from_iter(Host::ALL.iter().copied().find(has_event)),
        });
        let root = std::env::current_dir().context("cannot read the current folder")?;
        let site = Site { root: root.clone(), ..Site::default() };
        let mut target = Self { hosts: hosts.clone(), site, ..Self::default() };
        for event in hosts.iter().flat_map(|host| host.events()) {
            let has_case =
                cases.iter().any(|case| case.host == event.host && case.event == event.name);
            if is_chosen(suite, event) && (has_case || !suite.events.is_empty()) {
                let line = shell_line(&suite.command, event, &root)?;
                let entry = Entry { matcher: suite.matcher.clone(), ..Entry::shell(line) };
                let (hook, findings) = lint::of_command(event, entry, suite.command.join(" "));
                target.add(suite, hook);
                if !suite.only_cases {
                    target.findings.extend(findings);
                }
            }
        }
        Ok(target)
    }

    fn add(&mut self, suite: &Suite, read: lint::Hook) {
        let hook = runnable(&read, &self.site.root);
        match &read.obstacle {
            Some(reason) if !suite.lint_only => {
                self.held_back.push(HookResult::new(&hook, Some(reason.clone())));
            }
            _ => self.hooks.push(hook),
        }
        self.read.push(read);
    }
}

/// Drops what one agent lacks, where another agent that loads the same file finds no fault there.
fn forgive_shared(loads: &mut [Loaded]) {
    let all: Vec<_> =
        loads.iter().map(|loaded| (loaded.files.clone(), loaded.findings.clone())).collect();
    for loaded in loads {
        loaded.findings.retain(|finding| {
            let Some(place) = &finding.location else { return true };
            let mut readers = all.iter().filter(|(files, _)| files.contains(&place.file));
            !OF_ONE_AGENT.contains(&finding.check.id)
                || readers.all(|(_, findings)| {
                    findings.iter().any(|other| other.location == finding.location)
                })
        });
    }
}

fn distinct(mut hosts: Vec<Host>) -> Vec<Host> {
    hosts.sort();
    hosts.dedup();
    hosts
}

pub(super) fn is_chosen(suite: &Suite, event: &Event) -> bool {
    suite.events.is_empty()
        || suite
            .events
            .iter()
            .any(|name| name == "all" || counterpart(event.host, name) == Some(event))
}

fn runnable(read: &lint::Hook, root: &Path) -> Hook {
    let lint::Hook { event, entry, location, label, .. } = read.clone();
    Hook { event, source: scripts_of(&entry, root), entry, location, label }
}
