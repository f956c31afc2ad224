//! An agent's own record of a session. It is read as JSON Lines.

mod content;
mod queue;
mod reader;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_schemas::Host;
use jiff::Timestamp;

pub(super) use content::Content;
pub use queue::Queueing;
pub use reader::{Cursor, Damage, Reader};

use crate::event::own_words;

/// How much of each end of a transcript is searched for one fact, so that its size does not matter.
const WINDOW: u64 = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    User,
    Assistant,
}

/// What a person typed or the main agent replied, without tool traffic or injected text.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub speaker: Speaker,
    pub text: String,
    /// The text with the wrappers that tools had put around it, if there were any. A stored
    /// message is known by this, so that it keeps its id when more wrappers are recognised.
    pub wrapped: Option<String>,
    pub at: Option<Timestamp>,
    /// The agent's name for the record, which its copy in a forked transcript keeps.
    pub key: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    Message(Message),
    /// The agent no longer sees what came before.
    Compacted(Option<Timestamp>),
    /// The agent was writing its history out again, so the prompt just before is no new one.
    Replayed,
    /// Something happened to what was typed in mid-turn. A [`Reader`] gives that out as messages.
    Queue(Queueing),
    /// A step in the conversation that holds nothing to remember.
    Other,
}

/// Whose transcript a file is.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub session: String,
    pub folder: Option<PathBuf>,
    pub of_subagent: bool,
}

#[derive(Debug, PartialEq)]
pub struct FailedCommand {
    pub command: String,
    pub output: String,
    pub at: Timestamp,
}

pub trait Transcripts {
    /// Where in its own folder the agent keeps its transcripts.
    fn transcript_folder(&self) -> Option<&'static str>;

    /// For an agent that keeps its sessions in a database, writes each into `folder` as a transcript.
    fn write_out_sessions(&self, _folder: &Path) -> Result<()> {
        Ok(())
    }

    /// `None` unless this agent wrote the line, and it names the session.
    fn origin(&self, transcript: &Path, line: &[u8]) -> Option<Origin>;

    fn records(&self, line: &[u8]) -> serde_json::Result<Vec<Record>>;

    /// Whether a subagent's transcript has a session name of its own, and not its parent's.
    fn names_subagents_apart(&self) -> bool {
        false
    }

    /// For a session that began as a copy of another, the name of that one.
    fn forked_from(&self, _transcript: &Path) -> Result<Option<String>> {
        Ok(None)
    }

    /// The folders besides the project that the session was started with.
    fn added_directories(&self, _transcript: &Path) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    /// The latest shell commands that failed, oldest first, for an agent whose events do not say so.
    fn failed_commands(&self, _transcript: &Path) -> Result<Vec<FailedCommand>> {
        Ok(Vec::new())
    }

    /// Whether the prompt that hooks are being told of is the reason with which one refused a stop.
    /// It may wait a moment for the transcript.
    fn is_from_a_hook(&self, _transcript: &Path, _prompt: &str) -> Result<bool> {
        Ok(false)
    }

    /// At a turn's end, waits a moment for an agent that writes its transcript late.
    fn await_turn(&self, _transcript: &Path) -> Result<()> {
        Ok(())
    }

    /// The reply to the latest prompt, for an agent whose payload lacks it.
    fn last_reply(&self, transcript: &Path) -> Result<Option<String>> {
        self.await_turn(transcript)?;
        let tail = reader::window(transcript, reader::End::Last)?;
        let lines = tail.rsplit(|byte| *byte == b'\n');
        let mut records = lines.flat_map(|line| self.records(line).unwrap_or_default());
        let last = records.find_map(|record| match record {
            Record::Message(message) => Some(message),
            _ => None,
        });
        Ok(last.filter(|last| last.speaker == Speaker::Assistant).map(|last| last.text))
    }
}

