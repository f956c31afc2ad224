//! `hookwright explain`: the handlers' view of a command or payload, with nothing run or recorded.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use hookwright_agents::Payload;
use hookwright_agents::event::Moment;
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::project::Project;
use hookwright_base::text;
use hookwright_schemas::Host;
use serde_json::json;

use crate::config::Loaded;
use crate::effects::{self, Effects, WriteMode};
use crate::handlers::{self, Handler};
use crate::hook::{self, Hook};
use crate::workflow;

/// Handlers that pick their rules by `on`, and so have something to say of any event.
const RULED: &[&str] = &["labels", "actions", "context", "checks", "gates", "jobs"];
/// The other handlers that change nothing in a dry run.
const DRY: &[&str] = &["commands", "writes", "data", "seals", "turn", "scopes"];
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
    #[arg(long, value_parser = super::host_parser(), default_value = "claude-code")]
    host: Host,
    /// The agent's name for the event, if the payload lacks it
    #[arg(long, value_name = "NAME", conflicts_with = "command")]
    event: Option<String>,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let (payload, is_command) = read(args)?;
    let name = payload.event_name().or(args.event.as_deref()).map(str::to_owned);
    let name = name.context("the payload names no event; give --event")?;
    let event = hookwright_agents::decode(args.host, &name, payload)?;
    if event.moment() == Moment::Other {
        writeln!(
            out,
            "No handler uses this {} event of {}.",
            text::one_line(&name),
            args.host.title()
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let project = Project::containing(&event.workspace);
    let loaded = Loaded::read(&project, &event.workspace);
    let mut hook = Hook::new(event, project, loaded.config);
    hook.workflow = workflow::Cache::dry();
    let reply = rehearse(&hook, loaded.policy_unreadable);

    let mut lines = answer(&reply);
    lines.extend(effects(&hook, hook.effects()));
    // For a bare command, the rules of other events are noise.
    let remarks = hook
        .workflow
        .take_remarks()
        .into_iter()
        .filter(|it| !(is_command && it.is_for_other_events));
    lines.extend(remarks.map(|remark| ("rule", format!("{} {}", remark.rule, remark.text))));
    let untried = handlers::ALL.iter().filter(|it| is_on(it, &hook) && !is_tried(it, &hook));
    let untried: Vec<&str> = untried.map(|handler| handler.name).collect();
    lines.extend((!is_command && !untried.is_empty()).then(|| ("not run", untried.join(", "))));
    lines.extend(loaded.problems.iter().map(|problem| ("config", problem.to_string())));
    for (label, text) in lines {
        let shown: Vec<String> =
            hookwright_secrets::scrub(&text).lines().map(text::one_line).collect();
        writeln!(out, "{:<9}{}", format!("{label}:"), shown.join("\n         "))?;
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
        (_, Some(file)) if file.ends_with(".json") && Path::new(file).is_file() => {
            from_file(file.as_ref())?
        }
        (_, Some(json)) if json.starts_with("{\"") => Payload::parse(json.as_bytes())?,
        (_, Some(command)) => return Ok((shell_call(args.host, command)?, true)),
    };
    Ok((payload, false))
}

fn shell_call(host: Host, command: &str) -> Result<Payload> {
    let agent = hookwright_agents::agent(host);
    let before_tool = agent.wirings().iter().find(|it| it.moment == Moment::BeforeTool);
    let payload = json!({
        "hook_event_name": before_tool.map(|it| it.name),
        "session_id": "explain",
        "cwd": super::current_folder()?.to_string_lossy(),
        "tool_name": agent.syntax().shell_tool,
        "tool_input": { "command": command },
    });
    Payload::parse(payload.to_string().as_bytes())
}

fn is_on(handler: &Handler, hook: &Hook) -> bool {
    handler.moments.contains(&hook.event.moment()) && (handler.enabled)(&hook.config)
}

fn is_tried(handler: &Handler, hook: &Hook) -> bool {
    (RULED.contains(&handler.name) && (handler.enabled)(&hook.config))
        || (DRY.contains(&handler.name) && is_on(handler, hook))
}

fn rehearse(hook: &Hook, policy_unreadable: bool) -> Reply {
    let mut reply = Reply::new(hook.event.accepts, hook.config.context_budget.0);
    let is_call = hook.event.moment() == Moment::BeforeTool;
    if policy_unreadable && is_call {
        reply.object(Verdict::Ask, "The policy is unreadable.");
    }
    for handler in handlers::ALL.iter().filter(|it| is_tried(it, hook)) {
        reply.begin(handler.name);
        if let Err(error) = (handler.run)(hook, &mut reply) {
            reply.failed(&error);
            if handler.role == handlers::Role::Guard && is_call {
                reply.object(Verdict::Ask, format!("This call could not be checked: {error:#}."));
            }
        }
    }
    reply
}

type Line = (&'static str, String);

fn answer(reply: &Reply) -> Vec<Line> {
    let verdict = reply
        .verdict()
        .map_or("none (allowed as far as Hookwright is concerned)".into(), |it| it.to_string());
    let mut lines = vec![("verdict", verdict)];
    lines.extend(
        reply.objections.iter().map(|it| ("reason", format!("[{}] {}", it.handler, it.reason))),
    );
    lines.extend((!reply.context.is_empty()).then(|| ("context", reply.context.clone())));
    lines.extend(reply.notices.iter().map(|notice| ("notice", notice.clone())));
    let rewrites = [("input", &reply.input), ("output", &reply.output)];
    lines.extend(
        rewrites
            .iter()
            .filter(|(_, new)| new.is_some())
            .map(|(part, _)| ("rewrite", format!("the tool's {part}"))),
    );
    lines.extend(reply.steps.iter().filter_map(|step| {
        Some(("failed", format!("{}: {}", step.handler, step.error.as_ref()?)))
    }));
    lines
}

fn effects(hook: &Hook, effects: &Effects) -> Vec<Line> {
    let shown = |path: &PathBuf| effects::shown(path, &hook.project);
    let runs = effects.invocations.iter().map(|it| {
        let words = std::iter::once(&it.program).chain(&it.args).map(String::as_str);
        let line = words.collect::<Vec<_>>().join(" ");
        if it.remote { format!("{line} (on another machine)") } else { line }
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
            hookwright_secrets::excerpt(item, LINE_LIMIT).replace(effects::UNKNOWN, "<unknown>")
        };
        lines.extend(items.iter().take(EFFECT_LIMIT).map(|item| (kind, brief(item))));
        lines.extend(
            (items.len() > EFFECT_LIMIT)
                .then(|| (kind, format!("and {} more", items.len() - EFFECT_LIMIT))),
        );
    }
    lines
}
