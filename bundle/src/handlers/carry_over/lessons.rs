//! Asks the model to mine a closed chapter for lessons. Until it has, the chapter is in the backlog.

use anyhow::Result;
use hookwright_base::{places, text};
use jiff::Timestamp;

use super::Chapter;
use crate::hook::Hook;
use crate::services::inbox::{self, Autonomy, Item, ItemKind};

/// Empty if the chapter has nothing to learn from.
pub fn request(hook: &Hook, chapter: &Chapter) -> Result<String> {
    if chapter.digest().next().is_none() {
        return Ok(String::new());
    }
    let (program, now) = (places::own_command(), Timestamp::now());
    let session = text::one_line(&text::cut(&hook.event.session, 64));
    let session = shlex::try_quote(&session).unwrap_or_default();
    // The item points to the journal and quotes nothing, so it cannot outlive `memory forget`.
    let pointer = format!(
        "A chapter that closed at {now:.0} has not been mined. `{program} log --session {session}` shows it."
    );
    let item = Item::new(ItemKind::Chapter, &format!("{session} {now}"), &pointer);
    let id = item.id.clone();
    inbox::replace(&hook.project, &id, vec![item])?;
    let stage = format!("`{program} notes stage \"TITLE\" \"TEXT\"`");
    let groom = format!("`{program} notes groom DRAFT`");
    let mandate = match hook.config.inbox.autonomy {
        Autonomy::Operator => format!(
            "Stage each one as a draft with {stage}, and leave it to the user to review the drafts."
        ),
        Autonomy::Approver => format!(
            "Stage each one with {stage}. File the clear ones with {groom}, and ask the user about the rest. Do not commit."
        ),
        Autonomy::Overseer => {
            format!(
                "Stage each one with {stage}, and file them all with {groom}. Graduate the notes that are ready, and say what you did. Do not commit."
            )
        }
    };
    Ok(format!(
        "Mine the corrections, failures and commands above for lessons that a later session will need. {mandate} \
         If there is none, run `{program} inbox dismiss {id}`."
    ))
}
