//! `hookwright undo turn` and `hookwright undo redo`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use hookwright_base::places;
use hookwright_base::text::{count, one_line};
use hookwright_checkpoints::{Restored, Worktree};

use super::Here;
use super::prompts::Prompts;
use crate::cli::style;
use crate::services::restores;

const NAMES_SHOWN: usize = 20;
const NAMES_IN_NOTE: usize = 5;

pub fn undo(here: &Here, out: &mut dyn Write) -> Result<ExitCode> {
    let restored = perform(here, Worktree::undo_turn, "undone")?
        .context("no turn is left to undo in this project")?;
    writeln!(
        out,
        "{}",
        style::strong(format!("Undid {}", Prompts::of(&here.project).title(&restored.turn)))
    )?;
    print_files(here, &restored, out)?;
    let (program, number) = (places::own_command(), restored.turn.number);
    if !restored.left.is_empty() {
        writeln!(
            out,
            "To put back one that was left all the same: `{program} undo restore t{number} FILE`."
        )?;
    }
    print_repositories(here, &restored, out)?;
    if restored.unrecorded.is_none() {
        writeln!(out, "`{program} undo redo` takes this back.")?;
    }
    Ok(exit_code(&restored))
}

pub fn redo(here: &Here, out: &mut dyn Write) -> Result<ExitCode> {
    let restored = perform(here, Worktree::redo_turn, "redone")?
        .context("there is no `undo turn` to take back")?;
    writeln!(
        out,
        "{}",
        style::strong(format!("Redid {}", Prompts::of(&here.project).title(&restored.turn)))
    )?;
    print_files(here, &restored, out)?;
    Ok(exit_code(&restored))
}

fn perform(
    here: &Here,
    action: fn(&mut Worktree) -> Result<Option<Restored>>,
    done: &str,
) -> Result<Option<Restored>> {
    let Some(mut worktree) = here.lock()? else { return Ok(None) };
    let progress = style::progress("Restoring files", None);
    let Some(restored) = action(&mut worktree)? else { return Ok(None) };
    drop(progress);
    let files = restored.written.iter().chain(&restored.mixed).chain(&restored.removed);
    let names: Vec<String> =
        files.clone().take(NAMES_IN_NOTE).map(|path| here.shown(path)).collect();
    let extent = count(files.count(), "file");
    worktree.leave_note(&format!("An earlier turn's changes to {extent} have been {done}, among them {}. Read a file again before you rely on it.", names.join(", ")));
    if restored.unrecorded.is_none() {
        worktree.write()?;
    }
    if done == "undone" {
        restores::record(&here.project, restored.written.len() + restored.mixed.len());
    }
    Ok(Some(restored))
}

fn print_files(here: &Here, restored: &Restored, out: &mut dyn Write) -> Result<()> {
    if restored.has_other_session {
        writeln!(
            out,
            "{}",
            style::caution(
                "Another session is at work in this folder. Check that this was the turn you meant."
            )
        )?;
    }
    print_group(here, &style::good("Restored"), &restored.written, "", out)?;
    print_group(
        here,
        &style::good("Restored"),
        &restored.mixed,
        ", as you had it in the middle of the turn",
        out,
    )?;
    print_group(here, &style::good("Removed"), &restored.removed, "", out)?;
    print_group(here, &style::caution("Left"), &restored.left, ", which has changed since", out)?;
    if let Some(cause) = &restored.unrecorded {
        writeln!(
            out,
            "{} {cause}. Run it again once that is mended.",
            style::bad("This could not be recorded:")
        )?;
    }
    for (path, cause) in &restored.failed {
        writeln!(
            out,
            "{} {}: {}",
            style::bad("Could not restore"),
            here.shown(path),
            one_line(cause)
        )?;
    }
    Ok(())
}

fn print_group(
    here: &Here,
    verb: &str,
    paths: &[PathBuf],
    remark: &str,
    out: &mut dyn Write,
) -> Result<()> {
    // Each file that needs the person's eye is named.
    let shown = if remark.is_empty() { NAMES_SHOWN } else { usize::MAX };
    for path in paths.iter().take(shown) {
        writeln!(out, "{verb} {}{remark}", here.shown(path))?;
    }
    if paths.len() > shown {
        writeln!(out, "{verb} {}", count(paths.len() - shown, "more file"))?;
    }
    Ok(())
}

fn print_repositories(here: &Here, restored: &Restored, out: &mut dyn Write) -> Result<()> {
    print_group(here, &style::good("Restored the history in"), &restored.repositories, "", out)?;
    for (path, mirror) in &restored.replaced_repositories {
        writeln!(
            out,
            "The turn put a new {} in the place of yours, which is kept in {}.",
            here.shown(path),
            mirror.display()
        )?;
    }
    print_group(
        here,
        &style::caution("Left the repository in"),
        &restored.new_repositories,
        "",
        out,
    )?;
    if restored.moved_head {
        writeln!(
            out,
            "{}",
            style::caution(
                "The turn committed or moved HEAD. HEAD, the index and the branches are as it left them."
            )
        )?;
    }
    Ok(())
}

fn exit_code(restored: &Restored) -> ExitCode {
    if restored.failed.is_empty() && restored.unrecorded.is_none() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
