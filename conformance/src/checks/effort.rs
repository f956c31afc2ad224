//! How many runs a hook gets. It depends on what is checked, so verdicts repeat. Only a slow hook gets fewer.

use std::time::Duration;

use crate::run::Hook;
use crate::suite::Suite;
use crate::text::pattern;

/// Up to this many hooks, each gets every input.
const FEW_HOOKS: usize = 6;

/// The inputs that more hooks share, and the fewest that one of them gets.
const SHARED_INPUTS: usize = 120;
const FEWEST_INPUTS: usize = 4;

const COSTLY: Duration = Duration::from_millis(250);

pattern!(starts_runtime = r"\b(node|python[\d.]*|uvx?|bunx?|deno|npx|tsx|ruby|pwsh)\b");

#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub is_thorough: bool,
    /// How many built-in inputs the first pass sends.
    pub inputs: usize,
    pub generated: u64,
    /// A slow hook is given no more of them after running for this long.
    pub allowance: Duration,
}

impl Effort {
    /// `hooks` is how many are checked in all.
    pub fn of(suite: &Suite, hook: &Hook, hooks: usize) -> Self {
        if suite.thorough || hooks <= FEW_HOOKS || !suite.command.is_empty() {
            return Self {
                is_thorough: true,
                inputs: usize::MAX,
                generated: 12,
                allowance: Duration::from_secs(10),
            };
        }
        // A shell script starts several times as fast as a runtime does.
        let weight = if starts_runtime(&hook.source) { 1 } else { 3 };
        let inputs = (SHARED_INPUTS / hooks).max(FEWEST_INPUTS) * weight;
        Self {
            is_thorough: false,
            inputs,
            generated: weight as u64,
            allowance: Duration::from_millis(1500),
        }
    }

    /// Whether a hook whose runs take this long is spared the checks that need a series of them.
    pub fn is_costly(self, run: Duration) -> bool {
        !self.is_thorough && run > COSTLY
    }

    /// One count for a thorough check, and another for a brief one.
    pub fn pick(self, thorough: usize, brief: usize) -> usize {
        if self.is_thorough { thorough } else { brief }
    }
}
