//! SARIF 2.1.0, for code scanning and editors.

use serde_json::{Value, json};

use super::Report;
use crate::finding::{Check, Finding, Level, Location};
use crate::registry;

pub fn document(report: &Report) -> Value {
    let mut checks: Vec<&Check> = report.findings.iter().map(|finding| finding.check).collect();
    checks.sort_by_key(|check| check.id);
    checks.dedup_by_key(|check| check.id);
    let rules: Vec<_> = checks.into_iter().map(rule).collect();
    let results: Vec<_> = report.findings.iter().map(result).collect();
    let notes = report.notes();
    let notes = notes.iter().map(|note| json!({ "level": "note", "message": message(note) }));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "hookwright-conformance",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules,
            } },
            "invocations": [{
                "executionSuccessful": true,
                "toolExecutionNotifications": notes.collect::<Vec<_>>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

fn rule(check: &Check) -> Value {
    json!({
        "id": check.id,
        "shortDescription": { "text": check.summary },
        "fullDescription": { "text": check.why },
        "help": { "text": check.why, "markdown": registry::page(check) },
        "defaultConfiguration": { "level": level(check) },
    })
}

fn level(check: &Check) -> &'static str {
    match check.level {
        Level::Must => "error",
        Level::Should => "warning",
    }
}

fn result(finding: &Finding) -> Value {
    let mut text = format!("{} {} {}", finding.message, finding.effect, finding.fix);
    if let Some(command) = &finding.reproduce {
        text += &format!("\nTo see it again: {command}");
    }
    let of_case = finding.case.clone().map(|file| Location { file, line: 1, column: 1 });
    let places = finding.location.as_ref().or(of_case.as_ref());
    let mut result = json!({
        "ruleId": finding.check.id,
        "level": level(finding.check),
        "message": message(&text),
        "locations": Vec::from_iter(places.map(location)),
        "relatedLocations": finding.also_at.iter().map(location).collect::<Vec<_>>(),
    });
    if finding.known {
        result["suppressions"] = json!([{ "kind": "external" }]);
    }
    result
}

/// In a message, `[text](target)` would be a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace("](", "\\](") })
}

fn location(at: &Location) -> Value {
    let mut uri = String::from(if at.file.is_absolute() { "file://" } else { "" });
    for byte in at.file.as_os_str().as_encoded_bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(byte) {
            uri.push(char::from(*byte));
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    json!({ "physicalLocation": {
        "artifactLocation": { "uri": uri },
        "region": { "startLine": at.line, "startColumn": at.column },
    } })
}
