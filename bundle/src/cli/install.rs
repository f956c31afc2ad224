//! `hookwright install` and `hookwright uninstall`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hookwright_schemas::Host;
use similar::TextDiff;

use crate::config::{Config, Loaded};
use crate::hook::Scope;
use crate::host::{self, settings::SCOPES};
use crate::install::{Edit, Home, Ledger, Plan, Target, probe};
use crate::project::Project;
use crate::{places, text};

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
    let present = Host::ALL.iter().filter(|host| host::agent(**host).layout().is_present());
    let mut found: Vec<Host> = present.copied().collect();
    if found.is_empty() {
        found.push(Host::ClaudeCode);
    }
    let plans = run.for_each(run.hosts(&found), |run, host| {
        Plan::install(&run.target(host)?, &run.project, &run.ledger)
    });
    if args.dry_run {
        plans.iter().for_each(|plan| run.preview(plan));
        run.say(format!("Would copy this program to {}.", run.home.binary().display()));
        return run.finish(out);
    }
    if !plans.is_empty() {
        run.place_binary()?;
    }
    let installed = run.for_each(plans, Run::register);
    if !installed.is_empty() {
        run.report.extend(recorded(&config));
        run.say(format!("\nSelf-test (`{} doctor` checks more):", run.home.command()));
    }
    run.for_each(installed, |run, target| {
        let result = probe::run(&target.manifest(), &config);
        let result = result.map_err(|error| error.context(target.host.title()))?;
        run.say(format!("  {}: {result}", target.host.title()));
        Ok(())
    });
    run.finish(out)
}

pub fn uninstall(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let mut run = Run::start(args)?;
    let plans = run.for_each(run.hosts(Host::ALL), |run, host| {
        Plan::uninstall(&run.target(host)?, &run.project, &run.ledger)
    });
    let plans: Vec<Plan> = plans.into_iter().flatten().collect();
    if plans.is_empty() && run.failures.is_empty() {
        run.say(format!("There are no hooks of ours in the {} scope.", args.scope));
    }
    if args.dry_run {
        plans.iter().for_each(|plan| run.preview(plan));
        return run.finish(out);
    }
    let removed_any = !run.for_each(plans, Run::unregister).is_empty();
    let binary = run.home.binary();
    match run.ledger.still_needed_by(args.scope, &run.project.root) {
        Some(file) => run.say(format!("{} still has hooks, so the binary stays.", file.display())),
        None if binary.exists() || removed_any => {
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

    fn preview(&mut self, plan: &Plan) {
        if plan.edits.is_empty() {
            self.say(format!("{} is up to date.", plan.target.file.display()));
        }
        self.report.extend(plan.edits.iter().map(diff));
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
        if let Some(locked) = plan.edits.iter().find(|edit| edit.is_read_only()) {
            let is_settings = locked.file == plan.target.file;
            let snippet = if is_settings { plan.target.manifest().text()? } else { diff(locked) };
            self.say(format!("{title}: add this to {}:\n{snippet}", locked.file.display()));
            bail!("{} is read-only and was left alone", locked.file.display());
        }
        self.ledger.install(&self.home, &plan)?;
        let done = if plan.edits.is_empty() { "already registered" } else { "registered" };
        self.say(format!("{title}: {done} in {file}"));
        self.report.extend(plan.notes.iter().map(|note| format!("  {note}")));
        let obstacles =
            host::agent(plan.target.host).obstacles(&plan.target.read()?, &self.project.root);
        self.report.extend(obstacles.iter().map(|obstacle| format!("  To do: {obstacle}")));
        Ok(plan.target)
    }

    fn unregister(&mut self, plan: Plan) -> Result<()> {
        if let Some(locked) = plan.edits.iter().find(|edit| edit.is_read_only()) {
            self.say(diff(locked));
            bail!("{} is read-only; make the change shown by hand", locked.file.display());
        }
        self.ledger.uninstall(&self.home, &plan)?;
        self.say(format!(
            "{}: removed from {}",
            plan.target.host.title(),
            plan.target.file.display()
        ));
        self.report.extend(plan.notes.iter().map(|note| format!("  {note}")));
        Ok(())
    }

    fn finish(self, out: &mut dyn Write) -> Result<ExitCode> {
        let printed = self.report.iter().try_for_each(|line| writeln!(out, "{line}"));
        for failure in &self.failures {
            eprintln!("hookwright: {}", text::one_line(&format!("{failure:#}")));
        }
        if !self.failures.is_empty() {
            return Ok(ExitCode::FAILURE);
        }
        printed?;
        Ok(ExitCode::SUCCESS)
    }
}

/// With no unchanged lines around it, since settings hold keys and tokens.
fn diff(Edit { file, before, after }: &Edit) -> String {
    let [before, after] = [before, after].map(|text| text.as_deref().unwrap_or_default());
    let name = file.display().to_string();
    let lines = TextDiff::from_lines(before, after);
    crate::secrets::scrub(&lines.unified_diff().context_radius(0).header(&name, &name).to_string())
        .to_string()
}

/// What will be recorded, where and for how long.
fn recorded(config: &Config) -> Vec<String> {
    let state = places::state().map(|state| state.path().display().to_string());
    let state = state.unwrap_or_else(|_| "~/.local/state/hookwright".to_owned());
    let journal = format!(
        "prompts, tool calls and replies, without secrets, for {}",
        String::from(config.journal.keep)
    );
    let stores = [
        ("journal", journal),
        ("undo", "copies of files that a command destroys, for 14 days or up to 1 GB".to_owned()),
        ("memory", "messages, without secrets, until `memory forget`".to_owned()),
    ];
    let is_on =
        |name: &str| crate::handlers::ALL.iter().any(|it| it.name == name && (it.enabled)(config));
    let lines = stores.iter().filter(|(name, _)| is_on(name));
    let lines = lines.map(|(name, what)| format!("  {name}: {what}"));
    std::iter::once(format!("\nRecorded in {state}, which only you can read:"))
        .chain(lines)
        .collect()
}
