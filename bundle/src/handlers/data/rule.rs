//! A `[[data.tool]]` entry. It can only add to what is stopped or masked.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use hookwright_agents::reply::Verdict;
use hookwright_secrets::Found;
use schemars::JsonSchema;
use serde::Deserialize;

use super::personal::Personal;
use crate::config::{Glob, OneOrMany, Pattern};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Checks")]
pub struct Rule(pub Checks);

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "DataRule")]
pub struct Checks {
    /// The tools, by the agent's names for them, such as `"mcp__crm__*"`.
    name: OneOrMany<String>,
    /// Instead of `name`: files in which secrets, and what this entry finds, are masked as they are written.
    path: OneOrMany<Glob>,
    /// Whether to refuse the tool's `input`, mask its `result`, or both. By default, the input.
    check: OneOrMany<Side>,
    /// Kinds of personal data to find.
    personal: OneOrMany<Personal>,
    /// Private words and phrases to find, whole and in any letter case.
    terms: Vec<String>,
    /// Further things to find.
    patterns: Vec<Pattern>,
    /// Private files. Input that repeats a passage of one is refused, and such a passage in a result is masked.
    pub overlap: OneOrMany<Glob>,
    /// How many words in a row make a passage; 8 by default.
    pub overlap_words: Option<std::num::NonZeroUsize>,
    /// Refuses free text: no value in the input may have more words than this.
    pub max_words: Option<usize>,
    /// The only fields that the input may have, each with its allowed values. `*` is any text.
    pub only: Option<BTreeMap<String, OneOrMany<String>>>,
    /// What becomes of refused input; `deny` by default.
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "DataSide")]
pub enum Side {
    Input,
    Result,
}

impl TryFrom<Checks> for Rule {
    type Error = &'static str;

    fn try_from(checks: Checks) -> Result<Self, Self::Error> {
        let judges_input = checks.only.is_some() || checks.max_words.is_some();
        let masks_only = !checks.check.is_empty() && !checks.check.contains(&Side::Input);
        match (checks.name.is_empty(), checks.path.is_empty()) {
            (true, true) | (false, false) => {
                Err("a `data.tool` entry takes either `name` or `path`")
            }
            (true, _) if !checks.overlap.is_empty() => {
                Err("`overlap` applies to a named tool alone")
            }
            (by_path, _) if judges_input && (by_path || masks_only) => {
                Err("`max_words` and `only` apply to a named tool's input alone")
            }
            _ => Ok(Self(checks)),
        }
    }
}

pub fn is_named(patterns: &[String], tool: &str) -> bool {
    patterns.iter().any(|pattern| hookwright_base::text::is_like(pattern, tool))
}

impl Rule {
    pub fn applies_to(&self, tool: &str, side: Side) -> bool {
        let Checks { name, check, .. } = &self.0;
        is_named(name, tool) && (check.contains(&side) || check.is_empty() && side == Side::Input)
    }

    pub fn masks_results(&self) -> bool {
        self.0.check.contains(&Side::Result)
    }

    pub fn masks_file(&self, path: &Path, root: &Path) -> bool {
        self.0.path.iter().any(|glob| glob.matches(path, root))
    }

    /// In no particular order.
    pub fn find(&self, text: &str) -> Vec<Found> {
        let Checks { personal, terms, patterns, .. } = &self.0;
        let matched =
            patterns.iter().flat_map(|pattern| pattern.find_iter(text)).map(|found| found.range());
        let private = terms.iter().flat_map(|term| places_of(term, text)).chain(matched);
        let private =
            private.filter(|range| !range.is_empty()).map(|range| Found { range, kind: "private" });
        personal.iter().flat_map(|kind| kind.find(text)).chain(private).collect()
    }
}

/// Where the term's words stand in a row, whatever parts them.
fn places_of(term: &str, text: &str) -> Vec<Range<usize>> {
    let wanted: Vec<String> = hookwright_base::text::words(term).collect();
    // Scripts without spaces between words have no word boundaries to respect.
    if wanted.is_empty()
        || term.chars().any(|c| c.is_alphabetic() && !c.is_lowercase() && !c.is_uppercase())
    {
        return text.match_indices(term).map(|(at, found)| at..at + found.len()).collect();
    }
    let words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_same = |(word, wanted): (&&str, &String)| {
        word.chars().flat_map(char::to_lowercase).eq(wanted.chars())
    };
    let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    let rows = words.windows(wanted.len()).filter(|row| row.iter().zip(&wanted).all(is_same));
    rows.filter_map(|row| Some(start(row[0])..start(row.last()?) + row.last()?.len())).collect()
}
