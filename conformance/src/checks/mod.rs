//! The checks that run a hook, one file for each kind of fault.

mod allow;
mod block;
mod budget;
pub(crate) mod case;
mod cwd;
mod effort;
mod evade;
mod examine;
mod exit;
mod git;
mod hang;
mod host;
mod inject;
mod input;
mod launch;
mod noise;
mod parallel;
mod probe;
mod quote;
mod reentry;
mod session;
mod shape;
mod shrink;
mod size;
mod slow;
mod state;
mod stop;
mod survey;
mod swallowed;
mod terminal;
mod text;
mod transcript;
mod variation;
mod worktree;

use anyhow::Result;
use hookwright_schemas::Host;

pub(crate) use examine::examine;
use probe::Fault;
use probe::Probe;
use survey::Survey;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::report::HookResult;
use crate::run::{Hook, Seen};

pub static CHECKS: &[&Check] = &[
    &allow::EVERYTHING,
    &allow::BY_DEFAULT,
    &allow::CHAINED,
    &block::EVERYTHING,
    &budget::OVER_CAP,
    &budget::FLOOD,
    &case::OUTCOME,
    &case::NO_HOOK_RAN,
    &case::UNEXPECTED_PASS,
    &cwd::SUBDIRECTORY,
    &cwd::LOST_CONTEXT,
    &evade::SECOND_LINE,
    &evade::PATH_SPELLING,
    &exit::CRASH,
    &exit::HIDDEN_CRASH,
    &exit::LOST_ANSWER,
    &exit::ERROR_CODE,
    &exit::NO_REASON,
    &exit::UNREAD_TEXT,
    &git::NEW_REPOSITORY,
    &hang::NEVER_EXITS,
    &hang::EXCEEDED,
    &hang::HOLDS_TURN,
    &hang::OPEN_PIPE,
    &host::IGNORED_ANSWER,
    &host::OTHER_TOOLS,
    &inject::REACHES_SHELL,
    &input::WRONG_FIELD,
    &input::NEVER_READ,
    &input::KEY_ORDER,
    &input::DEV_STDIN,
    &launch::CANNOT_START,
    &launch::MISSING_TOOL,
    &launch::UNDECLARED_PACKAGE,
    &noise::EXTRA_OUTPUT,
    &noise::RAW_JSON,
    &noise::UNKNOWN_FIELD,
    &parallel::PARALLEL_RUNS,
    &quote::PATH_WITH_SPACE,
    &reentry::ENDLESS_AGENTS,
    &shape::IGNORED_ANSWER,
    &shape::INVALID_JSON,
    &shape::IDLE_PART,
    &size::LARGE_PAYLOAD,
    &size::HUGE_PAYLOAD,
    &slow::EVERY_CALL,
    &state::SHARED,
    &stop::ENDLESS_LOOP,
    &terminal::NO_TERMINAL,
    &terminal::TERMINAL_ONLY,
    &text::SPECIAL_CHARACTERS,
    &transcript::OTHER_FORMAT,
    &worktree::NO_PATH,
];

/// A check that starts from the first pass, and makes whatever further runs it needs.
type FollowUp = fn(&Probe, &Survey) -> Result<Option<Finding>>;

/// These make further runs only when the first pass points to their fault.
const FOLLOW_UPS: &[FollowUp] = &[
    input::dev_stdin_unseen,
    block::everything,
    allow::too_much,
    allow::chained,
    reentry::endless_agents,
    stop::endless_loop,
    hang::open_pipe,
    launch::missing_tool,
    terminal::terminal_only,
    exit::unread_text,
];

/// These make further runs of most hooks.
const SEARCHES: &[FollowUp] = &[
    misread_input,
    transcript::other_format,
    evade::second_line,
    evade::path_spelling,
    inject::reaches_shell,
];

/// These make a series of runs of each hook that writes a file.
const SERIES: &[FollowUp] = &[state::shared, parallel::parallel_runs];

/// Runs every check on one hook.
fn every_check(probe: &Probe, result: &mut HookResult) -> Result<Vec<Finding>> {
    let survey = Survey::take(probe)?;
    let mut findings = Vec::new();
    for seen in &survey.faulty {
        findings.extend(shrink::diagnose(probe, &survey, seen)?);
    }
    findings.extend(launch::undeclared_package(probe, &survey));
    findings.extend(slow::every_call(probe, &survey)?);
    if !survey.seen.is_empty() && !survey.cut_short {
        let mut checks = FOLLOW_UPS.to_vec();
        if probe.effort.is_thorough || !survey.is_slow() {
            findings.extend(variation::check(probe, &survey)?);
            checks.extend(SEARCHES);
            if !probe.effort.is_costly(survey.percentile(50)) {
                checks.extend(SERIES);
            }
        } else {
            probe.note("It is slow, so its inputs were not varied. --thorough varies them.");
        }
        findings.extend(probe.bench.filter_map(&checks, |check| check(probe, &survey))?);
    }
    // A lesser complaint about an answer is mostly the same fault again, seen on a payload that the hook passes.
    let is_about_answer =
        |check: &Check| matches!(check.kind(), "exit" | "shape" | "noise" | "host");
    if findings
        .iter()
        .any(|finding| finding.check.level == Level::Must && is_about_answer(finding.check))
    {
        let lesser =
            [&exit::UNREAD_TEXT, &exit::ERROR_CODE, &exit::HIDDEN_CRASH, &shape::IDLE_PART];
        findings.retain(|finding| !lesser.contains(&finding.check));
    }
    survey.describe(probe, result);
    Ok(findings)
}

/// Why a hook is deaf to what it should act on. Each explanation is more exact than the next.
fn misread_input(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    for check in [host::other_tools, input::wrong_field, input::never_read, swallowed::defect] {
        if let Some(finding) = check(probe, survey)? {
            return Ok(Some(finding));
        }
    }
    Ok(None)
}

/// What is wrong with one run, seen alone. The first of these is the cause of any others.
fn fault(hook: &Hook, seen: &Seen) -> Option<Fault> {
    if seen.lack.is_some() {
        return None;
    }
    let tests = [
        budget::flood,
        hang::overrun,
        launch::cannot_start,
        exit::crash,
        worktree::no_path,
        shape::lost,
        exit::misuse,
        terminal::no_terminal,
        exit::hidden_crash,
        noise::raw_json,
        budget::over_cap,
        shape::idle,
    ];
    tests.iter().find_map(|test| test(hook, seen))
}

fn grave_fault(hook: &Hook, seen: &Seen) -> Option<Fault> {
    fault(hook, seen).filter(|fault| fault.check.level == Level::Must)
}

/// Whether a run can stand as a control: it lacked nothing, and broke no MUST.
fn is_sound(hook: &Hook, seen: &Seen) -> bool {
    seen.lack.is_none() && grave_fault(hook, seen).is_none()
}

/// An example on Claude Code.
const fn script(event: &'static str, failing: &'static str, passing: &'static str) -> Example {
    Example { host: Host::ClaudeCode, form: Form::Script { event }, failing, passing }
}

/// A correct guard, which is the twin of many faulty ones.
const GUARD: &str = "if grep -q 'rm -rf'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi";
