//! The context of a session's start, while it waits for the first prompt.

use anyhow::Result;
use hookwright_base::files;
use hookwright_base::state::Folder;

const HELD: &str = "held-context.json";

pub fn hold(session: &Folder, context: &str) -> Result<()> {
    // ext4 sends a file that replaces another to the disk at once, and the prompt that removed it
    // would wait some 20 ms for that.
    discard(session)?;
    session.save(HELD, &context)
}

/// Empty if the session holds none.
pub fn held(session: &Folder) -> Result<String> {
    session.load(HELD)
}

/// Removes what a session still holds, which may quote remembered facts.
pub fn discard(session: &Folder) -> Result<()> {
    files::if_present(fs_err::remove_file(session.path().join(HELD)))?;
    Ok(())
}
