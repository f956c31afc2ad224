use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

/// One thing that the scripted model does, in whichever tool the agent offers for it.
///
/// Relative paths are in the project.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Shell(String),
    Write {
        path: PathBuf,
        content: String,
    },
    /// Replaces whole lines of a file. Claude Code wants a [`Step::Read`] of the file first.
    Edit {
        path: PathBuf,
        old: String,
        new: String,
    },
    /// On Codex, which has no such tool, this is `cat`.
    Read(PathBuf),
    /// Calls a tool of the server `demo`: see [`Setup::mcp`](super::Setup::mcp).
    Mcp {
        tool: String,
        input: Value,
    },
    /// Calls a tool by the agent's own name for it.
    Tool {
        name: String,
        input: Value,
    },
    /// Answers in words, which ends the turn. Later steps are played if a hook keeps the turn going.
    Say(String),
    /// Starts a subagent that plays these steps, and waits for it.
    Delegate(Vec<Step>),
    /// Makes a harmless call and reports a full context, so that the agent compacts by itself.
    /// Claude Code needs two earlier turns.
    FillContext,
    /// The model's API fails with this status for the rest of the turn.
    Fail(u16),
    /// The person interrupts while the model thinks. Claude Code and Codex only.
    Interrupt,
    /// Runs the caller's code when the model is next called, before the following step.
    #[serde(skip)]
    Call(Callback),
}

#[derive(Clone)]
pub struct Callback(pub(super) Arc<dyn Fn() + Send + Sync>);

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("..")
    }
}

impl Step {
    pub fn shell(command: impl Into<String>) -> Self {
        Step::Shell(command.into())
    }

    pub fn write(path: impl Into<PathBuf>, content: impl Into<String>) -> Self {
        Step::Write { path: path.into(), content: content.into() }
    }

    pub fn edit(path: impl Into<PathBuf>, old: impl Into<String>, new: impl Into<String>) -> Self {
        Step::Edit { path: path.into(), old: old.into(), new: new.into() }
    }

    pub fn read(path: impl Into<PathBuf>) -> Self {
        Step::Read(path.into())
    }

    pub fn mcp(tool: impl Into<String>, input: Value) -> Self {
        Step::Mcp { tool: tool.into(), input }
    }

    pub fn tool(name: impl Into<String>, input: Value) -> Self {
        Step::Tool { name: name.into(), input }
    }

    pub fn say(text: impl Into<String>) -> Self {
        Step::Say(text.into())
    }

    pub fn call(callback: impl Fn() + Send + Sync + 'static) -> Self {
        Step::Call(Callback(Arc::new(callback)))
    }
}
