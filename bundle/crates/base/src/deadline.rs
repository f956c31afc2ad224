//! The hook's own time limit. The agents' timeouts fail open, so we answer first.
//!
//! An alarm signal does it, since a watchdog thread would slow every call. A signal handler may
//! not allocate, so the answer is prepared beforehand.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

pub const LIMIT: Duration = Duration::from_secs(5);

static LAST_WORDS: AtomicPtr<LastWords> = AtomicPtr::new(ptr::null_mut());
static ENDS_AT: Mutex<Option<Instant>> = Mutex::new(None);

pub struct LastWords {
    answer: Vec<u8>,
    record: Option<(CString, Vec<u8>)>,
}

impl LastWords {
    /// What goes to stdout, and the line to append to a log.
    pub fn new(answer: Vec<u8>, record: Option<(PathBuf, Vec<u8>)>) -> Self {
        let record = record.and_then(|(log, line)| {
            Some((CString::new(log.into_os_string().into_vec()).ok()?, line))
        });
        Self { answer, record }
    }

    /// Makes only async-signal-safe calls.
    pub fn say_and_exit(&self) -> ! {
        // SAFETY: each pointer comes with the length of its own buffer.
        unsafe {
            libc::write(libc::STDOUT_FILENO, self.answer.as_ptr().cast(), self.answer.len());
            if let Some((log, line)) = &self.record {
                let flags = libc::O_WRONLY | libc::O_APPEND | libc::O_CREAT | libc::O_NONBLOCK;
                let log = libc::open(log.as_ptr(), flags, 0o600);
                libc::write(log, line.as_ptr().cast(), line.len());
            }
            libc::_exit(0)
        }
    }
}

pub fn start() {
    // SAFETY: `expire` makes only async-signal-safe calls.
    unsafe { libc::signal(libc::SIGALRM, expire as *const () as libc::sighandler_t) };
    set_alarm(Some(LIMIT));
}

pub fn cancel() {
    set_alarm(None);
}

pub fn on_expiry(words: LastWords) {
    // The earlier value is leaked on purpose: the signal handler may be reading it.
    LAST_WORDS.store(Box::into_raw(Box::new(words)), Ordering::Release);
}

/// The time left; `None` outside a hook call.
pub fn remaining() -> Option<Duration> {
    let ends_at = *ENDS_AT.lock().unwrap_or_else(PoisonError::into_inner);
    ends_at.map(|end| end.saturating_duration_since(Instant::now()))
}

/// Stops the clock for work that has a time limit of its own, such as a user's test command.
pub fn paused<T>(work: impl FnOnce() -> T) -> T {
    let left = remaining();
    cancel();
    let result = work();
    set_alarm(left);
    result
}

fn set_alarm(after: Option<Duration>) {
    let ends_at = after.map(|after| Instant::now() + after);
    *ENDS_AT.lock().unwrap_or_else(PoisonError::into_inner) = ends_at;
    let seconds = after.map_or(0, |after| (after.as_secs_f32().ceil() as u32).max(1));
    // SAFETY: `alarm` has no preconditions.
    unsafe { libc::alarm(seconds) };
}

pub extern "C" fn expire(_signal: libc::c_int) {
    // SAFETY: the pointer is null or comes from a box that is never freed.
    if let Some(words) = unsafe { LAST_WORDS.load(Ordering::Acquire).as_ref() } {
        words.say_and_exit();
    }
}
