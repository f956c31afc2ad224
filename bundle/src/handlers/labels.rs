//! Tags on a prompt or a session, for other rules to test.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use hookwright_agents::event::{Kind, Moment, StartSource};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::phrase::Phrase;
use hookwright_base::process;

use super::{Handler, InExplain, Phase};
use crate::config::{OneOrMany, Pattern, Period};
use crate::hook::Hook;
use crate::workflow::reach::{self, Needs};
use crate::workflow::{
    self, Argv, Checked, Facts, Firing, On, Template, Validate, When, update_state,
};
use crate::workflow::{Label, Lasts};

pub const HANDLER: Handler = Handler {
    name: "labels",
    about: "Tags a prompt or session by rule, for other rules to test, and refuses prompts.",
    phase: Phase::Observe,
    in_explain: InExplain::ExplainsRules,
    moments: On::MOMENTS,
    enabled: |config| !config.label.is_empty(),
    run,
    diagnose: Some(|project, config, hosts| {
        let needs = Needs::<LabelRule> {
            answer: |rule, accepts| rule.refuse.is_none() || accepts.deny,
            programs: |_| Vec::new(),
        };
        Ok(reach::diagnose(&config.label, &needs, project, config, hosts))
    }),
    ..Handler::DEFAULTS
};

/// In the project's state: the labels that a new session starts with.
pub const KEPT: &str = "labels.json";

pub type Rule = Checked<LabelRule>;

workflow::rule! {
    "label",
    /// Sets the label `name`. Without `on`, it is tested at each prompt.
    #[schemars(rename = "Label")]
    pub struct LabelRule {
        /// Cue words. Each one found in the text scores 1.
        pub words: OneOrMany<Phrase>,
        /// Cues as regular expressions. Each one found scores 1.
        pub matches: OneOrMany<Pattern>,
        /// The score needed; 1 by default, if there are cues.
        pub at_least: Option<usize>,
        /// A text of more characters is not labelled.
        pub max_length: Option<usize>,
        /// A session has one label of a group: the one that scored highest, last.
        pub group: Option<String>,
        /// Marks a person's explicit choice: only another pinned label of the group replaces it.
        pub pin: bool,
        /// How long it stays: the turn by default, or the session if it has a `group` or `until`.
        pub lasts: Option<Lasts>,
        /// Takes the label off. It is tested after each tool call and at the end of each turn.
        pub until: Option<When>,
        /// Said to the person and the model when `until` takes the label off.
        pub done: Option<Template>,
        /// Refuses the prompt or call, with this reason.
        pub refuse: Option<Template>,
        /// Login names that `refuse` spares. This prevents slips; it is no access control.
        pub users: OneOrMany<String>,
    }
}

impl Validate for LabelRule {
    fn usual_events(&self) -> &'static [On] {
        self.when.implied_event().unwrap_or(&[On::Prompt])
    }

    fn validate(&self) -> Result<()> {
        ensure!(self.name.is_some() || self.refuse.is_some(), "a label needs a `name`");
        let cues = self.words.len() + self.matches.len();
        ensure!(self.at_least.unwrap_or(0) <= cues, "`at_least` is more than the number of cues");
        ensure!(self.users.is_empty() || self.refuse.is_some(), "`users` needs `refuse`");
        ensure!(self.done.is_none() || self.until.is_some(), "`done` needs `until`");
        Ok(())
    }

    fn other_condition(&self) -> Option<&When> {
        self.until.as_ref()
    }
}

impl LabelRule {
    fn score(&self, facts: &Facts) -> Result<usize, String> {
        let text = facts.text();
        if let Some(most) = self.max_length.filter(|most| text.chars().count() > *most) {
            return Err(format!("the text is longer than {most} characters"));
        }
        let score = self.words.iter().filter(|cue| facts.folded_text().has(cue)).count()
            + self.matches.iter().filter(|cue| cue.is_match(&text)).count();
        let needed = self.at_least.unwrap_or((self.words.len() + self.matches.len()).min(1));
        (score >= needed)
            .then_some(score)
            .ok_or_else(|| format!("the text has {score} of its cues, and needs {needed}"))
    }

