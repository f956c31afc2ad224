//! The record of what was injected into a session. It holds ids, never text.

use anyhow::Result;
use hookwright_base::files;
use hookwright_base::state::Folder;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::item::Id;

const FILE: &str = "recalled.jsonl";
const VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Occasion {
    Facts,
    Prompt,
}

#[derive(Serialize, Deserialize)]
pub struct Injection {
    v: u32,
    pub at: Timestamp,
    pub session: String,
    pub occasion: Occasion,
    pub items: Vec<Injected>,
}

#[derive(Serialize, Deserialize)]
pub struct Injected {
    pub id: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
}

/// Adds to the record in the folder of the session with this name.
pub fn append(
    folder: &Folder,
    session: &str,
    occasion: Occasion,
    items: Vec<Injected>,
) -> Result<()> {
    let session = session.to_owned();
    let injection = Injection { v: VERSION, at: Timestamp::now(), session, occasion, items };
    folder.append(FILE, format!("\n{}\n", serde_json::to_string(&injection)?).as_bytes())
}

/// A session's injections after a time, newest first.
pub fn since(session: &Folder, time: Option<Timestamp>) -> Result<Vec<Injection>> {
    let bytes = files::if_present(fs_err::read(session.path().join(FILE)))?.unwrap_or_default();
    let lines = bytes.rsplit(|byte| *byte == b'\n').filter(|line| !line.is_empty());
    let all = lines.filter_map(|line| serde_json::from_slice::<Injection>(line).ok());
    Ok(all.filter(|it| it.v == VERSION).take_while(|it| Some(it.at) > time).collect())
}
