use super::{COLUMNS, Report, details, printable, subject};

pub fn render(report: &Report) -> String {
    let row = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
    let mut page = format!("## Hook conformance\n\n**{}**\n\n", report.conclusion());
    page += &row(&COLUMNS.map(String::from));
    page += &row(&COLUMNS.map(|_| "---".to_owned()));
    page.extend(report.hooks.iter().map(|hook| row(&hook.row().map(|cell| literal(&cell)))));
    for finding in &report.findings {
        let known = if finding.known { " (known)" } else { "" };
        page += &format!(
            "\n### {} `{}`{known}\n\n{}\n\n",
            finding.check.level,
            finding.check.id,
            literal(&subject(finding))
        );
        // An indented block has no closing mark that a hook's text could forge.
        page.extend(details(finding).iter().map(|(label, text)| {
            format!("    {label:<8}{}\n", text.replace('\n', "\n            "))
        }));
    }
    page.extend(report.notes().iter().map(|note| format!("\n{}\n", literal(note))));
    page.extend(report.isolation.iter().map(|isolation| {
        format!("\nIsolation: {}.\n", literal(&printable(&isolation.to_string())))
    }));
    page
}

fn literal(text: &str) -> String {
    let escaped =
        |c: char| if "\\`*_[]<>|&!#~$@".contains(c) { format!("\\{c}") } else { c.to_string() };
    text.replace('\n', " ").chars().map(escaped).collect()
}
