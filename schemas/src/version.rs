use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

/// A release of an agent. A suffix such as `-preview.1` is left out, since a preview has its release's features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(u32, u32, u32);

impl Version {
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self(major, minor, patch)
    }

    /// The first version in a text, such as what `--version` prints.
    pub fn find_in(text: &str) -> Option<Self> {
        let mut numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.');
        numbers.find_map(|number| number.trim_matches('.').parse().ok())
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let release = text.split(['-', '+']).next().unwrap_or(text);
        let parts: Result<Vec<u32>, _> = release.split('.').map(str::parse).collect();
        match parts.as_deref() {
            Ok(&[major, minor, patch]) => Ok(Self(major, minor, patch)),
            _ => Err(format!("`{text}` is not a version such as 2.1.0")),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}.{}", self.0, self.1, self.2)
    }
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_found_in_what_agents_print() {
        for (text, found) in [
            ("2.1.97 (Claude Code)\n", Some(Version(2, 1, 97))),
            ("codex-cli 0.150.0-alpha.3", Some(Version(0, 150, 0))),
            ("GitHub Copilot CLI 1.0.102.\nRun 'copilot update'.", Some(Version(1, 0, 102))),
            ("local build of 12.3", None),
        ] {
            assert_eq!(Version::find_in(text), found, "{text}");
        }
        assert!(Version(2, 1, 97) < Version(2, 1, 101));
    }
}
