//! `hookwright log`.

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::state::Folder;
use hookwright_base::text::{count, cut, one_line};
use jiff::tz::TimeZone;

use super::selection::Selection;
use super::style;
use crate::cli::warn;
use crate::journal::{Activity, ActivityKind, Entry, Reader};

const DEFAULT_LIMIT: usize = 100;
const LINE_WIDTH: usize = 160;
const USUAL_ENTRY_BYTES: u64 = 1024;
const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Only these kinds of event
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    event: Vec<ActivityKind>,
    /// Only calls of this tool
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Only entries that hold this text, in any letter case
    #[arg(long, value_name = "TEXT")]
    grep: Option<String>,
    /// Only what a handler asked about or refused
    #[arg(long)]
    stopped: bool,
    /// Only failures, of tools or of handlers
    #[arg(long)]
    failed: bool,
    /// Only the last N entries [default: 100, or all with --json]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Keep printing entries as they arrive
    #[arg(short, long, conflicts_with = "check")]
    follow: bool,
    /// One JSON object a line
    #[arg(long)]
    json: bool,
    /// For CI: exit 1 if a call was stopped, or if no hook ever ran
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let project = super::current_project()?;
    if args.check {
        return check(args, &project, out);
    }
    let mut offsets = HashMap::new();
    let limit = args.limit.unwrap_or(if args.json { usize::MAX } else { DEFAULT_LIMIT });
    let entries = args.latest(&project, limit, &mut offsets)?;
    args.print(&entries, out)?;
    if entries.is_empty() && !args.follow {
        warn("Nothing is recorded that matches. `--all` looks in every project.");
    } else if args.limit.is_none() && entries.len() == limit {
        warn(format!("These are the last {limit} entries; `--limit` shows more."));
    }
    if !args.follow {
        return Ok(ExitCode::SUCCESS);
    }
    loop {
        std::thread::sleep(POLL);
        args.print(&args.latest(&project, usize::MAX, &mut offsets)?, out)?;
    }
}

fn check(args: &Args, project: &Project, out: &mut dyn Write) -> Result<ExitCode> {
    let (mut events, mut stopped) = (0, Vec::new());
    for session in args.selection.sessions(project)? {
        let entries = Reader::open(&session.folder, 0)?.filter(|entry| args.includes(entry));
        stopped.extend(entries.inspect(|_| events += 1).filter(Entry::stopped_a_call));
    }
    stopped.sort_by_key(|entry| entry.at);
    args.print(&stopped, out)?;
    match (events, stopped.len()) {
        (0, _) => {
            warn(format!("No hook ran in {}, or the journal is off.", project.root.display()));
        }
        (_, calls) => {
            warn(format!("{} recorded, {} stopped.", count(events, "event"), count(calls, "call")));
        }
    }
    Ok(if events > 0 && stopped.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Args {
    /// The last entries past `offsets`, oldest first. Moves the offsets to each journal's end.
    fn latest(
        &self,
        project: &Project,
        limit: usize,
        offsets: &mut HashMap<PathBuf, u64>,
    ) -> Result<Vec<Entry>> {
        let mut entries: Vec<Entry> = Vec::new();
        for session in self.selection.sessions(project)? {
            let offset = offsets.entry(session.folder.path().to_owned()).or_default();
            let length = Reader::open(&session.folder, 0)?.length()?;
            if entries.len() >= limit
                && entries.first().is_none_or(|oldest| session.last_event < oldest.at)
            {
                *offset = length;
                continue;
            }
            entries.extend(self.tail(&session.folder, limit, offset, length)?);
            if entries.len() >= limit {
                entries.sort_by_key(|entry| entry.at);
                entries.drain(..entries.len() - limit);
            }
        }
        entries.sort_by_key(|entry| entry.at);
        Ok(entries)
    }

    /// A journal's entries past `offset`, or at least the last `limit` of them. Moves the offset on.
    fn tail(
        &self,
        session: &Folder,
        limit: usize,
        offset: &mut u64,
        length: u64,
    ) -> Result<Vec<Entry>> {
        let mut window = (limit as u64).saturating_add(1).saturating_mul(USUAL_ENTRY_BYTES);
        loop {
            let start = length.saturating_sub(window).max(*offset);
            let mut reader = Reader::open(session, start)?;
            let entries: Vec<_> = reader.by_ref().filter(|entry| self.shows(entry)).collect();
            if entries.len() >= limit || start == *offset {
                *offset = reader.offset;
                return Ok(entries);
            }
            window = window.saturating_mul(16);
        }
    }

    fn includes(&self, entry: &Entry) -> bool {
        let of_tool = |name: &String| {
            entry.activity.call().is_some_and(|call| call.tool.eq_ignore_ascii_case(name))
        };
        let holds =
            |text: &String| entry.activity.text().to_lowercase().contains(&text.to_lowercase());
        self.selection.includes(entry)
            && (self.event.is_empty() || self.event.contains(&ActivityKind::from(&entry.activity)))
            && self.tool.as_ref().is_none_or(of_tool)
            && self.grep.as_ref().is_none_or(holds)
            && (!self.stopped || entry.verdict.is_some())
            && (!self.failed || entry.errors().next().is_some())
    }

    /// A call's result is a second entry for the same call. A person sees it only if it has news.
    fn shows(&self, entry: &Entry) -> bool {
        let is_plain_result = matches!(entry.activity, Activity::Result { .. })
            && entry.verdict.is_none()
            && entry.errors().next().is_none();
        self.includes(entry) && (self.json || !self.event.is_empty() || !is_plain_result)
    }

    fn print(&self, entries: &[Entry], out: &mut dyn Write) -> Result<()> {
        let (mut out, zone) = (BufWriter::new(out), TimeZone::system());
        let mut previous = None;
        for entry in entries {
            if self.json {
                writeln!(out, "{}", serde_json::to_string(entry)?)?;
                continue;
            }
            if !previous.is_some_and(|previous| is_result_of(entry, previous)) {
                print_heading(entry, &zone, &mut out)?;
            }
            print_outcome(entry, &mut out)?;
            previous = Some(entry);
        }
        Ok(out.flush()?)
    }
}

fn is_result_of(entry: &Entry, earlier: &Entry) -> bool {
    let (Activity::Result { call, .. }, Activity::Call { call: announced }) =
        (&entry.activity, &earlier.activity)
    else {
        return false;
    };
    entry.session == earlier.session
        && (&call.id, &call.detail) == (&announced.id, &announced.detail)
}

fn print_heading(entry: &Entry, zone: &TimeZone, out: &mut impl Write) -> Result<()> {
    let time = zone.to_datetime(entry.at).strftime("%F %T");
    let (session, kind) = (one_line(&entry.session), ActivityKind::from(&entry.activity));
    let agent = hookwright_agents::Sender { host: entry.host, guest: entry.guest }.name();
    let origin = style::faint(format_args!("{time}  {agent:<11}  {session:<8.8}"));
    let what = one_line(&entry.activity.text());
    Ok(writeln!(out, "{origin}  {kind:<8}  {}", cut(&what, LINE_WIDTH))?)
}

fn print_outcome(entry: &Entry, out: &mut impl Write) -> Result<()> {
    if let (Some(verdict), Some(reason)) = (entry.verdict, &entry.reason) {
        writeln!(out, "    {}: {}", style::caution(verdict), one_line(reason))?;
    }
    for error in entry.errors() {
        writeln!(out, "    {}: {}", style::bad("failed"), one_line(&error))?;
    }
    Ok(())
}
