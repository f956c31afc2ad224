//! Totals over the journal.

use std::collections::BTreeMap;

use hookwright_agents::reply::Verdict;
use hookwright_base::project::Project;
use serde::Serialize;

use super::skills::{self, SkillUse};
use crate::handlers::{self, Phase};
use crate::journal::{Activity, CallKind, Entry, Outcome};

pub const BYTES_PER_TOKEN: usize = 4;

#[derive(Default, Serialize)]
pub struct Report {
    pub sessions: usize,
    pub prompts: usize,
    pub compactions: usize,
    pub calls_asked_about: usize,
    pub calls_refused: usize,
    /// Times that undo put files back, and how many files in all.
    pub restores: usize,
    pub files_restored: usize,
    pub tools: BTreeMap<String, ToolUse>,
    /// Estimated from the size of what reads and searches returned.
    pub tokens_read: usize,
    pub guards: BTreeMap<String, Decisions>,
    /// Bytes, by handler.
    pub context_injected: BTreeMap<String, usize>,
    pub handler_failures: BTreeMap<String, usize>,
    pub commands: BTreeMap<String, usize>,
    pub skills: BTreeMap<String, SkillUse>,
}

#[derive(Default, Serialize)]
pub struct ToolUse {
    pub calls: usize,
    pub failures: usize,
    /// Estimated from the size of its results.
    pub tokens: usize,
}

#[derive(Default, Serialize)]
pub struct Decisions {
    pub passed: usize,
    pub asked: usize,
    pub denied: usize,
}

impl Report {
    pub fn add_session(&mut self, project: &Project, entries: impl Iterator<Item = Entry>) {
        let mut entries = entries.peekable();
        self.sessions += usize::from(entries.peek().is_some());
        let mut loads = skills::OpenLoads::default();
        for entry in entries {
            loads.follow(&entry.activity, &mut self.skills, project);
            match entry.verdict {
                Some(Verdict::Ask) if entry.stopped_a_call() => self.calls_asked_about += 1,
                Some(Verdict::Deny) if entry.stopped_a_call() => self.calls_refused += 1,
                _ => {}
            }
            self.add_handlers(&entry);
            self.add_activity(entry.activity);
        }
    }

    fn add_activity(&mut self, activity: Activity) {
        match activity {
            Activity::Prompt { typed: true, .. } => self.prompts += 1,
            Activity::Compact { .. } => self.compactions += 1,
            Activity::Command { name, .. } => *self.commands.entry(name).or_default() += 1,
            Activity::Call { call } => self.tools.entry(call.tool).or_default().calls += 1,
            Activity::Result { call, bytes, error } => {
                let tokens = bytes.div_ceil(BYTES_PER_TOKEN);
                let tool = self.tools.entry(call.tool).or_default();
                tool.tokens += tokens;
                tool.failures += usize::from(error.is_some());
                if matches!(call.kind, CallKind::Read | CallKind::Search) {
                    self.tokens_read += tokens;
                }
            }
            _ => {}
        }
    }

    fn add_handlers(&mut self, entry: &Entry) {
        for outcome in &entry.handlers {
            let name = || outcome.name.clone();
            if outcome.injected > 0 {
                *self.context_injected.entry(name()).or_default() += outcome.injected;
            }
            if outcome.error.is_some() {
                *self.handler_failures.entry(name()).or_default() += 1;
            }
            if matches!(entry.activity, Activity::Call { .. }) && is_decision(outcome) {
                let decisions = self.guards.entry(name()).or_default();
                match outcome.verdict {
                    None => decisions.passed += 1,
                    Some(Verdict::Ask) => decisions.asked += 1,
                    Some(Verdict::Deny) => decisions.denied += 1,
                }
            }
        }
    }
}

fn is_decision(outcome: &Outcome) -> bool {
    let mut judges = handlers::ALL.iter().filter(|handler| handler.phase == Phase::Judge);
    outcome.verdict.is_some() || judges.any(|handler| handler.name == outcome.name)
}
