//! The record of what was injected into a session. It names the injected text by ids and offsets,
//! so that text stays in the store alone.

use std::ops::Range;

use anyhow::Result;
use hookwright_base::files;
use hookwright_base::state::Folder;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::item::Id;

const FILE: &str = "recalled.jsonl";
const VERSION: u32 = 1;
const PROMPT_LIMIT: usize = 300;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Occasion {
    Facts,
    Prompt,
}

#[derive(Serialize, Deserialize)]
pub struct Injection {
    pub v: u32,
    pub at: Timestamp,
    pub session: String,
    pub occasion: Occasion,
    /// Its start, scrubbed of secrets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    pub items: Vec<Injected>,
}

#[derive(Serialize, Deserialize)]
pub struct Injected {
    pub id: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
    /// The bytes of its text that were quoted, unless all were.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Range<usize>>,
}

impl Injection {
    /// Excerpts that were given for a prompt or, without one, the facts.
    pub fn new(session: &str, prompt: Option<&str>, items: Vec<Injected>) -> Self {
        let occasion = if prompt.is_some() { Occasion::Prompt } else { Occasion::Facts };
        let prompt = prompt.map(|prompt| hookwright_secrets::excerpt(prompt, PROMPT_LIMIT));
        Self {
            v: VERSION,
            at: Timestamp::now(),
            session: session.to_owned(),
            occasion,
            prompt,
            items,
        }
    }

    pub fn append_to(&self, session: &Folder) -> Result<()> {
        session.append(FILE, self.line()?.as_bytes())
    }

    /// It starts with a newline too, so that a torn line cannot swallow it.
    fn line(&self) -> Result<String> {
        Ok(format!("\n{}\n", serde_json::to_string(self)?))
    }
}

/// A session's injections after a time, newest first.
pub fn since(session: &Folder, time: Option<Timestamp>) -> Result<Vec<Injection>> {
    let bytes = files::if_present(fs_err::read(session.path().join(FILE)))?.unwrap_or_default();
    let lines = bytes.rsplit(|byte| *byte == b'\n').filter(|line| !line.is_empty());
    let all = lines.filter_map(|line| serde_json::from_slice::<Injection>(line).ok());
    let known = all.filter(|injection| injection.v == VERSION);
    Ok(known.take_while(|injection| Some(injection.at) > time).collect())
}

/// Takes the prompts out of the chosen injections of a session.
pub fn erase_prompts(session: &Folder, is_chosen: impl Fn(&Injection) -> bool) -> Result<()> {
    let (mut lines, mut has_changed) = (String::new(), false);
    for mut injection in since(session, None)?.into_iter().rev() {
        if is_chosen(&injection) {
            has_changed |= injection.prompt.take().is_some();
        }
        lines += &injection.line()?;
    }
    if has_changed {
        files::replace(&session.path().join(FILE), lines)?;
    }
    Ok(())
}
