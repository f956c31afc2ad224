//! Sends a note that the agent is about to write elsewhere to the drafts.

use anyhow::{Context, Result};
use hookwright_agents::event::{Action, Change, FileEdit};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::{files, json};
use hookwright_notes::{drafts, notebook};

use crate::hook::Hook;
use crate::services::notes;
use crate::workflow::{Facts, Miss};

pub fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let (Some(when), Some(call)) = (&hook.config.notes.redirect, hook.event.call()) else {
        return Ok(());
    };
    let Action::Edit(edits) = &call.action else { return Ok(()) };
    let is_new_note = |edit: &&FileEdit| {
        matches!(edit.change, Change::Write { .. })
            && notebook::is_markdown(&edit.path)
            && !edit.path.exists()
    };
    for FileEdit { path, .. } in edits.iter().filter(is_new_note) {
        match when.test(Facts::about(hook, vec![files::resolve(path)])) {
            Ok(_) => {}
            Err(Miss::Unmet(_)) => continue,
            Err(Miss::Unknown(error)) => return Err(error),
        }
        let book = notes::library_of(hook).main_notebook();
        let book =
            book.context("notes.redirect needs a folder without wildcards in notes.folders")?;
        if files::resolve(path).starts_with(book.path(book.settings().drafts.as_str())) {
            continue;
        }
        let old = path.to_string_lossy();
        let name = drafts::free_name(&book, notebook::stem(&old));
        book.ensure_unsealed(&name)?;
        let mut input = reply.input.clone().unwrap_or_else(|| call.input.clone());
        // In a patch the path is part of a longer text, so the model is asked to write it again.
        let can_rewrite = hook.event.accepts.input && json::strings(&input).contains(&&*old);
        let shown = book.shown(&name);
        if can_rewrite
            && reply.add_context(&format!(
                "Notes are kept with the project, so this one goes to {shown}."
            ))
        {
            // The data guard judged the old path, where no mask may have applied.
            json::edit_strings(&mut input, &mut |text| {
                if *text == old {
                    *text = book.path(&name).to_string_lossy().into_owned();
                } else {
                    *text = hookwright_secrets::scrub(text).into_owned();
                }
            });
            reply.input = Some(input);
        } else {
            reply.object(
                Verdict::Deny,
                format!("Notes are kept with the project. Write this one to {shown}."),
            );
        }
    }
    Ok(())
}
