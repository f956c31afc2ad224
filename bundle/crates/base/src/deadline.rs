//! The hook's own time limit, and its answer when it cannot run to its end. The agents' timeouts
//! fail open, and so does a crash, so we answer first.
//!
//! An alarm signal keeps the time, since a watchdog thread would slow every call. A signal handler
//! may not allocate, so it only writes bytes that were prepared beforehand.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

pub const LIMIT: Duration = Duration::from_secs(5);

static PREPARED: AtomicPtr<Prepared> = AtomicPtr::new(ptr::null_mut());
static ENDS_AT: Mutex<Option<Instant>> = Mutex::new(None);

struct Prepared {
    when_late: Arc<EarlyAnswer>,
    when_crashed: Arc<EarlyAnswer>,
}

/// What a call that ends early writes to stdout, and appends to a log.
pub struct EarlyAnswer {
    stdout: Vec<u8>,
    record: Option<(CString, Vec<u8>)>,
}

impl EarlyAnswer {
    pub fn new(stdout: Vec<u8>, record: Option<(PathBuf, Vec<u8>)>) -> Arc<Self> {
        let record = record.and_then(|(log, line)| {
            Some((CString::new(log.into_os_string().into_vec()).ok()?, line))
        });
        Arc::new(Self { stdout, record })
    }

    /// Makes only async-signal-safe calls.
    fn write_and_exit(&self) -> ! {
        // SAFETY: each pointer comes with the length of its own buffer.
        unsafe {
            libc::write(libc::STDOUT_FILENO, self.stdout.as_ptr().cast(), self.stdout.len());
            if let Some((log, line)) = &self.record {
                let flags = libc::O_WRONLY | libc::O_APPEND | libc::O_CREAT | libc::O_NONBLOCK;
                let log = libc::open(log.as_ptr(), flags, 0o600);
                libc::write(log, line.as_ptr().cast(), line.len());
            }
            libc::_exit(0)
        }
    }
}

/// Starts the clock, and watches for an abort, which is how Rust ends when memory or stack runs out.
pub fn start() {
    for signal in [libc::SIGALRM, libc::SIGABRT] {
        // SAFETY: `end_early` makes only async-signal-safe calls.
        unsafe { libc::signal(signal, end_early as *const () as libc::sighandler_t) };
    }
    set_alarm(Some(LIMIT));
}

pub fn cancel() {
    set_alarm(None);
}

/// Sets how the call ends if it cannot go on from here.
pub fn prepare(when_late: Arc<EarlyAnswer>, when_crashed: Arc<EarlyAnswer>) {
    // The earlier value is leaked on purpose: the signal handler may be reading it.
    let prepared = Box::new(Prepared { when_late, when_crashed });
    PREPARED.store(Box::into_raw(prepared), Ordering::Release);
}

/// The time left; `None` outside a hook call.
pub fn remaining() -> Option<Duration> {
    let ends_at = *ENDS_AT.lock().unwrap_or_else(PoisonError::into_inner);
    ends_at.map(|end| end.saturating_duration_since(Instant::now()))
}

/// Stops the clock for work that has a time limit of its own, such as a user's test command.
pub fn paused<T>(work: impl FnOnce() -> T) -> T {
    let _pause = Pause { left: remaining() };
    cancel();
    work()
}

/// Starts the clock again, also when the work panics.
struct Pause {
    left: Option<Duration>,
}

impl Drop for Pause {
    fn drop(&mut self) {
        set_alarm(self.left);
    }
}

fn set_alarm(after: Option<Duration>) {
    let ends_at = after.map(|after| Instant::now() + after);
    *ENDS_AT.lock().unwrap_or_else(PoisonError::into_inner) = ends_at;
    let seconds = after.map_or(0, |after| (after.as_secs_f32().ceil() as u32).max(1));
    // SAFETY: `alarm` has no preconditions.
    unsafe { libc::alarm(seconds) };
}

extern "C" fn end_early(signal: libc::c_int) {
    // SAFETY: the pointer is null or comes from a box that is never freed.
    let Some(prepared) = (unsafe { PREPARED.load(Ordering::Acquire).as_ref() }) else {
        return;
    };
    if signal == libc::SIGALRM {
        prepared.when_late.write_and_exit();
    }
    prepared.when_crashed.write_and_exit();
}
