//! Decides which earlier messages a prompt gets, if any. Most prompts need none, and an excerpt
//! that does not help costs tokens and may mislead.

mod dates;
pub mod intent;
pub mod passage;
pub mod query;
pub mod rank;
pub mod record;
mod resume;
mod reversal;
mod scores;

use std::collections::HashSet;
use std::ops::Range;

use anyhow::Result;

use self::intent::Intent;
use self::passage::Matches;
use self::query::Query;
use self::rank::{Found, Ranking};
use crate::Settings;
use crate::capture::Context;
use crate::item::{Id, Item, Kind};
use crate::remote::{Asked, Target};
use crate::store::{Known, Place, Store};
use crate::words::Vocabulary;

/// One of this many best messages must reach the floor.
const JUDGED: usize = 3;
/// An excerpt that scores under this share of the best one is not worth its tokens.
const LEAST_SHARE: f32 = 0.5;
/// Nor is one whose own evidence is under this share of the floor.
const LEAST_OF_THE_FLOOR: f32 = 0.5;
/// A shorter message in mid-turn only says what the agent is about to do.
const NARRATION_BYTES: usize = 200;
/// A longer reply is more than "Done."
const PLEASANTRY_BYTES: usize = 100;

/// Part of a message, chosen for a prompt.
pub struct Excerpt {
    pub item: Item,
    /// The bytes of its text to quote.
    pub part: Range<usize>,
    /// `None` for one that this store did not rank.
    pub score: Option<f32>,
    pub reason: Reason,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    /// It matches the prompt, or answers a message that does.
    Match,
    /// It came after the best match, and seems to take it back.
    Reversal,
    LastSession,
}

/// What the agent has in its context.
pub struct InContext<'a> {
    pub session: &'a str,
    pub context: Context,
    pub injected: HashSet<Id>,
}

impl InContext<'_> {
    fn own_places(&self, store: &Store) -> Result<Option<Range<Place>>> {
        let end = store.next_place(self.session)?;
        Ok(end.map(|end| Place::new(end.session(), self.context.first_position)..end))
    }

    /// How many messages the session has had, also before any compaction.
    fn own_messages(&self, store: &Store) -> Result<u32> {
        Ok(store.next_place(self.session)?.map_or(0, Place::position))
    }

    fn places(&self, store: &Store) -> Result<Vec<Range<Place>>> {
        let mut places = self.context.inherited.clone();
        places.extend(self.own_places(store)?);
        for id in &self.injected {
            if let Some(Known::Stored(place)) = store.known(id)? {
                places.push(place..place.next());
            }
        }
        Ok(places)
    }

    fn holds(&self, item: &Item) -> bool {
        let is_own = item.session.as_deref() == Some(self.session);
        self.injected.contains(&item.id) || is_own && Some(item.at) > self.context.compacted_at
    }
}

/// The excerpts for a prompt that a person typed, best first.
pub fn for_prompt(
    store: &Store,
    prompt: &str,
    seen: &InContext,
    settings: &Settings,
    remote: Option<&Target>,
) -> Result<Vec<Excerpt>> {
    if settings.excerpts == 0 {
        return Ok(Vec::new());
    }
    let query = Query::new(prompt);
    if let Some(mut excerpts) = resume::excerpts(store, prompt, &query, seen)? {
        excerpts.drain(..excerpts.len().saturating_sub(settings.excerpts));
        return Ok(excerpts);
    }
    if query.substance() < settings.least_words || f64::from(query.intent.factor()) < settings.floor
    {
        return Ok(Vec::new());
    }
    let asked = remote.and_then(|remote| remote.ask(Some(prompt), settings.excerpts));
    let local = Choice { store, prompt, query: &query, seen, settings }.make()?;
    let mut shared = Vec::new();
    for item in asked.map(Asked::answer).unwrap_or_default() {
        if !seen.holds(&item) && !matches!(store.known(&item.id)?, Some(Known::Barred)) {
            let matches = Matches::find(&item.text, &query, &Vocabulary::default());
            let part = matches.excerpt(&item.text, &vec![1.0; query.words.len()]);
            shared.push(Excerpt { item, part, score: None, reason: Reason::Match });
        }
    }
    Ok(interleaved(local, shared, settings.excerpts))
}

/// The choice of excerpts from the local store.
struct Choice<'a> {
    store: &'a Store,
    prompt: &'a str,
    query: &'a Query,
    seen: &'a InContext<'a>,
    settings: &'a Settings,
}

