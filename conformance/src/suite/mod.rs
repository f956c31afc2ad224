//! `check`, as a library: the options of the command line are the fields of [`Suite`].

mod baseline;
mod merge;
mod reproduce;
mod target;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use hookwright_schemas::Host;

pub(crate) use target::Target;

use crate::case::Case;
use crate::checks;
use crate::report::Report;
use crate::run::Access;

/// What to check, and how.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None, group = clap::ArgGroup::new("target").required(true))]
pub struct Suite {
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
    #[arg(long, value_name = "PATTERN", conflicts_with_all = ["config", "plugin"])]
    pub matcher: Option<String>,

    /// Reads the config and runs nothing.
    #[arg(long, conflicts_with = "command")]
    pub lint_only: bool,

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
        let started = Instant::now();
        ensure!(
            !self.bless || self.baseline.is_some() || !self.cases.is_empty(),
            "--bless needs --cases or --baseline"
        );
        let mut cases =
            self.cases.iter().map(|path| Case::load(path)).collect::<Result<Vec<_>>>()?.concat();
        let known = baseline::read(self)?;
        let target = Target::of(self, &cases)?;
        cases.retain(|case| target.covers(self, case));
        ensure!(
            !cases.is_empty() || self.cases.is_empty(),
            "none of the cases is for the chosen agents and events"
        );

        let mut report =
            Report { seed: self.seed, findings: target.findings.clone(), ..Report::default() };
        let examined = checks::examine(self, std::slice::from_ref(&target), &cases, &progress)?;
        for (hook, (result, found)) in target.hooks.iter().zip(examined.hooks) {
            merge::add(&mut report.findings, hook, found);
            report.hooks.push(result);
        }
        report.findings.extend(examined.findings);
        (report.cases, report.runs, report.isolation) =
            (examined.cases, examined.runs, examined.isolation);
        baseline::apply(self, &target, known, &mut report.findings)?;
        merge::finish(&mut report);
        report.seconds = started.elapsed().as_millis() as f64 / 1000.0;
        Ok(report)
    }
}
