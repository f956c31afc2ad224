//! Wall time from spawn to exit, with the cases of one table shuffled anew in every round.

use std::fs::File;
use std::io::{Seek, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{WaitOptions, wait};
use tempfile::tempfile;

use crate::world::World;

const FEWEST_RUNS: usize = 3;

pub enum Step {
    /// Timed. It must exit 0, and its output must hold `expected`, or be empty if that is `Some("")`.
    Run { argv: Vec<String>, stdin: String, expected: Option<String> },
    /// Not timed: what the agent does between hooks.
    Append { file: std::path::PathBuf, text: String },
    /// Not timed: a script that checks a result or puts things back.
    Script(String),
}

impl Step {
    pub fn run(argv: impl IntoIterator<Item = impl ToString>, stdin: impl ToString) -> Self {
        let argv = argv.into_iter().map(|word| word.to_string()).collect();
        Self::Run { argv, stdin: stdin.to_string(), expected: None }
    }

    pub fn expecting(mut self, output: &str) -> Self {
        if let Self::Run { expected, .. } = &mut self {
            *expected = Some(output.to_owned());
        }
        self
    }
}

pub struct Case<'a> {
    pub name: String,
    world: &'a World,
    /// Given the round, so that no two rounds repeat an input. The call itself is not timed.
    steps: Box<dyn Fn(usize) -> Result<Vec<Step>> + 'a>,
}

impl<'a> Case<'a> {
    pub fn new(
        name: impl Into<String>,
        world: &'a World,
        steps: impl Fn(usize) -> Vec<Step> + 'a,
    ) -> Self {
        Self::prepared(name, world, move |round| Ok(steps(round)))
    }

    pub fn prepared(
        name: impl Into<String>,
        world: &'a World,
        steps: impl Fn(usize) -> Result<Vec<Step>> + 'a,
    ) -> Self {
        Self { name: name.into(), world, steps: Box::new(steps) }
    }

    /// The floor that a table's ratios refer to.
    pub fn empty_processes(count: usize, world: &'a World) -> Self {
        let name =
            if count == 1 { "`/bin/true`".into() } else { format!("{count} × `/bin/true`") };
        Self::new(name, world, move |_| (0..count).map(|_| Step::run(["/bin/true"], "")).collect())
    }

    fn time(&self, round: usize, wrapper: &[&str]) -> Result<Sample> {
        let (started, named) = (Instant::now(), || self.name.clone());
        let steps = (self.steps)(round).with_context(named)?;
        wait_for_workers();
        let mut foreground = Duration::ZERO;
        for step in steps {
            foreground += perform(&step, self.world, wrapper).with_context(named)?;
        }
        Ok(Sample { foreground, background: wait_for_workers(), whole: started.elapsed() })
    }

    /// In a run of its own under GNU time, since a child of this process would inherit our peak.
    fn peak_kilobytes(&self, round: usize) -> Result<u64> {
        let report = tempfile::NamedTempFile::new()?;
        self.time(
            round,
            &["/usr/bin/time", "-f", "%M", "-a", "-o", &report.path().to_string_lossy()],
        )?;
        let peaks = fs_err::read_to_string(report.path())?;
        peaks
            .lines()
            .filter_map(|line| line.parse().ok())
            .max()
            .context("GNU time reported nothing")
    }
}

#[derive(Clone, Copy)]
struct Sample {
    foreground: Duration,
    /// The processor time of the detached workers that it started.
    background: Duration,
    /// With all that is not timed.
    whole: Duration,
}

/// Makes detached workers our children, so that each is waited for before the next case starts.
pub fn adopt_workers() -> Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    Ok(())
}

/// Gives the processor time that they have used.
fn wait_for_workers() -> Duration {
    let before = time_of_ended_children();
    while wait(WaitOptions::empty()).is_ok() {}
    time_of_ended_children().saturating_sub(before)
}

#[allow(unsafe_code)]
fn time_of_ended_children() -> Duration {
    // SAFETY: zeros are a valid `rusage`, and the call only writes to it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
        usage
    };
    let duration =
        |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}

