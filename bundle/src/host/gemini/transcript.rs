//! The transcripts that Gemini CLI writes.

impl crate::host::transcript::Transcripts for super::Gemini {}
