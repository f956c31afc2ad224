//! Health warnings. What cannot be read is a result like any other.

mod agent_config;
mod freshness;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use hookwright_agents::reply::Reply;
use hookwright_base::{deadline, text};

use super::{Handler, InExplain, Phase};
use crate::config::Period;
use crate::hook::Hook;
use crate::workflow::reach::{self, Needs};
use crate::workflow::{self, Checked, Facts, Firing, On, Program, Template, Validate};

pub const HANDLER: Handler = Handler {
    name: "checks",
    about: "Warns of a stale or red heartbeat, a fresh handoff, outdated generated files or dependencies, a new version, and risky agent config.",
    phase: Phase::Act,
    in_explain: InExplain::ExplainsRules,
    moments: On::MOMENTS,
    enabled: |config| !config.check.is_empty(),
    run,
    diagnose: Some(|project, config, hosts| {
        let needs = Needs::<CheckRule> {
            answer: |rule, accepts| accepts.context || accepts.notice || rule.fix.is_some(),
            programs: |rule| rule.run.iter().chain(&rule.fix).collect(),
        };
        Ok(reach::diagnose(&config.check, &needs, project, config, hosts))
    }),
    ..Handler::DEFAULTS
};

const TIMEOUT: Period = Period::seconds(120);
const REPORT_LIMIT: usize = 1500;
/// In the project's state: by rule, what has been reported and need not be again.
const SEEN: &str = "checks.json";

pub type Rule = Checked<CheckRule>;

workflow::rule! {
    "check",
    /// A health warning, for the person and the model. Without `on`, it is tested at `start`.
    #[schemars(rename = "Check")]
    pub struct CheckRule {
        /// Warns when a status file is too old or holds a bad value.
        pub heartbeat: Option<freshness::Heartbeat>,
        /// Points to a file that changed recently.
        pub handoff: Option<freshness::Handoff>,
        /// Warns when generated files are older than their sources.
        pub generated: Option<freshness::Generated>,
        /// Warns when `node_modules` or `.venv` differs from the lockfile.
        pub dependencies: bool,
        /// Says so, once, when a version differs from the last one seen. `run` then tests the new one.
        pub version: Option<freshness::Version>,
        /// Reports, once each, risky lines and changes in the agents' settings, MCP servers, skills and instructions.
        pub agent_config: bool,
        /// Warns when this command fails.
        pub run: Option<Program>,
        /// Added to a warning: what to do about it.
        pub hint: Option<Template>,
        /// Run when the check warns, after which it is tested again.
        pub fix: Option<Program>,
        /// How long `run` or `fix` may take; 2 minutes by default.
        pub timeout: Option<Period>,
    }
}

impl Validate for CheckRule {
    fn usual_events(&self) -> &'static [On] {
        &[On::Start]
    }

    fn validate(&self) -> Result<()> {
        let kinds = [
            self.heartbeat.is_some(),
            self.handoff.is_some(),
            self.generated.is_some(),
            self.dependencies,
            self.version.is_some(),
            self.agent_config,
            self.run.is_some(),
        ];
        let advice = "a check needs `heartbeat`, `handoff`, `generated`, `dependencies`, `version`, `agent_config` or `run`";
        ensure!(kinds.contains(&true), advice);
        Ok(())
    }
}

impl CheckRule {
    fn timeout(&self) -> Period {
        self.timeout.unwrap_or(TIMEOUT)
    }
}

/// What one check knows from earlier sessions.
type Seen = BTreeMap<String, String>;

#[derive(Default)]
struct Report {
    findings: Vec<String>,
    /// Saved only once the findings are delivered.
    seen: Seen,
}

impl Report {
    fn add(&mut self, found: Result<Vec<String>>) {
        self.findings.extend(found.unwrap_or_else(|error| vec![format!("unreadable: {error:#}")]));
    }
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    for firing in workflow::fired(hook, &hook.config.check, reply) {
        firing.report(check(&firing, reply), reply);
    }
    Ok(())
}

fn check(firing: &Firing<CheckRule>, reply: &mut Reply) -> Result<()> {
    let Firing { rule, facts, info } = firing;
    let state = facts.hook.project.state()?;
    let mut earlier = Seen::new();
    if rule.version.is_some() || rule.agent_config {
        earlier = workflow::marks(facts.hook, SEEN)?.remove(&info.id()).unwrap_or_default();
    }
    let report = examine(rule, facts, &earlier)?;
    let is_settled = if report.findings.is_empty() {
        firing.remark(|| "passed: it found nothing".into());
        true
    } else {
        firing.remark(|| format!("fired: {}", text::count(report.findings.len(), "finding")));
        firing.claim()? && {
            let message = message(firing, &report, &earlier)?;
            reply.add_context(&message) | reply.add_notice(message)
        }
    };
    if is_settled && report.seen != earlier && !facts.hook.workflow.is_dry() {
        state
            .update(SEEN, |all: &mut BTreeMap<String, Seen>| all.insert(info.id(), report.seen))?;
    }
    Ok(())
}

fn examine(rule: &CheckRule, facts: &Facts, earlier: &Seen) -> Result<Report> {
    let mut report = Report { findings: Vec::new(), seen: earlier.clone() };
    if let Some(check) = &rule.heartbeat {
        report.add(check.examine(facts));
    }
    if let Some(check) = &rule.handoff {
        report.add(check.examine(facts));
    }
    if let Some(check) = &rule.generated {
        report.add(check.examine(facts));
    }
    if rule.dependencies {
        report.add(hookwright_toolchain::dependencies::examine(facts.root()));
    }
    if rule.agent_config {
        let found = agent_config::examine(facts, &mut report.seen);
        report.findings.extend(found);
    }
    let mut is_new_version = false;
    if let Some(check) = &rule.version {
        let news = check.examine(facts, &mut report.seen);
        is_new_version = news.as_ref().is_ok_and(|news| !news.is_empty());
        report.add(news);
    }
    if let Some(program) = &rule.run
        && (is_new_version || rule.version.is_none())
    {
        let passed = is_new_version.then(|| "its self-test passed".to_owned());
        report.findings.extend(program.first_failure(facts, rule.timeout())?.or(passed));
    }
    Ok(report)
}

fn message(firing: &Firing<CheckRule>, report: &Report, earlier: &Seen) -> Result<String> {
    let Firing { rule, facts, info } = firing;
    let found = hookwright_secrets::excerpt(&report.findings.join("; "), REPORT_LIMIT);
    let hint = rule
        .hint
        .as_ref()
        .map(|hint| format!(" {}", hint.render(facts).trim()))
        .unwrap_or_default();
    let Some(fix) = &rule.fix else {
        return Ok(format!("{info}: {found}.{hint}"));
    };
    // Two sessions that start together must not install into one folder at once.
    let lock = || deadline::paused(|| facts.hook.project.state()?.lock("fix.lock"));
    let _lock = (!facts.hook.workflow.is_dry()).then(lock).transpose()?;
    let outcome = match fix.first_failure(facts, rule.timeout())? {
        Some(failure) => format!("The fix failed: {failure}{hint}"),
        None if rule.version.is_some() || examine(rule, facts, earlier)?.findings.is_empty() => {
            "The fix has run and put that right.".into()
        }
        None => format!("The fix has run, but the check still warns.{hint}"),
    };
    Ok(format!("{info}: {found}. {outcome}"))
}
