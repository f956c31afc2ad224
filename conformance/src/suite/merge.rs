//! One fault is one finding, however many ways it was seen and however many hooks share it.

use hookwright_schemas::Event;

use crate::finding::{Finding, Level, Location};
use crate::lint::Need;
use crate::report::{HookResult, Status};
use crate::run::Hook;

const CANNOT_START: &[&str] = &["launch/cannot-start", "exit/crash", "exit/error-code"];

/// A check that reads, and the checks that show the same fault by running. No other finding hides one.
const SAME_FAULT: &[(&str, &[&str])] = &[
    ("quote/unquoted-root", &["quote/path-with-space"]),
    ("cwd/relative-script", &["cwd/subdirectory"]),
    ("cwd/relative-at-startup", &["cwd/subdirectory"]),
    ("cwd/script-outside-plugin", CANNOT_START),
    ("host/unset-root", CANNOT_START),
    ("launch/unusable-script", CANNOT_START),
    ("launch/exec-form", CANNOT_START),
    ("launch/shell-syntax", CANNOT_START),
    ("launch/bash-only", &["launch/cannot-start", "exit/crash", "exit/hidden-crash"]),
    ("timeout/too-short", &["timeout/exceeded"]),
    ("input/unset-variable", &["input/wrong-field", "input/never-read"]),
    ("input/field-name", &["input/wrong-field", "host/other-tools"]),
    ("input/tool-name", &["input/wrong-field", "host/other-tools"]),
    ("exit/inline-one", &["exit/lost-answer", "exit/error-code"]),
    ("exit/async-guard", &["exit/lost-answer", "shape/ignored-answer"]),
    ("stop/unguarded-command", &["stop/endless-loop"]),
    ("size/payload-in-argument", &["size/large-payload", "size/huge-payload"]),
    ("text/echo-payload", &["text/special-characters"]),
    ("noise/output-before-json", &["noise/extra-output"]),
    ("hang/background-output", &["hang/open-pipe", "hang/holds-turn"]),
    ("slow/package-runner", &["slow/over-budget"]),
];

/// Faults that come from a habit of the file's author. Each use differs, and all are one finding.
const HABITS: &[&str] = &[
    "quote/unquoted-root",
    "cwd/relative-script",
    "cwd/relative-at-startup",
    "cwd/script-outside-plugin",
    "timeout/wrong-unit",
    "timeout/too-short",
    "slow/package-runner",
    "matcher/ignored",
    "input/unset-variable",
];

/// Faults that runs show, and that hooks of one config share wherever the repair is the same.
const RUN_HABITS: &[&str] = &[
    "allow/by-default",
    "exit/unread-text",
    "input/wrong-field",
    "launch/missing-tool",
    "noise/raw-json",
    "shape/idle-part",
    "size/huge-payload",
];

const ONE_REPAIR: &[&str] = &["chmod +x", "LF line ends", "in the handler's `if`"];

/// Whether running the hook may give a graver finding in place of this one.
pub(super) fn may_be_replaced(finding: &Finding) -> bool {
    finding.check.level == Level::Should
        && SAME_FAULT.iter().any(|(read, _)| *read == finding.check.id)
}

/// Adds what running `hook` found. Of two findings for one fault the graver stays, or else the one from reading.
pub(super) fn add(findings: &mut Vec<Finding>, hook: &Hook, is_plugin: bool, found: Vec<Finding>) {
    for finding in found {
        let is_twin = |read: &Finding| {
            let symptoms = SAME_FAULT.iter().find(|(id, _)| *id == read.check.id);
            let is_symptom = symptoms.is_some_and(|(_, ids)| ids.contains(&finding.check.id))
                // A plugin's relative path leads nowhere even from the project's root.
                || (read.check.id == "cwd/relative-script" && finding.check.id == "launch/cannot-start" && (is_plugin || finding.scripts.is_empty()));
            is_symptom && is_about(read, hook.event, &hook.label, hook.location.as_ref())
        };
        if !findings.iter().any(|read| is_twin(read) && read.check.level <= finding.check.level) {
            findings.retain(|read| !is_twin(read));
            findings.push(finding);
        }
    }
}

/// Whether the finding is about the hook that is registered there.
pub(super) fn is_about(
    finding: &Finding,
    event: &Event,
    label: &str,
    location: Option<&Location>,
) -> bool {
    let is_same_hook = match finding.handler.as_ref() {
        Some(handler) => Some(handler) == location,
        None => {
            finding.hook.as_deref() == Some(label)
                || (location.is_some() && finding.location.as_ref() == location)
        }
    };
    is_same_hook
        && finding.hosts.contains(&event.host)
        && finding.event.as_deref() == Some(event.name)
}

