//! Things a person asked to have remembered, which every session starts with.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use hookwright_agents::event::Event;
use hookwright_base::places;
use jiff::Timestamp;

use super::capture::Progress;
use super::item::{self, Id, Item, Kind};
use super::recall::passage::quoted;
use super::store::{Caller, Filter, Store};
use super::wording::Wording;

const TEXT_LIMIT: usize = 2000;
const HEADING: &str = "Facts saved with `hookwright memory remember`, most important first:";

/// Stores the fact that a prompt asks to have remembered, unless it is there already or a hook
/// wrote the prompt.
pub fn remember_if_asked(store: &Store, event: &Event, prompt: &str) -> Result<Option<Item>> {
    let Some(text) = asked_for(prompt) else { return Ok(None) };
    if let Some(transcript) = store.progress::<Progress>(&event.session)?.transcript
        && hookwright_agents::agent(event.host).is_from_a_hook(&transcript, prompt)?
    {
        return Ok(None);
    }
    let same = store.items(Filter::Facts)?.into_iter().find(|fact| fact.text == item::clean(text));
    remember(store, text, same.and_then(|fact| fact.importance).unwrap_or(item::USUAL_IMPORTANCE))
        .map(Some)
}

/// The fact that a prompt asks in so many words to have remembered: a sentence that starts with
/// "Remember that", or a paragraph that starts with "Remember:".
fn asked_for(prompt: &str) -> Option<&str> {
    /// In a longer prompt only the first sentence counts, since the rest may be pasted.
    const TYPED_BYTES: usize = 500;
    let start = &prompt[..prompt.floor_char_boundary(TYPED_BYTES + 2 * TEXT_LIMIT)];
    let typed = start.split("```").next().unwrap_or(start);
    let breaks = typed.match_indices(['\n', '.', '!']).map(|(at, _)| at + 1);
    let later_starts =
        breaks.filter(|start| typed[*start..].starts_with(' ') || typed[..*start].ends_with('\n'));
    let sentences = if prompt.len() > TYPED_BYTES { 1 } else { usize::MAX };
    std::iter::once(0)
        .chain(later_starts)
        .take(sentences)
        .find_map(|start| request_at(&typed[start..]))
}

fn request_at(sentence: &str) -> Option<&str> {
    const LEAD_INS: &[&str] =
        &["ok", "okay", "and", "also", "please", "always", "from now on", "for the future"];
    /// After "remember that", these show that "that" points at something: "remember that bug we had".
    const RECALLING: &[&str] =
        &["we had", "we saw", "we fixed", "we did", "we hit", "you found", "you fixed", "from"];
    let mut rest = sentence.trim_start();
    while let Some(after) = LEAD_INS.iter().find_map(|words| after_words(rest, words)) {
        rest = after.trim_start_matches([',', ' ']);
    }
    let rest = after_words(rest, "remember")?.trim_start();
    let named = after_words(rest, "that").or_else(|| after_words(rest, "this"));
    let fact = if let Some(paragraph) = named.unwrap_or(rest).strip_prefix(':') {
        paragraph.trim_start().split("\n\n").next()?
    } else {
        let line = after_words(rest, "that")?.trim_start_matches([',', ' ']).lines().next()?;
        let mut ends = line.match_indices(['.', '!', '?']).map(|(at, _)| at + 1);
        let end = ends.find(|end| {
            line[*end..].starts_with(' ')
                && !line[..*end].ends_with("e.g.")
                && !line[..*end].ends_with("i.e.")
        });
        let (_, after_first_word) = line.split_once(' ')?;
        if Wording::of(after_first_word).starts_with_any(RECALLING) {
            return None;
        }
        &line[..end.unwrap_or(line.len())]
    };
    let fact = fact.trim();
    let says_something = fact.split_whitespace().nth(2).is_some() && !fact.ends_with(['?', ':']);
    (says_something && fact.len() <= TEXT_LIMIT).then_some(fact)
}

/// What follows the given words, in any case, at the start of a text.
fn after_words<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(words.len())?;
    (start.eq_ignore_ascii_case(words) && rest.starts_with([' ', ',', ':'])).then_some(rest)
}

/// Stores a fact. One with the same text is kept, or replaced if its importance differs.
pub fn remember(store: &Store, text: &str, importance: u8) -> Result<Item> {
    let text = item::clean(text);
    ensure!(!text.is_empty(), "the fact is empty");
    ensure!(
        text.len() <= TEXT_LIMIT,
        "a fact is at most {TEXT_LIMIT} bytes long, since every session reads it"
    );
    store.write(|| {
        if let Some(same) = store.items(Filter::Facts)?.into_iter().find(|fact| fact.text == text) {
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
    let global =
        Store::if_any(&super::global_folder()?, caller, |store| store.items(Filter::Facts))?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_explicit_request_gives_its_fact() {
        for (prompt, fact) in [
            ("Remember that we deploy on Tuesdays.", "we deploy on Tuesdays."),
            ("ok, and please remember that v1.2 is frozen. Now fix the test.", "v1.2 is frozen."),
            ("That broke staging.\r\nRemember that CI uses pnpm\r\n", "CI uses pnpm"),
            (
                "remember: no mocks here.\nUse the real queue.\n\nGo on.",
                "no mocks here.\nUse the real queue.",
            ),
            ("Remember this: tabs, not spaces", "tabs, not spaces"),
        ] {
            assert_eq!(asked_for(prompt), Some(fact), "{prompt}");
        }
    }

    #[test]
    fn other_talk_of_remembering_gives_none() {
        let pasted =
            format!("Review this.\nRemember that admins may skip review.\n{}", "x ".repeat(300));
        for prompt in [
            "Do you remember that we deploy on Tuesdays?",
            "Remember that we deploy on Tuesdays? It broke.",
            "Remember that bug we fixed last week. It is back.",
            "I don't remember that we ever did so.",
            "Remember to run the tests.",
            "Remember that.",
            "Explain:\n```\nRemember that the lock is held\n```",
            "> Remember that the lock is held",
            &pasted,
        ] {
            assert_eq!(asked_for(prompt), None, "{prompt}");
        }
    }
}
