//! `hookwright allow`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use hookwright_base::text::one_line;

use crate::services::stops::{self, ALLOWANCE_LIFE, Stop};

#[derive(clap::Args)]
pub struct Args {
    /// The code that the stop gave; without it, the stopped calls are listed
    code: Option<String>,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    if let Some(code) = &args.code {
        describe(&stops::grant(code)?, out)?;
        let minutes = ALLOWANCE_LIFE.as_mins();
        writeln!(out, "Allowed once, within {minutes} minutes. Tell the agent to try it again.")?;
        return Ok(ExitCode::SUCCESS);
    }
    let waiting = stops::waiting()?;
    if waiting.is_empty() {
        writeln!(out, "No stopped call is waiting.")?;
    }
    waiting.iter().try_for_each(|stop| describe(stop, out))?;
    Ok(ExitCode::SUCCESS)
}

fn describe(stop: &Stop, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "{}  {}", stop.code(), one_line(&stop.call))?;
    writeln!(out, "          in {}", one_line(&stop.folder))?;
    Ok(writeln!(out, "          {}", one_line(&stop.reason))?)
}
