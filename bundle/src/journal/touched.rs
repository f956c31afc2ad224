//! The files a call writes or deletes, as the journal keeps them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hookwright_agents::event::Moment;
use hookwright_base::files::resolve_parent;
use hookwright_base::state::Folder;
use hookwright_effects::{Effects, WriteMode};
use serde::{Deserialize, Serialize};

use crate::hook::Hook;

const PATH_LIMIT: usize = 200;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Touched {
    /// Absolute, with its folders resolved.
    pub path: String,
    /// Whether it was there at this event: before the call for a `call`, after it for a `result`.
    pub exists: bool,
}

pub fn by_call(hook: &Hook) -> Vec<Touched> {
    if hook.event.moment() == Moment::AfterTool {
        mark_scripts(hook, hook.effects());
    }
    let paths: BTreeSet<PathBuf> =
        hook.effects().changed_paths().take(PATH_LIMIT).map(resolve_parent).collect();
    let touched = |path: PathBuf| Touched {
        exists: path.symlink_metadata().is_ok(),
        path: hookwright_secrets::scrub(&path.to_string_lossy()).into_owned(),
    };
    paths.into_iter().map(touched).collect()
}

/// Whether the agent has written the whole of this shell script in this session.
pub fn is_own_script(session: &Folder, path: &Path) -> bool {
    session.is_marked(&script_mark(path))
}

fn mark_scripts(hook: &Hook, effects: &Effects) {
    for write in effects.writes.iter().filter(|write| write.mode == WriteMode::Overwrite) {
        let shebang =
            write.content.as_deref().and_then(|code| code.strip_prefix("#!")?.lines().next());
        if write.path.extension().is_some_and(|it| it == "sh")
            || shebang.is_some_and(|line| line.contains("sh"))
        {
            // The journal's own append reports a state folder that cannot be written.
            let _ =
                hook.session().and_then(|session| session.first_time(&script_mark(&write.path)));
        }
    }
}

fn script_mark(path: &Path) -> String {
    format!("script {}", resolve_parent(path).display())
}
