//! `hookwright memory search`.

use std::io::Write;

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_memory::recall::query::Query;
use hookwright_memory::recall::rank::Parts;
use hookwright_memory::recall::{self, excerpt};
use hookwright_memory::store::{Caller, Store};
use hookwright_memory::words::Vocabulary;
use hookwright_memory::{folder, global_folder};
use serde::Serialize;

use super::Scoped;
use crate::cli::warn;

#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON array, best first, with each whole message in "text"
    #[arg(long)]
    json: bool,
    /// The most results
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
    /// Show what each score is made of
    #[arg(long)]
    explain: bool,
    /// Words, a question, an identifier or a path
    #[arg(required = true)]
    query: Vec<String>,
}

#[derive(Serialize)]
struct Found {
    #[serde(flatten)]
    scoped: Scoped,
    score: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<Explanation>,
}

#[derive(Serialize)]
struct Explanation {
    #[serde(flatten)]
    parts: Parts,
    /// The query's words in the message itself. Without any, its neighbours found it.
    matched: Vec<String>,
}

pub fn run(args: &Args, project: &Project, out: &mut dyn Write) -> Result<()> {
    super::catch_up(project);
    let (query, vocabulary) = (Query::new(&args.query.join(" ")), Vocabulary::default());
    let search = |folder| {
        Store::if_any(&folder, Caller::Command, |it| recall::search(it, &query, args.limit))
    };
    let (own, global) = (search(folder(project)?)?, search(global_folder()?)?);
    // Scores are relative to a store's best, so only evidence can place a global fact.
    let mut hits: Vec<_> = own.into_iter().map(|(item, parts)| (item, parts, false)).collect();
    for (item, parts) in global {
        let place = hits.iter().rposition(|(_, better, _)| better.evidence >= parts.evidence);
        hits.insert(place.map_or(0, |place| place + 1), (item, parts, true));
    }
    let found = hits.into_iter().take(args.limit).map(|(item, parts, global)| Found {
        score: parts.score(),
        explanation: args
            .explain
            .then(|| Explanation { parts, matched: matched(&item.text, &query, &vocabulary) }),
        scoped: Scoped { item, global },
    });
    let found: Vec<Found> = found.collect();
    if args.json {
        return crate::cli::print_json(&found, out);
    }
    if found.is_empty() {
        warn("Nothing found.");
    }
    found.iter().try_for_each(|found| show(found, &query, &vocabulary, out))
}

fn matched(text: &str, query: &Query, vocabulary: &Vocabulary) -> Vec<String> {
    let found = excerpt::matches(text, query, vocabulary).into_iter();
    let words: std::collections::BTreeSet<_> =
        found.map(|(_, word)| &query.words[word].text).collect();
    words.into_iter().cloned().collect()
}

fn show(found: &Found, query: &Query, vocabulary: &Vocabulary, out: &mut dyn Write) -> Result<()> {
    let item = &found.scoped.item;
    let session = item
        .session
        .as_deref()
        .map(|name| format!(", session {}", hookwright_base::text::one_line(name)));
    writeln!(
        out,
        "{}  {:.2}  {}{}",
        item.id.short(),
        found.score,
        item.source(),
        session.unwrap_or_default()
    )?;
    writeln!(out, "    {}", excerpt::of(&item.text, query, vocabulary))?;
    if let Some(Explanation { parts: Parts { words, session, date, meaning, evidence }, matched }) =
        &found.explanation
    {
        let matched =
            if matched.is_empty() { "in its neighbours".into() } else { matched.join(", ") };
        let sum = format!(
            "words {words:.2} ({matched}) + session {session:.2} + date {date:.2} + meaning {meaning:.2}"
        );
        writeln!(out, "    {sum}; evidence {evidence:.2}")?;
    }
    Ok(())
}
