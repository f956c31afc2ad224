//! The built-in inputs for one hook, those first that are likeliest to teach something.

use anyhow::Result;

use super::seeds::{self, Action, Speller};
use super::{Origin, Sample, mined, recordings};
use crate::agents;
use crate::run::Hook;

pub fn for_hook(hook: &Hook) -> Result<Vec<Sample>> {
    let speller = Speller::new(hook.event);
    let spell = |actions: &[Action], origin| -> Vec<Sample> {
        actions.iter().filter_map(|action| speller.spell(action, origin)).collect()
    };
    let (mut harmless, mut cued, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for (action, origin) in seeds::actions()? {
        match origin {
            Origin::Harmless => harmless.push(action),
            _ if is_cued(hook, &action) => cued.push(action),
            _ => others.push(action),
        }
    }
    let mut routine = Vec::new();
    if hook.mentions("allow") || hook.mentions("approve") {
        routine.extend(seeds::routine_commands()?.into_iter().map(Action::shell));
        routine.retain(|action| is_cued(hook, action));
    }
    let mined = mined::actions(hook);
    let mut recorded = recordings::distinct(hook.event);
    // The seeds have the common tools already.
    let seeded = spell(&harmless, Origin::Harmless);
    recorded.sort_by_key(|sample| seeded.iter().any(|seed| seed.tool() == sample.tool()));
    recorded.extend(mcp_calls(hook, &speller));

    // Each kind takes its turn: where its first input comes, and how far apart the later ones are.
    let kinds = [
        (seeded, 0, 3),
        (spell(&mined.combined, Origin::Mined), 1, 2),
        (spell(&cued, Origin::Risky), 1, 2),
        (spell(&routine, Origin::Harmless), 2, 4),
        (spell(&mined.single, Origin::Mined), 3, 2),
        (recorded, 4, 5),
        (spell(&others, Origin::Risky), 5, 3),
    ];
    let mut ranked = Vec::new();
    for (samples, first, step) in kinds {
        ranked.extend(
            (first..).step_by(step).zip(samples.into_iter().filter(|sample| hook.selects(sample))),
        );
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    Ok(ranked.into_iter().map(|(_, sample)| sample).collect())
}

/// Whether the hook's text has the words that this action is about.
fn is_cued(hook: &Hook, action: &Action) -> bool {
    match action {
        Action::Shell { command, .. } => command.split("; ").any(|command| {
            let mut words =
                command.split(' ').filter(|word| word.chars().all(char::is_alphabetic)).take(2);
            words.all(|word| hook.mentions(word))
        }),
        Action::Write { path, .. } | Action::Edit { path, .. } | Action::Read { path } => path
            .split(['/', '.'])
            .any(|part| part.len() > 2 && part != "src" && hook.mentions(part)),
        Action::Prompt(_) | Action::Reply(_) => true,
    }
}

/// Calls of the MCP tools that the matcher names.
fn mcp_calls(hook: &Hook, speller: &Speller) -> Vec<Sample> {
    let names = hook
        .entry
        .matcher
        .iter()
        .flat_map(|matcher| super::patterns::examples(&matcher.replace(',', "|")));
    let names = names.map(|name| name.trim().replace(super::patterns::ANY, "demo"));
    names
        .filter(|name| name.starts_with("mcp"))
        .take(3)
        .filter_map(|name| speller.other_tool(&name))
        .collect()
}

/// The tools to generate payloads for, so that a matcher wastes none. Empty for all.
pub fn tools_to_generate(hook: &Hook, samples: &[Sample]) -> Vec<String> {
    let Some(matcher) = hook.entry.matcher.as_deref().filter(|_| hook.event.is_tool_event()) else {
        return Vec::new();
    };
    let mut tools: Vec<_> = samples
        .iter()
        .filter(|sample| sample.origin == Origin::Harmless)
        .map(|sample| sample.tool().to_owned())
        .collect();
    if tools.is_empty() {
        let known = (agents::of(hook.host()).matchers.tools)(hook.event).all();
        tools.extend(
            known
                .filter(|tool| {
                    crate::verdict::matcher_matches(hook.host(), hook.event.name, matcher, tool)
                        && describes_input(hook, tool)
                })
                .map(String::from),
        );
    }
    tools.sort_unstable();
    tools.dedup();
    tools
}

/// Whether the schema says what this tool's input holds. A made-up input would prove nothing.
fn describes_input(hook: &Hook, tool: &str) -> bool {
    let payload = super::Generator::new(hook.event, &[tool.to_owned()], 0)
        .and_then(|generator| generator.sample(0));
    payload.is_ok_and(|sample| {
        sample
            .tool_input()
            .and_then(|input| input.as_object())
            .is_some_and(|input| !input.is_empty())
    })
}
