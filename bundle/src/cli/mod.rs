//! The command line. Each subcommand has an `Args` and a `run` that writes to the stream it is given.

mod allow;
mod doctor;
mod explain;
mod inbox;
mod init;
mod install;
mod log;
mod manifest;
mod memory;
mod notes;
mod selection;
mod stats;
mod trust;
mod undo;
mod worker;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser};
use hookwright_schemas::Host;
use strum::VariantNames;

use crate::config::{Config, Loaded};
use crate::handlers::actions::open;
use crate::project::Project;
use crate::{hook, state};

/// Guards, memory and workflow rules for coding agents.
#[derive(Parser)]
#[command(name = "hookwright", version, about)]
pub enum Command {
    /// Register the hooks with your agents
    Install(install::Args),
    /// Remove the hooks from your agents
    Uninstall(install::Args),
    /// Check that the hooks are registered, approved and working
    Doctor(doctor::Args),
    /// Write a starting config for this project
    Init(init::Args),
    /// Let this project's config apply in full, until it changes
    Trust(trust::Args),
    /// Show what the handlers make of a command or payload, without acting on it
    Explain(explain::Args),
    /// Let one stopped call through, once
    Allow(allow::Args),
    /// List, compare and restore files saved before a command destroyed them
    Undo(undo::Args),
    /// Show the journal
    Log(log::Args),
    /// Sum up the journal
    Stats(stats::Args),
    /// Search and manage what is remembered
    Memory(memory::Args),
    /// Check, index and graph this project's notes
    Notes(notes::Args),
    /// Review what awaits you
    Inbox(inbox::Args),
    /// Answer one event, read from stdin; this is what agents call
    Hook(hook::Args),
    /// Print an agent's hooks.json
    Manifest(manifest::Args),
    /// Print the JSON Schema of the config, for editors
    Schema,
    /// Print shell completions
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
    #[command(hide = true)]
    Worker(worker::Args),
    #[command(hide = true)]
    Open(open::Args),
}

pub fn run() -> ExitCode {
    let command = match Command::try_parse() {
        Ok(command) => command,
        // Clap's exit code 2 would tell an agent that the hook blocks on purpose.
        Err(error)
            if error.use_stderr()
                && std::env::args_os().nth(1).is_some_and(|word| word == "hook") =>
        {
            eprint!("{error}");
            return ExitCode::FAILURE;
        }
        Err(error) => error.exit(),
    };
    dispatch(command, &mut std::io::stdout()).unwrap_or_else(|error| {
        if state::is_io(&error, ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("hookwright: {error:#}");
        ExitCode::FAILURE
    })
}

fn dispatch(command: Command, out: &mut dyn Write) -> Result<ExitCode> {
    match command {
        Command::Install(args) => install::install(&args, out),
        Command::Uninstall(args) => install::uninstall(&args, out),
        Command::Doctor(args) => doctor::run(&args, out),
        Command::Init(args) => init::run(&args, out),
        Command::Trust(args) => trust::run(&args, out),
        Command::Explain(args) => explain::run(&args, out),
        Command::Allow(args) => allow::run(&args, out),
        Command::Undo(args) => undo::run(&args, out),
        Command::Log(args) => log::run(&args, out),
        Command::Stats(args) => stats::run(&args, out),
        Command::Memory(args) => memory::run(&args, out),
        Command::Notes(args) => notes::run(&args, out),
        Command::Inbox(args) => inbox::run(&args, out),
        Command::Hook(args) => Ok(hook::serve(&args)),
        Command::Manifest(args) => manifest::run(&args, out),
        Command::Worker(args) => worker::run(&args, out),
        Command::Open(args) => open::wait_and_open(&args),
        Command::Schema => {
            print_json(&schemars::schema_for!(Config), out).map(|()| ExitCode::SUCCESS)
        }
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it gets a buffer.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "hookwright", &mut script);
            out.write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Man => {
            clap_mangen::Man::new(Command::command()).render(out)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

pub fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::VARIANTS).try_map(|name| name.parse::<Host>())
}

fn current_folder() -> Result<std::path::PathBuf> {
    std::env::current_dir().context("the current folder is gone")
}

fn current_project() -> Result<Project> {
    Ok(Project::containing(&current_folder()?))
}

/// The current folder's project and config. What is wrong with the config goes to stderr.
fn here() -> Result<(Project, Config)> {
    let project = current_project()?;
    let Loaded { config, problems, .. } = Loaded::read(&project, &current_folder()?);
    problems.iter().for_each(|problem| {
        eprintln!("hookwright: {}", crate::text::one_line(&problem.to_string()))
    });
    Ok((project, config))
}

fn print_json(value: &impl serde::Serialize, out: &mut dyn Write) -> Result<()> {
    Ok(writeln!(out, "{}", serde_json::to_string_pretty(value)?)?)
}
