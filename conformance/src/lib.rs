//! Runs any hook and says what the real agent would do with it.
//!
//! In a Rust hook's own tests:
//!
//! ```no_run
//! let report = hookwright_conformance::Suite::of_command("PreToolUse", ["target/debug/my-hook"]).run()?;
//! assert!(report.passed(), "{report}");
//! # anyhow::Ok(())
//! ```

mod agents;
pub mod case;
mod checks;
pub mod cli;
pub mod finding;
pub mod fix;
pub mod generate;
pub mod harness;
mod inputs;
mod json;
pub mod lint;
pub mod live;
mod names;
mod parallel;
pub mod registry;
pub mod report;
pub mod run;
mod sandbox;
pub mod schema;
mod shell;
mod suite;
mod text;
pub mod verdict;

pub use hookwright_schemas::Host;
pub use report::Report;
pub use suite::{Plan, Suite};
