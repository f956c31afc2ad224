use anstyle::{AnsiColor, Style};

use super::{COLUMNS, HookResult, Report, details, printable, subject};
use crate::finding::{Finding, Level};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();

/// The report, less the findings that have been `shown` already.
pub fn render(report: &Report, shown: &[Finding]) -> String {
    let is_shown = |finding: &Finding| {
        shown.iter().any(|early| {
            (early.check.id, &early.location, &early.message)
                == (finding.check.id, &finding.location, &finding.message)
        })
    };
    let mut text = findings(report.findings.iter().filter(|finding| !is_shown(finding)));
    if report.hooks.iter().any(|hook| hook.runs > 0) {
        text += &table(report);
        text.push('\n');
    }
    for note in report.notes() {
        text += &format!("{note}\n");
    }
    if let Some(isolation) = &report.isolation {
        text += &format!("Isolation: {}.\n", printable(&isolation.to_string()));
    }
    let fixable =
        report.findings.iter().filter(|finding| !finding.known && !finding.edits.is_empty());
    if let count @ 1.. = fixable.count() {
        text += &format!("--fix mends {count} of the findings, and --diff shows how.\n");
    }
    if let Some(first) = report.findings.first() {
        text += &format!("More on a check: hookwright-conformance explain {}\n", first.check.id);
    }
    let style = if report.passed() { GREEN } else { RED };
    text + &format!("{style}{}{style:#}\n", report.conclusion())
}

pub fn findings<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    findings.into_iter().map(finding).collect()
}

fn finding(finding: &Finding) -> String {
    let (style, level) = match (finding.known, finding.check.level) {
        (true, _) => (DIM, "known".to_owned()),
        (false, level @ Level::Must) => (RED, level.to_string()),
        (false, level @ Level::Should) => (YELLOW, level.to_string()),
    };
    let id = finding.check.id;
    let mut text = format!("{style}{level}{style:#} {BOLD}{id}{BOLD:#}  {}\n", subject(finding));
    for (label, detail) in details(finding) {
        // The bar keeps a hook's own lines from passing for the report's, or for a CI runner's commands.
        text += &format!("  {DIM}{label:<8}{DIM:#}{}\n", detail.replace('\n', "\n        | "));
        if finding.known {
            break;
        }
    }
    text + "\n"
}

fn table(report: &Report) -> String {
    let mut rows = vec![COLUMNS.map(String::from)];
    rows.extend(report.hooks.iter().map(HookResult::row));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..COLUMNS.len()).filter_map(width).collect();
    let mut text = String::new();
    for row in &rows {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(&widths) {
            let style = match cell.as_str() {
                "FAILED" => RED,
                "passed, warned" | "untested" => YELLOW,
                "passed" => GREEN,
                _ => Style::new(),
            };
            line += &format!("{style}{cell:<width$}{style:#}  ");
        }
        text += line.trim_end();
        text.push('\n');
    }
    text
}
