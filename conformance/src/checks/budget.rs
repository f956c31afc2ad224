use super::{Fault, script};
use crate::finding::{Check, Level};
use crate::run::{Hook, OUTPUT_CAP, Seen};
use crate::verdict::{self, Delivery};

pub static OVER_CAP: Check = Check {
    id: "budget/over-cap",
    level: Level::Should,
    summary: "Context fits the agent's cap",
    why: "Past the cap, about 10,000 characters in Claude Code and Codex, the model gets only a part of the text.",
    example: script("SessionStart", "seq 5000", "seq 500"),
};

pub static FLOOD: Check = Check {
    id: "budget/flood",
    level: Level::Must,
    summary: "The hook prints less than 8 MiB",
    why: "No answer is that long, and the agent holds all of it in memory. The suite ends a hook at that point.",
    example: script("SessionStart", "yes 'Use pnpm.'", "echo 'Use pnpm.'"),
};

pub(super) fn over_cap(hook: &Hook, seen: &Seen) -> Option<Fault> {
    let context = seen.outcome.context.as_ref()?;
    let part = match context.delivery {
        Delivery::Spilled => "the beginning, and the path of a file with the rest",
        Delivery::Cut => "the beginning and the end, and the path of a file with the rest",
        Delivery::Truncated => "the beginning, and drops the rest",
        Delivery::Whole | Delivery::Later | Delivery::Summariser => return None,
    };
    let cap = verdict::context_cap(hook.host()).map_or("the cap".into(), |cap| cap.to_string());
    let message = format!("The hook sent {} characters of context.", context.text.chars().count());
    let effect = format!("{} gives the model only {part}.", hook.host().title());
    Some(Fault::new(
        &OVER_CAP,
        message,
        effect,
        format!("Stay within {cap}, and name a file for the rest."),
    ))
}

pub(super) fn flood(hook: &Hook, seen: &Seen) -> Option<Fault> {
    seen.traces.flooded.then(|| {
        let message = format!("The hook printed {} MiB, and was ended there.", OUTPUT_CAP >> 20);
        Fault::new(
            &FLOOD,
            message,
            format!("{} waits and buffers all of it.", hook.host().title()),
            "Send bulk output to a file.",
        )
    })
}
