//! Runs a hook as an agent would, apart from the machine. Nothing here judges it.

mod bench;
mod bring;
mod environment;
mod fixture;
mod http;
mod process;
mod slot;
mod tree;
mod trial;

use std::path::PathBuf;

pub use bench::Isolation;
pub(crate) use bench::{Bench, Site};
pub(crate) use bring::scripts_of;
pub(crate) use http::is_loopback;
pub(crate) use process::{OUTPUT_CAP, Stdin};
pub(crate) use trial::{Hook, Seen, Setting, Trial};

/// The project, as payloads and cases name it and as an isolated hook sees it.
pub const PROJECT: &str = "/scratch/project";

/// The home folder, likewise.
pub const HOME: &str = "/scratch/home";

/// The session id of every payload.
pub const SESSION: &str = "5e551011-7a3c-4b5f-a0bc-693b484f9b4e";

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

    /// Runs hooks in a copy of this project, not in the built-in one.
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,

    /// Lets hooks write to this real folder. What they leave there is not reset between runs.
    #[arg(long, value_name = "DIR")]
    pub writable: Vec<PathBuf>,

    /// Lets hooks use the network and local sockets, and sends payloads to http hooks on other machines.
    #[arg(long)]
    pub network: bool,

    /// Uses no namespaces, for a hook that makes its own, such as `podman run -i`. The scratch home and
    /// project and the cleared environment remain.
    #[arg(long)]
    pub no_isolation: bool,
}
