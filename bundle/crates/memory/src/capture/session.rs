//! Stores one session's messages, each once.
//!
//! A message's id comes from its record in the transcript, so reading it again, or reading a fork,
//! adds nothing. Where the transcript lags, the payload's text is stored under an id of its own,
//! and the record is barred when it turns up.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use hookwright_agents::transcript::{Cursor, Message, Reader, Record, Speaker};
use hookwright_base::text;
use hookwright_schemas::Host;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::spool::Entry;
use crate::item::{self, Id, Item, Kind};
use crate::store::{Known, Place, Store};

const MOST_PRINTS: usize = 32;

/// How far a session has been captured. It is committed with the messages.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub transcript: Option<PathBuf>,
    pub cursor: Cursor,
    /// The last spool entry dealt with.
    pub folded: Option<Timestamp>,
    /// The latest launch is off the record.
    pub off: bool,
    /// Read from the transcript in this turn.
    pub heard: Vec<Print>,
    /// Stored from a payload, and not in the transcript yet.
    pub awaited: Vec<Print>,
    last_reply: Option<Print>,
    /// The last turn ended without its reply in the payload, so it may yet reach the transcript.
    pub unconfirmed: bool,
    pub context: Context,
}

impl Progress {
    /// Whether the last turn has not wholly reached the transcript yet.
    pub fn awaits_transcript(&self) -> bool {
        self.transcript.is_some() && (self.unconfirmed || !self.awaited.is_empty())
    }
}

/// What the agent still sees.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    pub compacted_at: Option<Timestamp>,
    /// Its own messages from this position on.
    pub first_position: u32,
    /// The messages of the sessions it was forked from.
    pub inherited: Vec<Range<Place>>,
}

/// Recognises a message without holding its text.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Print(Speaker, usize, String);

impl Print {
    fn new(speaker: Speaker, text: &str) -> Self {
        Self(speaker, text.len(), text::digest(text))
    }

    /// A payload may hold all of a turn's replies as one text.
    fn ends(&self, reply: &str) -> bool {
        let split = reply.len().checked_sub(self.1).and_then(|at| reply.split_at_checked(at));
        split.is_some_and(|(_, end)| *self == Self::new(Speaker::Assistant, end))
    }
}

pub struct Session<'a> {
    store: &'a Store,
    host: Host,
    name: &'a str,
    number: u32,
    pub progress: Progress,
    /// The position after the last of its messages that was read.
    reached: Option<u32>,
    /// The last message that was read is barred.
    follows_barred: bool,
    pub added: usize,
}

impl<'a> Session<'a> {
    pub fn load(store: &'a Store, host: Host, name: &'a str) -> Result<Self> {
        let (number, progress) = (store.end_of(name)?.session(), store.progress(name)?);
        Ok(Self {
            store,
            host,
            name,
            number,
            progress,
            reached: None,
            follows_barred: false,
            added: 0,
        })
    }

    pub fn save(&self) -> Result<()> {
        self.store.set_progress(self.name, &self.progress)
    }

    /// Takes in the lines that start before `end`. Those `off` the record are barred.
    pub fn read(&mut self, reader: &mut Reader, end: u64, off: bool) -> Result<()> {
        while let Some(record) = reader.next_before(end)? {
            match record {
                Record::Message(message) => self.take(&message, reader.offset(), off)?,
                Record::Compacted(at) => self.compacted(at.filter(|at| *at <= Timestamp::now()))?,
                Record::Replayed | Record::Queue(_) | Record::Other => {}
            }
        }
        Ok(())
    }

