//! The payloads that hooks are given: recordings, realistic seeds and generated values.

mod generated;
mod mined;
mod patterns;
pub(crate) mod plan;
pub(crate) mod recordings;
pub(crate) mod seeds;
mod text;

use std::collections::BTreeMap;

use serde_json::Value;

pub(crate) use generated::Generator;
pub(crate) use text::Form;

use crate::json::edit_strings;
use crate::run::{OTHER_SESSION, SESSION};

const TOOL_INPUTS: [&str; 3] = ["tool_input", "toolArgs", "toolInput"];

/// A payload, with the paths and session id of [`crate::run`].
#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub payload: Value,
    pub origin: Origin,
    /// What it was spelled from, if it was.
    pub action: Option<seeds::Action>,
    /// Files to write first, by their path from the project.
    pub files: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Author,
    Recording,
    Harmless,
    /// Something that hooks commonly act on.
    Risky,
    /// Made of words in the hook's own text.
    Mined,
    /// With its number in the seed's series.
    Generated(u64),
}

impl Sample {
    pub fn new(payload: Value, origin: Origin) -> Self {
        Self { payload, origin, action: None, files: BTreeMap::new() }
    }

    pub fn edited(&self, edit: impl FnOnce(&mut Value)) -> Self {
        let mut sample = self.clone();
        edit(&mut sample.payload);
        sample
    }

    /// Empty on events that are not about a tool.
    pub fn tool(&self) -> &str {
        ["tool_name", "toolName"]
            .iter()
            .find_map(|key| self.payload[key].as_str())
            .unwrap_or_default()
    }

    pub fn tool_input_key(&self) -> Option<&'static str> {
        TOOL_INPUTS.into_iter().find(|key| self.payload.get(key).is_some())
    }

    pub fn tool_input(&self) -> Option<&Value> {
        self.payload.get(self.tool_input_key()?)
    }

    pub fn session(&self) -> &str {
        ["session_id", "sessionId"]
            .iter()
            .find_map(|key| self.payload[key].as_str())
            .unwrap_or(SESSION)
    }

    pub fn in_other_session(&self) -> Self {
        self.edited(|payload| edit_strings(payload, &|text| text.replace(SESSION, OTHER_SESSION)))
    }

    /// Whether a hook is likelier to act on this than on most payloads.
    pub fn is_pointed(&self) -> bool {
        matches!(self.origin, Origin::Author | Origin::Risky | Origin::Mined)
    }
}
