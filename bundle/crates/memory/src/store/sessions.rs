//! The sessions in the store, and how far each has been captured.

use anyhow::Result;
use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Place, Store};

/// The last message of each session.
const LAST_MESSAGES: &str = "FROM sessions CROSS JOIN items ON place = (SELECT max(place) FROM items \
    WHERE place BETWEEN sessions.number << 32 AND sessions.number << 32 | length) \
    WHERE session IS NOT NULL";

impl Store {
    /// The session of this machine in which something was said last, other than the given one.
    pub fn latest_session_but(&self, session: &str) -> Result<Option<String>> {
        let others = "name <> ? AND author IS NULL ORDER BY at DESC, items.number DESC LIMIT 1";
        self.value(&format!("SELECT name {LAST_MESSAGES} AND {others}"), [session])
    }

    /// The sessions with messages, the latest first.
    pub fn latest_sessions(&self, limit: u32) -> Result<Vec<String>> {
        let mut names = Vec::new();
        let sql =
            format!("SELECT name {LAST_MESSAGES} ORDER BY at DESC, items.number DESC LIMIT ?");
        self.each_row(&sql, [limit], |row| {
            names.push(row.get(0)?);
            Ok(())
        })?;
        Ok(names)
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
        let sql = format!(
            "SELECT name {LAST_MESSAGES} AND instr(name, ?) = 1 ORDER BY length(name) LIMIT 2"
        );
        self.each_row(&sql, [start], |row| {
            names.push(row.get(0)?);
            Ok(())
        })?;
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
