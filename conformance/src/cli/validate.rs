use anyhow::{Result, bail};

use super::Status;

/// Checks payloads against the schema of their event.
#[derive(clap::Args)]
pub struct Args {}

pub(super) fn run(_args: Args) -> Result<Status> {
    bail!("this command is not built yet")
}
