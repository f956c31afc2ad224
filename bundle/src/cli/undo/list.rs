//! `hookwright undo list`.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use hookwright_base::places;
use hookwright_base::text::{count, cut, one_line};
use hookwright_checkpoints::Turn;
use hookwright_checkpoints::snapshots::{Snapshot, Store};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::prompts::Prompts;
use super::{Here, Number};
use crate::cli::style;

const NAMES_SHOWN: usize = 5;
const TURNS_SHOWN: usize = 15;

pub fn print(here: &Here, all: bool, out: &mut dyn Write) -> Result<()> {
    let program = places::own_command();
    let mut turns = here.read()?.map(|worktree| worktree.turns()).transpose()?.unwrap_or_default();
    // Of what happened between turns, only a removal is something to look for here.
    turns.retain(|turn| {
        turn.is_agents()
            || all
            || turn.steps.iter().any(|step| step.after.is_none() && !step.is_output)
    });
    let store = Store::open(&places::state()?);
    let (snapshots, others): (Vec<_>, Vec<_>) =
        here.snapshots(&store)?.partition(|snapshot| all || here.concerns(snapshot));
    if turns.is_empty() && snapshots.is_empty() {
        let elsewhere = if others.is_empty() {
            String::new()
        } else {
            format!(" For other projects: `{program} undo list --all`.")
        };
        return Ok(writeln!(out, "Nothing to undo here.{elsewhere}")?);
    }
    if let Some(number) = turns.first().map(|turn| turn.start.number) {
        let mut prompts = Prompts::of(&here.project);
        writeln!(out, "{}", style::strong("Turns"))?;
        for turn in turns.iter().take(if all { usize::MAX } else { TURNS_SHOWN }) {
            print_turn(here, turn, prompts.before(&turn.start), out)?;
        }
        if !all && turns.len() > TURNS_SHOWN {
            writeln!(out, "      and {} more, which `--all` lists", turns.len() - TURNS_SHOWN)?;
        }
        writeln!(
            out,
            "\nTake the last one back with `{program} undo turn`; see one with `{program} undo diff t{number}`."
        )?;
    }
    if let Some(Snapshot { id, .. }) = snapshots.first() {
        writeln!(
            out,
            "{}{}",
            if turns.is_empty() { "" } else { "\n" },
            style::strong("Snapshots")
        )?;
        for Snapshot { id, at, cause, entries, .. } in &snapshots {
            let files = entries
                .iter()
                .filter(|entry| entry.content.is_file())
                .map(|entry| entry.path.as_path());
            print_row(here, (Number::Snapshot(*id), *at), cause, &files.collect::<Vec<_>>(), out)?;
        }
        writeln!(
            out,
            "\nCompare with `{program} undo diff {id}`; put back with `{program} undo restore {id}`."
        )?;
    }
    Ok(())
}

fn print_turn(here: &Here, turn: &Turn, prompt: Option<String>, out: &mut dyn Write) -> Result<()> {
    let prompt = match prompt.as_deref() {
        _ if !turn.is_agents() => "(changed outside the agent's calls)",
        None => "(the journal has no prompt)",
        Some(prompt) => prompt,
    };
    let title = if turn.is_undone { format!("(undone) {prompt}") } else { prompt.to_owned() };
    let files =
        turn.steps.iter().filter(|step| !step.is_folder()).map(|step| Path::new(&step.path));
    print_row(
        here,
        (Number::Turn(turn.start.number), turn.start.at),
        &title,
        &files.collect::<Vec<_>>(),
        out,
    )
}

fn print_row(
    here: &Here,
    (number, at): (Number, Timestamp),
    title: &str,
    files: &[&Path],
    out: &mut dyn Write,
) -> Result<()> {
    let time = TimeZone::system().to_datetime(at).strftime("%F %R");
    writeln!(
        out,
        "{:<4}  {}  {}",
        number.to_string(),
        style::faint(time),
        cut(&one_line(title), 100)
    )?;
    let names: Vec<String> = files.iter().take(NAMES_SHOWN).map(|path| here.shown(path)).collect();
    let more = if files.len() > NAMES_SHOWN { ", …" } else { "" };
    Ok(writeln!(out, "      {}: {}{more}", count(files.len(), "file"), names.join(", "))?)
}