/// Gives a hook its result.
pub(super) fn conclude(hook: &mut HookResult, findings: &[Finding]) {
    let Some(event) = hook.host.event(hook.event) else { return };
    let own = findings
        .iter()
        .filter(|finding| is_about(finding, event, &hook.hook, hook.location.as_ref()));
    let (known, new): (Vec<_>, Vec<_>) = own.partition(|finding| finding.known);
    hook.broken = new.iter().map(|finding| finding.check.level).min();
    hook.status = if known.iter().chain(&new).any(|finding| finding.check.level == Level::Must) {
        Status::Failed
    } else if hook.not_run.is_some() || hook.outcomes.is_empty() {
        Status::Untested
    } else {
        Status::Passed
    };
}

/// Joins the findings that are one fault, and puts the gravest first.
pub(super) fn joined(findings: Vec<Finding>) -> Vec<Finding> {
    let mut joined: Vec<Finding> = Vec::new();
    for finding in findings {
        let Some(first) = joined.iter_mut().find(|earlier| is_one_fault(earlier, &finding)) else {
            joined.push(finding);
            continue;
        };
        if !first.hosts.contains(&finding.hosts[0]) {
            first.hosts.extend(finding.hosts);
        }
        if let Some(place) = finding.location
            && first.location.as_ref() != Some(&place)
            && !first.also_at.contains(&place)
        {
            first.also_at.push(place);
        }
        first.edits.extend(finding.edits);
    }
    joined.sort_by_key(|finding| (finding.known, finding.check.level));
    joined
}

fn is_one_fault(a: &Finding, b: &Finding) -> bool {
    if (a.check.id, a.known) != (b.check.id, b.known) {
        return false;
    }
    let file = |finding: &Finding| finding.location.as_ref().map(|at| at.file.clone());
    if a.case.is_some() || b.case.is_some() {
        return (&a.case, &a.location, &a.message) == (&b.case, &b.location, &b.message);
    }
    if a.reproduce.is_none() {
        // Scripts that lost their execute bits together, and matchers of one mistaken form, have one repair.
        let has_one_repair = a.fix == b.fix && ONE_REPAIR.iter().any(|words| a.fix.contains(words));
        let is_same_slip = (complaint(a), &a.effect) == (complaint(b), &b.effect);
        let is_alike = a.message == b.message
            || is_same_slip
            || has_one_repair
            || HABITS.contains(&a.check.id);
        // What macOS lacks, it lacks for every script that uses it.
        let is_same_lack = a.check.id == "launch/not-on-macos" && a.message == b.message;
        return (file(a) == file(b) && is_alike) || is_same_lack;
    }
    if RUN_HABITS.contains(&a.check.id) && file(a) == file(b) && a.fix == b.fix {
        return true;
    }
    let is_same_code = if a.scripts.is_empty() { a.hook == b.hook } else { a.scripts == b.scripts };
    let is_same_run = (&a.hosts, &a.event, &a.hook) == (&b.hosts, &b.event, &b.hook);
    // Scripts that share a library die with the same words.
    let dies_alike = CANNOT_START.contains(&a.check.id)
        && file(a) == file(b)
        && last_words(a).is_some()
        && last_words(a) == last_words(b);
    (is_same_code && (is_same_run || a.fix == b.fix)) || dies_alike
}

/// The message without the JSON Pointer that it may open with, which only repeats the place.
fn complaint(finding: &Finding) -> &str {
    match finding.message.split_once(": ") {
        Some((pointer, rest)) if pointer.starts_with("/hooks/") => rest,
        _ => &finding.message,
    }
}

/// The line of stderr that names the error.
fn last_words(finding: &Finding) -> Option<&str> {
    let mut lines = finding.evidence.as_ref()?.stderr.lines().rev();
    lines.find(|line| {
        ["Error", "error", "not found", "No such"].iter().any(|word| line.contains(word))
    })
}

/// Each feature once, the newest first.
pub(super) fn distinct_needs(needs: impl Iterator<Item = Need>) -> Vec<Need> {
    let mut needs: Vec<_> = needs.collect();
    needs.sort_by_cached_key(|need| {
        (need.host, std::cmp::Reverse(need.version), need.feature.clone())
    });
    needs.dedup_by(|a, b| (a.host, &a.feature) == (b.host, &b.feature));
    needs
}
