//! Where a session stands, and what happened between its last two compactions.

use std::path::Path;

use anyhow::Result;
use hookwright_agents::transcript::{self, FailedCommand, Record, Speaker};
use hookwright_base::git::{self, States};
use hookwright_base::project::Project;
use hookwright_base::state::Folder;
use hookwright_base::text::{cut, one_line, words};
use hookwright_schemas::Host;
use hookwright_secrets::excerpt;
use jiff::Timestamp;

use super::cues::{is_correction, is_external};
use crate::journal::{Activity, Call, CallKind, Entry, Reader, sign};

const LIST_LENGTH: usize = 30;
const ITEM_WIDTH: usize = 240;
const REQUEST_WIDTH: usize = 1000;
/// A shorter prompt, such as "hi" or "go on", says nothing of the goal.
const REQUEST_WORDS: usize = 3;

#[derive(Default)]
pub struct Chapter {
    first_request: Option<String>,
    latest_request: Option<String>,
    changed_files: Tally,
    agent_has_worked: bool,
    /// Of the session, if it was read from the transcript.
    started_at: Option<Timestamp>,
    opened_at: Option<Timestamp>,
    digest: Digest,
}

#[derive(Default)]
struct Digest {
    failures: Tally,
    external: Tally,
    corrections: Tally,
}

impl Chapter {
    pub fn from_journal(session: &Folder, project: &Project) -> Result<Self> {
        let (mut chapter, mut opening) = (Self::default(), 0);
        let mut injections = Reader::open(session, 0)?.containing(&[sign::INJECTION]);
        while let Some(entry) = injections.next() {
            // Only a restore closes a chapter: a compaction may have been refused, or have failed.
            if entry
                .handlers
                .iter()
                .any(|step| step.name == super::HANDLER.name && step.injected > 0)
            {
                (opening, chapter.opened_at) = (injections.line_start, Some(entry.at));
            }
        }
        // Of earlier chapters only requests and changed files count, so little else is parsed.
        let mut earlier =
            Reader::open(session, 0)?.containing(&[sign::PROMPT, sign::RESULT_WITH_FILES]);
        while let Some(entry) = earlier.next()
            && earlier.line_start < opening
        {
            chapter.add(entry, project);
        }
        chapter.digest = Digest::default();
        for entry in Reader::open(session, opening)?.containing(&[sign::PROMPT, sign::RESULT]) {
            chapter.add(entry, project);
        }
        Ok(chapter)
    }

    /// A transcript's messages give the requests and corrections.
    pub fn from_transcript(host: Host, transcript: &Path) -> Result<Self> {
        let (mut chapter, mut compaction) = (Self::default(), None);
        for record in transcript::both_ends(host, transcript)? {
            match record {
                Record::Compacted(at) => compaction = Some(at),
                Record::Message(message) => {
                    // The compaction that is being answered has no message after it yet.
                    if let Some(at) = compaction.take() {
                        (chapter.digest, chapter.opened_at) = (Digest::default(), at);
                    }
                    chapter.started_at = chapter.started_at.or(message.at);
                    match message.speaker {
                        Speaker::User => chapter.add_prompt(&excerpt(&message.text, REQUEST_WIDTH)),
                        Speaker::Assistant => chapter.agent_has_worked = true,
                    }
                }
                Record::Replayed | Record::Queue(_) | Record::Other => {}
            }
        }
        Ok(chapter)
    }

    /// Without a journal, the changed files are the uncommitted ones written during the session.
    pub fn add_uncommitted(&mut self, project: &Project) -> Result<()> {
        let (Some(top), Some(start)) = (git::top(&project.root), self.started_at) else {
            return Ok(());
        };
        let changes = git::changes(top, &[Path::new("")])?.into_iter();
        let written = changes.filter(|(_, states)| !states.intersects(States::IGNORED));
        let time =
            |path: &Path| Timestamp::try_from(path.symlink_metadata().ok()?.modified().ok()?).ok();
        let written = written.filter_map(|(path, _)| Some((time(&path)?, path)));
        let mut recent: Vec<_> = written.filter(|(at, _)| *at >= start).collect();
        recent.sort();
        for (_, path) in recent {
            self.changed_files.add(&project.relative(&path).to_string_lossy());
        }
        Ok(())
    }

