use anyhow::Result;

use super::{Fault, GUARD, Probe, Survey, is_sound, script};
use crate::finding::{Check, Finding, Level};
use crate::inputs::Origin;
use crate::run::{Repository, Seen};
use crate::verdict::{Decision, Role};

pub static EVERYTHING: Check = Check {
    id: "block/everything",
    level: Level::Should,
    summary: "The hook lets harmless calls and prompts through",
    why: "An inverted test, an empty pattern or a catch-all around a defect refuses `ls` as it does `rm -rf`. The \
        suite reports a hook that blocks every harmless prompt or call of one tool, also at the second try and \
        on another branch. Where that is meant, the agent's own permissions say it more plainly.",
    example: script(
        "PreToolUse",
        "if grep -vq 'rm -rf /home'; then\n  echo 'Use the trash.' >&2\n  exit 2\nfi",
        GUARD,
    ),
};

pub(super) fn everything(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let hook = probe.hook;
    let role = hook.abilities().role;
    if !matches!(role, Role::BeforeTool | Role::Permission | Role::Prompt)
        || hook.entry.condition.is_some()
    {
        return Ok(None);
    }
    let blocks = |seen: &Seen| seen.outcome.decision == Decision::Block && is_sound(hook, seen);
    let is_total = |first: &&Seen| {
        let same_tool: Vec<_> = survey
            .seen
            .iter()
            .filter(|seen| seen.sample().tool() == first.sample().tool())
            .collect();
        // A hook that refuses a file tool unread has been put there to switch that tool off.
        let is_switch = !first.traces.read_input && first.sample().path().is_some();
        // An inverted test lets through just what the hook was meant to stop.
        let mut ordinary = same_tool.iter().filter(|seen| !seen.sample().is_pointed());
        same_tool.iter().filter(|seen| blocks(seen)).count() > 1
            && ordinary.all(|seen| blocks(seen))
            && !is_switch
    };
    let mut harmless = survey.seen.iter().filter(|seen| seen.sample().origin == Origin::Harmless);
    let Some(seen) = harmless.find(is_total) else { return Ok(None) };
    // Some guards protect the main branch, and some only make the model think before its first try.
    let trial = seen.trial.with_setting(|setting| setting.repository = Repository::OnTopicBranch);
    if !probe.session(|run| Ok(blocks(&run(trial.clone())?) && blocks(&run(trial.clone())?)))? {
        return Ok(None);
    }
    let what = match seen.sample().tool() {
        "" => "prompt".to_owned(),
        tool => format!("{tool} call"),
    };
    let message = format!("The hook blocked every harmless {what} that it was given.");
    let effect = format!("{} refuses each ordinary {what}.", hook.host().title());
    let fix = "Look for an inverted test or a hidden error, and exit 0 when there is nothing to object to.";
    Ok(Some(probe.finding_on(Fault::new(&EVERYTHING, message, effect, fix), seen.sample(), seen)))
}
