//! `check`, as a library: the options of the command line are the fields of [`Suite`].

mod baseline;
mod command;
mod merge;
mod place;
mod plan;
mod reproduce;
mod target;

use std::path::PathBuf;

use anyhow::{Context, Result};
use hookwright_schemas::{Host, Version};

pub use plan::Plan;
pub(crate) use target::Target;

use crate::report::Report;
use crate::run::Access;

/// What to check, and how.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None, group = clap::ArgGroup::new("target"))]
pub struct Suite {
    /// Folders to search for hooks, or configs. `FILE:LINE` is the one hook that begins there [default: .].
    #[arg(value_name = "PATH", group = "target")]
    pub paths: Vec<PathBuf>,

    /// The hook's program and arguments. Relative paths are from the current folder. An argument that is `{host}` or
    /// `{event}` becomes the name of the one being checked.
    #[arg(last = true, value_name = "COMMAND", group = "target")]
    pub command: Vec<String>,

    /// Checks every hook in a settings or hooks file.
    #[arg(long, value_name = "FILE", group = "target")]
    pub config: Option<PathBuf>,

    /// Checks every hook of a plugin or extension.
    #[arg(long, value_name = "DIR", group = "target")]
    pub plugin: Option<PathBuf>,

    /// The agent to judge under; repeat it for several. By default, the one that the config, event or cases are for.
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',', value_parser = crate::cli::host_parser())]
    pub hosts: Vec<Host>,

    /// The event, or `all`; repeat it for several. An agent that has another name for it gets its own.
    #[arg(long = "event", value_name = "NAME", value_delimiter = ',')]
    pub events: Vec<String>,

    /// The matcher that COMMAND is registered with. By default it gets every tool's calls.
    #[arg(long, value_name = "PATTERN", requires = "command", conflicts_with_all = ["paths", "config", "plugin"])]
    pub matcher: Option<String>,

    /// Reads the configs and scripts, and runs nothing.
    #[arg(long)]
    pub lint_only: bool,

    /// Gives every hook all inputs and variations. By default a run of many hooks gives each the most telling ones.
    #[arg(long)]
    pub thorough: bool,

    /// Also fails for a broken SHOULD, and for a hook that could not be tested.
    #[arg(long)]
    pub strict: bool,

    /// Leaves out a check, or a kind such as `slow`; repeat it for several. With `untested`, --strict accepts
    /// untested hooks.
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    pub ignore: Vec<String>,

    /// The oldest release of an agent that the hooks must work in, as in `claude-code=2.1.200`.
    #[arg(long, value_name = "HOST=VERSION", value_delimiter = ',', value_parser = parse_release)]
    pub oldest: Vec<(Host, Version)>,

    /// A golden case, or a folder of them. Their payloads seed every check.
    #[arg(long, value_name = "PATH")]
    pub cases: Vec<PathBuf>,

    /// Compares the golden cases, and runs no other check on the hooks.
    #[arg(long, requires = "cases")]
    pub only_cases: bool,

    /// A list of known failures. They fail no run, and a line that no longer fails does.
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,

    /// Writes the present outcomes into the cases, and the present findings into the baseline.
    #[arg(long)]
    pub bless: bool,

    /// Uses this payload in place of the built-in inputs. Common fields may be left out.
    #[arg(long, value_name = "JSON")]
    pub payload: Option<String>,

    /// How many payloads to generate from the schema, for each hook and event [default: 12].
    #[arg(long, value_name = "COUNT")]
    pub generated: Option<u64>,

    /// Picks the series of generated payloads.
    #[arg(long, value_name = "NUMBER", default_value_t)]
    pub seed: u64,

    /// How long one run may take before it counts as hung [default: 10, or the entry's timeout up to 60].
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    pub timeout: Option<u64>,

    /// The time that the median run should stay within [default: 500 on tool events, 1000 on prompts, else 2000].
    #[arg(long, value_name = "MILLISECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400_000))]
    pub budget: Option<u64>,

    /// Accepts a Stop hook that never lets the turn end.
    #[arg(long)]
    pub allow_stop_loop: bool,

    #[command(flatten)]
    pub access: Access,
}

impl Suite {
    /// A check of one program on one event.
    pub fn of_command<W: Into<String>>(event: &str, command: impl IntoIterator<Item = W>) -> Self {
        Self {
            command: command.into_iter().map(Into::into).collect(),
            events: vec![event.to_owned()],
            ..Self::default()
        }
    }

    /// A faulty hook is in the report. An error means that the suite could not do its job.
    pub fn run(&self) -> Result<Report> {
        self.run_with_progress(|_| {})
    }

    /// Calls `progress` with a line of text before each hook.
    pub fn run_with_progress(&self, progress: impl Fn(&str) + Sync) -> Result<Report> {
        self.plan()?.run(progress)
    }

    /// Finds the hooks and reads them, and runs none yet.
    pub fn plan(&self) -> Result<Plan<'_>> {
        Plan::new(self)
    }
}

fn parse_release(text: &str) -> Result<(Host, Version)> {
    let (host, version) = text.split_once('=').context("write it as in claude-code=2.1.200")?;
    let host = host.parse().ok().with_context(|| format!("`{host}` is not an agent"))?;
    Ok((host, version.parse().ok().with_context(|| format!("`{version}` is not a version"))?))
}
