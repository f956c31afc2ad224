//! `hookwright worker`, which hooks start to work through the project's queue.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use crate::handlers::jobs::worker;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args, _out: &mut dyn Write) -> Result<ExitCode> {
    worker::run(&super::current_project()?).map(|()| ExitCode::SUCCESS)
}
