//! The transcripts that Claude Code writes.

impl crate::host::transcript::Transcripts for super::ClaudeCode {}
