//! `hookwright trust`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use hookwright_base::places;

use crate::config::{self, trust};

#[derive(clap::Args)]
pub struct Args {
    /// Take back the trust in every version of it
    #[arg(long)]
    revoke: bool,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let project = super::current_project()?;
    let file = project.root.join(places::PROJECT_FILE);
    if args.revoke {
        trust::revoke(&project)?;
        writeln!(out, "{} is no longer trusted; it can only tighten guards.", file.display())?;
        return Ok(ExitCode::SUCCESS);
    }
    let config = config::read_file(&file)?;
    trust::grant(&project, &config.with_context(|| format!("there is no {}", file.display()))?)?;
    writeln!(out, "Trusted this version of {}. Its commands will run as you.", file.display())?;
    // Shows at once whatever in it will still have no effect.
    super::here()?;
    Ok(ExitCode::SUCCESS)
}
