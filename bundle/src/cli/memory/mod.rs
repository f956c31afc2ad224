//! `hookwright memory`.

mod browse;
mod export;
mod facts;
mod forget;
mod import;
mod injections;
mod lookup;
mod model;
mod search;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use hookwright_base::project::Project;
use hookwright_base::text;
use hookwright_memory::item::Item;
use hookwright_memory::remote::{self, Tally, Target};

use crate::cli::warn;
use crate::services;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Find messages and facts, best first
    Search(search::Args),
    /// List the latest messages
    List(browse::List),
    /// Print whole messages or facts
    Show(browse::Show),
    /// Save a fact that every session starts with
    Remember(facts::Remember),
    /// List the facts, in the order the model gets them
    Facts(Listing),
    /// Show what the model was given, and for which prompt
    Injections(injections::Args),
    /// Remove messages or facts for good
    Forget(forget::Args),
    /// Load agents' transcripts, or what `export` printed
    Import(import::Args),
    /// Print this project's memory and the global facts as JSON Lines
    Export,
    /// Send to and receive from the team's remote, now
    Sync,
    /// Manage the optional model that orders results by meaning too
    #[command(subcommand)]
    Model(model::Command),
}

#[derive(clap::Args)]
struct Listing {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// An item as JSON output shows it.
#[derive(serde::Serialize, serde::Deserialize)]
struct Scoped {
    #[serde(flatten)]
    item: Item,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    global: bool,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let project = super::current_project()?;
    match &args.command {
        Command::Import(args) => return import::run(args, &project, out),
        Command::Search(args) => search::run(args, &project, out),
        Command::Remember(args) => facts::remember(args, &project, out),
        Command::Facts(listing) => facts::list(listing, &project, out),
        Command::List(args) => browse::list(args, &project, out),
        Command::Show(args) => browse::show(args, &project, out),
        Command::Injections(args) => injections::run(args, &project, out),
        Command::Forget(args) => forget::run(args, &project, out),
        Command::Export => export::run(&project, out),
        Command::Sync => sync(&project, out),
        Command::Model(command) => model::run(command, out),
    }?;
    Ok(ExitCode::SUCCESS)
}

/// Lets the team have a change without waiting for the next turn.
fn share_soon(project: &Project) -> Result<()> {
    // A fault in the remote's settings is for `sync` and `doctor` to report.
    if let Ok((_, config)) = super::here()
        && config.memory.enabled
        && let Ok(Some(_)) = Target::of(project, &config.memory.remote)
    {
        services::memory::sync_soon(project)?;
    }
    Ok(())
}

/// Stores what hooks left unfinished. A fault in that should not hide the rest of the store.
fn catch_up(project: &Project) {
    if let Err(error) = hookwright_memory::catch_up(project) {
        warn(format!("{error:#}"));
    }
}

/// Who said a thing, when and in which session.
fn origin(item: &Item) -> String {
    let session = item.session.as_ref().map(|name| format!(", session {name}"));
    text::one_line(&(item.source() + &session.unwrap_or_default()))
}

fn sync(project: &Project, out: &mut dyn Write) -> Result<()> {
    let (_, config) = super::here()?;
    let settings = &config.memory.remote;
    let target =
        Target::of(project, settings)?.with_context(|| remote::why_unshared(project, settings))?;
    hookwright_memory::catch_up(project)?;
    let Tally { sent, received } =
        target.sync_in_turn(&|selection| services::memory::erase_copies(project, selection))?;
    Ok(writeln!(out, "Sent {} and received {received}; {target}.", text::count(sent, "change"))?)
}
