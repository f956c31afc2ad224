//! Runs the handlers in order, and applies the rules for when one of them fails.

use anyhow::{Result, anyhow};
use hookwright_agents::event::{Kind, Moment, StartSource};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::deadline::LastWords;
use hookwright_base::state::Folder;
use hookwright_base::{places, text};

use super::early_end::{self, Cause};
use super::{Args, Hook, delivery, unchecked};
use crate::config::Config;
use crate::handlers::{self, Handler, Role, journal, memory};

/// The name under which failures outside any handler are recorded.
const CORE: &str = "hookwright";
const WARNING_LIMIT: usize = 600;

pub fn run(
    hook: &Hook,
    args: &Args,
    handlers: &[Handler],
    mut warnings: Vec<String>,
    policy_unreadable: bool,
) -> Reply {
    let mut reply = Reply::new(hook.event.accepts, hook.config.context_budget.0);
    let runs =
        |handler: &&Handler| handler.moments.contains(&hook.event.moment()) && hook.is_on(handler);
    let journaled = runs(&&journal::HANDLER);

    let is_copy = prepare(hook, args).unwrap_or_else(|error| {
        reply.begin(CORE);
        reply.failed(&error);
        false
    });
    if policy_unreadable && hook.event.moment() == Moment::BeforeTool {
        reply.object(Verdict::Ask, unchecked(&anyhow!("{} is unreadable", places::POLICY_FILE)));
    }

    let mut previous_role = None;
    for handler in handlers.iter().filter(runs).filter(|it| it.role == Role::Guard || !is_copy) {
        let reply_changed = reply.steps.last().is_some_and(|step| step.acted);
        if previous_role.replace(handler.role) != Some(handler.role) || reply_changed {
            prepare_early_end(hook, &reply, handler.role, journaled);
        }
        reply.begin(handler.name);
        if let Err(error) = (handler.run)(hook, &mut reply) {
            fail(&mut reply, failure_asks(hook, handler.role), &error);
        }
    }

    if hook.switched_off.contains(&memory::HANDLER.name) && !is_copy {
        let noted = memory::off_the_record(hook);
        warnings.extend(
            noted.err().map(|error| format!("a resumed session may store this launch: {error:#}")),
        );
    }

    let failures = reply.steps.iter().filter_map(|step| Some((step.handler, step.error.as_ref()?)));
    let mut keyed: Vec<(String, String)> =
        warnings.into_iter().map(|text| (text.clone(), text)).collect();
    keyed.extend(
        failures.map(|(name, error)| (format!("failed {name}"), format!("{name} failed: {error}"))),
    );
    warn_once(hook, &mut reply, keyed);
    reply
}

/// Readies the session's state, and says whether another scope has delivered this event already.
fn prepare(hook: &Hook, args: &Args) -> Result<bool> {
    if hook.event.moment() == Moment::SessionStart {
        hook.project.inherit_state()?;
    }
    delivery::is_copy(hook, args)
}

/// A repository can set a hook's variables, so this one cannot switch off a guard.
pub fn switched_off(config: &Config, warnings: &mut Vec<String>) -> Vec<&'static str> {
    let names =
        std::env::var("HOOKWRIGHT_OFF").unwrap_or_default().to_lowercase().replace('_', "-");
    let mut off = Vec::new();
    for name in names.split([',', ' ']).filter(|name| !name.is_empty()) {
        match handlers::ALL.iter().find(|handler| handler.name == name) {
            Some(handler) if handler.role != Role::Guard && !config.policy.locks(name) => {
                off.push(handler.name);
            }
            Some(_) => warnings.push(format!("HOOKWRIGHT_OFF cannot switch off `{name}`")),
            None => warnings.push(format!("HOOKWRIGHT_OFF names `{name}`, which is no handler")),
        }
    }
    off
}

fn failure_asks(hook: &Hook, role: Role) -> bool {
    role == Role::Guard && hook.event.moment() == Moment::BeforeTool
}

fn fail(reply: &mut Reply, asks: bool, error: &anyhow::Error) {
    reply.failed(error);
    if asks {
        reply.object(Verdict::Ask, unchecked(error));
    }
}

/// If the call ends early from here on, the agent gets the reply so far, as if the next handler had failed.
fn prepare_early_end(hook: &Hook, so_far: &Reply, role: Role, journaled: bool) {
    let (host, event, so_far) = (hook.event.host, hook.event.name.clone(), so_far.clone());
    let asks = failure_asks(hook, role);
    let session = hook.session().ok();
    let unfinished = journaled.then(|| journal::Unfinished::of(hook).ok()).flatten();
    early_end::prepare(so_far.input.is_some() || so_far.output.is_some(), move |cause| {
        let mut reply = so_far.clone();
        reply.begin(CORE);
        fail(&mut reply, asks, &anyhow!("{cause}"));
        let notice = format!("Some handlers were skipped: {cause}.");
        // The words for the deadline are made ahead of time, so they cannot be marked as said.
        let is_new = |session: &Folder| session.first_time(&notice).unwrap_or(true);
        let is_ahead = matches!(cause, Cause::OutOfTime | Cause::OutOfTimeOrMemory);
        if is_ahead || session.as_ref().is_none_or(is_new) {
            reply.add_notice(notice);
        }
        let record = unfinished.as_ref().and_then(|call| call.record(&reply).ok());
        LastWords::new(hookwright_agents::encode(host, &event, &reply), record)
    });
}

/// Tells the person each keyed warning once a session. If that cannot be remembered, the
/// session's start stands in for it, or each prompt if the state was in order at the start.
fn warn_once(hook: &Hook, reply: &mut Reply, warnings: Vec<(String, String)>) {
    if warnings.is_empty() || !hook.event.accepts.notice {
        return;
    }
    let starting =
        matches!(hook.event.kind, Kind::SessionStart(source) if source != StartSource::Compact);
    let broke_since = || hook.session().is_ok_and(|session| session.path().exists());
    let is_due = |_| starting || (hook.event.moment() == Moment::Prompt && broke_since());
    let is_new = |key: &str| {
        hook.session().and_then(|session| session.first_time(key)).unwrap_or_else(is_due)
    };
    for (_, warning) in warnings.iter().filter(|(key, _)| is_new(key)) {
        reply.add_notice(text::cut(&text::one_line(warning), WARNING_LIMIT));
    }
}