    fn label(&self) -> Option<Label> {
        let stays = self.group.is_some() || self.until.is_some();
        let lasts = self.lasts.unwrap_or(if stays { Lasts::Session } else { Lasts::Turn });
        Some(Label { name: self.name.clone()?, group: self.group.clone(), pinned: self.pin, lasts })
    }
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    match hook.event.kind {
        Kind::SessionStart(StartSource::Startup | StartSource::Clear) => inherit(hook)?,
        Kind::AfterTool(..) | Kind::Stop { .. } => take_off(hook, reply)?,
        _ => {}
    }
    let mut scored = Vec::new();
    for firing in workflow::fired(hook, &hook.config.label, reply) {
        match firing.rule.score(&firing.facts) {
            Ok(score) => scored.push((score, firing)),
            Err(why) => firing.remark(|| format!("skipped: {why}")),
        }
    }
    scored.sort_by_key(|(score, firing)| Reverse((firing.rule.pin, *score)));
    let mut winners = Vec::new();
    for (_, firing) in scored {
        firing.report(apply(&firing, &mut winners, reply), reply);
    }
    Ok(())
}

fn apply(firing: &Firing<LabelRule>, winners: &mut Vec<Label>, reply: &mut Reply) -> Result<()> {
    let hook = firing.facts.hook;
    if let Some(reason) = &firing.rule.refuse {
        if is_spared(hook, &firing.rule.users) {
            firing.remark(|| "skipped: this user is among its `users`".into());
        } else if firing.claim()? {
            firing.remark(|| "fired: it refuses".into());
            reply.object(Verdict::Deny, reason.render(&firing.facts));
        }
        return Ok(());
    }
    let Some(label) = firing.rule.label() else {
        return Ok(());
    };
    let is_set = !winners.iter().any(|winner| winner.rivals(&label))
        && firing.claim()?
        && update_state(hook, |state| label.join(&mut state.labels))?;
    if !is_set {
        firing.remark(|| "skipped: another label of its group outranks it".into());
        return Ok(());
    }
    firing.remark(|| "fired: the label is set".into());
    reply.acted();
    if label.lasts == Lasts::Project {
        keep(hook, |kept| _ = label.join(kept))?;
    }
    winners.push(label);
    Ok(())
}

/// Asks the system, since a repository can set USER for a hook.
fn is_spared(hook: &Hook, users: &[String]) -> bool {
    if users.is_empty() {
        return false;
    }
    let Ok(id) = process::program_outside("id", &hook.project.root) else { return false };
    let login = Argv::new([id, "-un".into()]).run(&hook.project.root, Period::seconds(2).0).stdout;
    users.iter().any(|user| user == login.trim())
}

fn keep(hook: &Hook, change: impl FnOnce(&mut Vec<Label>)) -> Result<()> {
    if hook.workflow.is_dry() { Ok(()) } else { hook.project.state()?.update(KEPT, change) }
}

fn inherit(hook: &Hook) -> Result<()> {
    let mut kept: Vec<Label> = hook.project.state()?.load(KEPT)?;
    kept.retain(|label| hook.config.label.iter().any(|rule| rule.label().as_ref() == Some(label)));
    update_state(hook, |state| {
        for label in &kept {
            label.join(&mut state.labels);
        }
    })
}

fn take_off(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let failed = hook.event.moment() == Moment::AfterTool && !On::AfterTool.is_now(hook);
    for rule in hook.config.label.iter().filter(|rule| rule.enabled != Some(false) && !failed) {
        let (Some(until), Some(name)) = (&rule.until, &rule.name) else {
            continue;
        };
        let Some(label) = workflow::labels(hook)?.into_iter().find(|label| label.name == *name)
        else {
            continue;
        };
        let facts = Facts::of(hook);
        if !until.holds(&facts)? {
            continue;
        }
        let remove = |labels: &mut Vec<Label>| labels.retain(|set| set.name != label.name);
        update_state(hook, |state| remove(&mut state.labels))?;
        if label.lasts == Lasts::Project {
            keep(hook, remove)?;
        }
        reply.acted();
        if let Some(done) = rule.done.as_ref().map(|done| done.render(&facts)) {
            reply.add_context(&done);
            reply.add_notice(done);
        }
    }
    Ok(())
}
