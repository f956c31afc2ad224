use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use hookwright_schemas::Host;

use super::{Status, print, remark};
use crate::live::Agent;
use crate::live::verify::verify;

/// Drives a real agent to confirm the schemas and the verdict model.
///
/// The agent runs offline against a scripted model, in a scratch home, and needs no account. Exits 1 if it
/// disagrees with the model on any row or sends a payload that breaks a schema. Needs Linux with user namespaces.
#[derive(clap::Args)]
pub struct Args {
    /// The agent.
    #[arg(long, value_parser = super::host_parser())]
    host: Host,
    /// The agent's executable, such as node_modules/.bin/claude.
    #[arg(long, value_name = "PATH")]
    cli: PathBuf,
    /// Play only the rows whose name holds this text.
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// How to print the report.
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
}

pub(super) fn run(args: Args) -> Result<Status> {
    let agent = Agent::at(args.host, &args.cli)?;
    let report = verify(&agent, args.only.as_deref(), &show_progress)?;
    print(match args.format {
        Format::Human => report.to_string(),
        Format::Json => serde_json::to_string_pretty(&report)? + "\n",
    })?;
    Ok(if report.disagreements.is_empty() { Status::Passed } else { Status::Failed })
}

fn show_progress(done: usize, total: usize) {
    if std::io::stderr().is_terminal() {
        let end = if done == total { "\n" } else { "" };
        remark(format_args!("\r{done} of {total} rows played{end}"));
    }
}
