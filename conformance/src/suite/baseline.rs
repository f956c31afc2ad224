//! Known failures, one a line: a check's id, then as much as is wanted of the agent, the event and the hook or case.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use fs_err as fs;
use hookwright_schemas::Host;

use super::Suite;
use super::place::Place;
use super::target::is_chosen;
use crate::checks::case::{NO_HOOK_RAN, OUTCOME, UNEXPECTED_PASS};
use crate::finding::{Finding, Location};
use crate::registry;

const HEADER: &str = "# hookwright-conformance baseline, version ";
const VERSION: u32 = 1;

#[derive(Default)]
pub(super) struct Baseline(Vec<Known>);

struct Known {
    line: usize,
    words: Vec<String>,
}

impl Known {
    fn lists(&self, finding: &Finding) -> bool {
        words_of(finding).starts_with(&self.words)
    }
}

impl Baseline {
    pub fn read(suite: &Suite) -> Result<Self> {
        match &suite.baseline {
            Some(file) if !suite.bless || file.exists() => Ok(Self(read(file)?)),
            _ => Ok(Self::default()),
        }
    }

    /// Marks the findings that it lists.
    pub fn mark(&self, findings: &mut [Finding]) {
        for finding in findings {
            finding.known = self.0.iter().any(|line| line.lists(finding));
        }
    }

    /// Marks what it lists and reports the lines that now pass, or with `--bless` writes the file.
    pub fn apply(&self, suite: &Suite, hosts: &[Host], findings: &mut Vec<Finding>) -> Result<()> {
        let Some(file) = &suite.baseline else { return Ok(()) };
        let (checked, other): (Vec<_>, Vec<_>) =
            self.0.iter().partition(|line| was_checked(suite, hosts, line));
        if suite.bless {
            let mut lines: BTreeSet<_> =
                other.iter().map(|line| line.words.join(" ") + "\n").collect();
            for finding in findings {
                lines.insert(words_of(finding).join(" ") + "\n");
                finding.known = true;
            }
            return Ok(fs::write(
                file,
                format!("{HEADER}{VERSION}\n{}", String::from_iter(lines)),
            )?);
        }
        self.mark(findings);
        let mut stale = checked;
        stale.retain(|line| !findings.iter().any(|finding| line.lists(finding)));
        for Known { line, words } in stale {
            let finding = Finding::new(
                &UNEXPECTED_PASS,
                hosts.first().copied().unwrap_or(Host::ClaudeCode),
                format!("The baseline lists `{}`, which now passes.", words.join(" ")),
                "The line would hide that fault if it came back.",
                "Delete the line.",
            );
            findings.push(finding.at(Location { file: file.clone(), line: *line, column: 1 }));
        }
        Ok(())
    }
}

fn read(file: &Path) -> Result<Vec<Known>> {
    let text = fs::read_to_string(file)?.replace("\r\n", "\n").replace('\r', "\n");
    let mut known = Vec::new();
    for (index, line) in text.trim_start_matches('\u{feff}').lines().map(str::trim).enumerate() {
        let place = format!("{}:{}", file.display(), index + 1);
        let version =
            line.strip_prefix(HEADER).and_then(|number| number.parse().ok()).unwrap_or(VERSION);
        ensure!(
            version <= VERSION,
            "{place}: this baseline is of version {version}, and this release reads up to {VERSION}"
        );
        let words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
        let words: Vec<_> = words.map(String::from).collect();
        if let Some(id) = words.first() {
            ensure!(registry::find(id).is_some(), "{place}: {}", registry::no_such_check(id));
            ensure!(
                words.get(1).is_none_or(|name| name.parse::<Host>().is_ok()),
                "{place}: the second word must be an agent, such as claude-code"
            );
            known.push(Known { line: index + 1, words });
        }
    }
    Ok(known)
}

fn words_of(finding: &Finding) -> Vec<String> {
    let subject = finding
        .case
        .as_ref()
        .map(|path| path.display().to_string())
        .or(finding.hook.clone())
        .unwrap_or_default();
    let line = format!(
        "{} {} {} {subject}",
        finding.check.id,
        finding.hosts[0],
        finding.event.as_deref().unwrap_or("-")
    );
    line.split_whitespace().map(String::from).collect()
}

/// A run of part of the suite says nothing about the lines for the rest.
fn was_checked(suite: &Suite, hosts: &[Host], Known { words, .. }: &Known) -> bool {
    let id = words[0].as_str();
    let is_ignored = |name: &String| registry::find(id).is_some_and(|check| check.is_named(name));
    let names_one_hook = suite.paths.iter().any(|path| Place::of(path).line.is_some());
    if names_one_hook || suite.ignore.iter().any(is_ignored) {
        return false;
    }
    let ran = if [OUTCOME.id, NO_HOOK_RAN.id].contains(&id) {
        !suite.lint_only && !suite.cases.is_empty()
    } else {
        let whole = !suite.lint_only && !suite.only_cases && suite.payload.is_none();
        whole || crate::lint::CHECKS.iter().any(|check| check.id == id)
    };
    let host = words.get(1).and_then(|name| name.parse::<Host>().ok());
    let event = host.zip(words.get(2)).and_then(|(host, name)| host.event(name));
    ran && host.is_none_or(|host| hosts.contains(&host))
        && event.is_none_or(|event| is_chosen(suite, event))
}
