//! The scripts that the agent has written in this session. They are read more closely than a project's.

use std::path::Path;

use anyhow::Result;
use hookwright_base::files;
use hookwright_effects::WriteMode;

use crate::hook::Hook;

const ENDINGS: &[&str] =
    &["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "mts", "cts", "rb", "pl", "php"];

pub fn is_own(hook: &Hook, path: &Path) -> bool {
    hook.session().is_ok_and(|session| session.is_marked(&mark(path)))
}

/// Notes the scripts of which the call writes the whole text.
pub fn note_written(hook: &Hook) -> Result<()> {
    if hook.workflow.is_dry() {
        return Ok(());
    }
    for write in hook.effects().writes.iter().filter(|write| write.mode == WriteMode::Overwrite) {
        let is_named = write
            .path
            .extension()
            .is_some_and(|ending| ENDINGS.iter().any(|known| ending == *known));
        if write.content.as_ref().is_some_and(|code| is_named || code.starts_with("#!")) {
            hook.session()?.first_time(&mark(&write.path))?;
        }
    }
    Ok(())
}

fn mark(path: &Path) -> String {
    format!("script {}", files::resolve_parent(path).display())
}
