//! The report for a person: the verdict, then what needs doing, then the details.

use std::io::Write;

use anyhow::Result;
use hookwright_base::text;
use jiff::Timestamp;

use super::{HandlerHealth, Report};
use crate::cli::install::titles;
use crate::cli::style;

pub fn report(report: &Report, verbose: bool, out: &mut dyn Write) -> Result<()> {
    let (mut problems, mut warnings) = (report.problems.clone(), Vec::new());
    let mut notes = report.notes.clone();
    for agent in &report.agents {
        let place = format!("{}, {} scope: ", agent.host.title(), agent.scope);
        problems.extend(prefixed(&place, &agent.problems));
        warnings.extend(agent.warnings.iter().cloned());
    }
    problems.extend(report.config.problems.iter().map(ToString::to_string));
    for handler in &report.handlers {
        let name = if verbose { format!("{}: ", handler.name) } else { String::new() };
        problems.extend(prefixed(&name, &handler.problems));
        notes.extend(prefixed(&name, &handler.notes));
    }

    writeln!(out, "{}", verdict(report, problems.len(), warnings.len()))?;
    list(&style::bad("BROKEN "), &problems, out)?;
    list(&style::caution("WARNING"), &warnings, out)?;
    if !report.agents.is_empty() {
        writeln!(out)?;
    }
    for agent in &report.agents {
        let version = agent.version.map(|version| format!(" {version}")).unwrap_or_default();
        let file =
            agent.file.as_ref().map(|file| format!(": {}", file.display())).unwrap_or_default();
        writeln!(
            out,
            "{}{version}, {} scope{file}",
            style::strong(agent.host.title()),
            agent.scope
        )?;
        list("", &agent.notes, out)?;
    }

    let last_event = report.handlers.iter().filter_map(|handler| handler.history.last_ran).max();
    match last_event {
        Some(_) => {
            writeln!(out, "\nThe last event in this project was at {}.", local_time(last_event))?;
        }
        None => writeln!(out, "\nNo event has been recorded in this project yet.")?,
    }
    for note in &notes {
        writeln!(out, "{}", text::one_line(note))?;
    }
    if verbose {
        handler_table(&report.handlers, out)?;
    }
    Ok(())
}

fn verdict(report: &Report, problems: usize, warnings: usize) -> String {
    let mut hosts: Vec<_> = report.agents.iter().map(|agent| agent.host).collect();
    hosts.dedup();
    let hosts = titles(&hosts);
    match (problems, warnings) {
        (0, 0) => style::good(format!("All is well. Hookwright is set up for {hosts}.")),
        (0, _) => {
            style::caution(format!("Hookwright is set up for {hosts}, but can be overruled."))
        }
        (1, _) => style::bad("One thing is broken."),
        (count, _) => style::bad(format!("{count} things are broken.")),
    }
}

fn prefixed<'a>(prefix: &'a str, lines: &'a [String]) -> impl Iterator<Item = String> + 'a {
    lines.iter().map(move |line| format!("{prefix}{line}"))
}

fn list(label: &str, lines: &[String], out: &mut dyn Write) -> Result<()> {
    let gap = if label.is_empty() { "" } else { " " };
    for line in lines {
        writeln!(out, "  {label}{gap}{}", text::one_line(line))?;
    }
    Ok(())
}

fn handler_table(handlers: &[HandlerHealth], out: &mut dyn Write) -> Result<()> {
    let head = format!(
        "{:<12} {:<4} {:<17} {:<17} last failed",
        "handler", "on", "last ran", "last acted"
    );
    writeln!(out, "\n{}", style::strong(head))?;
    for HandlerHealth { name, enabled, history, .. } in handlers {
        let [ran, acted, failed] =
            [history.last_ran, history.last_acted, history.last_failed].map(local_time);
        let on = if *enabled { "yes" } else { "no" };
        writeln!(out, "{name:<12} {on:<4} {ran:<17} {acted:<17} {failed}")?;
    }
    Ok(())
}

fn local_time(time: Option<Timestamp>) -> String {
    match time {
        Some(time) => jiff::tz::TimeZone::system().to_datetime(time).strftime("%F %R").to_string(),
        None => "never".to_owned(),
    }
}
