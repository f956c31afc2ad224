//! The transcripts that Copilot CLI writes.

impl crate::host::transcript::Transcripts for super::Copilot {}
