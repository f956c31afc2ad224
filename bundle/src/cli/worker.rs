//! `hookwright worker`, which hooks start to work through the project's queue.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use crate::services::queue::Lane;
use crate::worker;

#[derive(clap::Args)]
pub struct Args {
    #[arg(default_value = "jobs")]
    lane: Lane,
}

pub fn run(args: &Args, _out: &mut dyn Write) -> Result<ExitCode> {
    worker::run(&super::current_project()?, args.lane).map(|()| ExitCode::SUCCESS)
}
