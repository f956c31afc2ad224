//! Runs scripts that were written for Claude Code, in every agent.

mod translate;

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use hookwright_agents::event::Moment;
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_agents::script::{self, Answer, Call, Circumstances};
use hookwright_base::files;
use hookwright_base::values::Period;

use super::{Handler, InExplain, Phase};
use crate::hook::Hook;
use crate::workflow::reach::{self, Needs};
use crate::workflow::{self, Argv, Checked, Firing, On, Program, Validate};

/// Before a tool call a script is a guard, so a person can overrule it and no variable switches it off.
pub const BEFORE_CALLS: Handler = Handler {
    name: "call-hooks",
    about: "Lets your scripts for Claude Code judge a tool call, in every agent.",
    phase: Phase::Judge,
    in_explain: InExplain::Runs,
    moments: &[Moment::BeforeTool],
    enabled: |config| workflow::enabled(&config.hook).any(|rule| rule.on.contains(&On::BeforeTool)),
    run,
    ..Handler::DEFAULTS
};

pub const HANDLER: Handler = Handler {
    name: "hooks",
    about: "Runs your scripts for Claude Code at every other event, and translates their answers.",
    phase: Phase::Act,
    in_explain: InExplain::ExplainsRules,
    moments: On::MOMENTS,
    enabled: |config| !config.hook.is_empty(),
    run: |hook, reply| {
        translate::tell_untold(hook, reply)?;
        if hook.event.moment() == Moment::BeforeTool { Ok(()) } else { run(hook, reply) }
    },
    diagnose: Some(|project, config, hosts| {
        let needs =
            Needs::<Script> { answer: |_, _| true, programs: |rule| rule.run.iter().collect() };
        Ok(reach::diagnose(&config.hook, &needs, project, config, hosts))
    }),
    ..Handler::DEFAULTS
};

const TIMEOUT: Period = Period::seconds(300);

pub type Rule = Checked<Script>;

workflow::rule! {
    "hook",
    /// A script that was written for Claude Code. It gets that agent's payload, whichever agent runs.
    #[schemars(rename = "Hook")]
    pub struct Script {
        /// The command. It blocks by exit code 2, or answers in JSON.
        pub run: Option<Program>,
        /// How long it may take; 5 minutes by default.
        pub timeout: Option<Period>,
        /// Refuses the call or prompt if the script crashes, hangs or cannot start.
        pub fail_closed: bool,
    }
}

impl Validate for Script {
    fn usual_events(&self) -> &'static [On] {
        self.when.implied_event().unwrap_or_default()
    }

    fn validate(&self) -> Result<()> {
        ensure!(self.run.is_some(), "a hook needs `run`");
        ensure!(!self.on.is_empty() || !self.usual_events().is_empty(), "this hook needs `on`");
        Ok(())
    }
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    for firing in workflow::fired(hook, &hook.config.hook, reply) {
        firing.report(run_rule(&firing, reply), reply);
    }
    Ok(())
}

fn run_rule(firing: &Firing<Script>, reply: &mut Reply) -> Result<()> {
    let Firing { rule, facts, .. } = firing;
    let commands: Vec<Argv> = rule.run.iter().flat_map(|run| run.commands(facts)).collect();
    if facts.hook.workflow.is_dry() {
        for command in commands {
            firing.remark(|| format!("fired: it would run `{command}`, which decides"));
        }
        return Ok(());
    }
    if !firing.claim()? {
        return Ok(());
    }
    reply.acted();
    for mut command in commands {
        let exports = set_variables(facts.hook, &mut command)?;
        for call in calls(firing) {
            consult(firing, &command, call.as_ref(), reply)?;
        }
        if exports.is_some_and(|file| file.metadata().is_ok_and(|file| file.len() > 0)) {
            let agent = facts.hook.event.host.title();
            translate::report(
                firing,
                &format!("exported variables, which {agent} cannot take"),
                reply,
            )?;
        }
    }
    Ok(())
}

/// One for each run of the script. Of a patch, only the files that `when` picked are shown to it.
fn calls<'a>(Firing { facts, .. }: &Firing<'a, Script>) -> Vec<Option<Call<'a>>> {
    let event = &facts.hook.event;
    if event.call().is_none() {
        return vec![None];
    }
    let is_picked =
        |call: &Call| call.file.is_none_or(|file| facts.paths.contains(&files::resolve(file)));
    script::calls(event).into_iter().filter(is_picked).map(Some).collect()
}

/// Returns the file that stands in for Claude Code's file of exports, where the agent has none.
fn set_variables(hook: &Hook, command: &mut Argv) -> Result<Option<PathBuf>> {
    command.variables.push((script::ROOT_VARIABLE.into(), hook.project.root.clone().into()));
    if !script::takes_exports(hook.event.moment())
        || std::env::var_os(script::EXPORTS_VARIABLE).is_some()
    {
        return Ok(None);
    }
    let file = hook.session()?.create()?.join("exports");
    fs_err::write(&file, "")?;
    command.variables.push((script::EXPORTS_VARIABLE.into(), file.clone().into()));
    Ok(Some(file))
}

fn consult(
    firing: &Firing<Script>,
    command: &Argv,
    call: Option<&Call>,
    reply: &mut Reply,
) -> Result<()> {
    let hook = firing.facts.hook;
    let error = match answer_of(firing, command, call) {
        Ok(answer) => return translate::apply(firing, answer, call, reply),
        Err(error) => error,
    };
    if firing.rule.fail_closed && matches!(hook.event.moment(), Moment::BeforeTool | Moment::Prompt)
    {
        reply.object(Verdict::Deny, format!("{} could not check this: {error:#}", firing.info));
    }
    if !hook.event.accepts.notice {
        translate::report(firing, &format!("failed: {error:#}"), reply)?;
    }
    Err(error)
}

/// An error is a script that gave no answer.
fn answer_of(firing: &Firing<Script>, command: &Argv, call: Option<&Call>) -> Result<Answer> {
    let (hook, moment) = (firing.facts.hook, firing.facts.hook.event.moment());
    let is_end = translate::is_end(moment);
    let known = Circumstances {
        sent: &hook.payload,
        reply: &if is_end { firing.facts.text() } else { "".into() },
        has_blocked: is_end && translate::blocks_so_far(hook)? > 0,
    };
    let payload = script::payload(&hook.event, call, &known);
    let finished = command.feed(hook, &payload, firing.rule.timeout.unwrap_or(TIMEOUT));
    let finished = finished.map_err(|error| anyhow!("`{command}`: {}", error.root_cause()))?;
    let [stdout, stderr] =
        [&finished.stdout, &finished.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let answer = Answer::read(moment, finished.status.code(), &stdout, &stderr);
    ensure!(
        finished.status.success() || answer != Answer::default(),
        "`{command}` ended with {}, and only exit code 2 blocks. {}",
        finished.status,
        workflow::tail(&stderr)
    );
    Ok(answer)
}
