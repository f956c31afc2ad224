//! Runs any hook and says what the real agent would do with it.

pub mod cli;
pub mod finding;
pub mod generate;
pub mod lint;
pub mod live;
pub mod registry;
pub mod schema;
pub mod verdict;
