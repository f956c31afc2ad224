//! `hookwright install` and `hookwright uninstall`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hookwright_agents::settings::{SCOPES, Scope, Target};
use hookwright_base::project::Project;
use hookwright_base::{places, text};
use hookwright_schemas::Host;

use crate::config::{Config, Loaded};
use crate::handlers;
use crate::install::{Edit, Home, Ledger, Manifest, Plan, probe};

#[derive(clap::Args)]
pub struct Args {
    /// The agent; repeat it for several. By default, those found on this machine
    #[arg(long, value_parser = super::host_parser())]
    host: Vec<Host>,
    /// Whose hooks: yours everywhere, the project's for all who clone it, yours in this project, or the machine's
    #[arg(long, default_value = "user", value_parser = scope_parser())]
    scope: Scope,
    /// Show the changes without making them
    #[arg(long)]
    dry_run: bool,
}

fn scope_parser() -> impl TypedValueParser<Value = Scope> {
    let names = SCOPES.iter().filter_map(Scope::to_possible_value);
    PossibleValuesParser::new(names).try_map(|name| Scope::from_str(&name, false))
}

/// One run of either command.
struct Run<'a> {
    args: &'a Args,
    project: Project,
    home: Home,
    ledger: Ledger,
    /// Printed at the end, so that a closed pipe cannot stop the work halfway.
    report: Vec<String>,
    failures: Vec<anyhow::Error>,
    _lock: Option<std::fs::File>,
}

pub fn install(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let mut run = Run::start(args)?;
    let config = Loaded::read(&run.project, &run.project.root).config;
    let present =
        Host::ALL.iter().filter(|host| hookwright_agents::agent(**host).layout().is_present());
    let mut found: Vec<Host> = present.copied().collect();
    if found.is_empty() {
        found.push(Host::ClaudeCode);
    }
    let hosts = run.hosts(&found);
    // Each plan is made just before it is carried out, since two agents' plans can edit one file.
    let plan = |run: &Run, host| Plan::install(&run.target(host)?, &run.project, &run.ledger);
    if args.dry_run {
        run.for_each(hosts, |run, host| run.preview(&plan(run, host)?));
        run.say(format!("Copy this program to {}.", run.home.binary().display()));
        return run.finish(out);
    }
    if hosts.iter().any(|host| plan(&run, *host).is_ok()) {
        run.place_binary()?;
    }
    let installed = run.for_each(hosts, |run, host| run.register(plan(run, host)?));
    if !installed.is_empty() {
        run.report.extend(recorded(&config, args.scope));
        run.say(format!("\nSelf-test (`{} doctor` checks more):", run.home.command()));
    }
    run.for_each(installed, |run, target| {
        let result = probe::run(&Manifest::of(&target));
        let result = result.map_err(|error| error.context(target.host.title()))?;
        run.say(format!("  {}: {result}", target.host.title()));
        Ok(())
    });
    run.finish(out)
}

pub fn uninstall(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let mut run = Run::start(args)?;
    let outcomes = run.for_each(run.hosts(Host::ALL), |run, host| {
        let plan = Plan::uninstall(&run.target(host)?, &run.project, &run.ledger)?;
        let carry_out = if args.dry_run { Run::preview } else { Run::unregister };
        plan.map(|plan| carry_out(run, &plan)).transpose()
    });
    let removed_any = outcomes.iter().any(Option::is_some);
    if !removed_any && run.failures.is_empty() {
        run.say(format!("There are no hooks of ours in the {} scope.", args.scope));
    }
    if args.dry_run {
        return run.finish(out);
    }
    let binary = run.home.binary();
    match run.ledger.still_needed_by(args.scope, &run.project.root) {
        Some(file) => run.say(format!("{} still has hooks, so the binary stays.", file.display())),
        None if removed_any || (binary.exists() && run.failures.is_empty()) => {
            std::mem::take(&mut run.ledger).remove_binary(&run.home)?;
            run.say(format!("Removed {}.", binary.display()));
        }
        None => {}
    }
    if let Some(state) = places::state().ok().filter(|state| state.path().exists()) {
        run.say(format!("The journal, undo copies and memory stay in {}.", state.path().display()));
    }
    run.finish(out)
}

impl<'a> Run<'a> {
    fn start(args: &'a Args) -> Result<Self> {
        if args.scope == Scope::Managed {
            // Everyone must be able to read these files, and Gemini skips one that a group can write.
            rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
        }
        let home = Home::of(args.scope)?;
        Ok(Self {
            args,
            project: super::current_project()?,
            _lock: Ledger::lock(&home),
            ledger: Ledger::load(&home)?,
            home,
            report: Vec::new(),
            failures: Vec::new(),
        })
    }

