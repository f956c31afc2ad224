use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use strum::Display;

/// One handler in a hook config, with its group's matcher. It deserializes from a handler object.
///
/// Fields hold what the config says. Which of them an agent respects is up to the functions that take one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    #[serde(rename = "type")]
    pub kind: Kind,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub command: String,
    /// Present in the exec form, where `command` is a program and no shell is involved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shell: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allowed_env_vars: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matcher: Option<String>,
    #[serde(rename = "if", skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// In the agent's own unit: see [`timeout`](super::timeout).
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "whole_if_possible")]
    pub timeout: Option<f64>,
    #[serde(rename = "async", skip_serializing_if = "std::ops::Not::not")]
    pub is_async: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub async_rewake: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<OnFailure>,
    /// Codex's cap on this handler's context, in tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub additional_context_limit: Option<usize>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
}

/// A handler's `type`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    #[default]
    Command,
    Http,
    McpTool,
    Prompt,
    Agent,
}

/// The `onFailure` of Claude Code and Codex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnFailure {
    Block,
    Continue,
}

impl Entry {
    /// A command line that the agent gives to its shell.
    pub fn shell(command: impl Into<String>) -> Self {
        Self { command: command.into(), ..Self::default() }
    }

    /// How reports name it. Hooks that start differently have different labels.
    pub fn label(&self) -> String {
        match &self.url {
            Some(url) => url.clone(),
            None if self.command.is_empty() => self.kind.to_string(),
            None => {
                self.args.iter().flatten().fold(self.command.clone(), |line, arg| line + " " + arg)
            }
        }
    }

    /// Whether the config tells the agent not to wait for it.
    pub fn in_background(&self) -> bool {
        self.is_async || self.async_rewake
    }
}

/// Writes `2`, as configs do, and not `2.0`.
#[expect(clippy::ref_option, reason = "serde passes the field by reference")]
fn whole_if_possible<S: Serializer>(count: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    match count {
        Some(count) if count.fract() == 0.0 => serializer.serialize_i64(*count as i64),
        _ => count.serialize(serializer),
    }
}
