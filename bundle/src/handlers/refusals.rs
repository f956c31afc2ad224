//! Refuses a tool call that meets a condition, with a hint at what to do instead.

use anyhow::{Result, ensure};
use hookwright_agents::event::Moment;
use hookwright_agents::reply::{Reply, Verdict};

use super::{Handler, InExplain, Phase};
use crate::hook::Hook;
use crate::workflow::reach::{self, Needs};
use crate::workflow::{self, Checked, Firing, On, Template, Validate};

pub const HANDLER: Handler = Handler {
    name: "refusals",
    about: "Refuses a tool call that meets a condition of yours, with a hint at what to do instead.",
    phase: Phase::Judge,
    in_explain: InExplain::ExplainsRules,
    moments: &[Moment::BeforeTool],
    enabled: |config| !config.refusal.is_empty(),
    run,
    diagnose: Some(|project, config, hosts| {
        let needs = Needs { answer: |_, accepts| accepts.deny, programs: |_| Vec::new() };
        Ok(reach::diagnose(&config.refusal, &needs, project, config, hosts))
    }),
    ..Handler::DEFAULTS
};

pub type Rule = Checked<Refusal>;

workflow::rule! {
    "refusal",
    /// Tool calls that the agent must not make.
    pub struct Refusal {
        /// Tells the model why, and what to do instead.
        pub hint: Option<Template>,
        /// Leaves it to the person, instead of refusing.
        pub ask: bool,
    }
}

impl Validate for Refusal {
    fn usual_events(&self) -> &'static [On] {
        &[On::BeforeTool]
    }

    fn validate(&self) -> Result<()> {
        ensure!(self.hint.is_some(), "a refusal needs a `hint`");
        let is_for_calls = self.on.iter().all(|on| *on == On::BeforeTool);
        ensure!(is_for_calls, "a refusal is for tool calls; a [[label]] can `refuse` a prompt");
        Ok(())
    }
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    for firing in workflow::fired(hook, &hook.config.refusal, reply) {
        firing.report(refuse(&firing, reply), reply);
    }
    Ok(())
}

fn refuse(firing: &Firing<Refusal>, reply: &mut Reply) -> Result<()> {
    if let Some(hint) = &firing.rule.hint
        && firing.claim()?
    {
        firing.remark(|| "fired: it stops the call".into());
        let verdict = if firing.rule.ask { Verdict::Ask } else { Verdict::Deny };
        reply.object(verdict, format!("{} ({})", hint.render(&firing.facts).trim(), firing.info));
    }
    Ok(())
}
