//! Work on a thread of its own, waited for up to a limit. A late thread ends with the process.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

pub struct Pending<T> {
    result: Receiver<Result<T>>,
    started: Instant,
    limit: Duration,
}

impl<T: Send + 'static> Pending<T> {
    pub fn start(limit: Duration, work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let (sender, result) = mpsc::channel();
        // A thread that cannot start drops the sender, which `wait` reports.
        let _ = std::thread::Builder::new().spawn(move || sender.send(work()));
        Self { result, started: Instant::now(), limit }
    }

    pub fn wait(self) -> Result<T> {
        match self.result.recv_timeout(self.limit.saturating_sub(self.started.elapsed())) {
            Ok(result) => result,
            Err(RecvTimeoutError::Timeout) => bail!("no answer within {:?}", self.limit),
            Err(RecvTimeoutError::Disconnected) => bail!("cannot start a thread"),
        }
    }
}
