//! Runs one process to its end, timing its exit and the closing of its output apart.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{ioctl_fionbio, ioctl_fionread};

/// The most that is kept of each stream. A process that prints more is ended.
pub const OUTPUT_CAP: usize = 8 << 20;

/// How often a process that is silent is asked whether it has exited.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 5_000_000 };

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub run: Duration,
    /// How long after the exit its children may keep the output open.
    pub linger: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stdin {
    #[default]
    Pipe,
    Socket,
}

#[derive(Debug, Default)]
pub struct Output {
    /// `None` when the process was still running at a limit.
    pub status: Option<ExitStatus>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub elapsed: Duration,
    /// The processor time of the process, and of the children that it waited for.
    pub computing: Duration,
    pub read_input: bool,
    /// A child kept stdout or stderr open after the exit.
    pub held_open: bool,
}

/// A started process. The caller ends whatever is left of it after [`Running::watch`].
pub struct Running {
    pub child: Child,
    stdin: Option<File>,
    /// The end that the process reads from, where anything that it did not read is left.
    unread: OwnedFd,
    started: Instant,
}

pub fn start(mut command: Command, stdin: Stdin) -> io::Result<Running> {
    let (theirs, ours): (OwnedFd, OwnedFd) = match stdin {
        Stdin::Pipe => io::pipe().map(|(read, write)| (read.into(), write.into()))?,
        Stdin::Socket => {
            let (theirs, ours) = UnixStream::pair()?;
            ours.shutdown(Shutdown::Read)?;
            (theirs.into(), ours.into())
        }
    };
    ioctl_fionbio(&ours, true)?;
    let child =
        command.stdin(theirs.try_clone()?).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    Ok(Running { child, stdin: Some(ours.into()), unread: theirs, started: Instant::now() })
}

impl Running {
    /// Feeds the process and reads it until it has exited and its output has closed, or a limit is met.
    pub fn watch(&mut self, mut input: &[u8], limits: Limits) -> io::Result<Output> {
        let (mut output, whole) = (Output::default(), input.len());
        let mut streams = [
            self.child.stdout.take().map(|pipe| File::from(OwnedFd::from(pipe))),
            self.child.stderr.take().map(|pipe| File::from(OwnedFd::from(pipe))),
        ];
        for stream in streams.iter().flatten() {
            ioctl_fionbio(stream, true)?;
        }
        let mut deadline = limits.run;
        let mut nap = Duration::from_micros(50);
        loop {
            // Taken before reading, so that a stall of our own is never blamed on the process.
            let now = self.started.elapsed();
            self.feed(&mut input);
            drain(&mut streams[0], &mut output.stdout)?;
            drain(&mut streams[1], &mut output.stderr)?;
            if output.status.is_none() {
                (output.status, output.computing) = self.try_wait()?;
                output.elapsed = self.started.elapsed();
                if output.status.is_some() {
                    deadline = output.elapsed + limits.linger;
                }
            }
            let open = streams.iter().any(Option::is_some);
            let flooded = output.stdout.len().max(output.stderr.len()) >= OUTPUT_CAP;
            if flooded || now >= deadline || (output.status.is_some() && !open) {
                output.held_open = open && output.status.is_some() && !flooded;
                output.read_input = ioctl_fionread(&self.unread)? < (whole - input.len()) as u64;
                return Ok(output);
            }
            if open {
                self.await_activity(&streams)?;
            } else {
                thread::sleep(nap);
                nap = (nap * 3 / 2).min(Duration::from_millis(5));
            }
        }
    }

    /// The standard library's `try_wait` does not give the processor time.
    fn try_wait(&self) -> io::Result<(Option<ExitStatus>, Duration)> {
        let mut status = 0;
        // SAFETY: an all-zero `rusage` is valid, and both pointers outlive the call.
        let (ended, usage) = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (
                libc::wait4(self.child.id() as _, &raw mut status, libc::WNOHANG, &raw mut usage),
                usage,
            )
        };
        if ended < 0 {
            return Err(io::Error::last_os_error());
        }
        let times = [usage.ru_utime, usage.ru_stime].map(|time| {
            Duration::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64)
        });
        Ok(((ended > 0).then(|| ExitStatus::from_raw(status)), times.iter().sum()))
    }

    /// A process may exit without reading its input, so a failed write only ends the feeding.
    fn feed(&mut self, input: &mut &[u8]) {
        let Some(stdin) = &mut self.stdin else { return };
        match stdin.write(input) {
            Ok(written) if written < input.len() => *input = &input[written..],
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Ok(_) => (*input, self.stdin) = (&[], None),
            Err(_) => self.stdin = None,
        }
    }

    fn await_activity(&self, streams: &[Option<File>]) -> io::Result<()> {
        let readers = streams.iter().flatten().map(|file| PollFd::new(file, PollFlags::IN));
        let writer = self.stdin.iter().map(|file| PollFd::new(file, PollFlags::OUT));
        match poll(&mut readers.chain(writer).collect::<Vec<_>>(), Some(&TICK)) {
            Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}

fn drain(stream: &mut Option<File>, bytes: &mut Vec<u8>) -> io::Result<()> {
    let Some(file) = stream else { return Ok(()) };
    let room = OUTPUT_CAP - bytes.len();
    match file.take(room as u64).read_to_end(bytes) {
        Ok(_) => *stream = None,
        Err(error) if error.kind() == ErrorKind::WouldBlock => {}
        Err(error) => return Err(error),
    }
    Ok(())
}
