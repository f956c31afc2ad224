//! `hookwright memory search`.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::state::Folder;
use hookwright_memory::recall::passage;
use hookwright_memory::recall::query::Query;
use hookwright_memory::recall::rank::{self, Parts, Ranking};
use hookwright_memory::store::{Caller, Store};
use hookwright_memory::{folder, global_folder};
use serde::Serialize;

use super::Scoped;
use crate::cli::{style, warn};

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
    /// The part of the text that matches best.
    excerpt: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<Explanation>,
    #[serde(skip)]
    evidence: f32,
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
    let query = Query::new(&args.query.join(" "));
    let mut results = search(&folder(project)?, &query, args)?;
    // Scores are relative to a store's best, so only evidence can place a global fact.
    for mut fact in search(&global_folder()?, &query, args)? {
        fact.scoped.global = true;
        let better = results.iter().rposition(|other| other.evidence >= fact.evidence);
        results.insert(better.map_or(0, |better| better + 1), fact);
    }
    results.truncate(args.limit);
    if args.json {
        return crate::cli::print_json(&results, out);
    }
    if results.is_empty() {
        warn("Nothing found.");
    }
    for found in &results {
        print(found, out)?;
    }
    if results.iter().any(|found| found.scoped.item.text.len() > passage::LIMIT) {
        let program = hookwright_base::places::own_command();
        writeln!(
            out,
            "{}",
            style::faint(format!("`{program} memory show ID` prints a whole message."))
        )?;
    }
    Ok(())
}

fn search(folder: &Folder, query: &Query, args: &Args) -> Result<Vec<Found>> {
    Store::if_any(folder, Caller::Command, |store| {
        let Ranking { found, weights, .. } =
            store.read(|| rank::rank(store, query, &[], args.limit))?;
        let mut results = Vec::new();
        for rank::Found { item, parts, matches, .. } in found {
            let matched: BTreeSet<_> =
                matches.words().map(|word| &query.words[word].text).collect();
            let explanation =
                Explanation { parts, matched: matched.into_iter().cloned().collect() };
            results.push(Found {
                score: parts.score(),
                evidence: parts.evidence,
                excerpt: passage::quote(&item.text, &matches.excerpt(&item.text, &weights)),
                explanation: args.explain.then_some(explanation),
                scoped: Scoped { item, global: false },
            });
        }
        Ok(results)
    })
}

fn print(found: &Found, out: &mut dyn Write) -> Result<()> {
    let Found { scoped: Scoped { item, .. }, score, excerpt, .. } = found;
    let heading = format!("{}  {score:.2}  {}", item.id.short(), super::origin(item));
    writeln!(out, "{}\n    {excerpt}", style::strong(heading))?;
    if let Some(Explanation { parts, matched }) = &found.explanation {
        let Parts { words, session, date, meaning, evidence } = parts;
        let matched =
            if matched.is_empty() { "in its neighbours".into() } else { matched.join(", ") };
        let others = format!("session {session:.2} + date {date:.2} + meaning {meaning:.2}");
        writeln!(out, "    words {words:.2} ({matched}) + {others}; evidence {evidence:.2}")?;
    }
    Ok(())
}
