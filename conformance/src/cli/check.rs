use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::{Status, print, remark};
use crate::report::Format;
use crate::suite::Suite;
use crate::text::printable;

#[derive(clap::Args)]
pub struct Args {
    /// The form of the report on standard output.
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Also appends the Markdown form to this file, such as `$GITHUB_STEP_SUMMARY`.
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,

    #[command(flatten)]
    suite: Suite,
}

pub(super) fn run(args: Args) -> Result<Status> {
    let summary = args
        .summary
        .map(|file| fs_err::OpenOptions::new().create(true).append(true).open(file))
        .transpose()?;
    let watched = std::io::stderr().is_terminal();
    let show = |line: &str| {
        let line: String = printable(line).replace('\n', " ").chars().take(78).collect();
        if watched {
            remark(format_args!("\r{line:<78}\r"));
        } else if args.format == Format::Human && !line.is_empty() {
            remark(format_args!("{line}\n"));
        }
    };
    let report = args.suite.run_with_progress(show);
    show("");
    let report = report?;
    if let Some(mut file) = summary {
        file.write_all(report.render(Format::Markdown)?.as_bytes())?;
    }
    print(report.render(args.format)?)?;
    Ok(if report.passed() { Status::Passed } else { Status::Failed })
}
