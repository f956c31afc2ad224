//! The built-in families. A call parses only the rules that its words already match.
//!
//! That relies on the layout of the files, which a test holds them to: the first line lists the
//! programs, and a rule's `command` list has one pattern a line.

use std::sync::OnceLock;

use anyhow::{Result, anyhow};
use hookwright_base::decode;

use super::Rule;
use super::pattern::{self, Command};

pub struct Family {
    pub text: &'static str,
    rules: OnceLock<Vec<Entry>>,
}

struct Entry {
    text: &'static str,
    patterns: Vec<&'static str>,
    parsed: OnceLock<Result<Rule, String>>,
}

const fn family(text: &'static str) -> Family {
    Family { text, rules: OnceLock::new() }
}

pub static FAMILIES: [Family; 9] = [
    family(include_str!("../../rules/git.toml")),
    family(include_str!("../../rules/stores.toml")),
    family(include_str!("../../rules/migrations.toml")),
    family(include_str!("../../rules/containers.toml")),
    family(include_str!("../../rules/kubernetes.toml")),
    family(include_str!("../../rules/infrastructure.toml")),
    family(include_str!("../../rules/cloud.toml")),
    family(include_str!("../../rules/hosting.toml")),
    family(include_str!("../../rules/system.toml")),
];

/// The rules with a pattern that matches.
pub fn matching(command: &Command) -> Result<Vec<&'static Rule>> {
    let families = FAMILIES.iter().filter(|family| family.lists(command.program));
    let matches = |entry: &&Entry| entry.patterns.iter().any(|it| pattern::matches(it, command));
    families.flat_map(Family::entries).filter(matches).map(Entry::rule).collect()
}

impl Family {
    /// Parted by spaces.
    pub fn programs(&self) -> &'static str {
        let header = self.text.lines().next().unwrap_or_default();
        header.strip_prefix("# Programs: ").unwrap_or_default()
    }

    fn lists(&self, program: &str) -> bool {
        pattern::is_listed(self.programs(), b' ', program)
    }

    fn entries(&self) -> &[Entry] {
        self.rules.get_or_init(|| self.text.split("\n[[rule]]\n").skip(1).map(Entry::new).collect())
    }

    #[cfg(test)]
    pub fn rules(&self) -> impl Iterator<Item = (&Rule, &[&'static str])> {
        self.entries().iter().map(|entry| (entry.rule().unwrap(), entry.patterns.as_slice()))
    }
}

impl Entry {
    fn new(text: &'static str) -> Self {
        let list = text.lines().skip_while(|line| *line != "command = [").skip(1);
        let patterns = list.map_while(|line| line.strip_prefix("  \"")?.strip_suffix("\","));
        Self { text, patterns: patterns.collect(), parsed: OnceLock::new() }
    }

    fn rule(&self) -> Result<&Rule> {
        let parsed =
            self.parsed.get_or_init(|| decode::from_toml(self.text).map_err(|it| it.to_string()));
        parsed.as_ref().map_err(|error| anyhow!("a built-in rule is broken: {error}"))
    }
}