impl Choice<'_> {
    /// Nothing, unless one of the best clears the floor.
    fn make(&self) -> Result<Vec<Excerpt>> {
        let (limit, floor) = (self.settings.excerpts, self.settings.floor as f32);
        let mut ranking = rank::rank(
            self.store,
            self.query,
            &self.seen.places(self.store)?,
            limit.max(rank::READ),
        )?;
        // A task that was given in the same words before is a routine, and how it went then misleads.
        if matches!(self.query.intent, Intent::Statement | Intent::FollowUp)
            && ranking.found.iter().any(|found| self.is_the_prompt(&found.item))
        {
            return Ok(Vec::new());
        }
        ranking.found.retain(|found| !is_narration(found, &ranking.layout));
        if !ranking.found.iter().take(JUDGED).any(|found| found.parts.evidence >= floor) {
            return Ok(Vec::new());
        }

        let least_score = LEAST_SHARE * ranking.found[0].parts.score();
        let matching = ranking.found.iter().filter(|found| {
            found.parts.score() >= least_score && found.parts.evidence >= LEAST_OF_THE_FLOOR * floor
        });
        let (mut chosen, mut answers) = (Vec::new(), Vec::new());
        for found in matching {
            if chosen.len() == limit {
                break;
            }
            let answer = self.answer_to(found, &ranking)?;
            // The same question from another day tells the model nothing, but its answer does.
            if self.is_the_prompt(&found.item) {
                add_if_new(&mut chosen, answer, limit);
                continue;
            }
            let part = found.matches.excerpt(&found.item.text, &ranking.weights);
            let score = Some(found.parts.score());
            add_if_new(
                &mut chosen,
                [Excerpt { item: found.item.clone(), part, score, reason: Reason::Match }],
                limit,
            );
            answers.extend(answer);
        }
        add_if_new(&mut chosen, answers, limit);
        self.add_reversal(&mut chosen, &ranking)?;
        Ok(chosen)
    }

    fn is_the_prompt(&self, item: &Item) -> bool {
        item.kind == Kind::User && item.text == self.prompt
    }

    /// The final reply to a prompt, or what the person said to a reply that ends as a question.
    /// An answer often has none of its question's words.
    fn answer_to(&self, found: &Found, ranking: &Ranking) -> Result<Option<Excerpt>> {
        let is_question = found.item.text.ends_with(['?', '？']);
        let place = match found.item.kind {
            Kind::User => ranking.layout.final_reply_after(found.place),
            Kind::Assistant if is_question => Some(found.place.next()),
            _ => None,
        };
        let Some(item) = place.map(|place| self.store.item_at(place)).transpose()?.flatten() else {
            return Ok(None);
        };
        let says_something = is_question
            || item.text.len() > PLEASANTRY_BYTES
            || Query::new(&item.text).substance() > 0;
        if !says_something || self.seen.holds(&item) {
            return Ok(None);
        }
        let part = Matches::find(&item.text, self.query, &Vocabulary::default())
            .excerpt(&item.text, &ranking.weights);
        Ok(Some(Excerpt { item, part, score: None, reason: Reason::Match }))
    }

    /// If the best excerpt was taken back later, the message that did so takes the last place.
    fn add_reversal(&self, chosen: &mut Vec<Excerpt>, ranking: &Ranking) -> Result<()> {
        let Some(best) = chosen.first() else { return Ok(()) };
        let Some(reversal) = reversal::of(self.store, best, self.query, ranking, self.seen)? else {
            return Ok(());
        };
        if let Some(same) = chosen.iter_mut().find(|excerpt| excerpt.item.id == reversal.item.id) {
            same.reason = Reason::Reversal;
        } else {
            chosen.truncate(self.settings.excerpts - 1);
            chosen.push(reversal);
        }
        Ok(())
    }
}

fn is_narration(found: &Found, layout: &crate::index::Layout) -> bool {
    found.item.kind == Kind::Assistant
        && found.item.text.len() < NARRATION_BYTES
        && layout.slot(found.place).is_some_and(|slot| !layout.is_final_reply(slot))
}

/// Adds, up to the limit, those that do not quote the same as one that is there.
fn add_if_new(chosen: &mut Vec<Excerpt>, more: impl IntoIterator<Item = Excerpt>, limit: usize) {
    for excerpt in more {
        let is_there = chosen
            .iter()
            .any(|other| other.item.id == excerpt.item.id || other.text() == excerpt.text());
        if chosen.len() < limit && !is_there {
            chosen.push(excerpt);
        }
    }
}

/// Takes from each in turn, since the scores of two searches cannot be compared.
fn interleaved(local: Vec<Excerpt>, shared: Vec<Excerpt>, limit: usize) -> Vec<Excerpt> {
    let mut all: Vec<_> =
        local.into_iter().enumerate().chain(shared.into_iter().enumerate()).collect();
    all.sort_by_key(|(rank, _)| *rank);
    let mut chosen = Vec::new();
    add_if_new(&mut chosen, all.into_iter().map(|(_, excerpt)| excerpt), limit);
    chosen
}

impl Excerpt {
    fn text(&self) -> &str {
        &self.item.text[self.part.clone()]
    }
}
