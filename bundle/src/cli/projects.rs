//! `hookwright projects`.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use hookwright_base::project::{self, Known, Project};
use hookwright_base::{files, text};
use hookwright_memory::store::{Caller, Store};
use serde_json::json;

use super::style;
use crate::handlers::labels;
use crate::services::{approvals, inbox, restores};

const SHORT_ID: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the list as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the projects that have state; this is the default
    List,
    /// Make another project and this one the same, with the memory, journal and inbox of both
    Join {
        /// The other project's id, or a folder that it has or had
        other: String,
    },
    /// Make this checkout a new project with no state, and leave its old state to be joined
    Separate,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let here = super::current_project()?;
    match &args.command {
        None | Some(Command::List) => list(&here, args.json, out)?,
        Some(Command::Join { other }) => join(&here, &find(other)?, out)?,
        Some(Command::Separate) => {
            let state = files::resolve(here.state()?.path());
            let id = state.file_name().unwrap_or_default().to_string_lossy();
            here.separate()?;
            writeln!(
                out,
                "{} is now a project of its own. Its earlier state is project {id:.SHORT_ID$}.",
                here.root.display()
            )?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn is_same(here: &Project, other: &Known) -> Result<bool> {
    Ok(files::resolve(here.state()?.path()).ends_with(&other.id))
}

fn list(here: &Project, as_json: bool, out: &mut dyn Write) -> Result<()> {
    here.state()?;
    let (known, mut rows) = (project::known()?, Vec::new());
    for project in &known {
        let is_current = is_same(here, project)?;
        let sessions = project::sessions_in(&project.state).children()?.len();
        let memory = project.state.child("memory");
        let (messages, facts) = Store::if_any(&memory, Caller::Command, Store::count)?;
        if as_json {
            let folders: Vec<_> =
                project.folders.iter().map(|folder| folder.to_string_lossy()).collect();
            rows.push(json!({
                "id": project.id, "current": is_current, "folders": folders, "remote": project.remote,
                "last_used": project.last_used, "sessions": sessions, "messages": messages, "facts": facts,
            }));
            continue;
        }
        let held = [
            text::count(sessions, "session"),
            text::count(facts, "fact"),
            text::count(messages, "message"),
        ];
        let id = style::strong(format!("{:.SHORT_ID$}", project.id));
        let mark = if is_current { "  (this project)" } else { "" };
        writeln!(out, "{id}  {}  {}{mark}", project.last_used.strftime("%F"), held.join(", "))?;
        for folder in &project.folders {
            let gone = if folder.exists() { "" } else { " (gone)" };
            writeln!(out, "    {}{gone}", text::one_line(&folder.to_string_lossy()))?;
        }
        if let Some(remote) = &project.remote {
            writeln!(out, "    {}", style::faint(text::one_line(remote)))?;
        }
    }
    if as_json {
        super::print_json(&rows, out)?;
    } else if known.is_empty() {
        writeln!(out, "No project has any state yet.")?;
    }
    Ok(())
}

fn find(wanted: &str) -> Result<Known> {
    let here = super::current_project()?;
    let folder = files::resolve(Path::new(wanted));
    if folder.is_dir() {
        // State from 0.1.0 learns its folder only when that folder is next looked at.
        Project::containing(&folder).state()?;
    }
    let (mut others, mut is_this_one) = (Vec::new(), false);
    for project in project::known()? {
        if project.folders.contains(&folder) || wanted.len() >= 4 && project.id.starts_with(wanted)
        {
            if is_same(&here, &project)? {
                is_this_one = true;
            } else {
                others.push(project);
            }
        }
    }
    ensure!(others.len() < 2, "{} projects go by `{wanted}`; name one by its id", others.len());
    match others.pop() {
        Some(other) => Ok(other),
        None if is_this_one => bail!("`{wanted}` is this project already"),
        None => bail!("no project with any state goes by `{wanted}`; `projects` lists them"),
    }
}

fn join(here: &Project, other: &Known, out: &mut dyn Write) -> Result<()> {
    let (ours, theirs) = (hookwright_memory::folder(here)?, other.state.child("memory"));
    let mut items = 0;
    if theirs.path().exists() {
        items = Store::with(&theirs, Caller::Command, |from| {
            hookwright_memory::capture::fold_all(from, &theirs)?;
            Store::with(&ours, Caller::Command, |into| into.take_in(from))
        })?;
        // A second copy would escape `memory forget`.
        fs_err::remove_dir_all(theirs.path())?;
    }
    let sessions = project::sessions_in(&other.state).children()?.len();
    crate::config::trust::take_over(here, &other.state)?;
    let lists = [inbox::DOCUMENT, labels::KEPT, restores::DOCUMENT, approvals::SCRIPTS];
    project::join(&here.state()?, other, &lists)?;
    let (sessions, items) =
        (text::count(sessions, "session"), text::count(items, "remembered item"));
    Ok(writeln!(
        out,
        "Joined project {:.SHORT_ID$} to this one, with {sessions} and {items}.",
        other.id
    )?)
}
