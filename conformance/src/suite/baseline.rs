//! Known failures, one a line: a check's id, then as much as is wanted of the agent, the event and the hook or case.

use anyhow::{Result, ensure};
use fs_err as fs;
use hookwright_schemas::Host;

use super::Suite;
use super::target::{Target, is_chosen};
use crate::checks::case::{NO_HOOK_RAN, OUTCOME, UNEXPECTED_PASS};
use crate::finding::{Finding, Location};
use crate::registry;

const HEADER: &str = "# hookwright-conformance baseline, version ";
const VERSION: u32 = 1;

pub(super) struct Known {
    line: usize,
    words: Vec<String>,
}

pub(super) fn read(suite: &Suite) -> Result<Vec<Known>> {
    let Some(file) = suite.baseline.as_ref().filter(|file| !suite.bless || file.exists()) else {
        return Ok(Vec::new());
    };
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

pub(super) fn apply(
    suite: &Suite,
    target: &Target,
    known: Vec<Known>,
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let Some(file) = &suite.baseline else { return Ok(()) };
    let (checked, other): (Vec<_>, Vec<_>) =
        known.into_iter().partition(|line| was_checked(suite, target, line));
    if suite.bless {
        let kept = other.into_iter().map(|Known { words, .. }| words);
        let lines: std::collections::BTreeSet<_> =
            findings.iter().map(words_of).chain(kept).map(|words| words.join(" ") + "\n").collect();
        findings.iter_mut().for_each(|finding| finding.known = true);
        return Ok(fs::write(file, format!("{HEADER}{VERSION}\n{}", String::from_iter(lines)))?);
    }
    let lists =
        |Known { words, .. }: &Known, finding: &Finding| words_of(finding).starts_with(words);
    for finding in findings.iter_mut() {
        finding.known = checked.iter().chain(&other).any(|line| lists(line, finding));
    }
    let stale: Vec<_> = checked
        .iter()
        .filter(|line| !findings.iter().any(|finding| lists(line, finding)))
        .collect();
    for Known { line, words } in stale {
        let message = format!("The baseline lists `{}`, which now passes.", words.join(" "));
        let finding = Finding::new(
            &UNEXPECTED_PASS,
            target.hosts[0],
            message,
            "The line would hide that fault if it came back.",
            "Delete the line.",
        );
        findings.push(finding.at(Location { file: file.clone(), line: *line, column: 1 }));
    }
    Ok(())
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
fn was_checked(suite: &Suite, target: &Target, Known { words, .. }: &Known) -> bool {
    let id = words[0].as_str();
    let ran = if [OUTCOME.id, NO_HOOK_RAN.id].contains(&id) {
        !suite.lint_only && !suite.cases.is_empty()
    } else {
        let whole = !suite.lint_only && !suite.only_cases && suite.payload.is_none();
        whole || crate::lint::CHECKS.iter().any(|check| check.id == id)
    };
    let host = words.get(1).and_then(|name| name.parse::<Host>().ok());
    let event = host.zip(words.get(2)).and_then(|(host, name)| host.event(name));
    ran && host.is_none_or(|host| target.hosts.contains(&host))
        && event.is_none_or(|event| is_chosen(suite, event))
}
