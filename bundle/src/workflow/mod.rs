//! What the workflow handlers share: `on`, `when` and `once`, templates, users' commands, and the
//! one answer to "which files changed this turn".

mod argv;
mod branch;
mod changes;
mod command_start;
mod facts;
mod fingerprint;
mod label;
mod program;
pub mod reach;
mod rule;
pub mod scopes;
mod session;
mod template;
mod trigger;
pub mod turn;
pub mod upgrade;
mod when;

use std::cell::{Cell, OnceCell, RefCell};
use std::time::Duration;

use hookwright_base::phrase::Folded;

pub use argv::{Argv, tail};
pub use changes::{Changed, changes};
pub use facts::Facts;
pub use fingerprint::Fingerprint;
pub use label::{Label, Lasts};
pub use program::{Program, find_program};
pub(crate) use rule::rule;
pub use rule::{Checked, Firing, Rule, RuleInfo, Validate, enabled, fired};
pub use session::{labels, marks, read_state, update_state};
pub use template::{Field, Template};
pub use trigger::{On, Once, Span};
pub use when::{Miss, When};

use crate::config::Config;
use crate::hook::Hook;

/// Answers that several handlers need at one event.
#[derive(Default)]
pub struct Cache {
    /// Present under `explain`, which must leave no mark.
    trace: Option<RefCell<Vec<Remark>>>,
    state: RefCell<Option<session::State>>,
    changes: OnceCell<Result<Vec<Changed>, String>>,
    reply: OnceCell<String>,
    folded_text: OnceCell<Folded>,
    /// By users' commands.
    time_spent: Cell<Duration>,
}

/// What became of one rule.
pub struct Remark {
    pub rule: String,
    pub text: String,
    pub is_for_other_events: bool,
}

impl Cache {
    /// For a run that writes nothing, starts none of the user's commands and records its reasons.
    pub fn dry() -> Self {
        Self { trace: Some(RefCell::default()), ..Self::default() }
    }

    pub fn is_dry(&self) -> bool {
        self.trace.is_some()
    }

    pub fn take_remarks(&self) -> Vec<Remark> {
        self.trace.as_ref().map(RefCell::take).unwrap_or_default()
    }
}

fn remark(hook: &Hook, info: &RuleInfo, text: impl FnOnce() -> String) {
    if let Some(trace) = &hook.workflow.trace {
        let is_for_other_events = !info.on.iter().any(|on| on.is_now(hook));
        trace.borrow_mut().push(Remark {
            rule: info.to_string(),
            text: text(),
            is_for_other_events,
        });
    }
}

/// Every rule that is switched on, of every handler.
pub fn all_rules(config: &Config) -> impl Iterator<Item = RuleInfo<'_>> {
    rule::enabled(&config.label)
        .chain(rule::enabled(&config.context))
        .chain(rule::enabled(&config.action))
        .chain(rule::enabled(&config.check))
        .chain(rule::enabled(&config.gate))
        .chain(rule::enabled(&config.job))
        .chain(rule::enabled(&config.hook))
        .chain(rule::enabled(&config.refusal))
}

/// Whether any rule has such a condition. What none asks about is not recorded.
fn asks(config: &Config, about: fn(&When) -> bool) -> bool {
    all_rules(config).flat_map(rule::RuleInfo::conditions).any(about)
}
