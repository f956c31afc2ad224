//! The checks that run a hook, one file for each kind of fault.

mod allow;
mod budget;
pub(crate) mod case;
mod cwd;
mod examine;
mod exit;
mod hang;
mod host;
mod input;
mod launch;
mod noise;
mod probe;
mod quote;
mod shape;
mod shrink;
mod size;
mod slow;
mod state;
mod stop;
mod survey;
mod text;
mod variation;

use anyhow::Result;
use hookwright_schemas::Host;

pub(crate) use examine::examine;
pub(crate) use launch::blame_isolation;
use probe::Fault;
pub(crate) use probe::Probe;
use survey::Survey;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::report::HookResult;
use crate::run::{Hook, Seen};

pub static CHECKS: &[&Check] = &[
    &allow::EVERYTHING,
    &allow::BY_DEFAULT,
    &budget::OVER_CAP,
    &budget::FLOOD,
    &case::OUTCOME,
    &case::NO_HOOK_RAN,
    &case::UNEXPECTED_PASS,
    &cwd::SUBDIRECTORY,
    &exit::CRASH,
    &exit::LOST_ANSWER,
    &exit::ERROR_CODE,
    &exit::NO_REASON,
    &exit::UNREAD_TEXT,
    &hang::NEVER_EXITS,
    &hang::EXCEEDED,
    &hang::HOLDS_TURN,
    &hang::OPEN_PIPE,
    &host::IGNORED_ANSWER,
    &host::OTHER_TOOLS,
    &input::WRONG_FIELD,
    &input::KEY_ORDER,
    &input::DEV_STDIN,
    &launch::CANNOT_START,
    &launch::MISSING_TOOL,
    &noise::EXTRA_OUTPUT,
    &noise::RAW_JSON,
    &noise::UNKNOWN_FIELD,
    &quote::PATH_WITH_SPACE,
    &shape::IGNORED_ANSWER,
    &shape::INVALID_JSON,
    &shape::IDLE_PART,
    &size::LARGE_PAYLOAD,
    &slow::EVERY_CALL,
    &state::SHARED,
    &stop::ENDLESS_LOOP,
    &text::SPECIAL_CHARACTERS,
];

/// Runs every check on one hook.
fn every_check(probe: &Probe, result: &mut HookResult) -> Result<Vec<Finding>> {
    let survey = Survey::take(probe)?;
    survey.describe(probe, result);
    let mut findings = Vec::new();
    for seen in &survey.faulty {
        findings.extend(shrink::diagnose(probe, &survey, seen)?);
    }
    if survey.seen.is_empty() || survey.cut_short {
        return Ok(findings);
    }
    findings.extend(variation::check(probe, &survey, &mut result.notes)?);
    let deaf = match host::other_tools(probe, &survey)? {
        Some(finding) => Some(finding),
        None => input::wrong_field(probe, &survey)?,
    };
    findings.extend(deaf);
    findings.extend(stop::endless_loop(probe, &survey)?);
    findings.extend(hang::open_pipe(probe, &survey)?);
    findings.extend(launch::missing_tool(probe, &survey, &mut result.notes)?);
    findings.extend(state::shared(probe, &survey)?);
    findings.extend(slow::every_call(probe, &survey)?);
    findings.extend(allow::check(probe, &survey));
    findings.extend(exit::unread_text(probe, &survey));
    // A lesser complaint about an answer is mostly the same fault again, seen on a payload that the hook passes.
    if findings.iter().any(|finding| finding.check.level == Level::Must) {
        let lesser = [&exit::UNREAD_TEXT, &exit::ERROR_CODE, &shape::IDLE_PART];
        findings.retain(|finding| !lesser.contains(&finding.check));
    }
    Ok(findings)
}

/// What is wrong with one run, seen alone. The first of these is the cause of any others.
fn fault(hook: &Hook, seen: &Seen) -> Option<Fault> {
    let tests = [
        budget::flood,
        hang::overrun,
        launch::cannot_start,
        exit::crash,
        shape::lost,
        exit::misuse,
        noise::raw_json,
        budget::over_cap,
        shape::idle,
    ];
    tests.iter().find_map(|test| test(hook, seen))
}

fn grave_fault(hook: &Hook, seen: &Seen) -> Option<Fault> {
    fault(hook, seen).filter(|fault| fault.check.level == Level::Must)
}

/// An example on Claude Code.
const fn script(event: &'static str, failing: &'static str, passing: &'static str) -> Example {
    Example { host: Host::ClaudeCode, form: Form::Script { event }, failing, passing }
}

/// A correct guard, which is the twin of many faulty ones.
const GUARD: &str = "if grep -q 'rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi";
