//! `hookwright manifest`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use hookwright_agents::settings::Scope;
use hookwright_schemas::{Host, Version};

use crate::install::{self, Manifest, Program};

#[derive(clap::Args)]
pub struct Args {
    /// The agent
    #[arg(long, value_parser = super::host_parser())]
    host: Host,
    /// The program that the entries call, instead of the installed one
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    command: Option<String>,
    /// Where the entries will be registered, which decides what a lost binary does
    #[arg(long, default_value = "plugin")]
    scope: Scope,
    /// The agent's release, if it is an older one
    #[arg(long, value_name = "VERSION")]
    agent_version: Option<Version>,
    /// Write the agent's whole plugin into this folder, instead of printing
    #[arg(long, value_name = "DIR", conflicts_with_all = ["command", "scope", "agent_version"])]
    plugin: Option<PathBuf>,
    /// Put a copy of this program into the plugin, so that it needs no install
    #[arg(long, requires = "plugin")]
    with_binary: bool,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let Args { host, scope, .. } = *args;
    if let Some(folder) = &args.plugin {
        install::write_plugin(host, folder, args.with_binary)?;
    } else {
        let mut manifest = Manifest::new(host, scope, args.agent_version);
        if let Some(command) = &args.command {
            manifest.program = Program::At(command.clone());
        }
        write!(out, "{}", manifest.text()?)?;
    }
    Ok(ExitCode::SUCCESS)
}
