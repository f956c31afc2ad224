//! What must hold before a turn or task ends.

mod waiver;

use anyhow::{Result, ensure};
use hookwright_agents::event::{Kind, Moment};
use hookwright_agents::reply::{Reply, Verdict};

use super::{Handler, InExplain, Phase};
use crate::config::OneOrMany;
use crate::hook::Hook;
use crate::workflow::reach::{self, Needs};
use crate::workflow::{
    self, Checked, Firing, Miss, On, Span, Template, Validate, When, read_state, update_state,
};

pub const HANDLER: Handler = Handler {
    name: "gates",
    about: "Keeps a turn or task from ending while a requirement is unmet, at most twice a turn by default.",
    phase: Phase::Act,
    in_explain: InExplain::ExplainsRules,
    moments: MOMENTS,
    enabled: |config| !config.gate.is_empty(),
    run,
    diagnose: Some(|project, config, hosts| {
        let needs = Needs::<GateRule> {
            answer: |rule, accepts| if rule.warn { accepts.notice } else { accepts.deny },
            programs: |_| Vec::new(),
        };
        Ok(reach::diagnose(&config.gate, &needs, project, config, hosts))
    }),
    ..Handler::DEFAULTS
};

const MOMENTS: &[Moment] = &[Moment::Stop, Moment::SubagentStop, Moment::TaskCompleted];
const MAX_BLOCKS: u32 = 2;

pub type Rule = Checked<GateRule>;

workflow::rule! {
    "gate",
    /// A requirement for the end of a turn (`stop`, the default), a subagent or a task.
    #[schemars(rename = "Gate")]
    pub struct GateRule {
        /// What must hold. It sees the files that `when` matched.
        pub require: Option<When>,
        /// Tells the model what to do. What is missing is added to it.
        pub message: Option<Template>,
        /// Names for the work it asks for. A reply that says why that is not needed passes.
        pub waiver: OneOrMany<String>,
        /// Tells the person, and lets the turn end.
        pub warn: bool,
        /// It stands down once gates have blocked this often in the turn; 2 by default.
        pub max_blocks: Option<u32>,
    }
}

impl Validate for GateRule {
    fn usual_events(&self) -> &'static [On] {
        &[On::Stop]
    }

    fn validate(&self) -> Result<()> {
        ensure!(self.require.is_some(), "a gate needs `require`");
        let can_hold = self.on.iter().all(|on| MOMENTS.contains(&on.moment()));
        ensure!(can_hold, "a gate's `on` is stop, subagent-stop or task");
        ensure!(
            self.waiver.iter().all(|name| !name.trim().is_empty()),
            "a `waiver` cannot be blank"
        );
        Ok(())
    }

    fn other_condition(&self) -> Option<&When> {
        self.require.as_ref()
    }
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let is_fresh = matches!(hook.event.kind, Kind::Stop { continued: false, .. });
    if is_fresh && read_state(hook, |state| state.blocks_in_a_row > 0)? {
        update_state(hook, |state| state.blocks_in_a_row = 0)?;
    }
    let firings = workflow::fired(hook, &hook.config.gate, reply);
    let mut unmet = Vec::new();
    for firing in &firings {
        match shortfall(firing) {
            Ok(Some(missing)) => unmet.push((firing, missing)),
            Ok(None) => {}
            Err(error) => firing.report(Err(error), reply),
        }
    }
    let (warnings, blockers): (Vec<_>, Vec<_>) =
        unmet.into_iter().partition(|(firing, _)| firing.rule.warn);
    for (firing, missing) in warnings {
        firing.remark(|| format!("fired: it warns that {missing}"));
        if firing.claim()? {
            reply.add_notice(complaint(firing, &missing));
        }
    }
    block(hook, blockers, reply)
}

fn block(hook: &Hook, blockers: Vec<(&Firing<GateRule>, String)>, reply: &mut Reply) -> Result<()> {
    let Some(allowed) = blockers.iter().map(|(firing, _)| cap(firing)).max() else {
        return Ok(());
    };
    if !hook.event.accepts.deny {
        return Ok(());
    }
    // The block is counted before it is made, so a counter that cannot be saved blocks nothing.
    let earlier = count_block(hook, allowed)?;
    for (firing, missing) in blockers {
        if earlier >= cap(firing) {
            firing.remark(|| format!("skipped: {missing}, but this turn's blocks are used up"));
            reply.add_notice(format!("{} gave up for this turn: {missing}", firing.info));
        } else if firing.claim()? {
            firing.remark(|| format!("fired: {missing}"));
            reply.object(Verdict::Deny, demand(firing, &missing));
        }
    }
    Ok(())
}

fn cap(firing: &Firing<GateRule>) -> u32 {
    firing.rule.max_blocks.unwrap_or(MAX_BLOCKS)
}

/// What is missing, unless the reply has waived it.
fn shortfall(firing: &Firing<GateRule>) -> Result<Option<String>> {
    let Firing { rule, facts, info } = firing;
    let missing = match rule.require.as_ref().map(|require| require.test(facts.clone())) {
        Some(Err(Miss::Unmet(missing))) => missing,
        Some(Err(Miss::Unknown(error))) => return Err(error),
        _ => {
            firing.remark(|| "passed: its requirement holds".into());
            return Ok(None);
        }
    };
    if rule.waiver.is_empty() {
        return Ok(Some(missing));
    }
    // A later reply in the same turn need not repeat the reason.
    let key = format!("waived {}", info.id());
    if waiver::is_stated(&facts.text(), &rule.waiver) {
        update_state(facts.hook, |state| state.mark(key.clone(), Span::Turn))?;
    }
    let is_waived = read_state(facts.hook, |state| state.is_done(&key))?;
    if is_waived {
        firing.remark(|| "passed: the reply says why it does not apply".into());
    }
    Ok((!is_waived).then_some(missing))
}

/// Counts one more block if `allowed` leaves room, and returns how many came before it.
fn count_block(hook: &Hook, allowed: u32) -> Result<u32> {
    update_state(hook, |state| {
        let in_turn = state.blocks.entry(hook.event.moment().to_string()).or_default();
        let in_a_row = match hook.event.kind {
            Kind::Stop { continued: true, .. } => state.blocks_in_a_row,
            _ => 0,
        };
        let earlier = in_a_row.max(*in_turn);
        let step = u32::from(earlier < allowed);
        *in_turn += step;
        if hook.event.moment() == Moment::Stop {
            state.blocks_in_a_row = in_a_row + step;
        }
        earlier
    })
}

fn complaint(Firing { rule, facts, info }: &Firing<GateRule>, missing: &str) -> String {
    let opening = match &rule.message {
        Some(message) => message.render(facts).trim().to_owned(),
        None if facts.paths.is_empty() => format!("The work does not pass {info}."),
        None => format!("The change to {} does not pass {info}.", facts.listed(&facts.paths)),
    };
    format!("{opening} Unmet: {missing}")
}

fn demand(firing: &Firing<GateRule>, missing: &str) -> String {
    let complaint = complaint(firing, missing);
    match firing.rule.waiver.first() {
        Some(work) => format!(
            "{complaint}\nIf that does not apply, say why in your reply: \"No {work} needed: {}\".",
            waiver::BLANK
        ),
        None => complaint,
    }
}
