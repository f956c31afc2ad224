//! Turns a panic into an error, so that one handler's bug skips only that handler.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail};

/// Where the first panic since the last [`as_error`] happened.
static PLACE: Mutex<Option<String>> = Mutex::new(None);

/// A panic's message can quote a secret, so only its place in the source is kept.
pub fn keep_quiet() {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        PLACE.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(place);
    }));
}

pub fn as_error<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    if let Ok(result) = panic::catch_unwind(AssertUnwindSafe(work)) {
        return result;
    }
    match PLACE.lock().unwrap_or_else(PoisonError::into_inner).take() {
        Some(place) => bail!("a bug in Hookwright ({place})"),
        None => bail!("a bug in Hookwright"),
    }
}
