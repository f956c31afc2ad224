//! Answers the agent when a call cannot run to its end: time is up, or the process crashed.
//!
//! A panic is answered where it happens. Unwinding would cost a fifth of the binary's size.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use hookwright_base::deadline::{self, LastWords};

type Ending = Box<dyn Fn(&Cause) -> LastWords + Send>;

static ENDING: Mutex<Option<Ending>> = Mutex::new(None);
static MAY_BE_LARGE: AtomicBool = AtomicBool::new(false);

#[derive(Debug, PartialEq, Eq)]
pub enum Cause {
    OutOfTime,
    /// Holds the place in the source. A panic's message can quote a secret, so it is left out.
    Panic(String),
    OutOfMemory,
    OutOfTimeOrMemory,
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OutOfTime => {
                write!(out, "no result within the limit of {} s", deadline::LIMIT.as_secs())
            }
            Self::Panic(place) => write!(out, "a bug in Hookwright ({place})"),
            Self::OutOfMemory => write!(out, "Hookwright ran out of memory"),
            Self::OutOfTimeOrMemory => write!(out, "Hookwright ran out of time or memory"),
        }
    }
}

/// Sets how the call ends if it cannot go on from here. An answer that `may_be_large` could not be
/// made once memory has run out, so the deadline's is used then too.
pub fn prepare(may_be_large: bool, ending: impl Fn(&Cause) -> LastWords + Send + 'static) {
    let cause = if may_be_large { Cause::OutOfTimeOrMemory } else { Cause::OutOfTime };
    deadline::on_expiry(ending(&cause));
    MAY_BE_LARGE.store(may_be_large, Ordering::Relaxed);
    *ENDING.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(ending));
}

/// Starts the clock, and watches for crashes.
#[allow(unsafe_code)]
pub fn watch() {
    std::panic::set_hook(Box::new(|panic| {
        end(&Cause::Panic(panic.location().map(ToString::to_string).unwrap_or_default()));
    }));
    // SAFETY: `abort` raises the signal from ordinary code, where the handler may allocate.
    unsafe { libc::signal(libc::SIGABRT, aborted as *const () as libc::sighandler_t) };
    deadline::start();
}

/// Rust aborts when an allocation fails. It is the large ones that do, so a small answer still fits.
extern "C" fn aborted(signal: libc::c_int) {
    if MAY_BE_LARGE.load(Ordering::Relaxed) {
        deadline::expire(signal);
    }
    end(&Cause::OutOfMemory);
}

/// Returns only if the ending itself has crashed.
fn end(cause: &Cause) {
    let ending = ENDING.try_lock().ok().and_then(|mut ending| ending.take());
    if let Some(ending) = ending {
        let words = ending(cause);
        deadline::cancel();
        words.say_and_exit();
    }
}
