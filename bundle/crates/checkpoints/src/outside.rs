//! What the agent has made outside the work tree, where no checkpoint looks.
//!
//! A file there is the agent's if a call named it or its folder while that was missing, and if it
//! was born and last changed while the session's calls ran.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::version::{self, Status, TICK, Time};

/// The oldest are forgotten, which only makes the guards ask.
const PATH_LIMIT: usize = 20;
const SPAN_LIMIT: usize = 100;
const TREE_LIMIT: usize = 5000;

#[derive(Default, Serialize, Deserialize)]
pub struct Outside {
    paths: Vec<OsString>,
    /// When each call ran, since the first of those paths.
    spans: Vec<(Time, Time)>,
}

impl Outside {
    /// Notes the paths that a call is about to make.
    pub fn expect(&mut self, paths: &[PathBuf]) {
        for path in paths.iter().take(PATH_LIMIT) {
            let topmost_missing =
                path.ancestors().take_while(|up| up.symlink_metadata().is_err()).last();
            self.paths.extend(topmost_missing.map(OsString::from));
        }
        self.paths.dedup();
        self.paths.drain(..self.paths.len().saturating_sub(PATH_LIMIT));
    }

    pub fn add_call(&mut self, start: Time, end: Time) {
        if !self.paths.is_empty() {
            self.spans.push((start - TICK, end));
            self.spans.drain(..self.spans.len().saturating_sub(SPAN_LIMIT));
        }
    }

    /// Whether all that is at this path is the agent's.
    pub fn is_made(&self, path: &Path) -> bool {
        if !self.paths.iter().any(|named| path.starts_with(named)) {
            return false;
        }
        let mut walk = WalkDir::new(path).follow_root_links(false).into_iter().enumerate();
        walk.all(|(place, entry)| {
            place < TREE_LIMIT && entry.is_ok_and(|entry| self.was_written(entry.path()))
        })
    }

    fn was_written(&self, path: &Path) -> bool {
        let is_in_call =
            |time: Time| self.spans.iter().any(|(start, end)| (*start..=*end).contains(&time));
        // A local clone links git's objects, and a file with another name is not lost with this one.
        let is_linked =
            || path.symlink_metadata().is_ok_and(|found| found.is_file() && found.nlink() > 1);
        is_linked()
            || Status::of(path).is_ok_and(|status| {
                is_in_call(status.changed)
                    && is_in_call(version::birth(path).unwrap_or(status.written))
            })
    }
}
