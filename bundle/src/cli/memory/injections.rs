//! `hookwright memory injections`.

use std::io::Write;

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::text;
use hookwright_memory::item::Id;
use hookwright_memory::recall::passage;
use hookwright_memory::recall::record::{self, Injected, Injection, Occasion};
use hookwright_memory::store::{Caller, Filter, Store};
use hookwright_memory::{folder, global_folder};
use jiff::Timestamp;
use serde::Serialize;

use crate::cli::{style, warn};

/// For a person, the older ones would only push the latest off the screen.
const USUAL_LIMIT: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Only the latest N [default: 10, and all with --json]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Serialize)]
struct Shown {
    v: u32,
    at: Timestamp,
    session: String,
    occasion: Occasion,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt: Option<String>,
    items: Vec<Quoted>,
}

#[derive(Serialize)]
struct Quoted {
    id: Id,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f32>,
    /// These two are missing for what was forgotten since, or came from a remote.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip)]
    part: Option<std::ops::Range<usize>>,
}

pub fn run(args: &Args, project: &Project, out: &mut dyn Write) -> Result<()> {
    let mut injections = Vec::new();
    for session in project.sessions()?.children()? {
        injections.extend(record::since(&session, None)?);
    }
    injections.retain(|injection| !injection.items.is_empty());
    injections.sort_by_key(|injection| injection.at);
    let limit = args.limit.unwrap_or(if args.json { usize::MAX } else { USUAL_LIMIT });
    let left_out = injections.len().saturating_sub(limit);
    let mut shown: Vec<Shown> = injections.into_iter().skip(left_out).map(Shown::from).collect();
    for folder in [folder(project)?, global_folder()?] {
        Store::if_any(&folder, Caller::Command, |store| add_texts(store, &mut shown))?;
    }
    if args.json {
        return crate::cli::print_json(&shown, out);
    }
    if shown.is_empty() {
        warn("Nothing has been injected yet.");
    } else if left_out > 0 {
        warn(format!(
            "{} left out; --limit shows more.",
            text::count(left_out, "earlier injection")
        ));
    }
    for injection in &shown {
        print(injection, out)?;
    }
    Ok(())
}

impl From<Injection> for Shown {
    fn from(Injection { v, at, session, occasion, prompt, items }: Injection) -> Self {
        let quoted =
            |Injected { id, score, part }| Quoted { id, score, part, source: None, text: None };
        Self { v, at, session, occasion, prompt, items: items.into_iter().map(quoted).collect() }
    }
}

fn add_texts(store: &Store, shown: &mut [Shown]) -> Result<()> {
    for quoted in shown.iter_mut().flat_map(|injection| &mut injection.items) {
        if let Some(item) = store.items(Filter::IdStartingWith(quoted.id.as_str()))?.pop() {
            let start = 0..passage::word_end(
                &item.text,
                if item.importance.is_some() { usize::MAX } else { passage::LIMIT },
            );
            quoted.text = Some(passage::quote(&item.text, quoted.part.as_ref().unwrap_or(&start)));
            quoted.source = Some(item.source());
        }
    }
    Ok(())
}

fn print(
    Shown { at, session, occasion, prompt, items, .. }: &Shown,
    out: &mut dyn Write,
) -> Result<()> {
    writeln!(out, "{}", style::faint(format!("{at:.0}  session {}", text::one_line(session))))?;
    let heading = match (occasion, prompt) {
        (Occasion::Facts, _) => "Facts".to_owned(),
        (Occasion::Prompt, Some(prompt)) => format!("Prompt: {}", text::one_line(prompt)),
        (Occasion::Prompt, None) => "A prompt that is not on record".to_owned(),
    };
    writeln!(out, "{}", style::strong(heading))?;
    for Quoted { id, score, source, text, .. } in items {
        let score = score.map(|score| format!("  {score:.2}")).unwrap_or_default();
        let source = source.as_deref().unwrap_or("not in this store");
        writeln!(
            out,
            "  {}",
            style::faint(format!("{}{score}  {}", id.short(), text::one_line(source)))
        )?;
        if let Some(text) = text {
            writeln!(out, "    {text}")?;
        }
    }
    Ok(writeln!(out)?)
}
