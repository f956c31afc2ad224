//! `hookwright install`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use hookwright_agents::settings::{Scope, installed_versions, too_old};
use hookwright_agents::{USUAL_HOST, agent};
use hookwright_base::places;
use hookwright_schemas::{Host, Version};

use super::{Args, Run, titles};
use crate::cli::style;
use crate::config::{Config, Loaded};
use crate::handlers;
use crate::install::probe::{self, Outcome};
use crate::install::{Manifest, Plan};

#[derive(clap::Args)]
pub struct InstallArgs {
    #[command(flatten)]
    common: Args,
    /// The agent's release, where it is not on PATH to be asked
    #[arg(long, value_name = "VERSION", requires = "host")]
    agent_version: Option<Version>,
}

/// An agent whose hooks are in place.
struct Registered {
    host: Host,
    /// The person has yet to do something, or the agent will not run them.
    waits: bool,
    test: Outcome,
}

pub fn install(
    InstallArgs { common: args, agent_version }: &InstallArgs,
    out: &mut dyn Write,
) -> Result<ExitCode> {
    ensure!(
        agent_version.is_none() || args.host.len() == 1,
        "--agent-version goes with one --host"
    );
    let mut run = Run::start(args)?;
    let mut hosts = run.hosts(|host| agent(host).layout().is_present());
    if hosts.is_empty() {
        hosts.push(USUAL_HOST);
    }
    let versions = match agent_version {
        Some(version) => [(hosts[0], *version)].into(),
        None => installed_versions(&hosts),
    };
    if !args.dry_run
        && hosts.iter().any(|host| run.plan(*host, versions.get(host).copied()).is_ok())
    {
        run.place_binary()?;
    }
    // Each plan is made just before it is carried out, since two agents' plans can edit one file.
    let mut registered = Vec::new();
    for host in hosts {
        let done = run.register(host, versions.get(&host).copied());
        registered.extend(run.noting_failure(done).flatten());
    }
    if args.dry_run {
        run.say(format!("Copy this program to {}.", run.home.binary().display()));
    } else if !registered.is_empty() {
        let config = Loaded::read(&run.project, &run.project.root).config;
        run.report.extend(recorded(&config, args.scope));
        run.report.extend(conclusion(&registered, &run.home.command()));
    }
    run.finish(out)
}

impl Run<'_> {
    fn plan(&self, host: Host, version: Option<Version>) -> Result<(Plan, Manifest)> {
        if let Some(refusal) = too_old(host, version) {
            bail!("{refusal} Its settings were left alone.");
        }
        let target = self.target(host)?;
        let manifest = Manifest::of(&target, version);
        Ok((Plan::install(&target, &manifest, &self.project, &self.ledger)?, manifest))
    }

    fn place_binary(&mut self) -> Result<()> {
        self.ledger.place_binary(&self.home)?;
        let (binary, link) = (self.home.binary(), self.home.link.display());
        let linked = if self.home.is_linked() {
            format!("linked as {link}")
        } else {
            format!("not linked, since {link} is taken or read-only")
        };
        self.say(format!("The hooks call {}, {linked}.", binary.display()));
        Ok(())
    }

    /// `None` in a dry run.
    fn register(&mut self, host: Host, version: Option<Version>) -> Result<Option<Registered>> {
        let (plan, manifest) = self.plan(host, version)?;
        let own_edit =
            format!("Add these hooks to {}:\n{}", plan.target.file.display(), manifest.text()?);
        if self.args.dry_run {
            self.preview(&plan, &own_edit);
            return Ok(None);
        }
        self.refuse_read_only(&plan, &own_edit)?;
        self.ledger.install(&self.home, &plan)?;
        self.say_done(
            &plan,
            if plan.edits.is_empty() { "already registered in" } else { "registered in" },
        );

        let agent = agent(host);
        if manifest.version.is_none() && agent.syntax().rejects_unknown_events {
            let program = agent.layout().program;
            self.say(format!(
                "  `{program}` on PATH gave no version, so the hooks are for a current release. \
                 For an older one, pass --agent-version."
            ));
        }
        let obstacles = agent.obstacles(&plan.target.read()?, &self.project.root, version);
        for obstacle in &obstacles {
            self.say(format!("  {} {obstacle}", style::caution("To do:")));
        }
        for hazard in agent.hazards(&self.project.root) {
            self.say(format!("  {} {hazard}", style::caution("Take care:")));
        }
        let test = probe::run(&manifest).context(host.title())?;
        Ok(Some(Registered { host, waits: !obstacles.is_empty(), test }))
    }
}

fn conclusion(registered: &[Registered], command: &str) -> Vec<String> {
    let hosts_that_wait = |waits: bool| -> Vec<Host> {
        registered.iter().filter(|agent| agent.waits == waits).map(|agent| agent.host).collect()
    };
    let (ready, waiting) = (hosts_that_wait(false), hosts_that_wait(true));
    let is_guarded = registered.iter().all(|agent| agent.test == Outcome::Stopped);
    let test = if is_guarded { Outcome::Stopped } else { Outcome::NotGuarded };
    let mut lines =
        vec![format!("\nIn a test that runs nothing, {test} `{command} doctor` checks more.")];
    if !ready.is_empty() {
        let verb = if is_guarded { "guards" } else { "runs in" };
        lines.push(style::good(format!(
            "Hookwright {verb} {} from the next session on.",
            titles(&ready)
        )));
    }
    if !waiting.is_empty() {
        let steps = "once you have done what is marked \"To do\" above";
        lines.push(style::caution(format!("Hookwright will run in {} {steps}.", titles(&waiting))));
    }
    lines
}

/// What will be recorded, where and for how long.
fn recorded(config: &Config, scope: Scope) -> Vec<String> {
    let place = match places::state() {
        Ok(state) if scope != Scope::Managed => state.path().display().to_string(),
        _ => "each user's ~/.local/state/hookwright".to_owned(),
    };
    let [journal, undo] = [config.journal.keep, config.undo.keep].map(String::from);
    let megabytes = config.undo.store_limit_mb;
    let stores = [
        ("journal", format!("prompts, tool calls and replies, without secrets, for {journal}")),
        (
            "undo",
            format!(
                "exact copies of files that git does not hold, for {undo}, up to {megabytes} MB"
            ),
        ),
        ("memory", "the conversation, without secrets, until `memory forget`".to_owned()),
    ];
    let is_on = |name: &str| {
        handlers::ALL.iter().any(|handler| handler.name == name && (handler.enabled)(config))
    };
    let lines = stores.iter().filter(|(name, _)| is_on(name));
    let lines = lines.map(|(name, what)| format!("  {name}: {what}"));
    std::iter::once(format!("\nRecorded in {place}, for its owner only:")).chain(lines).collect()
}
