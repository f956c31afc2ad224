//! Items and sessions in the store. Whatever changes them runs inside [`Store::write`].

use std::ops::ControlFlow;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Row, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Store, damaged};
use crate::item::{Id, Item};

const SELECT: &str =
    "SELECT id, kind, text, at, session, agent, author, importance, number, place FROM items";

/// A session's number and a position in it, so that neighbours in a conversation differ by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place(pub i64);

impl Place {
    pub fn new(session: u32, position: u32) -> Self {
        Self(i64::from(session) << 32 | i64::from(position))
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
        Ok(self.known(&item.id)?.is_none() && self.add(item).map(|_| true)?)
    }

    /// Keeps an id out of the store for good.
    pub fn bar(&self, id: &Id) -> Result<()> {
        self.run("INSERT OR IGNORE INTO barred VALUES (?)", [id.as_str()])
    }

    /// Removes and bars an item. Its traces go with the next [`Self::tidy`].
    pub fn remove(&self, id: &Id) -> Result<()> {
        self.run(
            "DELETE FROM vectors WHERE place = (SELECT place FROM items WHERE id = ?)",
            [id.as_str()],
        )?;
        self.run("DELETE FROM items WHERE id = ?", [id.as_str()])?;
        if self.db.changes() > 0 {
            self.set_cell(super::upkeep::HAS_TRACES, &true)?;
        }
        self.bar(id)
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
            Filter::Session(name) => ("session = ? ORDER BY number", Text(name.into())),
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

    /// How many messages there are, and how many facts.
    pub fn count(&self) -> Result<(usize, usize)> {
        let count = |sql| Ok::<_, anyhow::Error>(self.value::<u32>(sql, [])?.unwrap_or(0) as usize);
        let facts = count("SELECT count(*) FROM items WHERE importance > 0")?;
        Ok((count("SELECT count(*) FROM items")?.saturating_sub(facts), facts))
    }

    /// Where a session's next message would go; `None` for a session that was never seen.
    pub fn next_place(&self, session: &str) -> Result<Option<Place>> {
        let sql = "SELECT number << 32 | length FROM sessions WHERE name = ?";
        Ok(self.value(sql, [session])?.map(Place))
    }

    /// As [`Self::next_place`], but a new session is entered.
    pub fn end_of(&self, session: &str) -> Result<Place> {
        if let Some(place) = self.next_place(session)? {
            return Ok(place);
        }
        self.run("INSERT INTO sessions (name) VALUES (?)", [session])?;
        Ok(Place::new(self.db.last_insert_rowid().try_into()?, 0))
    }

    /// At most two of the sessions with messages whose names start so, the shortest name first.
    pub fn sessions_starting_with(&self, start: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        let sql = "SELECT DISTINCT session FROM items WHERE instr(session, ?) = 1 ORDER BY length(session) LIMIT 2";
        self.each_row(sql, [start], |row| Ok(row.get(0).map(|name| names.push(name))?))?;
        Ok(names)
    }

    pub fn progress<T: DeserializeOwned + Default>(&self, session: &str) -> Result<T> {
        self.document("SELECT progress FROM sessions WHERE name = ?", session)
    }

    pub fn set_progress(&self, session: &str, progress: &impl Serialize) -> Result<()> {
        let (number, json) = (self.end_of(session)?.session(), serde_json::to_string(progress)?);
        self.run("UPDATE sessions SET progress = ? WHERE number = ?", params![json, number])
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
