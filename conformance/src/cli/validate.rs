use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hookwright_schemas::{Event, Host};
use serde_json::Value;

use super::{Status, print};
use crate::names::{self, no_such_event};
use crate::schema;
use crate::text::printable;

const MAX_MIB: u64 = 64;

/// Checks payloads, or a hook's answers, against the schema of their event.
#[derive(clap::Args)]
pub struct Args {
    /// The agent whose schemas apply.
    #[arg(long, value_parser = super::host_parser())]
    host: Host,

    /// The event, as spelled in the agent's config. By default each file says which it is.
    #[arg(long, value_name = "NAME")]
    event: Option<String>,

    /// The files hold what a hook printed, not what it was sent.
    #[arg(long)]
    answer: bool,

    /// Files of one JSON document each; `-` reads standard input.
    #[arg(value_name = "PAYLOAD", required = true)]
    files: Vec<PathBuf>,
}

#[derive(Default)]
struct Verdict {
    event: Option<&'static Event>,
    problems: Vec<String>,
    unknown: Vec<String>,
}

impl Verdict {
    fn invalid(problem: String) -> Self {
        Self { problems: vec![problem], ..Self::default() }
    }
}

pub(super) fn run(args: Args) -> Result<Status> {
    let event = args.event.as_deref().map(|name| names::event(args.host, name)).transpose()?;
    let mut status = Status::Passed;
    let mut unchecked = Vec::new();
    for file in &args.files {
        match read(file).and_then(|bytes| judge(&args, event, &bytes)) {
            Ok(verdict) => {
                print(describe(file, &verdict, args.answer))?;
                if !verdict.problems.is_empty() {
                    status = Status::Failed;
                }
            }
            Err(error) => unchecked.push(format!("{error:#}")),
        }
    }
    ensure!(unchecked.is_empty(), unchecked.join("\n"));
    Ok(status)
}

fn read(file: &Path) -> Result<Vec<u8>> {
    let source: Box<dyn Read> = if file == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(fs_err::File::open(file)?)
    };
    let (name, mut bytes) = (file.display(), Vec::new());
    source
        .take((MAX_MIB << 20) + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {name}"))?;
    ensure!(
        bytes.len() as u64 <= MAX_MIB << 20,
        "{name} is larger than the limit of {MAX_MIB} MiB"
    );
    Ok(bytes)
}

fn judge(args: &Args, event: Option<&'static Event>, bytes: &[u8]) -> Result<Verdict> {
    let value: Value =
        match serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)) {
            Ok(value) => value,
            Err(error) => {
                return Ok(Verdict::invalid(format!("not one JSON document in UTF-8: {error}")));
            }
        };
    if args.answer {
        judge_answer(args.host, event, &value)
    } else {
        judge_payload(args.host, event, &value)
    }
}

fn judge_payload(host: Host, event: Option<&'static Event>, payload: &Value) -> Result<Verdict> {
    let event = if event.is_some() { event } else { schema::event_of(host, payload)? };
    let Some(event) = event else {
        return Ok(Verdict::invalid(match payload["hook_event_name"].as_str() {
            Some(name) => format!("/hook_event_name: {}", no_such_event(&[host], name)),
            None => "expected an object whose \"hook_event_name\" names the event".to_owned(),
        }));
    };
    Ok(Verdict {
        event: Some(event),
        problems: schema::validate_input(event, payload)?.iter().map(ToString::to_string).collect(),
        unknown: schema::unknown_input_fields(event, payload)?,
    })
}

fn judge_answer(host: Host, event: Option<&'static Event>, answer: &Value) -> Result<Verdict> {
    let event =
        event.or_else(|| host.event(answer["hookSpecificOutput"]["hookEventName"].as_str()?));
    let event = event.context("the answer names no event: pass --event")?;
    Ok(Verdict {
        event: Some(event),
        problems: schema::validate_output(event, answer)?.iter().map(ToString::to_string).collect(),
        unknown: schema::unknown_output_fields(event, answer)?,
    })
}

fn describe(file: &Path, verdict: &Verdict, answer: bool) -> String {
    let word = if verdict.problems.is_empty() { "valid" } else { "invalid" };
    let event = verdict.event.map(|event| format!(" {}", event.name)).unwrap_or_default();
    let (what, unknown) =
        if answer { ("answer", "not read by the agent") } else { ("payload", "not in the schema") };
    let mut lines = vec![format!("{}: {word}{event} {what}", file.display())];
    lines.extend(verdict.problems.iter().map(|problem| format!("  {problem}")));
    if !verdict.unknown.is_empty() {
        lines.push(format!("  note: {unknown}: {}", verdict.unknown.join(", ")));
    }
    lines.iter().map(|line| printable(line).replace('\n', "\\n") + "\n").collect()
}
