//! Marks where each turn and chapter begins, and records a turn's tool calls for the rules that ask.

use std::path::PathBuf;

use anyhow::Result;
use hookwright_agents::event::{Kind, Moment, StartSource};
use hookwright_agents::reply::Reply;
use hookwright_base::globs::Anchored;

use super::{Handler, InExplain, Phase};
use crate::hook::Hook;
use crate::workflow::{self, On, Span, turn, update_state};

pub const HANDLER: Handler = Handler {
    name: "turn",
    about: "Marks where each turn begins, for `once`, gates' counters and `changed`.",
    phase: Phase::Observe,
    in_explain: InExplain::Runs,
    moments: &[
        Moment::SessionStart,
        Moment::Prompt,
        Moment::BeforeTool,
        Moment::AfterTool,
        Moment::BeforeCompact,
    ],
    enabled: |config| !config.scope.is_empty() || workflow::all_rules(config).next().is_some(),
    run,
    ..Handler::DEFAULTS
};

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    match &hook.event.kind {
        Kind::SessionStart(StartSource::Compact) => {
            update_state(hook, |state| state.end(Span::Chapter))
        }
        Kind::BeforeCompact { .. }
            if !hookwright_agents::agent(hook.event.host).announces_compaction() =>
        {
            update_state(hook, |state| state.end(Span::Chapter))
        }
        Kind::SessionStart(_) | Kind::Prompt { typed: true, .. } => {
            reply.acted();
            if hook.event.accepts.watch {
                reply.watch.extend(watched(hook));
            }
            turn::begin(hook)
        }
        Kind::BeforeTool(call) | Kind::AfterTool(call, _) if turn::is_recorded(hook) => {
            turn::record(hook, call)
        }
        _ => Ok(()),
    }
}

/// An agent reports changes only to the files that it was asked to watch.
fn watched(hook: &Hook) -> Vec<PathBuf> {
    let rules = workflow::all_rules(&hook.config).filter(|info| info.on.contains(&On::FileChange));
    let globs = rules.flat_map(|info| info.when.path.iter());
    globs.flat_map(|glob| Anchored::new(glob, &hook.project.root).watchable()).collect()
}
