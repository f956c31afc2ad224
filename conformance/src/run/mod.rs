//! Runs a hook as an agent would, apart from the machine. Nothing here judges it.

mod bench;
mod bring;
mod environment;
mod fixture;
mod http;
mod lack;
mod lease;
mod load;
mod process;
mod scripts;
mod slot;
mod spelling;
mod stand_ins;
mod tree;
mod trial;
mod watch;

use std::path::PathBuf;

pub use crate::sandbox::Method;
pub use bench::Isolation;
pub(crate) use bench::{Bench, NoSandbox, Site};
pub(crate) use fixture::{PROMPT, files_needed, reply_of};
pub(crate) use http::is_loopback;
pub(crate) use lack::{Lack, behind_silence, missed_terminal};
pub(crate) use process::{OUTPUT_CAP, Stdin};
pub(crate) use scripts::scripts_of;
pub(crate) use slot::DEEPEST;
pub(crate) use stand_ins::{CANARY, Call};
pub(crate) use tree::Written;
pub(crate) use trial::{Hook, Repository, Rival, Seen, Traces, Trial};

/// The project, as payloads and cases name it and as an isolated hook sees it.
pub const PROJECT: &str = "/scratch/project";

/// The home folder, likewise.
pub const HOME: &str = "/scratch/home";

/// The session id of every payload.
pub const SESSION: &str = "5e551011-7a3c-4b5f-a0bc-693b484f9b4e";

/// The id of a session that runs beside that one. The two share their last part, which a run may replace.
pub(crate) const OTHER_SESSION: &str = "07be2b0b-51d9-4e02-9c61-693b484f9b4e";

/// What a hook may reach beyond its scratch home and project.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Isolation")]
pub struct Access {
    /// Sets a variable for the hook. With no value, passes yours on.
    #[arg(long, value_name = "NAME[=VALUE]")]
    pub env: Vec<String>,

    /// Copies a file or folder into the scratch project, or into the scratch home if DEST starts with `~/`.
    /// DEST defaults to the path's place under the current folder or your home.
    #[arg(long = "file", value_name = "PATH[=DEST]")]
    pub files: Vec<String>,

    /// Runs hooks in a copy of this project. By default a project's hooks get their own, and others a built-in one.
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,

    /// Lets hooks write to this real folder. What they leave there is not reset between runs.
    #[arg(long, value_name = "DIR")]
    pub writable: Vec<PathBuf>,

    /// Lets hooks use the network and local sockets, and sends payloads to http hooks on other machines.
    #[arg(long)]
    pub network: bool,

    /// Confines hooks by this means only. By default it is the first that the system allows.
    #[arg(long, value_name = "METHOD", conflicts_with = "no_isolation")]
    pub isolation: Option<Method>,

    /// Runs hooks unconfined, as one that starts a container needs. The scratch home and project and the
    /// cleared environment remain.
    #[arg(long)]
    pub no_isolation: bool,
}
