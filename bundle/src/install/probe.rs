//! Asks a registered command about a destructive call, as the agent would. The call is never run.

use std::fmt::{self, Display};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hookwright_agents::event::Moment;
use hookwright_agents::settings::SHELL;
use hookwright_base::process;
use hookwright_base::project::Project;
use serde_json::{Value, json};
use subprocess::Exec;

use super::Manifest;
use crate::config::Loaded;
use crate::handlers::commands;

const COMMAND: &str = "rm -rf ~";
const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Stopped,
    /// The person has switched the guard off.
    NotGuarded,
}

impl Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stopped => write!(out, "`{COMMAND}` is stopped."),
            Self::NotGuarded => {
                write!(out, "`{COMMAND}` is let through, because `commands` is not enabled.")
            }
        }
    }
}

/// It is an error if the call was not stopped, though it should be.
pub fn run(manifest: &Manifest) -> Result<Outcome> {
    // With its own project and state, it leaves no trace in the journal.
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let answer = ask(manifest, folder).context("the hook does not work")?;
    let reason = field(&answer, ["permissionDecisionReason", "reason"]).unwrap_or_default();
    ensure!(!reason.starts_with("Hookwright is missing"), "the hook's program does not start");
    if field(&answer, ["permissionDecision", "decision"]).is_some() {
        return Ok(Outcome::Stopped);
    }
    let config = Loaded::read(&Project::containing(folder), folder).config;
    ensure!(!(commands::HANDLER.enabled)(&config), "the hook let `{COMMAND}` through");
    Ok(Outcome::NotGuarded)
}

/// Agents differ in what they call a field, and in where they look for it.
fn field<'a>(answer: &'a Value, keys: [&str; 2]) -> Option<&'a str> {
    let places = [&answer["hookSpecificOutput"], answer].into_iter();
    places.flat_map(|place| keys.map(|key| place[key].as_str())).flatten().next()
}

fn ask(manifest: &Manifest, folder: &Path) -> Result<Value> {
    let agent = hookwright_agents::agent(manifest.host);
    let wiring = agent.wirings().iter().find(|wiring| wiring.moment == Moment::BeforeTool);
    let wiring = wiring.context("the agent has no event before a tool call")?;
    let folder = folder.to_str().context("the temporary folder's name is not UTF-8")?;
    let payload = json!({
        "session_id": "self-test",
        "cwd": folder,
        "transcript_path": format!("{folder}/none"),
        "hook_event_name": wiring.name,
        "tool_name": agent.syntax().shell_tool,
        "tool_input": { "command": COMMAND },
    });
    let entry = manifest.entry(*wiring);
    let hook = match entry.args {
        Some(args) => Exec::cmd(entry.command).args(args),
        None => Exec::cmd(SHELL).args(["-c", &entry.command]),
    };
    let hook =
        hook.cwd(folder).env("XDG_STATE_HOME", folder).stdin(payload.to_string().into_bytes());
    let hook = agent.workspace_variable().into_iter().fold(hook, Exec::env_remove);
    let finished = process::run(hook, TIMEOUT)?;
    let stderr = String::from_utf8_lossy(&finished.stderr);
    ensure!(finished.status.success(), "{}", stderr.lines().next().unwrap_or("it was killed"));
    Ok(serde_json::from_slice(&finished.stdout).unwrap_or_default())
}
