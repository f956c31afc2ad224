//! The hook protocol of each agent, as JSON Schemas backed by recordings.
//!
//! [`Host`] names an agent and lists its [`Event`]s. [`files`] holds the schemas and recordings. The event
//! table never refers to those files, so a program that reads none of them links none of them.

pub mod bridge;
mod event;
pub mod files;
mod host;
mod table;
mod version;

pub use event::{Dialect, Event, MatcherTarget};
pub use host::Host;
pub use version::Version;
