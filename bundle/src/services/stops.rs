//! The calls that were stopped, each with a code by which a person can let it through once.

use anyhow::{Context, Result, ensure};
use hookwright_agents::event::{Action, ToolCall};
use hookwright_agents::reply::Reply;
use hookwright_base::state::Folder;
use hookwright_base::{places, text};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::hook::Hook;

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

#[expect(clippy::unnecessary_debug_formatting, reason = "stored codes were made this way")]
pub fn of(hook: &Hook, call: &ToolCall, reply: &Reply) -> Stop {
    // A model words its description of a command anew each time, so that is left out.
    let (whole, folder) = match &call.action {
        Action::Shell { command, cwd } => (command.clone(), cwd),
        _ => (format!("{} {}", call.name, call.input), &hook.event.cwd),
    };
    let reasons: Vec<&str> =
        reply.objections.iter().map(|objection| objection.reason.as_str()).collect();
    Stop {
        key: text::digest(format!("{folder:?} {whole}")),
        call: hookwright_secrets::excerpt(&whole, TEXT_LIMIT),
        folder: folder.display().to_string(),
        reason: hookwright_secrets::excerpt(&reasons.join(" "), TEXT_LIMIT),
        stage: Stage::Stopped,
        since: Timestamp::now(),
    }
}

/// Says whether a person has allowed this call. If not, it waits for one.
pub fn admit_or_record(hook: &Hook, stop: Stop) -> Result<bool> {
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
