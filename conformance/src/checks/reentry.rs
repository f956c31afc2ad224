use anyhow::Result;

use super::{Fault, Probe, Survey, script};
use crate::agents;
use crate::finding::{Check, Finding, Level};
use crate::names::counterpart;
use crate::run::{Call, DEEPEST, PROJECT};
use crate::text::pattern;

pub static ENDLESS_AGENTS: Check = Check {
    id: "launch/endless-agents",
    level: Level::Must,
    summary: "A hook that starts its own agent does not do so again from that agent's session",
    why: "The new session loads the same hooks, so it starts another, and each is paid for. The suite puts a \
        stand-in for each agent on `PATH`. It runs the hook as a new session would, with the environment and \
        the files that it is given.",
    example: script(
        "SessionEnd",
        "claude -p 'Sum up the session.' >~/summary.txt 2>&1 &",
        "[ -n \"$IN_SUMMARY\" ] && exit 0\nIN_SUMMARY=1 claude -p 'Sum up the session.' >~/summary.txt 2>&1 &",
    ),
};

/// What fires in every session, whatever the model does.
const CERTAIN_EVENTS: [&str; 4] = ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"];

pattern!(
    /// Arguments that keep hooks from loading, or choose which settings do.
    limits_hooks = r"^--(bare|safe-mode|setting-sources|ignore-user-config|disable|pure)(=|$)|disableAllHooks|hooks(\.enabled)? *= *false"
);

pub(super) fn endless_agents(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let hook = probe.hook;
    let program = agents::of(hook.host()).launcher.program;
    if !CERTAIN_EVENTS.iter().any(|name| {
        counterpart(hook.host(), name)
            .is_some_and(|event| event.name == hook.event.canonical_name() || event == hook.event)
    }) {
        return Ok(None);
    }
    let has_called = survey
        .seen
        .iter()
        .find(|seen| seen.traces.calls.iter().any(|call| call.program == program));
    // A job in the background may not have come to its call when the run was ended.
    let may_call =
        survey.seen.iter().find(|seen| !seen.traces.survivors.is_empty() && hook.mentions(program));
    let Some(base) = has_called.or(may_call).filter(|_| probe.keeps_state()) else {
        return Ok(None);
    };
    let seen = probe.run(
        base.trial.with_setting(|setting| (setting.reenters, setting.lingers) = (true, true)),
    )?;
    let is_projects_own = hook.location.is_some()
        && !probe.bench.site.plugin
        && std::env::home_dir().is_none_or(|home| home != probe.bench.site.root);
    let loads_hook = |call: &Call| {
        call.program == program
            && call.starts_session()
            && !call.args.iter().any(|arg| limits_hooks(arg))
            && !call.has_other_settings
            && (!is_projects_own || call.cwd == PROJECT)
    };
    if !(0..=DEEPEST)
        .all(|depth| seen.traces.calls.iter().any(|call| call.depth == depth && loads_hook(call)))
    {
        return Ok(None);
    }
    let message = format!(
        "The hook starts `{program}`, and did so again from that session, and from the next."
    );
    let effect = format!("Each session of {} starts another, without end.", hook.host().title());
    let fix = "Set a variable for the child, and exit at once when the hook finds it set.";
    Ok(Some(probe.finding_on(
        Fault::new(&ENDLESS_AGENTS, message, effect, fix),
        base.sample(),
        &seen,
    )))
}
