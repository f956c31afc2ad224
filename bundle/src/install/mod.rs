//! Registering our hooks with an agent, and finding out whether it will run them.

mod binary;
mod drift;
mod entry;
pub mod health;
mod ledger;
mod manifest;
mod plan;
pub mod probe;
mod side_files;

pub use binary::Home;
pub use entry::Program;
pub use ledger::Ledger;
pub use manifest::{Manifest, write_plugin};
pub use plan::{Edit, Plan};
