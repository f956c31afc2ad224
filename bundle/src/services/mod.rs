//! What several handlers, the worker and the command line share, and that needs the config or keeps
//! state of its own. A service imports no handler.

pub mod approvals;
pub mod checkpoints;
pub mod effects;
pub mod inbox;
pub mod losses;
pub mod memory;
pub mod notes;
pub mod opening;
pub mod queue;
pub mod relay;
pub mod restores;
pub mod scripts;
pub mod stops;
pub mod survey;
