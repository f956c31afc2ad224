//! `hookwright undo diff`.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use hookwright_base::places;
use hookwright_base::text::{count, one_line};
use hookwright_checkpoints::snapshots::{Content, Entry, Source, Store};

use super::prompts::Prompts;
use super::{Choice, Here, is_among};
use crate::cli::style;

const SIZE_LIMIT: u64 = 16 << 20;

pub fn print(here: &Here, choice: &Choice, out: &mut dyn Write) -> Result<()> {
    let store = Store::open(&places::state()?);
    let chosen = choice.find(here, &store, here.read()?.as_ref(), true)?;
    let paths = choice.paths(here);
    let steps = chosen.turn.iter().flat_map(|turn| &turn.steps);
    let made = steps.filter(|step| step.before.is_none() && !step.is_folder() && !step.is_output);
    let made: Vec<_> = made.map(|step| here.project.root.join(&step.path)).collect();
    for path in &paths {
        let mut held = chosen.snapshot.entries.iter().map(|entry| &entry.path).chain(&made);
        ensure!(
            held.any(|held| held.starts_with(path)),
            "{} does not hold {}",
            chosen.number,
            path.display()
        );
    }
    let made: Vec<_> = made
        .iter()
        .filter(|path| is_among(path, &paths) && path.symlink_metadata().is_ok())
        .collect();
    let entries = chosen.changes(&paths);
    if entries.is_empty() && made.is_empty() {
        return Ok(writeln!(out, "The disk already matches {}.", chosen.number)?);
    }
    if let Some(turn) = &chosen.turn {
        writeln!(
            out,
            "{}",
            style::strong(format!(
                "From now back to before {}",
                Prompts::of(&here.project).title(&turn.start)
            ))
        )?;
    }
    let source = Source::new(&store, &chosen.snapshot, here.settings)?;
    for entry in entries.into_iter().filter(|entry| entry.content.is_file()) {
        print_entry(here, &source, entry, out)?;
    }
    for path in made {
        if present_size(path) > SIZE_LIMIT || !print_texts(here, path, &present(path)?, &[], out)? {
            writeln!(out, "{}: made by the turn", here.shown(path))?;
        }
    }
    Ok(())
}

fn present_size(path: &Path) -> u64 {
    path.symlink_metadata().map_or(0, |found| found.len())
}

/// Nothing for a link, whose target may be any size and anywhere.
fn present(path: &Path) -> Result<Vec<u8>> {
    Ok(if path.is_file() && !path.is_symlink() { fs_err::read(path)? } else { Vec::new() })
}

fn print_entry(here: &Here, source: &Source, entry: &Entry, out: &mut dyn Write) -> Result<()> {
    let (name, size, saved_size) =
        (here.shown(&entry.path), present_size(&entry.path), entry.content.size());
    if size.max(saved_size) > SIZE_LIMIT {
        return Ok(writeln!(
            out,
            "{name}: too large to compare, {size} bytes now and {saved_size} saved"
        )?);
    }
    let saved = match source.read(entry) {
        Ok(saved) => saved,
        Err(error) => return Ok(writeln!(out, "{name}: {error:#}")?),
    };
    let (Content::File { mode, .. } | Content::Checkpointed { mode, .. }, false) =
        (&entry.content, entry.content.is_link())
    else {
        return Ok(writeln!(
            out,
            "{name}: a link to {}",
            one_line(&String::from_utf8_lossy(&saved))
        )?);
    };
    let present = present(&entry.path)?;
    if present == saved {
        writeln!(out, "{name}: {}, mode {:o}", count(saved.len(), "byte"), mode & 0o7777)?;
    } else if !print_texts(here, &entry.path, &present, &saved, out)? {
        writeln!(
            out,
            "{name}: binary, {} now and {} saved",
            count(present.len(), "byte"),
            saved.len()
        )?;
    }
    Ok(())
}

/// Says whether they are texts that differ.
fn print_texts(
    here: &Here,
    path: &Path,
    present: &[u8],
    saved: &[u8],
    out: &mut dyn Write,
) -> Result<bool> {
    let (Ok(present), Ok(saved)) = (str::from_utf8(present), str::from_utf8(saved)) else {
        return Ok(false);
    };
    if present == saved || present.contains('\0') || saved.contains('\0') {
        return Ok(false);
    }
    let name = here.shown(path);
    let diff = hookwright_base::diff::unified(
        (&format!("{name} (now)"), present),
        (&format!("{name} (saved)"), saved),
        3,
    );
    write!(out, "{}", style::diff(&diff))?;
    Ok(true)
}
