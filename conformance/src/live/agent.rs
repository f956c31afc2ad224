use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hookwright_schemas::Host;
use tempfile::TempDir;

use crate::agents::driving::Driving;
use crate::agents::{self, grok};

const ARCH: &str = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };

/// An installed agent CLI.
#[derive(Clone)]
pub struct Agent {
    host: Host,
    driving: &'static Driving,
    cli: PathBuf,
    /// Copilot CLI unpacks 200 MB of itself on first start, so its sessions share one cache.
    cache: Arc<TempDir>,
}

impl Agent {
    /// The agent that npm installed in the folder named by `HOOKWRIGHT_AGENTS`.
    pub fn find(host: Host) -> Result<Self> {
        Self::at(host, installed(&agents_folder()?, agents::of(host).driving))
    }

    /// An older release, which npm installed in that folder's `older`.
    pub fn find_older(host: Host) -> Result<Self> {
        Self::at(host, installed(&agents_folder()?.join("older"), agents::of(host).driving))
    }

    /// Grok Build, from the same folder. It runs Claude Code's hooks, so that is its [`Agent::host`].
    pub fn find_grok_build() -> Result<Self> {
        let cache = new_cache()?;
        let cli = grok::unpack(&installed(&agents_folder()?, &grok::DRIVING), cache.path())?;
        Ok(Self { host: Host::ClaudeCode, driving: &grok::DRIVING, cli, cache })
    }

    /// The agent whose executable, or npm launcher, is at `cli`. A bare name is looked up in `PATH`.
    pub fn at(host: Host, cli: impl AsRef<Path>) -> Result<Self> {
        let cli = cli.as_ref();
        let cli = fs_err::canonicalize(which::which(cli).unwrap_or_else(|_| cli.to_owned()))?;
        ensure!(cli.is_file(), "{} is not an executable file", cli.display());
        let driving = agents::of(host).driving;
        let cli = native_build(driving, &cli).unwrap_or(cli);
        Ok(Self { host, driving, cli, cache: new_cache()? })
    }

    pub fn host(&self) -> Host {
        self.host
    }

    pub fn cli(&self) -> &Path {
        &self.cli
    }

    pub(crate) fn driving(&self) -> &'static Driving {
        self.driving
    }

    pub(crate) fn cache(&self) -> &Path {
        self.cache.path()
    }
}

pub(super) fn agents_folder() -> Result<PathBuf> {
    let folder = env::var_os("HOOKWRIGHT_AGENTS").map(PathBuf::from);
    folder.context("set HOOKWRIGHT_AGENTS to the folder where npm installed the agents")
}

fn installed(folder: &Path, driving: &Driving) -> PathBuf {
    folder.join("node_modules").join(driving.npm_path.replace("ARCH", ARCH))
}

fn new_cache() -> Result<Arc<TempDir>> {
    Ok(Arc::new(TempDir::with_prefix("hookwright-agent-")?))
}

/// The executable behind an npm launcher. Claude Code's launcher is a stub unless npm ran install scripts.
fn native_build(driving: &Driving, launcher: &Path) -> Option<PathBuf> {
    let (tail, native) = driving.native_build?;
    if !launcher.ends_with(tail) {
        return None;
    }
    let native = Path::new("node_modules").join(native.replace("ARCH", ARCH));
    launcher.ancestors().map(|folder| folder.join(&native)).find(|path| path.is_file())
}
