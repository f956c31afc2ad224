//! `hookwright stats`.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use hookwright_base::text::{count, one_line};

use super::selection::Selection;
use crate::journal::Reader;
use crate::journal::report::{Report, SkillUse};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let project = super::current_project()?;
    let mut report = Report::default();
    for session in args.selection.sessions(&project)? {
        let entries = Reader::open(&session.folder, 0)?;
        report.add_session(&project, entries.filter(|entry| args.selection.includes(entry)));
    }
    if args.json { super::print_json(&report, out) } else { print(&report, out) }?;
    Ok(ExitCode::SUCCESS)
}

fn print(report: &Report, out: &mut dyn Write) -> Result<()> {
    writeln!(
        out,
        "{}, {}, {}; about {} read from files and searches",
        count(report.sessions, "session"),
        count(report.prompts, "prompt"),
        count(report.compactions, "compaction"),
        count(report.tokens_read, "token"),
    )?;
    section(out, "Guard decisions", &report.guards, |guard| {
        format!("{} passed, {} asked, {} denied", guard.passed, guard.asked, guard.denied)
    })?;
    section(out, "Tools", &report.tools, |tool| {
        let (calls, tokens) = (count(tool.calls, "call"), count(tool.tokens, "token"));
        format!("{calls}, {} failed, about {tokens} returned", tool.failures)
    })?;
    section(out, "Context injected", &report.context_injected, |bytes| count(*bytes, "byte"))?;
    section(out, "Handler failures", &report.handler_failures, usize::to_string)?;
    section(out, "Slash commands", &report.commands, usize::to_string)?;
    section(out, "Skills", &report.skills, |skill: &SkillUse| {
        let loads = count(skill.loads, "load");
        let row = format!(
            "{loads}, {} matched the work that followed; {}",
            skill.matched,
            skill.advice()
        );
        row.trim_end_matches([';', ' ']).to_owned()
    })
}

fn section<T>(
    out: &mut dyn Write,
    title: &str,
    rows: &BTreeMap<String, T>,
    describe: impl Fn(&T) -> String,
) -> Result<()> {
    let Some(width) = rows.keys().map(|name| name.chars().count()).max() else { return Ok(()) };
    writeln!(out, "\n{title}")?;
    rows.iter().try_for_each(|(name, row)| {
        Ok(writeln!(out, "  {:<width$}  {}", one_line(name), describe(row))?)
    })
}
