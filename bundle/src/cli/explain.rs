//! `hookwright explain`: the handlers' view of a command or payload, with nothing run or recorded.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use hookwright_agents::event::Moment;
use hookwright_agents::reply::Reply;
use hookwright_agents::{Payload, Sender};
use hookwright_base::text;
use hookwright_effects::{Effects, WriteMode};
use hookwright_schemas::Host;
use serde_json::json;

use super::style;
use crate::handlers;
use crate::hook::{self, Hook, dispatch};
use crate::workflow;

const LINE_LIMIT: usize = 300;
const EFFECT_LIMIT: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// A shell command, quoted as one word; it is not run. Without one, a payload is read from stdin
    command: Option<String>,
    /// Read a hook payload from this file
    #[arg(long, value_name = "FILE", conflicts_with = "command")]
    payload: Option<PathBuf>,
    /// The agent that would call
    #[arg(long, value_parser = super::host_parser(), default_value_t = hookwright_agents::USUAL_HOST)]
    host: Host,
    /// The agent's name for the event, if the payload lacks it
    #[arg(long, value_name = "NAME", conflicts_with = "command")]
    event: Option<String>,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let (payload, is_command) = read(args)?;
    let name = payload.event_name().or(args.event.as_deref()).map(str::to_owned);
    let name = name.context("the payload names no event; give --event")?;
    let event = hookwright_agents::decode(Sender::of(args.host, &payload), &name, payload)?;
    if event.moment() == Moment::Other {
        writeln!(
            out,
            "No handler uses this {} event of {}.",
            text::one_line(&name),
            args.host.title()
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let (mut hook, problems) = Hook::load(event, handlers::ALL);
    hook.workflow = workflow::Cache::dry();
    let reply = dispatch::run(&hook, handlers::ALL);

    let mut lines = answer(&reply);
    lines.extend(effects(&hook, hook.effects()));
    for remark in hook.workflow.take_remarks() {
        // For a bare command, the rules of other events are noise.
        if !(is_command && remark.is_for_other_events) {
            lines.push(("rule", format!("{} {}", remark.rule, remark.text)));
        }
    }
    let skipped = skipped(&hook);
    if !is_command && !skipped.is_empty() {
        lines.push(("not run", skipped.join(", ")));
    }
    lines.extend(problems.into_iter().map(|problem| ("config", problem)));
    for (label, text) in lines {
        let shown: Vec<String> =
            hookwright_secrets::scrub(&text).lines().map(text::one_line).collect();
        let mut shown = shown.join("\n         ");
        if label == "verdict" {
            shown = if reply.verdict().is_some() { style::bad(shown) } else { style::good(shown) };
        }
        writeln!(out, "{}{shown}", style::strong(format_args!("{:<9}", format!("{label}:"))))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The payload, and whether it was made up for a command.
fn read(args: &Args) -> Result<(Payload, bool)> {
    let from_file = |file: &Path| hook::read_payload(fs_err::File::open(file)?);
    let payload = match (&args.payload, args.command.as_deref()) {
        (Some(file), _) => from_file(file)?,
        (_, None | Some("-")) => {
            let advice =
                "give a command, as in `explain 'git reset --hard'`, or a payload on stdin";
            ensure!(!std::io::stdin().is_terminal(), advice);
            hook::read_payload(std::io::stdin()).context(advice)?
        }
        (_, Some(file)) if is_json_file(file.as_ref()) => from_file(file.as_ref())?,
        (_, Some(json)) if json.starts_with("{\"") => Payload::parse(json.as_bytes())?,
        (_, Some(command)) => return Ok((shell_call(args.host, command)?, true)),
    };
    Ok((payload, false))
}

fn is_json_file(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")) && path.is_file()
}

fn shell_call(host: Host, command: &str) -> Result<Payload> {
    let agent = hookwright_agents::agent(host);
    let before_tool = agent.wirings().iter().find(|wiring| wiring.moment == Moment::BeforeTool);
    let payload = json!({
        "hook_event_name": before_tool.map(|wiring| wiring.name),
        "session_id": "explain",
        "cwd": super::current_folder()?.to_string_lossy(),
        "tool_name": agent.syntax().shell_tool,
        "tool_input": { "command": command },
    });
    Payload::parse(payload.to_string().as_bytes())
}

/// The handlers that a real call would run too.
fn skipped(hook: &Hook) -> Vec<&'static str> {
    let mut names = Vec::new();
    for handler in handlers::ALL {
        let would_run = hook.is_on(handler) && handler.moments.contains(&hook.event.moment());
        if would_run && !dispatch::runs(hook, handler) {
            names.push(handler.name);
        }
    }
    names
}

type Line = (&'static str, String);

fn answer(reply: &Reply) -> Vec<Line> {
    let verdict = reply
        .verdict()
        .map_or("none (allowed as far as Hookwright is concerned)".into(), |verdict| {
            verdict.to_string()
        });
    let mut lines = vec![("verdict", verdict)];
    for objection in &reply.objections {
        lines.push(("reason", format!("[{}] {}", objection.handler, objection.reason)));
    }
    lines.extend(reply.advice.person.iter().map(|advice| ("person", advice.clone())));
    lines.extend(reply.advice.model.iter().map(|advice| ("model", advice.clone())));
    if !reply.context.is_empty() {
        lines.push(("context", reply.context.clone()));
    }
    lines.extend(reply.notices.iter().map(|notice| ("notice", notice.clone())));
    if reply.input.is_some() {
        lines.push(("rewrite", "the tool's input".into()));
    }
    if reply.output.is_some() {
        lines.push(("rewrite", "the tool's output".into()));
    }
    for step in &reply.steps {
        if let Some(error) = &step.error {
            lines.push(("failed", format!("[{}] {error}", step.handler)));
        }
    }
    lines
}

fn effects(hook: &Hook, effects: &Effects) -> Vec<Line> {
    let shown = |path: &PathBuf| hookwright_effects::shown(path, &hook.project);
    let runs = effects.invocations.iter().map(|invocation| {
        let words =
            std::iter::once(&invocation.program).chain(&invocation.args).map(String::as_str);
        let line = words.collect::<Vec<_>>().join(" ");
        if invocation.remote { format!("{line} (on another machine)") } else { line }
    });
    let writes = effects.writes.iter().map(|write| {
        let how = match write.mode {
            WriteMode::Overwrite => "whole",
            WriteMode::Append => "appends",
            WriteMode::Edit => "in place",
            WriteMode::Create => "if missing",
        };
        format!("{} ({how})", shown(&write.path))
    });
    let kinds: [(&str, Vec<String>); 6] = [
        ("runs", runs.collect()),
        ("deletes", effects.deletes.iter().map(shown).collect()),
        ("writes", writes.collect()),
        ("reads", effects.reads.iter().map(shown).collect()),
        ("sends", effects.sends.iter().map(shown).collect()),
        ("unknown", effects.unevaluated.iter().cloned().collect()),
    ];
    let mut lines = Vec::new();
    for (kind, items) in kinds {
        let brief = |item: &String| {
            hookwright_secrets::excerpt(item, LINE_LIMIT)
                .replace(hookwright_effects::UNKNOWN, "<unknown>")
        };
        lines.extend(items.iter().take(EFFECT_LIMIT).map(|item| (kind, brief(item))));
        lines.extend(
            (items.len() > EFFECT_LIMIT)
                .then(|| (kind, format!("and {} more", items.len() - EFFECT_LIMIT))),
        );
    }
    lines
}
