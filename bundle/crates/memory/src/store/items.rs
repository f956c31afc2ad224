//! Items in the store. Whatever changes them runs inside [`Store::write`].

use std::ops::ControlFlow;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::upkeep::Traces;
use super::{Store, damaged};
use crate::item::{Id, Item};

const SELECT: &str =
    "SELECT id, kind, text, at, session, agent, author, importance, number, place FROM items";
/// By the index of places, since the sessions' names have none in this table.
const IN_SESSION: &str = "session = ?1 AND place \
    BETWEEN (SELECT number << 32 FROM sessions WHERE name = ?1) \
    AND (SELECT number << 32 | length FROM sessions WHERE name = ?1) ORDER BY place";

/// A session's number and a position in it, so that neighbours in a conversation differ by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place(pub i64);

impl Place {
    pub fn new(session: u32, position: u32) -> Self {
        Self(i64::from(session) << 32 | i64::from(position))
    }

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    pub fn session(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn position(self) -> u32 {
        self.0 as u32
    }
}

#[derive(Clone, Copy)]
pub enum Known {
    Stored(Place),
    Barred,
}

/// Which items to visit.
#[derive(Clone, Copy)]
pub enum Filter<'a> {
    /// Those stored after the one with this number.
    After(i64),
    Facts,
    At(Place),
    IdStartingWith(&'a str),
    Session(&'a str),
    MessagesBefore(Timestamp),
}

pub struct Stored {
    pub item: Item,
    pub number: i64,
    pub place: Place,
}

impl Store {
    pub fn known(&self, id: &Id) -> Result<Option<Known>> {
        let sql =
            "SELECT place FROM items WHERE id = ?1 UNION ALL SELECT NULL FROM barred WHERE id = ?1";
        let found = self.value::<Option<i64>>(sql, [id.as_str()])?;
        Ok(found.map(|place| place.map_or(Known::Barred, |place| Known::Stored(Place(place)))))
    }

    /// Stores and indexes an item that is not [known](Self::known), as the last of its session.
    pub fn add(&self, item: &Item) -> Result<Place> {
        // A fact has no neighbours, so it is a session by itself.
        let session = item.session.as_deref().unwrap_or(item.id.as_str());
        let place = self.end_of(session)?;
        self.run("UPDATE sessions SET length = length + 1 WHERE number = ?", [place.session()])?;
        let Item { id, kind, text, at, session, agent, author, importance } = item;
        let (kind, at) = (<&str>::from(kind), at.as_millisecond());
        self.run(
            "INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![id.as_str(), place.0, kind, at, session, agent, author, importance, text],
        )?;
        self.index(place, item)?;
        Ok(place)
    }

    /// Says whether it was stored.
    pub fn add_if_new(&self, item: &Item) -> Result<bool> {
        if item.text.is_empty() || self.known(&item.id)?.is_some() {
            return Ok(false);
        }
        self.add(item)?;
        Ok(true)
    }

    /// Adds the items of another store that are new here, and says how many those were. What the
    /// other has forgotten or kept off the record stays out of this one too.
    pub fn take_in(&self, other: &Self) -> Result<usize> {
        let added = self.write(|| {
            let mut added = 0;
            other.each_row("SELECT id FROM barred", [], |row| {
                let id = row.get::<_, String>(0)?.try_into()?;
                if self.known(&id)?.is_none() { self.bar(&id) } else { Ok(()) }
            })?;
            other.visit(Filter::After(0), |stored| {
                added += usize::from(self.add_if_new(&stored.item.cleaned())?);
                Ok(ControlFlow::Continue(()))
            })?;
            Ok(added)
        })?;
        self.tidy()?;
        Ok(added)
    }

    /// Keeps an id out of the store for good.
    pub fn bar(&self, id: &Id) -> Result<()> {
        self.run("INSERT OR IGNORE INTO barred VALUES (?)", [id.as_str()])
    }

    /// Removes an item and bars its id.
    pub fn remove(&self, id: &Id) -> Result<()> {
        self.delete(std::slice::from_ref(id))?;
        self.bar(id)
    }

    /// Overwrites items and takes them out of the index. The next [`Self::tidy`] clears the log.
    pub fn delete(&self, ids: &[Id]) -> Result<()> {
        /// Past this share of the store, making the index anew is quicker than mending it.
        const SHARE_TO_REBUILD: usize = 5;
        const BATCH: usize = 5000;
        let ever_stored =
            self.value::<u32>("SELECT coalesce(max(number), 0) FROM items", [])?.unwrap_or(0);
        let rebuilds = ids.len() > BATCH && ids.len() * SHARE_TO_REBUILD > ever_stored as usize;
        self.db.pragma_update(None, "secure_delete", !rebuilds)?;
        for batch in ids.chunks(BATCH) {
            let mut deleted = Vec::new();
            for id in batch {
                self.each_row(
                    "DELETE FROM items WHERE id = ? RETURNING place, text",
                    [id.as_str()],
                    |row| {
                        deleted.push((Place(row.get(0)?), row.get(1)?));
                        Ok(())
                    },
                )?;
            }
            for (place, _) in &deleted {
                self.run("DELETE FROM vectors WHERE place = ?", [place.0])?;
            }
            if !deleted.is_empty() {
                self.note_deletion(if rebuilds { Traces::InFreePages } else { Traces::InTheLog })?;
                if !rebuilds {
                    self.unindex(&deleted)?;
                }
            }
        }
        if rebuilds { self.rebuild_index() } else { Ok(()) }
    }

    /// Visits items in the order they were stored, until `visit` has had enough.
    pub fn visit(
        &self,
        filter: Filter,
        mut visit: impl FnMut(Stored) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        use rusqlite::types::Value::{Integer, Text};
        let (condition, value) = match filter {
            Filter::After(number) => ("number > ? ORDER BY number", Integer(number)),
            Filter::Facts => ("importance > ? ORDER BY +number", Integer(0)),
            Filter::At(place) => ("place = ?", Integer(place.0)),
            Filter::IdStartingWith(start) => ("id BETWEEN ?1 AND ?1 || 'g'", Text(start.into())),
            Filter::Session(name) => (IN_SESSION, Text(name.into())),
            Filter::MessagesBefore(time) => {
                ("at < ? AND importance IS NULL ORDER BY number", Integer(time.as_millisecond()))
            }
        };
        let mut statement = self.db.prepare_cached(&format!("{SELECT} WHERE {condition}"))?;
        let mut rows = statement.query([value])?;
        while let Some(row) = rows.next()? {
            if visit(stored(row).map_err(|_| damaged())?)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    pub fn items(&self, filter: Filter) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        self.visit(filter, |stored| {
            items.push(stored.item);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(items)
    }

    pub fn item_at(&self, place: Place) -> Result<Option<Item>> {
        Ok(self.items(Filter::At(place))?.pop())
    }

    pub fn has_messages(&self) -> Result<bool> {
        Ok(self
            .value::<i64>("SELECT number FROM items WHERE importance IS NULL LIMIT 1", [])?
            .is_some())
    }

    /// How many messages there are, and how many facts.
    pub fn count(&self) -> Result<(usize, usize)> {
        let count = |sql| Ok::<_, anyhow::Error>(self.value::<u32>(sql, [])?.unwrap_or(0) as usize);
        let facts = count("SELECT count(*) FROM items WHERE importance > 0")?;
        Ok((count("SELECT count(*) FROM items")?.saturating_sub(facts), facts))
    }
}

fn stored(row: &Row) -> Result<Stored> {
    let item = Item {
        id: row.get::<_, String>(0)?.try_into()?,
        kind: row.get_ref(1)?.as_str()?.parse()?,
        text: row.get(2)?,
        at: Timestamp::from_millisecond(row.get(3)?)?,
        session: row.get(4)?,
        agent: row.get(5)?,
        author: row.get(6)?,
        importance: row.get(7)?,
    };
    Ok(Stored { item, number: row.get(8)?, place: Place(row.get(9)?) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::item::Kind;
    use crate::store::testing::{message, with_store};

    #[test]
    fn a_store_takes_in_what_is_new_and_what_is_barred() {
        let items: Vec<_> = (0..3).map(|number| message("s", number, Kind::User, "text")).collect();
        with_store(|own| {
            own.add(&items[0])?;
            let added = with_store(|other| {
                other.add(&items[0])?;
                other.add(&items[1])?;
                other.bar(&items[2].id)?;
                own.take_in(other)
            });
            assert!(added == 1 && !own.add_if_new(&items[2])?);
            assert_eq!(own.items(Filter::Session("s"))?, items[..2]);
            Ok(())
        });
    }

    #[test]
    fn deleting_most_of_a_store_leaves_the_rest_indexed() {
        let items: Vec<_> =
            (0..5100).map(|number| message("s", number, Kind::User, "walrus")).collect();
        with_store(|store| {
            store.write(|| items.iter().map(|item| store.add(item)).collect::<Result<Vec<_>>>())?;
            let ids: Vec<_> = items[40..].iter().map(|item| item.id.clone()).collect();
            store.write(|| store.delete(&ids))?;
            store.tidy()?;
            assert_eq!(store.frequency(crate::words::Term::of("walrus").unwrap())?, 40);
            assert!(!store.has_traces()?);
            Ok(())
        });
    }
}
