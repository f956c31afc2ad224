//! Appends one scrubbed line for each event to the session's journal.

use std::path::PathBuf;

use anyhow::Result;
use hookwright_agents::event::{Action, Kind, Moment, ToolCall};
use hookwright_agents::reply::Reply;
use hookwright_base::json;
use hookwright_secrets::excerpt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Handler, Phase};
use crate::config::{Config, Period};
use crate::hook::Hook;
use crate::journal::{self, Activity, Call, CallKind, Entry, Outcome, touched};

pub const HANDLER: Handler = Handler {
    name: "journal",
    about: "Records prompts, tool calls, failures and what every handler did, for `log`, `stats` and `doctor`.",
    phase: Phase::Record,
    moments: &[
        Moment::SessionStart,
        Moment::Prompt,
        Moment::SlashCommand,
        Moment::BeforeTool,
        Moment::AfterTool,
        Moment::Stop,
        Moment::SubagentStop,
        Moment::TaskCompleted,
        Moment::BeforeCompact,
        Moment::SessionEnd,
    ],
    enabled: |config: &Config| config.journal.enabled,
    run,
    on_early_end: Some(unfinished),
    ..Handler::DEFAULTS
};

pub const DEFAULT_KEEP: Period = Period::days(90);
const MESSAGE_LIMIT: usize = 2000;
const DETAIL_LIMIT: usize = 400;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Journal")]
pub struct Settings {
    /// Whether sessions are recorded.
    pub enabled: bool,
    /// How long a session's record stays after its last event.
    pub keep: Period,
}

impl Default for Settings {
    fn default() -> Self {
        Self { enabled: true, keep: DEFAULT_KEEP }
    }
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    reply.acted();
    hook.session()?.append(journal::FILE, &entry(hook, reply, activity(hook)).line()?)
}

/// This is made ahead at every event, so it leaves out what takes time to describe.
fn unfinished(hook: &Hook, reply: &Reply) -> Result<(PathBuf, Vec<u8>)> {
    let activity = Activity::Other { name: hook.event.name.clone() };
    Ok((hook.session()?.path().join(journal::FILE), entry(hook, reply, activity).line()?))
}

fn entry(hook: &Hook, reply: &Reply, activity: Activity) -> Entry {
    let outcomes = reply.steps.iter().map(|step| Outcome {
        name: step.handler.to_owned(),
        acted: step.acted,
        verdict: reply.verdict_of(step.handler),
        error: step.error.as_deref().map(|error| excerpt(error, DETAIL_LIMIT)),
        injected: step.injected,
    });
    Entry {
        v: journal::VERSION,
        at: jiff::Timestamp::now(),
        host: hook.event.host,
        guest: hook.event.guest,
        session: hook.event.session.clone(),
        subagent: hook.event.subagent.clone(),
        activity,
        verdict: reply.verdict(),
        reason: reply.verdict().map(|_| excerpt(&reply.reason(), MESSAGE_LIMIT)),
        handlers: outcomes.collect(),
    }
}

fn activity(hook: &Hook) -> Activity {
    let message = |text: &str| excerpt(text, MESSAGE_LIMIT);
    let detail = |text: &str| excerpt(text, DETAIL_LIMIT);
    match &hook.event.kind {
        Kind::SessionStart(source) => {
            Activity::Start { source: *source, folder: hook.event.workspace.display().to_string() }
        }
        Kind::Prompt { text, typed } => Activity::Prompt { text: message(text), typed: *typed },
        Kind::SlashCommand { name, arguments } => {
            Activity::Command { name: detail(name), arguments: detail(arguments) }
        }
        Kind::BeforeTool(call) => Activity::Call { call: summary(hook, call) },
        Kind::AfterTool(call, result) => Activity::Result {
            call: summary(hook, call),
            bytes: json::strings(&result.output).iter().map(|text| text.len()).sum(),
            error: result.error.as_deref().map(detail),
        },
        Kind::Stop { reply, .. } => {
            Activity::Stop { text: message(reply.as_deref().unwrap_or_default()) }
        }
        Kind::SubagentStop { reply, .. } => {
            Activity::Subagent { text: message(reply.as_deref().unwrap_or_default()) }
        }
        Kind::TaskCompleted { subject } => Activity::Task { subject: detail(subject) },
        Kind::BeforeCompact { automatic } => Activity::Compact { automatic: *automatic },
        Kind::SessionEnd { reason } => Activity::End { why: detail(reason) },
        _ => Activity::Other { name: hook.event.name.clone() },
    }
}

fn summary(hook: &Hook, call: &ToolCall) -> Call {
    let shown = |path| hook.project.relative(path).display().to_string();
    let arguments = || json::strings(&call.input).join(" ");
    let (kind, detail) = match &call.action {
        Action::Shell { command, .. } => (CallKind::Shell, command.clone()),
        Action::Edit(edits) => (
            CallKind::Edit,
            edits.iter().map(|edit| shown(&edit.path)).collect::<Vec<_>>().join(" "),
        ),
        Action::Read(path) => (CallKind::Read, shown(path)),
        Action::Search(_) => (CallKind::Search, arguments()),
        Action::Mcp { .. } => (CallKind::Mcp, arguments()),
        Action::Web => (CallKind::Web, arguments()),
        Action::Skill(name) => (CallKind::Skill, name.clone()),
        Action::Question => (CallKind::Question, arguments()),
        Action::Other => (CallKind::Other, arguments()),
    };
    Call {
        id: call.id.clone(),
        tool: call.name.clone(),
        kind,
        detail: excerpt(&detail, DETAIL_LIMIT),
        files: touched::by_call(hook),
    }
}
