use anstyle::{AnsiColor, Style};

use super::{COLUMNS, Report, details, printable, subject};
use crate::finding::{Finding, Level};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();

pub fn render(report: &Report) -> String {
    let mut blocks: Vec<_> = report.findings.iter().map(finding).collect();
    blocks.extend(report.hooks.iter().any(|hook| hook.runs > 0).then(|| table(report)));
    let mut end: Vec<_> =
        report.notes().iter().map(|note| format!("{BOLD}Note{BOLD:#} on {note}")).collect();
    end.extend(
        report
            .isolation
            .iter()
            .map(|isolation| format!("Isolation: {}.", printable(&isolation.to_string()))),
    );
    end.extend(report.findings.first().map(|first| {
        format!("More on a check: hookwright-conformance explain {}", first.check.id)
    }));
    let style = if report.passed() { GREEN } else { RED };
    end.push(format!("{style}{}{style:#}\n", report.conclusion()));
    blocks.push(end.join("\n"));
    blocks.join("\n")
}

fn finding(finding: &Finding) -> String {
    let (style, level) = match (finding.known, finding.check.level) {
        (true, _) => (DIM, "known".to_owned()),
        (false, level @ Level::Must) => (RED, level.to_string()),
        (false, level @ Level::Should) => (YELLOW, level.to_string()),
    };
    let head = format!(
        "{style}{level}{style:#} {BOLD}{}{BOLD:#}  {}\n",
        finding.check.id,
        subject(finding)
    );
    // The bar keeps a hook's own lines from passing for the report's, or for a CI runner's commands.
    let line = |(label, text): (&str, String)| {
        format!("  {DIM}{label:<8}{DIM:#}{}\n", text.replace('\n', "\n        | "))
    };
    details(finding)
        .into_iter()
        .take(if finding.known { 1 } else { usize::MAX })
        .map(line)
        .fold(head, |all, line| all + &line)
}

fn table(report: &Report) -> String {
    let rows: Vec<_> = [COLUMNS.map(String::from)]
        .into_iter()
        .chain(report.hooks.iter().map(|hook| hook.row()))
        .collect();
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default()
    };
    let cell = |(column, text): (usize, &String)| {
        let style = match text.as_str() {
            "FAIL" => RED,
            "warn" => YELLOW,
            "pass" => GREEN,
            _ => Style::new(),
        };
        format!("{style}{text:<0$}{style:#}", width(column))
    };
    rows.iter()
        .map(|row| {
            format!(
                "{}\n",
                row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ").trim_end()
            )
        })
        .collect()
}
