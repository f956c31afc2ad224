//! The command line.

mod validate;
mod verify_host;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Runs any coding-agent hook and says what the real agent would do with it.
///
/// Exits 0 when no MUST is broken, 1 when one is, and 2 when it could not do its job.
#[derive(Parser)]
#[command(name = "hookwright-conformance", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Validate(validate::Args),
    VerifyHost(verify_host::Args),
}

/// How a command that did its job ended. One that could not returns an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Passed,
    Failed,
}

/// Runs the program and picks its exit code.
pub fn main() -> ExitCode {
    match run(Cli::parse().command) {
        Ok(Status::Passed) => ExitCode::SUCCESS,
        Ok(Status::Failed) => ExitCode::from(1),
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            anstream::eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(command: Command) -> Result<Status> {
    match command {
        Command::Validate(args) => validate::run(args),
        Command::VerifyHost(args) => verify_host::run(args),
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
