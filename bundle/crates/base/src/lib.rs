//! What every other part of Hookwright stands on: reading and replacing files safely, text and
//! JSON helpers, bounded child processes, the hook's deadline, owner-only state folders, asking
//! git, and finding the project that a folder belongs to. It knows no agent and no handler.

pub mod any_path;
pub mod deadline;
pub mod decode;
pub mod diff;
pub mod files;
pub mod git;
pub mod globs;
pub mod json;
pub mod phrase;
pub mod places;
pub mod process;
pub mod project;
mod spelling;
pub mod stamp;
pub mod state;
pub mod text;
pub mod values;
