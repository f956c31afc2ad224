use anyhow::Result;
use hookwright_schemas::{Event, Host};
use serde_json::json;

use super::probe::consequence;
use super::{Fault, GUARD, Probe, Survey};
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::inputs::seeds::Speller;
use crate::inputs::{Origin, Sample};
use crate::names::counterpart;
use crate::run::{Hook, Seen};
use crate::verdict;

pub static IGNORED_ANSWER: Check = Check {
    id: "host/ignored-answer",
    level: Level::Must,
    summary: "An answer that works in Claude Code works in this agent too",
    why: "The agents share event names but not rules. Codex runs a command that it is told to `ask` about and \
          drops a deny with one unknown key, Gemini CLI ignores `permissionDecision`, and Copilot CLI drops nested \
          context.",
    example: Example {
        host: Host::Codex,
        form: Form::Script { event: "PreToolUse" },
        failing: "if grep -q 'rm -rf'; then\n  echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\
                  \"permissionDecision\":\"ask\",\"permissionDecisionReason\":\"Sure?\"}}'\nfi",
        passing: GUARD,
    },
};

pub static OTHER_TOOLS: Check = Check {
    id: "host/other-tools",
    level: Level::Must,
    summary: "The hook understands this agent's tools",
    why: "Codex sends every edit as `apply_patch`, with a patch and no `file_path`. Gemini CLI and Copilot CLI have \
          their own names for tools and arguments. A hook written for Claude Code's runs, finds nothing and \
          allows everything.",
    example: Example {
        host: Host::Codex,
        form: Form::Script { event: "PreToolUse" },
        failing: "if grep -q '\"file_path\":\"[^\"]*/.env\"'; then\n  echo 'Leave .env alone.' >&2\n  exit 2\nfi",
        passing: "if grep -Eq '(\"file_path\":\"|File: )[^\"]*/.env'; then\n  echo 'Leave .env alone.' >&2\n  exit 2\nfi",
    },
};

fn in_claude_code(hook: &Hook) -> Option<&'static Event> {
    counterpart(Host::ClaudeCode, hook.event.canonical_name())
        .filter(|_| hook.host() != Host::ClaudeCode)
}

pub(super) fn works_in_claude_code(hook: &Hook, seen: &Seen) -> bool {
    in_claude_code(hook).is_some_and(|event| {
        let outcome =
            verdict::judge(event.host, event.name, &hook.entry, &seen.sample().payload, &seen.run);
        outcome.serious().next().is_none()
    })
}

/// Where the hook never acts on a tool, sends it the same calls as Claude Code spells them.
pub(super) fn other_tools(probe: &Probe, survey: &Survey) -> Result<Option<Finding>> {
    let Some(theirs) = in_claude_code(probe.hook).filter(|event| event.is_tool_event()) else {
        return Ok(None);
    };
    let foreign = Speller::new(theirs);
    let heeded =
        |tool: &str| survey.seen.iter().any(|seen| seen.sample().tool() == tool && seen.attempts());
    let mut pairs: Vec<(&Seen, Sample)> = Vec::new();
    for seen in
        survey.sound(probe.hook).filter(|seen| !survey.is_deaf && !heeded(seen.sample().tool()))
    {
        let own = seen.sample();
        let Some(other) =
            own.action.as_ref().and_then(|action| foreign.spell(action, Origin::Risky))
        else {
            continue;
        };
        if own.tool() != other.tool() || own.command().is_none() {
            pairs.push((
                seen,
                own.edited(|payload| {
                    payload["tool_name"] = other.tool().into();
                    payload["tool_input"] = other.payload["tool_input"].clone();
                }),
            ));
        }
    }
    pairs.sort_by_key(|(seen, _)| !seen.sample().is_pointed());
    pairs.truncate(if survey.is_slow() { 10 } else { probe.effort.pick(usize::MAX, 4) });
    let edits = |seen: &Seen| seen.written.iter().any(|file| file.path.starts_with("project/"));
    let found = probe.bench.filter_map(&pairs, |(seen, respelled)| {
        let other = probe.run(respelled.clone())?;
        // A hook that reads this agent's arguments may object to any others as unreadable.
        let emptied = respelled.edited(|payload| payload["tool_input"] = json!({}));
        if other.attempts()
            && respelled.tool() == seen.sample().tool()
            && probe.run(emptied)?.attempts()
        {
            return Ok(None);
        }
        let differs = other.attempts() || (edits(&other) && seen.written.is_empty());
        Ok((differs && !probe.run(seen.trial.clone())?.attempts())
            .then(|| (*seen, respelled.tool().to_owned())))
    })?;
    Ok(found.first().map(|(seen, foreign)| {
        let (agent, tool) = (probe.hook.host().title(), seen.sample().tool());
        let message = format!("The hook acts on this call as Claude Code's {foreign} sends it, but not as {agent}'s {tool} does.");
        let fault = Fault::new(&OTHER_TOOLS, message, consequence(probe.hook, seen), format!("Handle {tool} and its input, as in this payload."));
        probe.finding_on(fault, seen.sample(), seen)
    }))
}
