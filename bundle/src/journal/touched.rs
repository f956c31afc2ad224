//! The files a call writes or deletes, as the journal keeps them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use hookwright_base::files::resolve_parent;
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
    let paths: BTreeSet<PathBuf> =
        hook.effects().changed_paths().take(PATH_LIMIT).map(resolve_parent).collect();
    let touched = |path: PathBuf| Touched {
        exists: path.symlink_metadata().is_ok(),
        path: hookwright_secrets::scrub(&path.to_string_lossy()).into_owned(),
    };
    paths.into_iter().map(touched).collect()
}
