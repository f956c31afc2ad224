//! The prompts by which turns are known. They are kept only in the journal, so that switching it
//! off, or `memory forget`, leaves no other copy.

use std::collections::HashMap;

use anyhow::Result;
use hookwright_agents::event::own_words;
use hookwright_base::project::Project;
use hookwright_base::text;
use hookwright_checkpoints::Start;
use jiff::Timestamp;

use crate::journal::{Activity, Reader, sign};

const WIDTH: usize = 90;

pub struct Prompts<'a> {
    project: &'a Project,
    by_session: HashMap<String, Vec<(Timestamp, String)>>,
}

impl<'a> Prompts<'a> {
    pub fn of(project: &'a Project) -> Self {
        Self { project, by_session: HashMap::new() }
    }

    /// The last prompt before the turn's first change, on one short line.
    pub fn before(&mut self, start: &Start) -> Option<String> {
        let session = start.session.as_ref()?;
        let known = self.by_session.entry(session.clone());
        let prompts = known.or_insert_with(|| read(self.project, session).unwrap_or_default());
        let (_, prompt) = prompts.iter().rfind(|(at, _)| *at <= start.at)?;
        Some(text::cut(&text::one_line(&own_words(prompt)), WIDTH).into_owned())
    }

    /// Such as `turn t3 ("Fix the tests")`.
    pub fn title(&mut self, start: &Start) -> String {
        let quoted = self.before(start).map(|prompt| format!(" (\"{prompt}\")"));
        format!("turn t{}{}", start.number, quoted.unwrap_or_default())
    }
}

fn read(project: &Project, session: &str) -> Result<Vec<(Timestamp, String)>> {
    let mut prompts = Vec::new();
    for entry in Reader::open(&project.session(session)?, 0)?.containing(&[sign::PROMPT]) {
        if let Activity::Prompt { text, typed: true } = entry.activity {
            prompts.push((entry.at, text));
        }
    }
    Ok(prompts)
}
