//! A scratch store for unit tests.

use anyhow::Result;
use hookwright_base::state::Folder;
use jiff::Timestamp;

use super::{Caller, Store};
use crate::item::{Id, Item, Kind};

pub fn with_store<T>(work: impl FnOnce(&Store) -> Result<T>) -> T {
    let scratch = assert_fs::TempDir::new().unwrap();
    Store::with(&Folder::new(scratch.path().into()), Caller::Command, work).unwrap()
}

/// `number` makes its id, and is its time in seconds.
pub fn message(session: &str, number: usize, kind: Kind, text: &str) -> Item {
    Item {
        id: Id::of(&[&number.to_string()]),
        kind,
        text: text.to_owned(),
        at: Timestamp::from_second(number as i64).unwrap(),
        session: Some(session.to_owned()),
        agent: None,
        author: None,
        importance: None,
    }
}
