//! `hookwright memory list` and `show`.

use std::io::Write;

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::text;
use hookwright_memory::folder;
use hookwright_memory::item::Item;
use hookwright_memory::store::{Caller, Filter, Store};

use super::{Scoped, lookup};
use crate::cli::{print_json, style, warn};

const LINE_BYTES: usize = 100;

#[derive(clap::Args)]
pub struct List {
    /// Only this agent session's messages
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// The most messages
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: u32,
    /// Print JSON, with each whole message in "text"
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Show {
    /// Messages or facts, by the ids that `search` and `list` show
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
    /// Also this many messages before and after each
    #[arg(long, value_name = "N", default_value_t = 0)]
    around: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn list(args: &List, project: &Project, out: &mut dyn Write) -> Result<()> {
    super::catch_up(project);
    let mut messages = Store::if_any(&folder(project)?, Caller::Command, |store| {
        let sessions = match &args.session {
            Some(start) => vec![lookup::session(store, project, start)?],
            None => store.latest_sessions(args.limit)?,
        };
        let mut messages = Vec::new();
        for session in sessions.iter().rev() {
            messages.extend(store.items(Filter::Session(session))?);
        }
        Ok(messages)
    })?;
    messages.sort_by_key(|message| message.at);
    messages.drain(..messages.len().saturating_sub(args.limit as usize));
    if args.json {
        return print_json(&messages, out);
    }
    if messages.is_empty() {
        warn("There are no messages yet.");
    }
    for run in messages.chunk_by(|a, b| a.session == b.session) {
        let session = text::one_line(run[0].session.as_deref().unwrap_or_default());
        writeln!(out, "{}", style::strong(format!("Session {session}")))?;
        for Item { id, at, kind, text, .. } in run {
            let label = format!("{}  {}  {kind:<9}", id.short(), at.strftime("%F %R"));
            writeln!(
                out,
                "{}  {}",
                style::faint(label),
                text::one_line(&text::cut(text, LINE_BYTES))
            )?;
        }
    }
    Ok(())
}

pub fn show(args: &Show, project: &Project, out: &mut dyn Write) -> Result<()> {
    super::catch_up(project);
    let mut shown = Vec::new();
    for id in &args.ids {
        let found = lookup::item(project, id)?;
        match &found.item.session {
            Some(session) if args.around > 0 => {
                let all = Store::if_any(&folder(project)?, Caller::Command, |store| {
                    store.items(Filter::Session(session))
                })?;
                let position = all.iter().position(|item| item.id == found.item.id).unwrap_or(0);
                let near = all
                    .into_iter()
                    .enumerate()
                    .filter(|(other, _)| other.abs_diff(position) <= args.around);
                shown.extend(near.map(|(_, item)| Scoped { item, global: false }));
            }
            _ => shown.push(found),
        }
    }
    if args.json {
        return print_json(&shown, out);
    }
    for Scoped { item, .. } in &shown {
        writeln!(
            out,
            "{}",
            style::strong(format!("{}  {}", item.id.short(), super::origin(item)))
        )?;
        for line in item.text.lines() {
            // A stored escape sequence must not reach the terminal.
            writeln!(out, "    {}", line.replace(|c: char| c.is_control() && c != '\t', " "))?;
        }
        writeln!(out)?;
    }
    Ok(())
}
