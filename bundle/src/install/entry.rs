//! One hook entry: how it is written, and how it is recognised again.

use std::path::PathBuf;

use hookwright_agents::settings::{NAME, Scope};
use serde::Serialize;

use super::binary::{Home, USER_FOLDER};

/// The fields are in the order they are written in.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename = "command", rename_all = "camelCase")]
pub struct Entry {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<&'static str>,
    pub command: String,
    /// With these, `command` is a program and no shell runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<String>>,
    pub timeout: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<&'static str>,
}

/// How an entry finds the binary.
#[derive(Clone, Debug, PartialEq)]
pub enum Program {
    /// The installed copy, from the home folder.
    Installed,
    /// The installed copy or else the one on PATH, for files that several people share.
    Found,
    /// It may start with a `${VARIABLE}` that the agent sets.
    At(String),
}

impl Program {
    pub fn of(scope: Scope) -> Self {
        match scope {
            Scope::User | Scope::Local => Self::Installed,
            Scope::Project | Scope::Plugin => Self::Found,
            Scope::Managed => Self::At(Home::managed().binary().display().to_string()),
        }
    }

    pub fn in_shell(&self) -> String {
        match self {
            Self::Installed => format!("\"$HOME/{USER_FOLDER}/bin/{NAME}\""),
            Self::Found => format!("PATH=\"$HOME/{USER_FOLDER}/bin:$PATH\" {NAME}"),
            Self::At(path) => match path.split_once('}') {
                Some((variable, rest)) if path.starts_with("${") => {
                    format!("\"{variable}}}\"{}", quoted(rest))
                }
                _ => quoted(path),
            },
        }
    }

    /// The executable that it leads to on this machine.
    pub fn locate(&self) -> Option<PathBuf> {
        let installed = || which::which(Home::user().ok()?.binary()).ok();
        match self {
            Self::Installed => installed(),
            Self::Found => installed().or_else(|| which::which(NAME).ok()),
            Self::At(path) => which::which(path).ok(),
        }
    }
}

pub fn quoted(word: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into_owned()
}
