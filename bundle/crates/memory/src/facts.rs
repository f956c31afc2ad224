//! Things a person asked to have remembered, which every session starts with.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use hookwright_base::places;
use jiff::Timestamp;

use super::item::{self, Id, Item, Kind};
use super::recall::excerpt::quoted;
use super::store::{Caller, Filter, Store};

const TEXT_LIMIT: usize = 2000;
const HEADING: &str = "Facts saved with `hookwright memory remember`, most important first:";

/// Stores a fact. One with the same text is kept, or replaced if its importance differs.
pub fn remember(store: &Store, text: &str, importance: u8) -> Result<Item> {
    let text = item::clean(text);
    ensure!(!text.is_empty(), "the fact is empty");
    ensure!(
        text.len() <= TEXT_LIMIT,
        "a fact is at most {TEXT_LIMIT} bytes long, since every session reads it"
    );
    store.write(|| {
        if let Some(same) = store.items(Filter::Facts)?.into_iter().find(|it| it.text == text) {
            if same.importance == Some(importance) {
                return Ok(same);
            }
            store.remove(&same.id)?;
            store.share_deletion(&same.id)?;
        }
        // The time is part of the id, so that what was forgotten can be remembered anew.
        let at = Timestamp::now();
        let id = Id::of(&["fact", &at.to_string(), &text]);
        let importance = Some(importance);
        let fact = Item {
            id,
            kind: Kind::Fact,
            text,
            at,
            session: None,
            agent: None,
            author: None,
            importance,
        };
        store.add(&fact)?;
        Ok(fact)
    })
}

/// The most important first; then the project's before global ones, and the oldest first.
/// Global ones come with `true`.
pub fn in_order(of_project: Vec<Item>, caller: Caller) -> Result<Vec<(Item, bool)>> {
    let global = Store::if_any(&super::global_folder()?, caller, |it| it.items(Filter::Facts))?;
    let of_project = of_project.into_iter().map(|fact| (fact, false));
    let mut facts: Vec<_> = of_project.chain(global.into_iter().map(|fact| (fact, true))).collect();
    facts.sort_by_cached_key(|(fact, is_global)| {
        (Reverse(fact.importance), *is_global, fact.at, fact.id.as_str().to_owned())
    });
    Ok(facts)
}

/// The facts that fit in `room` bytes, and their ids.
pub fn listing(facts: &[Item], mut room: usize) -> (String, Vec<Id>) {
    let line = |fact: &Item| {
        let author = fact.author.as_ref().map(|author| format!("(shared by {author}) "));
        format!("\n- {}", quoted(&(author.unwrap_or_default() + &fact.text)))
    };
    let footer = |left_out: usize| {
        format!(
            "\n{left_out} more did not fit; `{} memory facts` lists all.",
            places::own_command()
        )
    };
    let lines: Vec<String> = facts.iter().map(line).collect();
    if HEADING.len() + lines.iter().map(String::len).sum::<usize>() > room {
        room = room.saturating_sub(footer(facts.len()).len());
    }
    let (mut context, mut shown) = (HEADING.to_owned(), Vec::new());
    for (fact, line) in facts.iter().zip(&lines) {
        if context.len() + line.len() <= room {
            context.push_str(line);
            shown.push(fact.id.clone());
        }
    }
    if let left_out @ 1.. = facts.len() - shown.len() {
        context.push_str(&footer(left_out));
    }
    (context, shown)
}
