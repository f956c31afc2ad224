//! What several handlers and commands share, and what needs more of the bundle than a crate may know.

pub mod effects;
pub mod losses;
pub mod memory;
