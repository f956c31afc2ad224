//! `hookwright worker`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args, _out: &mut dyn std::io::Write) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("not built yet")
}
