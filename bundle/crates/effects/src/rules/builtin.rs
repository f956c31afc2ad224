//! The built-in rules, in the table that the build makes of the files in `rules/`.

use hookwright_base::text;
use hookwright_base::values::OneOrMany;

use super::pattern::{self, Command, CommandPattern};
use super::{Rule, Verdict};

pub struct Entry {
    #[cfg(test)]
    pub title: &'static str,
    id: &'static str,
    denies: bool,
    spares_tests: bool,
    reason: &'static str,
    instead: &'static str,
    command: &'static [&'static str],
    with: &'static [&'static str],
    unless: &'static [&'static str],
    #[cfg(test)]
    pub stops: &'static [&'static str],
    #[cfg(test)]
    pub passes: &'static [&'static str],
}

/// Programs in lower case and in order, each with the indexes of its rules.
type Index = &'static [(&'static str, &'static [usize])];

include!(concat!(env!("OUT_DIR"), "/rules.rs"));

/// The rules with a pattern that matches.
pub fn matching(command: &Command) -> Vec<Rule> {
    let program = command.program.to_ascii_lowercase();
    let named =
        BY_NAME.binary_search_by_key(&program.as_str(), |(name, _)| name).map(|at| &BY_NAME[at]);
    let alike = BY_PATTERN.iter().filter(|(pattern, _)| text::is_like(pattern, &program));
    let entries =
        named.into_iter().chain(alike).flat_map(|(_, rules)| *rules).map(|index| &RULES[*index]);
    entries
        .filter(|entry| entry.command.iter().any(|pattern| pattern::matches(pattern, command)))
        .map(Entry::rule)
        .collect()
}

impl Entry {
    pub fn rule(&self) -> Rule {
        Rule {
            id: self.id.into(),
            command: patterns(self.command),
            with: patterns(self.with),
            unless: patterns(self.unless),
            verdict: if self.denies { Verdict::Deny } else { Verdict::Ask },
            spares_tests: self.spares_tests,
            reason: self.reason.into(),
            instead: self.instead.into(),
            stops: Vec::new(),
            passes: Vec::new(),
        }
    }
}

fn patterns(spelled: &[&str]) -> OneOrMany<CommandPattern> {
    OneOrMany(spelled.iter().map(|pattern| CommandPattern((*pattern).to_owned())).collect())
}
