//! The transcripts that Codex writes.

impl crate::host::transcript::Transcripts for super::Codex {}
