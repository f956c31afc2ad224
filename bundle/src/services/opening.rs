//! The context of a session's start, while it waits for the first prompt.

use anyhow::Result;
use hookwright_base::state::Folder;

const HELD: &str = "held-context.json";

pub fn hold(session: &Folder, context: &str) -> Result<()> {
    // Saving over the old one would make the next prompt wait for the disk.
    discard(session)?;
    session.save(HELD, &context)
}

/// Empty if the session holds none.
pub fn held(session: &Folder) -> Result<String> {
    session.load(HELD)
}

/// Removes what a session still holds, which may quote remembered facts.
pub fn discard(session: &Folder) -> Result<()> {
    session.remove(HELD)
}
