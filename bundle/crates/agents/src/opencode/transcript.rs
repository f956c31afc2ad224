//! OpenCode writes no transcript file. Memory learns its sessions from the prompts and replies in its events.

use std::path::Path;

use super::OpenCode;
use crate::transcript::{Origin, Record, Transcripts};

impl Transcripts for OpenCode {
    fn transcript_folder(&self) -> &'static str {
        "transcripts"
    }

    fn origin(&self, _transcript: &Path, _line: &[u8]) -> Option<Origin> {
        None
    }

    fn records(&self, _line: &[u8]) -> serde_json::Result<Vec<Record>> {
        Ok(Vec::new())
    }
}
