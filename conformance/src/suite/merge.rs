//! One fault is one finding, however many ways it was seen.

use crate::finding::{Finding, Level};
use crate::report::{HookResult, Report};
use crate::run::Hook;

/// Adds what running `hook` found, leaving out what reading its config already explains.
pub(super) fn add(findings: &mut Vec<Finding>, hook: &Hook, found: Vec<Finding>) {
    let is_lint = |finding: &Finding| {
        finding.reproduce.is_none()
            && finding.hosts == [hook.host()]
            && hook.location.is_some()
            && is_about(finding, &HookResult::new(hook, None))
    };
    for finding in found {
        let same_kind = |lint: &Finding| is_lint(lint) && lint.check.kind() == finding.check.kind();
        let is_symptom =
            matches!(finding.check.id, "launch/cannot-start" | "exit/crash" | "timeout/exceeded");
        let explains = |lint: &Finding| {
            is_lint(lint) && lint.check.level == Level::Must && (is_symptom || same_kind(lint))
        };
        if !findings.iter().any(explains) {
            findings.retain(|lint| !same_kind(lint));
            findings.push(finding);
        }
    }
}

fn is_about(finding: &Finding, hook: &HookResult) -> bool {
    let same_hook = finding.hook.as_ref() == Some(&hook.hook)
        || (finding.location.is_some() && finding.location == hook.location);
    finding.hosts.contains(&hook.host) && finding.event.as_deref() == Some(hook.event) && same_hook
}

/// Gives each hook its result, then joins findings that differ only in agent or event.
pub(super) fn finish(report: &mut Report) {
    for hook in &mut report.hooks {
        let own: Vec<_> = report
            .findings
            .iter()
            .filter(|finding| is_about(finding, hook) && !finding.known)
            .collect();
        hook.broken = own.iter().map(|finding| finding.check.level).min();
    }
    let mut merged: Vec<Finding> = Vec::new();
    for finding in std::mem::take(&mut report.findings) {
        match merged.iter_mut().find(|earlier| is_same(earlier, &finding)) {
            Some(earlier) if earlier.hosts.contains(&finding.hosts[0]) => {}
            Some(earlier) => earlier.hosts.extend(finding.hosts),
            None => merged.push(finding),
        }
    }
    merged.sort_by_key(|finding| (finding.known, finding.check.level));
    report.findings = merged;
}

fn is_same(a: &Finding, b: &Finding) -> bool {
    let ran = a.reproduce.is_some() && a.case.is_none();
    let same_run = a.hosts == b.hosts && a.event == b.event;
    let same_place = if ran {
        same_run || a.fix == b.fix
    } else {
        (&a.location, &a.message) == (&b.location, &b.message)
    };
    (a.check.id, &a.hook, a.known) == (b.check.id, &b.hook, b.known) && same_place
}
