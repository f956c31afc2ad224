use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hookwright_schemas::Host;
use tempfile::TempDir;

use crate::agents;

/// An installed agent CLI.
#[derive(Clone, Debug)]
pub struct Agent {
    host: Host,
    cli: PathBuf,
    /// Copilot CLI unpacks 200 MB of itself on first start, so its sessions share one cache.
    cache: Arc<TempDir>,
}

impl Agent {
    /// The agent that npm installed in the folder named by `HOOKWRIGHT_AGENTS`.
    pub fn find(host: Host) -> Result<Self> {
        let folder = env::var_os("HOOKWRIGHT_AGENTS");
        let folder =
            folder.context("set HOOKWRIGHT_AGENTS to the folder where npm installed the agents")?;
        let name = agents::of(host).driving.program;
        Self::at(host, Path::new(&folder).join("node_modules/.bin").join(name))
    }

    /// The agent whose executable, or npm launcher, is at `cli`. A bare name is looked up in `PATH`.
    pub fn at(host: Host, cli: impl AsRef<Path>) -> Result<Self> {
        let cli = cli.as_ref();
        let cli = fs_err::canonicalize(which::which(cli).unwrap_or_else(|_| cli.to_owned()))?;
        ensure!(cli.is_file(), "{} is not an executable file", cli.display());
        let cli = native_build(host, &cli).unwrap_or(cli);
        Ok(Self { host, cli, cache: Arc::new(TempDir::with_prefix("hookwright-agent-")?) })
    }

    pub fn host(&self) -> Host {
        self.host
    }

    pub fn cli(&self) -> &Path {
        &self.cli
    }

    pub(crate) fn cache(&self) -> &Path {
        self.cache.path()
    }
}

/// The executable behind an npm launcher. Claude Code's launcher is a stub unless npm ran install scripts.
fn native_build(host: Host, launcher: &Path) -> Option<PathBuf> {
    let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let (tail, native) = agents::of(host).driving.native_build?;
    let native = native.replace("ARCH", arch);
    let folders = launcher.ancestors().filter(|_| launcher.ends_with(tail));
    folders.map(|folder| folder.join("node_modules").join(&native)).find(|path| path.is_file())
}
