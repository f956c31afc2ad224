//! What a row's hook does.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use hookwright_schemas::Host;
use serde::Deserialize;

use super::facts::{Fact, MARKED};
use crate::verdict::{End, Entry, Kind, Run, waits_for_pipes};

/// In its texts, `@EVENT` is the event, `@ID` the row, and `@REASON` and the like are markers to look for later.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Answer {
    pub out: String,
    pub err: String,
    pub exit: i32,
    /// The hook kills itself with this signal after printing.
    pub signal: Option<i32>,
    /// The hook never ends after printing.
    pub hangs: bool,
    /// The hook exits after printing, and leaves a child that holds its streams open.
    pub lingers: bool,
    /// The hook's program does not exist.
    pub missing: bool,
    /// The status, for an http hook.
    pub status: Option<u16>,
    /// `@LONG` is three markers of 14 characters, with this much filling between them.
    pub fill: Option<(String, usize)>,
}

/// The answers that rows refer to by name.
pub fn answers() -> Result<BTreeMap<String, Answer>> {
    toml::from_str(include_str!("../../../rows/answers.toml")).context("rows/answers.toml")
}

/// Fills in a row's placeholders.
pub(super) fn expand(text: &str, event: &str, id: usize) -> String {
    let text = text.replace("@EVENT", event).replace("@ID", &token(id));
    MARKED.iter().fold(text, |text, fact| {
        text.replace(&format!("@{}", fact.to_string().to_uppercase()), &fact.marker(id))
    })
}

pub(super) fn token(id: usize) -> String {
    format!("row{id:03}")
}

impl Answer {
    /// The run that an agent sees when the hook of `entry` gives this answer.
    pub fn run(&self, host: Host, event: &str, entry: &Entry, id: usize) -> Run {
        let (unit, count) = self.fill.clone().unwrap_or_default();
        let [head, middle, tail] =
            [Fact::Context, Fact::Middle, Fact::Tail].map(|fact| fact.marker(id));
        let long =
            [head, unit.repeat(count / 2), middle, unit.repeat(count - count / 2), tail].concat();
        let [stdout, stderr] =
            [&self.out, &self.err].map(|text| expand(text, event, id).replace("@LONG", &long));
        let end = match self.signal {
            _ if entry.kind == Kind::Http => End::Http(self.status.unwrap_or(200)),
            _ if self.missing && entry.args.is_some() => End::NotStarted("no such file".into()),
            _ if self.missing => return Run::exited(127, "", "hook: not found"),
            _ if self.hangs || (self.lingers && waits_for_pipes(host)) => End::Timeout,
            Some(signal) => End::Signal(signal),
            None => End::Exit(self.exit),
        };
        Run { end, stdout, stderr, ..Run::default() }
    }
}
