//! Rules that need only a command's arguments.

use anyhow::Result;

use super::Settings;
use crate::effects::Invocation;
use crate::reply::Verdict;

/// A `[[commands.rule]]` entry.
#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
#[schemars(rename = "CommandRule")]
pub struct Rule {}

/// A `[[commands.exception]]` entry.
#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
#[schemars(rename = "CommandException")]
pub struct Exception {}

/// The verdict and reason of the strictest rule that the invocation breaks.
pub fn judge(_invocation: &Invocation, _settings: &Settings) -> Result<Option<(Verdict, String)>> {
    Ok(None)
}
