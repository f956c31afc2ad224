//! What the person has agreed to, so that a guard asks about it only once.
//!
//! No event carries the person's answer, but a call that has run was approved. So a guard notes what
//! its question would grant, and the note takes effect if that call's result arrives.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use hookwright_agents::event::{Action, ToolCall};
use hookwright_base::text;
use serde::{Deserialize, Serialize};

use crate::hook::Hook;

const FOLDERS: &str = "write-roots.json";
const CREDENTIALS: &str = "readable.json";
pub const SCRIPTS: &str = "approved-scripts.json";

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Grant {
    /// To write in a folder, for the rest of the session.
    Folder(String),
    /// To read a credential file, for the rest of the session.
    Credentials(String),
    /// To run a script, by the digest of its call and its text. It holds for the project.
    Script(String),
}

pub fn offer(hook: &Hook, grants: impl IntoIterator<Item = Grant>) -> Result<()> {
    match hook.event.call() {
        Some(call) if !hook.workflow.is_dry() => hook
            .session()?
            .update(&offer_name(call), |offered: &mut BTreeSet<Grant>| offered.extend(grants)),
        _ => Ok(()),
    }
}

/// Grants what was offered for a call that has now run.
pub fn confirm(hook: &Hook, call: &ToolCall) -> Result<()> {
    let offered: Vec<Grant> = hook.session()?.load(&offer_name(call))?;
    offered.into_iter().try_for_each(|offered| grant(hook, offered))
}

pub fn grant(hook: &Hook, grant: Grant) -> Result<()> {
    if hook.workflow.is_dry() {
        return Ok(());
    }
    let (folder, document, item) = match grant {
        Grant::Folder(path) => (hook.session()?, FOLDERS, path),
        Grant::Credentials(path) => (hook.session()?, CREDENTIALS, path),
        Grant::Script(digest) => (hook.project.state()?, SCRIPTS, digest),
    };
    folder.update(document, |granted: &mut BTreeSet<String>| granted.extend([item]))
}

pub fn folders(hook: &Hook) -> Result<Vec<PathBuf>> {
    hook.session()?.load(FOLDERS)
}

pub fn credentials(hook: &Hook) -> Result<Vec<PathBuf>> {
    hook.session()?.load(CREDENTIALS)
}

pub fn scripts(hook: &Hook) -> Result<BTreeSet<String>> {
    hook.project.state()?.load(SCRIPTS)
}

/// It leaves out the parts of a call that a handler or the agent may rewrite on the way.
fn offer_name(call: &ToolCall) -> String {
    let subject = match &call.action {
        Action::Shell { command, .. } => command.clone(),
        Action::Edit(edits) => edits.iter().map(|edit| edit.path.to_string_lossy()).collect(),
        Action::Read(path) | Action::Search(path) => path.display().to_string(),
        _ => call.input.to_string(),
    };
    format!("offered-{}.json", text::digest(format!("{} {subject}", call.name)))
}
