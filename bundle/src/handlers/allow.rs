//! Gives each stopped call a code, with which a person can let that call through once, and
//! remembers what the person has approved.

use anyhow::{Context, Result, ensure};
use hookwright_agents::event::{Action, Kind, Moment, ToolCall};
use hookwright_agents::reply::{Advice, Objection, Reply, Verdict};
use hookwright_base::state::Folder;
use hookwright_base::{places, text};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Handler, Phase};
use crate::hook::Hook;
use crate::services::approvals;

pub const HANDLER: Handler = Handler {
    name: "allow",
    about: "Lets a stopped call through once, after a person has run `hookwright allow CODE`.",
    phase: Phase::Allow,
    moments: &[Moment::BeforeTool, Moment::AfterTool],
    run,
    ..Handler::DEFAULTS
};

pub const ALLOWANCE_LIFE: SignedDuration = SignedDuration::from_hours(1);
const CODE_LIFE: SignedDuration = SignedDuration::from_hours(24);
/// How long after one scope's hook another's may come with the same event.
const COPY_DELAY: SignedDuration = SignedDuration::from_mins(1);
const CODE_LENGTH: usize = 8;
const STOPS_KEPT: usize = 200;
const TEXT_LIMIT: usize = 600;
const DOCUMENT: &str = "stops.json";

#[derive(Clone, Serialize, Deserialize)]
pub struct Stop {
    /// A digest of the call and its folder, of which the code is the start.
    key: String,
    pub call: String,
    pub folder: String,
    pub reason: String,
    stage: Stage,
    since: Timestamp,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Stage {
    Stopped,
    Allowed,
    /// By this event, as delivered to these hook entries.
    Used {
        event: u64,
        entries: Vec<String>,
    },
}

impl Stop {
    pub fn code(&self) -> &str {
        self.key.get(..CODE_LENGTH).unwrap_or_default()
    }

    fn is_current(&self) -> bool {
        let life = match self.stage {
            Stage::Stopped => CODE_LIFE,
            Stage::Allowed => ALLOWANCE_LIFE,
            Stage::Used { .. } => COPY_DELAY,
        };
        Timestamp::now().duration_since(self.since).abs() < life
    }

    fn admits(&mut self, hook: &Hook) -> bool {
        let (this_event, entry) = (hook.event.fingerprint, format!("{:?}", hook.scope));
        match &mut self.stage {
            Stage::Allowed => {
                self.stage = Stage::Used { event: this_event, entries: vec![entry] };
                self.since = Timestamp::now();
                true
            }
            Stage::Used { event, entries } if *event == this_event && !entries.contains(&entry) => {
                entries.push(entry);
                true
            }
            _ => false,
        }
    }
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let is_locked = |objection: &Objection| {
        objection.verdict == Verdict::Deny && hook.config.policy.locks(objection.handler)
    };
    let call = match &hook.event.kind {
        Kind::BeforeTool(call) if !reply.objections.is_empty() => call,
        Kind::AfterTool(call, _) => return approvals::confirm(hook, call),
        _ => return Ok(()),
    };
    if reply.objections.iter().any(is_locked) {
        reply.advice.model.push("This machine's policy makes no exception.".into());
        return Ok(());
    }
    let stop = stop_of(hook, call, reply);
    let command = format!("{} allow {}", places::own_command(), stop.code());
    match admit_or_record(hook, stop) {
        Ok(true) => {
            reply.objections.clear();
            reply.advice = Advice::default();
            reply.acted();
        }
        Ok(false) if reply.verdict() == Some(Verdict::Ask) => {
            // With no person at hand, the agent refuses the call and shows nobody the question.
            let advice =
                format!("If this call is refused, the user can permit it with `{command}`.");
            reply.advice.model.push(advice);
        }
        Ok(false) => {
            reply.advice.model.push(format!(
                "Do not work around this. If the user wants it, they can run `{command}` in their \
                 own terminal, and the same call then passes once."
            ));
            let advice = format!("A call was stopped. To let it through once: `{command}`.");
            reply.advice.person.insert(0, advice);
        }
        Err(error) => reply.failed(&error),
    }
    Ok(())
}

#[expect(clippy::unnecessary_debug_formatting, reason = "stored codes were made this way")]
fn stop_of(hook: &Hook, call: &ToolCall, reply: &Reply) -> Stop {
    // A model words its description of a command anew each time, so that is left out.
    let (whole, folder) = match &call.action {
        Action::Shell { command, cwd } => (command.clone(), cwd),
        _ => (format!("{} {}", call.name, call.input), &hook.event.cwd),
    };
    let reasons: Vec<&str> = reply.objections.iter().map(|it| it.reason.as_str()).collect();
    Stop {
        key: text::digest(format!("{folder:?} {whole}")),
        call: hookwright_secrets::excerpt(&whole, TEXT_LIMIT),
        folder: folder.display().to_string(),
        reason: hookwright_secrets::excerpt(&reasons.join(" "), TEXT_LIMIT),
        stage: Stage::Stopped,
        since: Timestamp::now(),
    }
}

fn admit_or_record(hook: &Hook, stop: Stop) -> Result<bool> {
    with_stops(|stops| {
        if stops.iter_mut().any(|earlier| earlier.key == stop.key && earlier.admits(hook)) {
            return true;
        }
        stops.retain(|earlier| earlier.code() != stop.code());
        stops.insert(0, stop);
        stops.truncate(STOPS_KEPT);
        false
    })
}

/// The calls that await a person, newest first.
pub fn waiting() -> Result<Vec<Stop>> {
    let stops: Vec<Stop> = folder()?.load(DOCUMENT)?;
    Ok(stops.into_iter().filter(|stop| stop.is_current() && stop.stage == Stage::Stopped).collect())
}

pub fn grant(code: &str) -> Result<Stop> {
    let code = code.trim_matches(|c: char| !c.is_alphanumeric()).to_ascii_lowercase();
    let is_code = code.len() == CODE_LENGTH && code.bytes().all(|byte| byte.is_ascii_hexdigit());
    ensure!(is_code, "`{code}` is no code; one has {CODE_LENGTH} digits and letters from a to f");
    let granted = with_stops(|stops| {
        let stop = stops.iter_mut().find(|stop| stop.code() == code)?;
        (stop.stage, stop.since) = (Stage::Allowed, Timestamp::now());
        Some(stop.clone())
    })?;
    granted.with_context(|| format!("no call stopped in the last day has the code {code}"))
}

/// Outside any project's state, so that `allow` works from every folder.
fn folder() -> Result<Folder> {
    Ok(places::state()?.child("allow"))
}

fn with_stops<T>(change: impl FnOnce(&mut Vec<Stop>) -> T) -> Result<T> {
    folder()?.update(DOCUMENT, |stops: &mut Vec<Stop>| {
        stops.retain(Stop::is_current);
        change(stops)
    })
}
