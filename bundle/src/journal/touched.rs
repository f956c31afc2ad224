//! The files a call writes or deletes, as the journal keeps them.

use serde::{Deserialize, Serialize};

use crate::hook::Hook;

#[derive(Debug, Serialize, Deserialize)]
pub struct Touched {
    /// Absolute.
    pub path: String,
    /// Whether it was there at this event: before the call for a `call`, after it for a `result`.
    pub exists: bool,
}

pub fn by_call(hook: &Hook) -> Vec<Touched> {
    let touched = |path: &std::path::Path| Touched {
        path: path.display().to_string(),
        exists: path.exists(),
    };
    hook.effects().changed_paths().map(touched).collect()
}
