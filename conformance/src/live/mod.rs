//! Drives a real agent against a scripted model.
//!
//! The agent gets an empty environment, a scratch home, a dummy key, a private `/etc` and a network with nothing
//! on it but the scripted model. This needs Linux with user namespaces.
//!
//! ```no_run
//! use hookwright_conformance::live::{Agent, Lab, Mode, Step};
//! use hookwright_conformance::verdict::Entry;
//! use hookwright_schemas::Host;
//!
//! # fn main() -> anyhow::Result<()> {
//! let agent = Agent::find(Host::ClaudeCode)?;
//! let lab = Lab::new()?;
//! lab.add_hooks(agent.host(), [("PreToolUse", Entry::shell("echo Not today. >&2; exit 2"))])?;
//!
//! let mut session = lab.session(&agent).mode(Mode::Bypass).start()?;
//! let turn = session.prompt("Make a file.", [Step::shell("touch made")])?;
//! session.finish()?;
//!
//! assert!(turn.model_saw("Not today."));
//! assert!(!lab.project().join("made").exists());
//! # Ok(())
//! # }
//! ```

mod agent;
pub(crate) mod driver;
pub(crate) mod http;
#[cfg_attr(not(target_os = "linux"), path = "no_isolation.rs")]
mod isolation;
mod lab;
mod model;
pub(crate) mod one_shot;
pub(crate) mod process;
pub(crate) mod rig;
mod session;
mod step;
pub(crate) mod stream_json;
pub mod verify;
pub(crate) mod wire;

pub use agent::Agent;
pub use lab::Lab;
pub use model::{Lane, Request, Turn};
pub use session::{HookTrust, Mode, Person, Record, Session, Setup};
pub use step::Step;