pub fn perform(step: &Step, world: &World, wrapper: &[&str]) -> Result<Duration> {
    let (argv, stdin, expected) = match step {
        Step::Run { argv, stdin, expected } => (argv, stdin, expected),
        Step::Append { file, text } => {
            fs_err::OpenOptions::new()
                .append(true)
                .create(true)
                .open(file)?
                .write_all(text.as_bytes())?;
            return Ok(Duration::ZERO);
        }
        Step::Script(script) => return world.shell(script).map(|_| Duration::ZERO),
    };
    let (mut input, output, errors) = (tempfile()?, tempfile()?, tempfile()?);
    input.write_all(stdin.as_bytes())?;
    input.rewind()?;
    let mut words = wrapper.iter().copied().chain(argv.iter().map(String::as_str));
    let mut command = Command::new(words.next().context("an empty command")?);
    world.enter(command.args(words));
    command.stdin(input).stdout(output.try_clone()?).stderr(errors.try_clone()?);

    let started = Instant::now();
    let status = command.status().with_context(|| format!("cannot start {}", argv[0]))?;
    let elapsed = started.elapsed();

    let printed = written(output)?;
    ensure!(status.success(), "{argv:?} ended with {status}: {printed:.900}{}", written(errors)?);
    if let Some(expected) = expected {
        let holds =
            if expected.is_empty() { printed.is_empty() } else { printed.contains(expected) };
        ensure!(holds, "{argv:?} did not print {expected:?}, but: {printed:.900}");
    }
    Ok(elapsed)
}

fn written(mut file: File) -> Result<String> {
    file.rewind()?;
    Ok(std::io::read_to_string(file)?)
}

/// Ratios are to the first case. A slow case stops early, once it has had `time_for_a_case`.
pub fn table(cases: &[Case], rounds: usize, time_for_a_case: Duration) -> Result<String> {
    let report = |error: &anyhow::Error| eprintln!("{error:#}");
    let peaks: Vec<u64> =
        cases.iter().filter_map(|case| case.peak_kilobytes(0).inspect_err(report).ok()).collect();
    ensure!(peaks.len() == cases.len(), "the cases above did not do their job");
    let mut samples: Vec<Vec<Sample>> = vec![Vec::new(); cases.len()];
    let (mut order, mut shuffler): (Vec<usize>, _) =
        ((0..cases.len()).collect(), fastrand::Rng::with_seed(1));
    for round in 1..=rounds {
        shuffler.shuffle(&mut order);
        for &index in &order {
            let spent: Duration = samples[index].iter().map(|sample| sample.whole).sum();
            if spent < time_for_a_case || samples[index].len() < FEWEST_RUNS {
                samples[index].push(cases[index].time(round, &[])?);
            }
        }
    }
    let floor = percentile(&samples[0], 50, |sample| sample.foreground);
    let mut table =
        "| Case | Median ms | p95 ms | Ratio | Peak MB | Background CPU ms |\n|---|--:|--:|--:|--:|--:|\n"
            .to_owned();
    for ((case, samples), peak) in cases.iter().zip(&samples).zip(peaks) {
        let [median, p95] =
            [50, 95].map(|rank| percentile(samples, rank, |sample| sample.foreground));
        let worker = percentile(samples, 50, |sample| sample.background);
        let (ratio, megabytes) = (median / floor, peak as f64 / 1024.0);
        table += &format!(
            "| {} | {median:.2} | {p95:.2} | {ratio:.2} | {megabytes:.1} | {worker:.0} |\n",
            case.name
        );
    }
    Ok(table)
}

/// In milliseconds.
fn percentile(samples: &[Sample], rank: usize, part: impl Fn(&Sample) -> Duration) -> f64 {
    let mut times: Vec<Duration> = samples.iter().map(part).collect();
    times.sort_unstable();
    times[times.len() * rank / 100].as_secs_f64() * 1000.0
}
