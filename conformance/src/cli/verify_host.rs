use anyhow::{Result, bail};

use super::Status;

/// Drives a real agent to confirm the schemas and the verdict model.
#[derive(clap::Args)]
pub struct Args {}

pub(super) fn run(_args: Args) -> Result<Status> {
    bail!("this command is not built yet")
}
