use std::time::Duration;

use serde::Serialize;

/// What one run of a hook produced. For an http hook, `stdout` is the response body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    pub end: End,
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    Exit(i32),
    Signal(i32),
    Timeout,
    /// The program could not be started or the URL reached. A shell that cannot find a program exits 127 instead.
    NotStarted(String),
    /// The status of an http hook's response.
    Http(u16),
}

impl Default for End {
    fn default() -> Self {
        End::Exit(0)
    }
}

impl End {
    pub fn is_success(&self) -> bool {
        matches!(self, End::Exit(0) | End::Http(200..=299))
    }
}

impl Run {
    /// A command that exited at once.
    pub fn exited(code: i32, stdout: impl Into<String>, stderr: impl Into<String>) -> Self {
        Self {
            end: End::Exit(code),
            stdout: stdout.into(),
            stderr: stderr.into(),
            elapsed: Duration::ZERO,
        }
    }
}
