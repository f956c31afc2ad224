//! `hookwright install`.

#[derive(clap::Args)]
pub struct Args {}

pub fn install(
    _args: &Args,
    _out: &mut dyn std::io::Write,
) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("not built yet")
}

pub fn uninstall(
    _args: &Args,
    _out: &mut dyn std::io::Write,
) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("not built yet")
}
