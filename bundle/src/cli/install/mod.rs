//! `hookwright install` and `hookwright uninstall`.

mod add;
mod remove;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hookwright_agents::settings::{SCOPES, Scope, Target};
use hookwright_base::project::Project;
use hookwright_base::{diff, text};
use hookwright_schemas::Host;

use super::style;
use crate::install::{Edit, Home, Ledger, Plan};
pub use add::{InstallArgs, install};
pub use remove::uninstall;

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

impl<'a> Run<'a> {
    fn start(args: &'a Args) -> Result<Self> {
        if args.scope == Scope::Managed {
            // Everyone must be able to read these files, and an agent may skip one that a group can write.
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

    /// The agents that were named, or else those that have this scope and pass `by_default`.
    fn hosts(&self, by_default: impl Fn(Host) -> bool) -> Vec<Host> {
        let mut hosts = Host::ALL.to_vec();
        if self.args.host.is_empty() {
            hosts.retain(|host| self.target(*host).is_ok() && by_default(*host));
        } else {
            hosts.retain(|host| self.args.host.contains(host));
        }
        hosts
    }

    fn target(&self, host: Host) -> Result<Target> {
        Target::new(host, self.args.scope, &self.project.root)
    }

    /// One agent's failure does not stop the others.
    fn noting_failure<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failures.push(error)).ok()
    }

    fn say(&mut self, line: String) {
        self.report.push(line);
    }

    fn say_done(&mut self, plan: &Plan, done: &str) {
        let (title, file) = (style::strong(plan.target.host.title()), plan.target.file.display());
        self.say(format!("{title}: {done} {file}"));
        self.report.extend(plan.notes.iter().map(|note| format!("  {note}")));
    }

    /// Shows a plan's edits. `own_edit` stands for that of the settings file, which may hold keys and tokens.
    fn preview(&mut self, plan: &Plan, own_edit: &str) {
        if plan.edits.is_empty() {
            self.say(format!("{} is up to date.", plan.target.file.display()));
        }
        for Edit { file, before, after } in &plan.edits {
            if *file == plan.target.file {
                self.say(own_edit.to_owned());
                continue;
            }
            let name = file.display().to_string();
            let [before, after] = [before, after].map(|text| text.as_deref().unwrap_or_default());
            self.say(style::diff(&diff::unified((&name, before), (&name, after), 0)));
        }
    }

    fn refuse_read_only(&mut self, plan: &Plan, own_edit: &str) -> Result<()> {
        let Some(locked) = plan.edits.iter().find(|edit| edit.is_read_only()) else {
            return Ok(());
        };
        self.preview(plan, own_edit);
        bail!("{} is read-only and was left alone; make the change shown", locked.file.display())
    }

    fn finish(mut self, out: &mut dyn Write) -> Result<ExitCode> {
        if self.args.dry_run {
            self.say("This was a dry run: nothing changed.".to_owned());
        }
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

/// The agents' names, as a list in a sentence.
pub fn titles(hosts: &[Host]) -> String {
    let titles: Vec<&str> = hosts.iter().map(|host| host.title()).collect();
    match titles.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => titles.concat(),
    }
}
