//! A tool call and its result.

use std::path::PathBuf;

use serde_json::Value;

#[derive(Debug)]
pub struct ToolCall {
    /// Pairs a call with its result, where the agent sends one.
    pub id: Option<String>,
    /// The agent's own name for the tool.
    pub name: String,
    /// The arguments as the agent sent them. A rewrite must keep their shape.
    pub input: Value,
    pub action: Action,
}

impl ToolCall {
    pub fn is_shell(&self) -> bool {
        matches!(self.action, Action::Shell { .. })
    }
}

/// Paths are absolute, but may still hold `..` and symlinks.
#[derive(Debug, PartialEq)]
pub enum Action {
    Shell {
        command: String,
        cwd: PathBuf,
    },
    Edit(Vec<FileEdit>),
    Read(PathBuf),
    /// A search of file names or contents below a path.
    Search(PathBuf),
    Mcp {
        server: String,
        tool: String,
    },
    Web,
    Skill(String),
    /// The agent's tool for putting a question to the person.
    Question,
    Other,
}

#[derive(Debug, PartialEq)]
pub struct FileEdit {
    pub path: PathBuf,
    pub change: Change,
}

#[derive(Debug, PartialEq)]
pub enum Change {
    /// Creates the file or replaces all of it.
    Write {
        content: String,
    },
    Replace {
        old: String,
        new: String,
    },
    Delete,
    MoveTo(PathBuf),
}

#[derive(Debug)]
pub struct ToolResult {
    /// The result as the agent sent it. A rewrite must keep its shape.
    pub output: Value,
    /// Set where the agent says that the call failed. Codex does not, for a shell command.
    pub error: Option<String>,
}
