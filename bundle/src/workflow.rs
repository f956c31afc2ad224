//! What the workflow handlers share.

/// Answers that several handlers need at one event.
#[derive(Default)]
pub struct Cache {}