/// The agent that wrote a file, and for which session; `None` if it is no transcript.
pub fn identify(transcript: &Path) -> Result<Option<(Host, Origin)>> {
    let mut lines = reader::Lines::open(transcript)?;
    while let Some(line) = lines.next()? {
        // Claude Code comes last, since the lines of an agent that imitates it would pass for its own.
        let mut hosts = Host::ALL.iter().rev();
        let found =
            hosts.find_map(|host| Some((*host, super::agent(*host).origin(transcript, line)?)));
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// The records at the start of a transcript, and then those of its last few context windows.
pub fn both_ends(host: Host, transcript: &Path) -> Result<Vec<Record>> {
    let Some(mut reader) = Reader::open(host, transcript, &Cursor::default())? else {
        return Ok(Vec::new());
    };
    let mut records = Vec::new();
    for end in [WINDOW, u64::MAX] {
        while let Some(record) = reader.next_before(end)? {
            records.push(record);
        }
        reader.skip_to_last(4 * WINDOW)?;
    }
    Ok(records)
}

/// What `parse` makes of the first line.
pub(super) fn first<T>(transcript: &Path, parse: impl Fn(&[u8]) -> Option<T>) -> Result<Option<T>> {
    Ok(reader::Lines::open(transcript)?.next()?.and_then(parse))
}

/// The last line that holds `needle` and that `parse` accepts, from either end of the file.
pub(super) fn latest<T>(
    transcript: &Path,
    needle: &str,
    parse: impl Fn(&[u8]) -> Option<T>,
) -> Result<Option<T>> {
    for end in [reader::End::Last, reader::End::First] {
        let bytes = reader::window(transcript, end)?;
        if let Some(found) = lines_with(&bytes, needle).rev().find_map(&parse) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// Every line near the end of the file that holds `needle` and that `parse` accepts.
pub(super) fn recent<T>(
    transcript: &Path,
    needle: &str,
    parse: impl Fn(&[u8]) -> Option<T>,
) -> Result<Vec<T>> {
    let bytes = reader::window(transcript, reader::End::Last)?;
    Ok(lines_with(&bytes, needle).filter_map(parse).collect())
}

/// The line as a whole value, if it holds `needle`. Few lines are worth copying their tool results.
pub(super) fn parsed_if_it_holds(line: &[u8], needle: &str) -> Option<serde_json::Value> {
    memchr::memmem::find(line, needle.as_bytes())?;
    hookwright_base::json::parse(line).ok()
}

fn lines_with<'a>(bytes: &'a [u8], needle: &'a str) -> impl DoubleEndedIterator<Item = &'a [u8]> {
    let needle = memchr::memmem::Finder::new(needle);
    bytes.split(|byte| *byte == b'\n').filter(move |line| needle.find(line).is_some())
}

impl Record {
    /// A message, unless it is blank.
    pub(super) fn said(
        speaker: Speaker,
        text: &str,
        at: Option<&str>,
        key: Option<String>,
    ) -> Self {
        let recorded = text.trim();
        let text = if speaker == Speaker::User { own_words(recorded) } else { recorded.into() };
        if text.is_empty() {
            return Self::Other;
        }
        let wrapped = (text != recorded).then(|| recorded.to_owned());
        Self::Message(Message { speaker, text: text.into_owned(), wrapped, at: time(at), key })
    }

    /// What a person chose in an agent's question tool, as one message with a line for each answer.
    pub(super) fn answered(
        answers: &[(&str, String)],
        at: Option<&str>,
        key: Option<String>,
    ) -> Self {
        let given = answers.iter().filter(|(_, answer)| !answer.trim().is_empty());
        let lines: Vec<_> =
            given.map(|(question, answer)| format!("{question} → {answer}")).collect();
        Self::said(Speaker::User, &lines.join("\n"), at, key)
    }

    pub(super) fn compacted(at: Option<&str>) -> Self {
        Self::Compacted(time(at))
    }
}

fn time(text: Option<&str>) -> Option<Timestamp> {
    text?.parse().ok()
}
