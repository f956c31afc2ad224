//! `hookwright doctor`.

mod history;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use hookwright_base::project::Project;
use hookwright_base::{places, text};
use hookwright_schemas::Host;
use jiff::Timestamp;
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
    let printed = if args.json { super::print_json(&report, out) } else { print(&report, out) };
    if report.ok { printed.map(|()| ExitCode::SUCCESS) } else { Ok(ExitCode::FAILURE) }
}

fn examine(project: &Project, folder: &std::path::Path) -> Report {
    let Loaded { config, problems: config_problems, untrusted, .. } = Loaded::read(project, folder);
    let agents: Vec<Health> =
        Host::ALL.iter().flat_map(|host| health::of(*host, &project.root)).collect();
    let has_hooks = |host: &Host| agents.iter().any(|it| it.host == *host && it.installed);
    let (hosts, without): (Vec<Host>, Vec<Host>) = Host::ALL.iter().copied().partition(has_hooks);

    let program = places::own_command();
    let mut problems = Vec::new();
    if hosts.is_empty() {
        problems
            .push(format!("The hooks are not installed for any agent. Run `{program} install`."));
    }
    problems
        .extend(check_state().err().map(|error| format!("Nothing can be recorded: {error:#}.")));
    let unguarded =
        without.iter().filter(|host| hookwright_agents::agent(**host).layout().is_present());
    let notes = unguarded.map(|host| {
        format!("{} has no hooks. Run `{program} install --host {host}`.", host.title())
    });

    let handlers = examine_handlers(project, &config, &hosts);
    let ok = problems.is_empty()
        && config_problems.is_empty()
        && agents.iter().all(|agent| agent.problems.is_empty())
        && handlers.iter().all(|handler| handler.problems.is_empty());
    let config = ConfigHealth { untrusted, problems: config_problems };
    Report { ok, notes: notes.collect(), agents, config, problems, handlers }
}

fn examine_handlers(project: &Project, config: &Config, hosts: &[Host]) -> Vec<HandlerHealth> {
    let mut histories = history::by_handler(project);
    let mut handlers: Vec<HandlerHealth> = Vec::new();
    for handler in handlers::ALL {
        let diagnosed = handler.diagnose.map(|diagnose| diagnose(project, config, hosts));
        let diagnoses = diagnosed.unwrap_or(Ok(Vec::new()));
        let history = histories.remove(handler.name).unwrap_or_default();
        let mut health = HandlerHealth::new(handler.name, (handler.enabled)(config), history);
        for diagnosis in diagnoses.unwrap_or_else(|it| vec![Diagnosis::Broken(format!("{it:#}"))]) {
            match diagnosis {
                Diagnosis::Broken(problem) => health.problems.push(problem),
                Diagnosis::Note(note) => health.notes.push(note),
            }
        }
        handlers.push(HandlerHealth { about: handler.about, ..health });
    }
    // Failures outside any handler, such as the deadline, are journaled under another name.
    handlers.extend(histories.into_iter().map(|(name, it)| HandlerHealth::new(&name, false, it)));
    handlers
}

impl HandlerHealth {
    /// A failure counts as broken until the handler has run again without one.
    fn new(name: &str, enabled: bool, history: History) -> Self {
        let mut health = Self { name: name.to_owned(), enabled, ..Self::default() };
        match &history.last_error {
            Some(error) if enabled && history.last_failed == history.last_ran => {
                health.problems.push(format!("Its last run failed: {error}"));
            }
            Some(error) => health.notes.push(format!("Its last failure: {error}")),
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

fn print(report: &Report, out: &mut dyn Write) -> Result<()> {
    for agent in &report.agents {
        let file = agent.file.as_ref().map(|file| format!(": {}", file.display()));
        writeln!(out, "{}, {} scope{}", agent.host.title(), agent.scope, file.unwrap_or_default())?;
        print_findings("", &agent.problems, &agent.notes, out)?;
    }
    let config: Vec<String> = report.config.problems.iter().map(Problem::to_string).collect();
    let problems = [config, report.problems.clone()].concat();
    if !problems.is_empty() || !report.notes.is_empty() {
        writeln!(out, "Setup")?;
        print_findings("", &problems, &report.notes, out)?;
    }

    writeln!(
        out,
        "\n{:<12} {:<4} {:<17} {:<17} last failed",
        "handler", "on", "last ran", "last acted"
    )?;
    for HandlerHealth { name, enabled, history, .. } in &report.handlers {
        let [ran, acted, failed] =
            [history.last_ran, history.last_acted, history.last_failed].map(local_time);
        let on = if *enabled { "yes" } else { "no" };
        writeln!(out, "{name:<12} {on:<4} {ran:<17} {acted:<17} {failed}")?;
    }
    for handler in &report.handlers {
        print_findings(&format!("{}: ", handler.name), &handler.problems, &handler.notes, out)?;
    }
    Ok(writeln!(
        out,
        "\n{}",
        if report.ok { "All is well." } else { "Something is broken; see above." }
    )?)
}

fn print_findings(
    about: &str,
    problems: &[String],
    notes: &[String],
    out: &mut dyn Write,
) -> Result<()> {
    for (label, lines) in [("BROKEN", problems), ("note", notes)] {
        for line in lines {
            writeln!(out, "  {label:<6} {about}{}", text::one_line(line))?;
        }
    }
    Ok(())
}

fn local_time(time: Option<Timestamp>) -> String {
    let local = |time: Timestamp| jiff::tz::TimeZone::system().to_datetime(time);
    time.map_or("never".to_owned(), |time| local(time).strftime("%F %R").to_string())
}