    fn take(&mut self, message: &Message, offset: u64, off: bool) -> Result<()> {
        let key = message.key.clone().or(message.at.map(|at| at.to_string()));
        let key = key.unwrap_or_else(|| format!("{} {offset}", self.name));
        let recorded = message.wrapped.as_ref().unwrap_or(&message.text);
        let id = Id::of(&[Kind::from(message.speaker).into(), &key, recorded]);
        let known = self.store.known(&id)?;
        if known.is_none() && (off || self.was_passed_over(message)?) {
            return self.store.bar(&id);
        }
        self.follows_barred = matches!(known, Some(Known::Barred));
        let text = item::clean(&message.text);
        let print = Print::new(message.speaker, &text);
        match (known, self.progress.awaited.iter().position(|awaited| *awaited == print)) {
            (Some(Known::Stored(place)), _) => self.see(place),
            (Some(Known::Barred), _) => {}
            (None, Some(index)) => {
                self.progress.awaited.remove(index);
                self.reached = None;
                return self.store.bar(&id);
            }
            (None, None) => {
                self.add(id, message.speaker, text, message.at.unwrap_or_else(Timestamp::now))?;
            }
        }
        remember(&mut self.progress.heard, print);
        Ok(())
    }

    /// The first format knew nothing of what a person types in mid-turn, so it could not bar that
    /// along with a turn that was forgotten or off the record.
    fn was_passed_over(&self, message: &Message) -> Result<bool> {
        Ok(self.follows_barred
            && message.speaker == Speaker::User
            && message.at.is_some()
            && message.at < self.store.upgraded_at()?)
    }

    /// Ends a turn, storing from its payloads what the transcript has not delivered.
    pub fn settle(&mut self, prompt: Option<&Entry>, reply: Option<&Entry>) -> Result<()> {
        let heard = std::mem::take(&mut self.progress.heard);
        self.progress.unconfirmed =
            reply.map_or(self.progress.unconfirmed, |reply| reply.text.is_none());
        let unheard = |speaker, entry: &&Entry| {
            entry.text.as_ref().is_some_and(|text| !heard.contains(&Print::new(speaker, text)))
        };
        let lags = match reply.and_then(|reply| reply.text.as_deref()) {
            Some(text) => {
                let print = Print::new(Speaker::Assistant, text);
                let delivered =
                    heard.contains(&print) || heard.last().is_some_and(|last| last.ends(text));
                let same_again = self.progress.last_reply.replace(print.clone()) == Some(print);
                !(delivered || same_again && prompt.is_none() && heard.is_empty())
            }
            // With a transcript, an unanswered prompt that is not in it was refused by a hook.
            None => !self.progress.transcript.as_ref().is_some_and(|file| file.exists()),
        };
        for (speaker, entry) in [(Speaker::User, prompt), (Speaker::Assistant, reply)] {
            if let Some(Entry { text: Some(text), at, .. }) =
                entry.filter(|entry| lags && unheard(speaker, entry))
            {
                let id = Id::of(&[self.name, &at.to_string()]);
                if self.store.known(&id)?.is_none() {
                    self.add(id, speaker, text.clone(), *at)?;
                    remember(&mut self.progress.awaited, Print::new(speaker, text));
                }
            }
        }
        Ok(())
    }

    /// The agent has dropped all that was read so far.
    pub fn compacted(&mut self, at: Option<Timestamp>) -> Result<()> {
        let reached =
            self.reached.map_or_else(|| self.store.end_of(self.name).map(Place::position), Ok)?;
        let context = &mut self.progress.context;
        context.compacted_at = context.compacted_at.max(at);
        context.first_position = context.first_position.max(reached);
        context.inherited.clear();
        Ok(())
    }

    fn add(&mut self, id: Id, speaker: Speaker, text: String, at: Timestamp) -> Result<()> {
        let (session, agent) = (Some(self.name.to_owned()), Some(self.host.to_string()));
        let item = Item {
            id,
            kind: speaker.into(),
            text,
            at,
            session,
            agent,
            author: None,
            importance: None,
        };
        self.added += 1;
        self.store.add(&item).map(|place| self.see(place))
    }

    fn see(&mut self, place: Place) {
        let inherited = &mut self.progress.context.inherited;
        match inherited.last_mut() {
            _ if place.session() == self.number => self.reached = Some(place.position() + 1),
            Some(run) if (run.start..=run.end).contains(&place) => {
                run.end = run.end.max(place.next());
            }
            _ => inherited.push(place..place.next()),
        }
    }
}

fn remember(prints: &mut Vec<Print>, print: Print) {
    if prints.len() == MOST_PRINTS {
        prints.remove(0);
    }
    prints.push(print);
}