    fn hosts(&self, by_default: &[Host]) -> Vec<Host> {
        let chosen = if self.args.host.is_empty() { by_default } else { &self.args.host };
        Host::ALL.iter().copied().filter(|host| chosen.contains(host)).collect()
    }

    fn target(&self, host: Host) -> Result<Target> {
        Target::new(host, self.args.scope, &self.project.root)
    }

    /// One agent's failure does not stop the others.
    fn for_each<T, R>(
        &mut self,
        items: Vec<T>,
        step: impl Fn(&mut Self, T) -> Result<R>,
    ) -> Vec<R> {
        let attempt = |item| step(self, item).map_err(|error| self.failures.push(error)).ok();
        items.into_iter().filter_map(attempt).collect()
    }

    fn say(&mut self, line: String) {
        self.report.push(line);
    }

    fn preview(&mut self, plan: &Plan) -> Result<()> {
        if plan.edits.is_empty() {
            self.say(format!("{} is up to date.", plan.target.file.display()));
        }
        for edit in &plan.edits {
            self.say(describe(plan, edit)?);
        }
        Ok(())
    }

    fn refuse_read_only(&mut self, plan: &Plan) -> Result<()> {
        let Some(locked) = plan.edits.iter().find(|edit| edit.is_read_only()) else {
            return Ok(());
        };
        for edit in &plan.edits {
            self.say(describe(plan, edit)?);
        }
        bail!("{} is read-only and was left alone; make the change shown", locked.file.display())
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

    fn register(&mut self, plan: Plan) -> Result<Target> {
        let (title, file) = (plan.target.host.title(), plan.target.file.display());
        self.refuse_read_only(&plan)?;
        self.ledger.install(&self.home, &plan)?;
        let done = if plan.edits.is_empty() { "already registered" } else { "registered" };
        self.say(format!("{title}: {done} in {file}"));
        self.report.extend(plan.notes.iter().map(|note| format!("  {note}")));
        let obstacles = hookwright_agents::agent(plan.target.host)
            .obstacles(&plan.target.read()?, &self.project.root);
        self.report.extend(obstacles.iter().map(|obstacle| format!("  To do: {obstacle}")));
        Ok(plan.target)
    }

    fn unregister(&mut self, plan: &Plan) -> Result<()> {
        self.refuse_read_only(plan)?;
        self.ledger.uninstall(&self.home, plan)?;
        self.say(format!(
            "{}: removed from {}",
            plan.target.host.title(),
            plan.target.file.display()
        ));
        self.report.extend(plan.notes.iter().map(|note| format!("  {note}")));
        Ok(())
    }

    fn finish(mut self, out: &mut dyn Write) -> Result<ExitCode> {
        let last_word =
            self.args.dry_run.then(|| "This was a dry run: nothing changed.".to_owned());
        self.report.extend(last_word);
        let printed = self.report.iter().try_for_each(|line| writeln!(out, "{line}"));
        for failure in &self.failures {
            super::warn(text::one_line(&format!("{failure:#}")));
        }
        if !self.failures.is_empty() {
            return Ok(ExitCode::FAILURE);
        }
        printed?;
        Ok(ExitCode::SUCCESS)
    }
}

/// One edit, for a person to review or make. It quotes no settings, which hold keys and tokens.
fn describe(plan: &Plan, Edit { file, before, after }: &Edit) -> Result<String> {
    let name = file.display().to_string();
    if *file != plan.target.file {
        let [before, after] = [before, after].map(|text| text.as_deref().unwrap_or_default());
        return Ok(hookwright_base::diff::unified((&name, before), (&name, after), 0));
    }
    Ok(if plan.installs() {
        format!("Add these hooks to {name}:\n{}", Manifest::of(&plan.target).text()?)
    } else {
        format!("Delete the entries that call hookwright from {name}.")
    })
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
            format!("copies of files that the agent destroys, for {undo}, up to {megabytes} MB"),
        ),
        ("memory", "the conversation, without secrets, until `memory forget`".to_owned()),
    ];
    let is_on = |name: &str| handlers::ALL.iter().any(|it| it.name == name && (it.enabled)(config));
    let lines = stores.iter().filter(|(name, _)| is_on(name));
    let lines = lines.map(|(name, what)| format!("  {name}: {what}"));
    std::iter::once(format!("\nRecorded in {place}, for its owner only:")).chain(lines).collect()
}
