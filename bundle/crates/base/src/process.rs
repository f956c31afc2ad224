//! Running other programs, bounded in time and output, with nothing left behind.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use subprocess::{Exec, ExitStatus, Job, Redirection};
use subprocess::{ExecExt, JobExt};
use tempfile::tempfile;

use crate::{deadline, places};

const OUTPUT_LIMIT: usize = 64 << 20;
/// Kept back from the hook's deadline, to end the program and say that it hung.
const WRAP_UP: Duration = Duration::from_millis(500);
/// Most programs end within this, and are spared the cost of a [`Watchdog`].
const BRIEF: Duration = Duration::from_millis(20);

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Finds a program on PATH. A repository can set a hook's PATH, so its own folders do not count.
pub fn program_outside(name: &str, repository: &Path) -> Result<PathBuf> {
    let holds_home = places::home().is_some_and(|home| home.starts_with(repository));
    let path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    let folders = std::env::split_paths(&path)
        .filter(|folder| folder.is_absolute() && (holds_home || !folder.starts_with(repository)));
    let mut found = which::which_in_global(name, Some(std::env::join_paths(folders)?))?;
    found.next().with_context(|| format!("{name} is not installed"))
}

/// Runs a program to its end. A failing exit status is a result; a hang is an error.
///
/// The hook's deadline shortens `timeout`; see [`deadline::paused`].
pub fn run(program: Exec, timeout: Duration) -> Result<Finished> {
    supervise(program.stdout(Redirection::Pipe).stderr(Redirection::Pipe), timeout)
}

/// As [`run`], with `input` on stdin. Its streams are files, so a child that it leaves running
/// holds nothing up. Only the start of each stream is read.
pub fn run_to_exit(program: Exec, input: &[u8], timeout: Duration) -> Result<Finished> {
    let (mut stdin, stdout, stderr) = (tempfile()?, tempfile()?, tempfile()?);
    stdin.write_all(input)?;
    stdin.rewind()?;
    let program = program.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let status = supervise(program, timeout)?.status;
    Ok(Finished { status, stdout: start_of(stdout)?, stderr: start_of(stderr)? })
}

fn start_of(mut file: File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(OUTPUT_LIMIT as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn supervise(program: Exec, timeout: Duration) -> Result<Finished> {
    let left = deadline::remaining().map(|left| left.saturating_sub(WRAP_UP));
    let timeout = left.map_or(timeout, |left| left.min(timeout));
    let line = program.to_cmdline_lossy();
    let name = || crate::text::cut(&line, 120).into_owned();
    let mut job =
        program.setpgid().start().with_context(|| format!("cannot start `{}`", name()))?;
    let finished = collect(&mut job, timeout);
    if finished.is_err() {
        // It may have ended by itself in the meantime.
        let _ = job.send_signal_group(libc::SIGKILL);
    }
    finished.with_context(|| format!("`{}`", name()))
}

fn collect(job: &mut Job, timeout: Duration) -> Result<Finished> {
    let started = Instant::now();
    let late = || format!("did not finish in {:.1} s", timeout.as_secs_f32());
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let mut pipes = job.communicate()?.limit_time(BRIEF).limit_size(OUTPUT_LIMIT);
    let is_over =
        pipes.read_to(&mut stdout, &mut stderr).is_ok() && job.wait_timeout(BRIEF)?.is_some();
    let _watchdog = if is_over { None } else { Watchdog::of_group(job.pid()).ok() };
    let room = OUTPUT_LIMIT.saturating_sub(stdout.len() + stderr.len());
    let mut pipes = pipes.limit_time(timeout.saturating_sub(started.elapsed())).limit_size(room);
    if !is_over {
        match pipes.read_to(&mut stdout, &mut stderr) {
            Err(error) if error.kind() == ErrorKind::TimedOut => bail!(late()),
            other => other?,
        }
    }
    ensure!(stdout.len() + stderr.len() < OUTPUT_LIMIT, "printed more than 64 MiB");
    let status = job.wait_timeout(timeout.saturating_sub(started.elapsed()))?.with_context(late)?;
    Ok(Finished { status, stdout, stderr })
}

/// A shell that ends a program's group if we are killed, which it learns from its stdin closing.
struct Watchdog(Child);

impl Watchdog {
    fn of_group(group: u32) -> std::io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "read -r line; kill -s KILL -- -$0", &group.to_string()]).env_clear();
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        shell.process_group(0).spawn().map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes its stdin, so it must be dead first.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Starts a program that outlives this hook and holds none of its streams.
///
/// It is forked twice, because Claude Code ends a timed-out hook's direct children.
#[allow(unsafe_code)]
pub fn detach(command: &mut Command) -> Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // SAFETY: `setsid`, `fork` and `_exit` are async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            match libc::fork() {
                -1 => Err(std::io::Error::last_os_error()),
                0 => Ok(()),
                _ => libc::_exit(0),
            }
        });
    }
    let started = command.status();
    started.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    Ok(())
}

/// Makes a write past `ulimit -f` fail as on a full disk, instead of killing us.
#[allow(unsafe_code)]
pub fn survive_file_size_limit() {
    // Unlike SIG_IGN, a handler is not passed on to the programs that we run.
    extern "C" fn carry_on(_signal: libc::c_int) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGXFSZ, carry_on as *const () as libc::sighandler_t) };
}
