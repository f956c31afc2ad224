//! Workflow commands, which GitHub shows beside the lines of a pull request.

use super::{Report, printable};
use crate::finding::Finding;

pub fn annotations(report: &Report) -> String {
    let findings = report.findings.iter().filter(|finding| !finding.known);
    findings.map(|finding| annotation(finding, report.is_failure(finding))).collect()
}

fn annotation(finding: &Finding, fails: bool) -> String {
    let mut properties = Vec::new();
    if let Some(at) = &finding.location {
        let file = escaped(&at.file.to_string_lossy()).replace(':', "%3A").replace(',', "%2C");
        properties.push(format!("file={file},line={},col={}", at.line, at.column));
    }
    properties.push(format!("title={} {}", finding.check.level, finding.check.id));
    let mut text = format!("{} {}\n{}", finding.message, finding.effect, finding.fix);
    if let Some(places) = super::other_places(finding) {
        text += &format!("\nAlso at {places}.");
    }
    let kind = if fails { "error" } else { "warning" };
    format!("::{kind} {}::{}\n", properties.join(","), escaped(&text))
}

fn escaped(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}
