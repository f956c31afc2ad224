//! Finds the earlier messages that bear on a prompt, and quotes them to the model.

mod dates;
pub mod excerpt;
pub mod query;
pub mod rank;
pub mod record;
mod scores;

use std::collections::HashSet;
use std::ops::Range;

use anyhow::Result;

use self::query::Query;
use self::rank::{Link, Parts, Ranked};
use super::Settings;
use super::capture::Context;
use super::item::{Id, Item, Kind};
use super::remote::{Asked, Target};
use super::store::{Caller, Filter, Known, Place, Store};

pub use scores::NEIGHBOURS;

/// An excerpt that scores under this share of the best one is not worth its tokens.
const LEAST_SHARE: f32 = 0.5;
/// A longer reply is more than "Done."
const PLEASANTRY_BYTES: usize = 100;

pub struct Hit {
    pub item: Item,
    /// `None` for one that a remote found.
    pub parts: Option<Parts>,
}

/// The best `limit` items of a store.
pub fn search(store: &Store, query: &Query, limit: usize) -> Result<Vec<(Item, Parts)>> {
    store.read(|| {
        let mut found = Vec::new();
        for Ranked { place, parts, .. } in rank::rank(store, query, &[], limit)? {
            found.extend(store.items(Filter::At(place))?.pop().map(|item| (item, parts)));
        }
        Ok(found)
    })
}

pub fn hits(
    store: &Store,
    (prompt, query): (&str, &Query),
    seen: &Seen,
    settings: &Settings,
    remote: Option<&Target>,
) -> Result<Vec<Hit>> {
    if settings.excerpts == 0 || query.substance() < settings.least_words {
        return Ok(Vec::new());
    }
    let asked = remote.and_then(|remote| remote.ask(Some(prompt), settings.excerpts));
    let local = local_hits(store, query, prompt, &seen.places(store)?, settings)?;
    let mut remote = Vec::new();
    for item in asked.map(Asked::answer).unwrap_or_default() {
        if !seen.holds(&item) && !matches!(store.known(&item.id)?, Some(Known::Barred)) {
            remote.push(Hit { item, parts: None });
        }
    }
    Ok(interleaved(local, remote, settings.excerpts))
}

/// What the agent has in its context.
pub struct Seen<'a> {
    pub session: &'a str,
    pub context: Context,
    pub shown: HashSet<Id>,
}

impl Seen<'_> {
    fn places(&self, store: &Store) -> Result<Vec<Range<Place>>> {
        let mut places = self.context.inherited.clone();
        let own = |end: Place| Place::new(end.session(), self.context.first_position)..end;
        places.extend(store.next_place(self.session)?.map(own));
        for id in &self.shown {
            if let Some(Known::Stored(place)) = store.known(id)? {
                places.push(place..Place(place.0 + 1));
            }
        }
        Ok(places)
    }

    fn holds(&self, item: &Item) -> bool {
        let is_own = item.session.as_deref() == Some(self.session);
        self.shown.contains(&item.id) || is_own && Some(item.at) > self.context.compacted_at
    }
}

/// Nothing, unless one of the best clears the floor.
fn local_hits(
    store: &Store,
    query: &Query,
    prompt: &str,
    skipped: &[Range<Place>],
    settings: &Settings,
) -> Result<Vec<Hit>> {
    let ranked = rank::rank(store, query, skipped, rank::CANDIDATES)?;
    let least = ranked.first().map_or(0.0, |best| best.parts.score() * LEAST_SHARE);
    let (mut hits, mut evidence) = (Vec::<Hit>::new(), f32::MIN);
    for ranked in ranked.iter().take_while(|ranked| ranked.parts.score() >= least) {
        if hits.len() == settings.excerpts {
            break;
        }
        let Some(item) = store.items(Filter::At(ranked.place))?.pop() else { continue };
        // The same prompt from another day tells the model nothing, but vouches for its answer.
        evidence = evidence.max(ranked.parts.evidence);
        if is_worth_quoting(&item, ranked.link)
            && item.text != prompt.trim()
            && hits.iter().all(|it| it.item.text != item.text)
        {
            hits.push(Hit { item, parts: Some(ranked.parts) });
        }
    }
    Ok(if f64::from(evidence) >= settings.floor { hits } else { Vec::new() })
}

/// A message that has none of the prompt's words must answer one that has, and say something.
fn is_worth_quoting(item: &Item, link: Link) -> bool {
    match link {
        Link::OwnWords => true,
        Link::Follows { question } => {
            let says_something =
                || item.text.len() > PLEASANTRY_BYTES || Query::new(&item.text).substance() > 0;
            question || item.kind == Kind::Assistant && says_something()
        }
        Link::Nearness => false,
    }
}

/// Takes from each in turn, since the scores of two searches cannot be compared.
fn interleaved(local: Vec<Hit>, remote: Vec<Hit>, limit: usize) -> Vec<Hit> {
    let mut all: Vec<_> =
        local.into_iter().enumerate().chain(remote.into_iter().enumerate()).collect();
    all.sort_by_key(|(rank, _)| *rank);
    let mut hits: Vec<Hit> = Vec::new();
    for (_, hit) in all {
        if hits.len() < limit && hits.iter().all(|it| it.item.text != hit.item.text) {
            hits.push(hit);
        }
    }
    hits
}
