//! What each agent does with a hook: whether it runs it, how it starts it, and what it makes of the answer.
//!
//! Everything here is a pure function over one table per agent. `verify-host` holds the tables to the real
//! agents. Events are named as the config spells them, since that spelling picks Copilot's dialect.

mod attempts;
mod entry;
mod judge;
mod launch;
mod losses;
mod outcome;
pub(crate) mod reading;
pub mod reference;
pub(crate) mod rules;
mod run;
mod select;
pub(crate) mod shape;
pub(crate) mod signal;

pub use entry::{Entry, Kind, OnFailure};
pub use judge::judge;
pub use launch::{
    Launch, Places, http_headers, launch, runs_kind, timeout, timeout_unit, waits_for_pipes,
};
pub use outcome::{Attempt, Cause, Context, Decision, Delivery, Failure, Ignored, Outcome};
pub use rules::{Abilities, ContextCap, Role, abilities, context_cap, stop_loop_cap};
pub use run::{End, Run};
pub use select::{matcher_matches, selects};
