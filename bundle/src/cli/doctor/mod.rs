//! `hookwright doctor`.

mod history;
mod print;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use hookwright_agents::settings::installed_versions;
use hookwright_base::places;
use hookwright_base::project::Project;
use hookwright_schemas::Host;
use serde::Serialize;

use crate::config::{Config, Loaded, Problem};
use crate::handlers::{self, Diagnosis};
use crate::install::health::{self, Health};
use history::History;

#[derive(clap::Args)]
pub struct Args {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Also show when each handler last ran, acted and failed
    #[arg(long, short)]
    verbose: bool,
}

#[derive(Serialize)]
struct Report {
    ok: bool,
    agents: Vec<Health>,
    config: ConfigHealth,
    /// What belongs to no one agent, file or handler.
    problems: Vec<String>,
    notes: Vec<String>,
    handlers: Vec<HandlerHealth>,
}

#[derive(Serialize)]
struct ConfigHealth {
    untrusted: bool,
    problems: Vec<Problem>,
}

#[derive(Default, Serialize)]
struct HandlerHealth {
    name: String,
    about: &'static str,
    enabled: bool,
    #[serde(flatten)]
    history: History,
    problems: Vec<String>,
    notes: Vec<String>,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let report = examine(&super::current_project()?, &super::current_folder()?);
    let printed = if args.json {
        super::print_json(&report, out)
    } else {
        print::report(&report, args.verbose, out)
    };
    if report.ok { printed.map(|()| ExitCode::SUCCESS) } else { Ok(ExitCode::FAILURE) }
}

fn examine(project: &Project, folder: &std::path::Path) -> Report {
    let Loaded { config, problems: config_problems, untrusted, .. } = Loaded::read(project, folder);
    let mut registered = Host::ALL.to_vec();
    registered.retain(|host| health::is_registered(*host, &project.root));
    let versions = installed_versions(&registered);
    let mut agents: Vec<Health> = Vec::new();
    for host in Host::ALL {
        agents.extend(health::of(*host, versions.get(host).copied(), &project.root));
    }

    let program = places::own_command();
    let mut problems = Vec::new();
    if registered.is_empty() {
        problems
            .push(format!("The hooks are not installed for any agent. Run `{program} install`."));
    }
    problems
        .extend(check_state().err().map(|error| format!("Nothing can be recorded: {error:#}.")));
    let unguarded = Host::ALL.iter().filter(|host| {
        !registered.contains(host) && hookwright_agents::agent(**host).layout().is_present()
    });
    let notes = unguarded.map(|host| {
        format!("{} has no hooks. Run `{program} install --host {host}`.", host.title())
    });

    let handlers = examine_handlers(project, &config, &registered);
    let notes = notes.collect();
    let ok = problems.is_empty()
        && config_problems.is_empty()
        && agents.iter().all(|agent| agent.problems.is_empty())
        && handlers.iter().all(|handler| handler.problems.is_empty());
    let config = ConfigHealth { untrusted, problems: config_problems };
    Report { ok, agents, config, problems, notes, handlers }
}

fn examine_handlers(project: &Project, config: &Config, hosts: &[Host]) -> Vec<HandlerHealth> {
    let mut histories = history::by_handler(project);
    let mut handlers: Vec<HandlerHealth> = Vec::new();
    for handler in handlers::ALL {
        let diagnosed = handler.diagnose.map(|diagnose| diagnose(project, config, hosts));
        let diagnoses = diagnosed.unwrap_or(Ok(Vec::new()));
        let history = histories.remove(handler.name).unwrap_or_default();
        let mut health = HandlerHealth::new(handler.name, (handler.enabled)(config), history);
        for diagnosis in
            diagnoses.unwrap_or_else(|error| vec![Diagnosis::Broken(format!("{error:#}"))])
        {
            match diagnosis {
                Diagnosis::Broken(problem) => health.problems.push(problem),
                Diagnosis::Note(note) => health.notes.push(note),
            }
        }
        handlers.push(HandlerHealth { about: handler.about, ..health });
    }
    // Failures outside any handler, such as the deadline, are journaled under another name.
    handlers.extend(
        histories.into_iter().map(|(name, history)| HandlerHealth::new(&name, false, history)),
    );
    handlers
}

impl HandlerHealth {
    /// A failure counts as broken until the handler has run again without one.
    fn new(name: &str, enabled: bool, history: History) -> Self {
        let mut health = Self { name: name.to_owned(), enabled, ..Self::default() };
        match &history.last_error {
            Some(error) if enabled && history.last_failed == history.last_ran => {
                health.problems.push(format!("Part of the last hook call failed: {error}"));
            }
            Some(error) => {
                health.notes.push(format!("An earlier hook call failed in part: {error}"));
            }
            None => {}
        }
        Self { history, ..health }
    }
}

/// Creates nothing that lasts.
fn check_state() -> Result<()> {
    let state = places::state()?;
    let existing = state.path().ancestors().find(|up| up.exists()).unwrap_or(state.path());
    let written = tempfile::tempfile_in(existing).and_then(|mut file| file.write_all(b"\n"));
    written.with_context(|| format!("cannot write in {}", existing.display()))
}
