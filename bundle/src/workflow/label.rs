//! A tag on a turn or a session, for rules to test.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Lasts {
    Turn,
    Session,
    /// Later sessions of the project start with it.
    Project,
}

/// A label that is set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub name: String,
    pub group: Option<String>,
    pub pinned: bool,
    pub lasts: Lasts,
}

impl Label {
    pub fn outlasts_turn(&self) -> bool {
        self.lasts != Lasts::Turn
    }

    pub fn rivals(&self, other: &Self) -> bool {
        self.name == other.name || (self.group.is_some() && self.group == other.group)
    }

    /// Whether it took its place among `labels`.
    pub fn join(&self, labels: &mut Vec<Self>) -> bool {
        let outranked = labels.iter().any(|set| set.rivals(self) && set.pinned && !self.pinned);
        if !outranked && !labels.contains(self) {
            labels.retain(|set| !set.rivals(self));
            labels.push(self.clone());
        }
        !outranked
    }
}
