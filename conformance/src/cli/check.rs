use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::{Status, print, remark};
use crate::fix::Repairs;
use crate::report::{self, Format};
use crate::suite::Suite;
use crate::text::printable;

/// One edit can bring the next fault to light, as a renamed event does with its matcher.
const FIX_ROUNDS: usize = 3;

/// Clears the terminal's line, and goes to its start.
const CLEAR_LINE: &str = "\r\x1b[2K";

#[derive(clap::Args)]
pub struct Args {
    /// The form of the report on standard output.
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Also appends the Markdown form to this file, such as `$GITHUB_STEP_SUMMARY`.
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,

    /// Also writes the SARIF form to this file.
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,

    /// Makes the edits that findings state exactly, then checks the result.
    #[arg(long)]
    fix: bool,

    /// Prints the edits that --fix would make, changes nothing and runs no hook. Exits 1 if there are any.
    #[arg(long)]
    diff: bool,

    #[command(flatten)]
    suite: Suite,
}

pub(super) fn run(args: Args) -> Result<Status> {
    if args.diff {
        let diff = Repairs::of(&args.suite.plan()?.findings())?.diff();
        print_diff(&diff)?;
        return Ok(if diff.is_empty() { Status::Passed } else { Status::Failed });
    }
    if args.fix {
        fix(&args.suite)?;
    }
    // A file that cannot be written should say so before the runs, not after them.
    let open_to_append = |file| fs_err::OpenOptions::new().create(true).append(true).open(file);
    let summary = args.summary.map(open_to_append).transpose()?;
    let sarif = args.sarif.map(fs_err::File::create).transpose()?;

    let plan = args.suite.plan()?;
    let is_for_people = matches!(args.format, Format::Human | Format::Github);
    let shown =
        if is_for_people && !args.suite.bless { plan.settled_findings() } else { Vec::new() };
    print(report::render_early(&shown))?;

    let is_watched = std::io::stderr().is_terminal();
    let report = plan.run(|line| {
        let line: String = printable(line).replace('\n', " ").chars().take(78).collect();
        if is_watched {
            remark(format_args!("{CLEAR_LINE}{line}"));
        } else if is_for_people {
            remark(format_args!("{line}\n"));
        }
    });
    if is_watched {
        remark(format_args!("{CLEAR_LINE}"));
    }
    let report = report?;
    for (file, format) in [(summary, Format::Markdown), (sarif, Format::Sarif)] {
        if let Some(mut file) = file {
            file.write_all(report.render(format)?.as_bytes())?;
        }
    }
    print(report.render_after(&shown, args.format)?)?;
    Ok(if report.passed() { Status::Passed } else { Status::Failed })
}

/// A terminal gets no control character of a config's. A pipe gets the exact bytes, for `git apply`.
fn print_diff(diff: &str) -> Result<()> {
    if std::io::stdout().is_terminal() {
        return print(printable(&diff.replace('\r', "").replace('\t', "    ")));
    }
    match std::io::stdout().write_all(diff.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn fix(suite: &Suite) -> Result<()> {
    let mut fixed = Vec::new();
    for _ in 0..FIX_ROUNDS {
        let repairs = Repairs::of(&suite.plan()?.findings())?;
        if repairs.files().next().is_none() {
            break;
        }
        repairs.apply()?;
        for file in repairs.files() {
            if !fixed.contains(file) {
                remark(format_args!("Fixed {}\n", printable(&file.to_string_lossy())));
                fixed.push(file.clone());
            }
        }
    }
    Ok(())
}
