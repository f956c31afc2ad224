//! The command line.

mod check;
mod explain;
mod export;
mod record;
mod validate;
mod verify_host;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, Subcommand};
use hookwright_schemas::Host;
use strum::VariantNames;

use crate::text::printable;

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
    /// Finds every hook of a repository, or takes the one that you name, and reports what the agent would do.
    Check(Box<check::Args>),
    Explain(explain::Args),
    Record(record::Args),
    Export(export::Args),
    Validate(validate::Args),
    VerifyHost(verify_host::Args),
    /// Prints a completion script.
    Completions {
        /// The shell that reads it.
        shell: clap_complete::Shell,
    },
    /// Prints the manual page.
    Man,
}

/// How a command that did its job ended. One that could not returns an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Passed,
    Failed,
}

/// Runs the program and picks its exit code.
pub fn main() -> ExitCode {
    // An agent reads exit 2 from a hook as a block, and `record` runs as one.
    let trouble =
        ExitCode::from(if std::env::args_os().nth(1).is_some_and(|word| word == "record") {
            1
        } else {
            2
        });
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { trouble } else { ExitCode::SUCCESS };
        }
    };
    match run(cli.command) {
        Ok(Status::Passed) => ExitCode::SUCCESS,
        Ok(Status::Failed) => ExitCode::from(1),

        Err(error) => {
            remark(format_args!("error: {}\n", printable(&format!("{error:#}"))));
            trouble
        }
    }
}

/// Unlike `eprint!`, it does not panic if stderr is closed or full.
fn remark(text: std::fmt::Arguments) {
    let _ = io::stderr().write_fmt(text);
}

fn run(command: Command) -> Result<Status> {
    match command {
        Command::Check(args) => check::run(*args),
        Command::Explain(args) => explain::run(args),
        Command::Record(args) => record::run(args),
        Command::Export(args) => export::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut Cli::command(),
                "hookwright-conformance",
                &mut script,
            );
            print(script)?;
            Ok(Status::Passed)
        }
        Command::Man => {
            let mut page = Vec::new();
            clap_mangen::Man::new(Cli::command()).render(&mut page)?;
            print(page)?;
            Ok(Status::Passed)
        }
        Command::Validate(args) => validate::run(args),
        Command::VerifyHost(args) => verify_host::run(args),
    }
}

pub(crate) fn host_parser() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(Host::VARIANTS).try_map(|name| name.parse::<Host>())
}

/// All output goes through here. A reader that leaves early is no error, and must not turn a failure into a pass.
fn print(text: impl AsRef<[u8]>) -> Result<()> {
    match anstream::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