    fn add(&mut self, entry: Entry, project: &Project) {
        match entry.activity {
            Activity::Prompt { text, typed: true } if entry.verdict.is_none() => {
                self.add_prompt(&text);
            }
            Activity::Result { call, error, .. } => {
                self.agent_has_worked = true;
                self.add_result(&call, error.as_deref(), project);
            }
            _ => {}
        }
    }

    fn add_prompt(&mut self, prompt: &str) {
        if (self.agent_has_worked || self.first_request.is_some()) && is_correction(prompt) {
            self.digest.corrections.add(prompt);
        } else if words(prompt).nth(REQUEST_WORDS - 1).is_some() || !prompt.is_ascii() {
            let slot = if self.first_request.is_none() {
                &mut self.first_request
            } else {
                &mut self.latest_request
            };
            *slot = Some(cut(&one_line(prompt), REQUEST_WIDTH).into_owned());
        }
    }

    fn add_result(&mut self, call: &Call, error: Option<&str>, project: &Project) {
        if let Some(error) = error {
            self.add_failure(&format!("{} {}", call.tool, call.detail), error);
        }
        if call.kind == CallKind::Shell && is_external(&call.detail) {
            self.digest.external.add(&call.detail);
        }
        // A shell command may have changed files before it failed.
        if error.is_some() && call.kind != CallKind::Shell {
            return;
        }
        for file in &call.files {
            self.changed_files.add(&project.relative(Path::new(&file.path)).to_string_lossy());
        }
    }

    /// For an agent that tells hooks of no failure, but notes each in its transcript.
    pub fn add_unreported(&mut self, failures: Vec<FailedCommand>) {
        let opened_at = self.opened_at;
        for failure in failures.iter().filter(|failure| Some(failure.at) >= opened_at) {
            let [command, output] =
                [&failure.command, &failure.output].map(|text| excerpt(text, ITEM_WIDTH));
            self.add_failure(&command, &output);
        }
    }

    fn add_failure(&mut self, call: &str, error: &str) {
        self.digest.failures.add(&format!("{} => {error}", cut(&one_line(call), ITEM_WIDTH / 2)));
    }

    /// Where the whole session stands.
    pub fn state(&self) -> Vec<String> {
        let goal = self.first_request.as_ref().map(|text| format!("Goal, as first asked: {text}"));
        let latest = self.latest_request.as_ref().map(|text| format!("Latest request: {text}"));
        [goal, latest, self.changed_files.section("Files changed")].into_iter().flatten().collect()
    }

    pub fn digest(&self) -> impl Iterator<Item = String> {
        let Digest { failures, external, corrections } = &self.digest;
        let lists = [
            (corrections, "The user's corrections"),
            (failures, "Failures"),
            (external, "External commands"),
        ];
        lists.into_iter().filter_map(|(list, title)| list.section(title))
    }
}

/// Distinct lines, each with how often it came and its place in the order of arrival.
#[derive(Default)]
struct Tally {
    lines: std::collections::HashMap<String, (usize, usize)>,
    added: usize,
}

impl Tally {
    fn add(&mut self, text: &str) {
        self.added += 1;
        let (times, last) =
            self.lines.entry(cut(&one_line(text), ITEM_WIDTH).into_owned()).or_default();
        (*times, *last) = (*times + 1, self.added);
    }

    /// The newest first, since the end of a section is what gets cut.
    fn section(&self, title: &str) -> Option<String> {
        let mut lines: Vec<_> = self.lines.iter().collect();
        lines.sort_by_key(|(_, (_, last))| std::cmp::Reverse(*last));
        let item = |(line, (times, _)): &(&String, &(usize, usize))| match times {
            1 => format!("\n- {line}"),
            _ => format!("\n- {line} ({times} times)"),
        };
        let items: String = lines.iter().take(LIST_LENGTH).map(item).collect();
        (!lines.is_empty()).then(|| format!("{title} ({}, newest first):{items}", lines.len()))
    }
}
