//! Which live sessions work in which folder. It spans projects, since a scope can lie outside them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use hookwright_base::any_path::AnyPath;
use hookwright_base::places;
use hookwright_schemas::Host;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::As;

use crate::config::Period;
use crate::hook::Hook;

const DOCUMENT: &str = "presence.json";
/// A session that was killed never says so.
const EXPIRY: Period = Period::seconds(60 * 60);

#[derive(Serialize, Deserialize)]
pub struct Presence {
    pub host: Host,
    #[serde(with = "As::<Vec<AnyPath>>")]
    pub folders: Vec<PathBuf>,
    pub seen: Timestamp,
}

type BySession = BTreeMap<String, Presence>;

/// Records where this session works, and returns the other live ones.
pub fn exchange(hook: &Hook, folders: Vec<PathBuf>) -> Result<BySession> {
    let state = places::state()?;
    let is_other = |session: &String, presence: &mut Presence| {
        *session != hook.event.session && EXPIRY.covers(presence.seen)
    };
    if !hook.workflow.is_dry() {
        state.update(DOCUMENT, |all: &mut BySession| {
            all.retain(is_other);
            if !folders.is_empty() {
                let presence = Presence { host: hook.event.host, folders, seen: Timestamp::now() };
                all.insert(hook.event.session.clone(), presence);
            }
        })?;
    }
    let mut all: BySession = state.load(DOCUMENT)?;
    all.retain(is_other);
    Ok(all)
}
