//! `hookwright stats`.

mod report;
mod skills;

use std::collections::BTreeMap;
use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::text::{count, one_line};

use super::selection::Selection;
use super::style;
use crate::journal::Reader;
use crate::services::restores;
use report::{BYTES_PER_TOKEN, Report};
use skills::SkillUse;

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
    let report = gather(&args.selection, &project)?;
    if args.json {
        super::print_json(&report, out)?;
    } else {
        print_summary(&report, out)?;
        print_details(&report, out)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn gather(selection: &Selection, project: &Project) -> Result<Report> {
    let mut report = Report::default();
    let sessions = selection.sessions(project)?;
    let progress = style::progress("Reading the journal", Some(sessions.len() as u64));
    for session in sessions {
        let entries = Reader::open(&session.folder, 0)?;
        report.add_session(project, entries.filter(|entry| selection.includes(entry)));
        progress.inc(1);
    }
    for state in selection.states(project)? {
        for restore in restores::all(&state)? {
            if selection.covers(restore.at) {
                report.restores += 1;
                report.files_restored += restore.files;
            }
        }
    }
    Ok(report)
}

fn print_summary(report: &Report, out: &mut dyn Write) -> Result<()> {
    let calls = count(report.tools.values().map(|tool| tool.calls).sum(), "tool call");
    let (sessions, prompts) = (count(report.sessions, "session"), count(report.prompts, "prompt"));
    writeln!(out, "{}", style::strong(format_args!("In {sessions}, with {prompts} and {calls}")))?;

    let (asked, refused) = (report.calls_asked_about, report.calls_refused);
    let stopped = count(asked + refused, "call");
    writeln!(out, "  Losses stopped  {stopped}: {asked} asked about, {refused} refused")?;
    let (files, times) = (count(report.files_restored, "file"), count(report.restores, "restore"));
    writeln!(out, "  Work restored   {files}, in {times}")?;
    let added = report.context_injected.values().sum::<usize>().div_ceil(BYTES_PER_TOKEN);
    writeln!(
        out,
        "  Context spent   about {}, beside {} that the agent read in files and searches",
        count(added, "token"),
        report.tokens_read,
    )?;
    Ok(writeln!(out, "  Compactions     {}", report.compactions)?)
}

fn print_details(report: &Report, out: &mut dyn Write) -> Result<()> {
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
    writeln!(out, "\n{}", style::strong(title))?;
    for (name, row) in rows {
        writeln!(out, "  {:<width$}  {}", one_line(name), describe(row))?;
    }
    Ok(())
}
