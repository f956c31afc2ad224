//! Answers "where did we leave off?", which names nothing to search for.

use anyhow::Result;

use super::passage::{self, LIMIT};
use super::query::{Query, Role};
use super::{Excerpt, InContext, Reason, rank};
use crate::item::{Item, Kind};
use crate::store::{Filter, Store};
use crate::wording::Wording;

/// A longer prompt that holds one of the phrases is about something else.
const LONGEST_PROMPT: usize = 120;
/// In a session that is under way, these mean that session itself.
#[rustfmt::skip]
const PICKING_UP: &[&str] = &[
    "leave off", "left off", "leave things", "left things", "where were we", "where was i",
    "where did we stop", "where we stopped", "where did we get to", "what were we doing",
    "what was i doing", "were we working on", "was i working on", "catch me up",
];
#[rustfmt::skip]
const NAMING_THE_LAST: &[&str] = &[
    "do last session", "do last time", "do in the last session", "do in the previous session",
    "work on last", "working on last", "happened last session", "happened in the last session",
    "recap the last session", "summarize the last session", "summarise the last session",
];
/// With this many messages in its context, a session is under way.
const UNDER_WAY: u32 = 4;
/// The words of those phrases, which name no subject here.
#[rustfmt::skip]
const OF_THE_PHRASES: &[&str] = &[
    "leave", "left", "catch", "session", "previous", "recap", "yesterday", "today", "morning",
    "night", "week", "project", "repo", "back", "claude", "codex", "gemini", "copilot",
];

/// The first and the last request of the session that a prompt asks about, and its final reply.
/// `None` if it asks no such thing.
pub fn excerpts(
    store: &Store,
    prompt: &str,
    query: &Query,
    seen: &InContext,
) -> Result<Option<Vec<Excerpt>>> {
    if prompt.len() > LONGEST_PROMPT {
        return Ok(None);
    }
    let wording = Wording::of(prompt);
    let is_asked = wording.has_any(NAMING_THE_LAST)
        || wording.has_any(PICKING_UP) && seen.own_messages(store)? < UNDER_WAY;
    if !is_asked {
        return Ok(None);
    }
    let Some(session) = meant_session(store, query, seen)? else { return Ok(None) };
    let messages = store.items(Filter::Session(&session))?;
    let mut requests = messages.iter().filter(|item| item.kind == Kind::User);
    let (first, last) = (requests.next(), requests.next_back());
    let reply = messages.iter().rfind(|item| item.kind == Kind::Assistant);
    let unseen = [first, last, reply].into_iter().flatten().filter(|item| !seen.holds(item));
    Ok(Some(unseen.map(excerpt).collect()))
}

/// The latest other session or, if the prompt names a subject, the latest that is about it.
fn meant_session(store: &Store, query: &Query, seen: &InContext) -> Result<Option<String>> {
    let subjects =
        query.words.iter().filter(|word| word.role == Role::Subject).map(|word| word.text.as_str());
    let subjects: Vec<_> = subjects.filter(|word| !OF_THE_PHRASES.contains(word)).collect();
    if subjects.is_empty() {
        return store.latest_session_but(seen.session);
    }
    let subject = Query::new(&subjects.join(" "));
    let mut found = rank::rank(store, &subject, &seen.places(store)?, rank::READ)?.found;
    let strongest = found.iter().map(|found| found.parts.evidence).fold(0.0, f32::max);
    found.retain(|found| found.parts.evidence >= strongest && found.item.session.is_some());
    Ok(found.into_iter().max_by_key(|found| found.item.at).and_then(|found| found.item.session))
}

/// A request says what it wants at its start, and a reply says what is left to do at its end.
fn excerpt(item: &Item) -> Excerpt {
    let text = &item.text;
    let part = match item.kind {
        Kind::Assistant => {
            passage::word_end(text, text.len().saturating_sub(2 * LIMIT))..text.len()
        }
        _ => 0..passage::word_end(text, LIMIT),
    };
    Excerpt { item: item.clone(), part, score: None, reason: Reason::LastSession }
}
