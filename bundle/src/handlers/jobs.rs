//! Queues commands for a worker that outlives the hook. What they print goes to the inbox.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use hookwright_agents::event::Moment;
use hookwright_agents::reply::Reply;
use hookwright_base::project::Project;
use hookwright_base::values::{OneOrMany, Period};
use hookwright_base::{places, text};
use hookwright_schemas::Host;

use super::{Diagnosis, Handler, InExplain, Phase};
use crate::config::Config;
use crate::hook::Hook;
use crate::services::queue::{self, Failure, Lane, Queue, Queued, Status, Task, Trigger};
use crate::workflow::{self, Facts, Field, Firing, On, Program, Validate, reach, upgrade};

pub const HANDLER: Handler = Handler {
    name: "jobs",
    about: "Queues commands for a background worker, with debounce and retries.",
    phase: Phase::Act,
    in_explain: InExplain::ExplainsRules,
    moments: On::MOMENTS,
    enabled: queue::is_used,
    run,
    diagnose: Some(diagnose),
    ..Handler::DEFAULTS
};

const DEFAULT_ATTEMPTS: u32 = 3;
const DEFAULT_DEBOUNCE: Period = Period::seconds(1);
const DEFAULT_RETRY: Period = Period::seconds(5);
const DEFAULT_TIMEOUT: Period = Period::seconds(300);

workflow::rule! {
    "job",
    #[schemars(rename = "Job")]
    pub struct Job {
        /// The command. What it prints goes to the inbox.
        pub run: Option<Program>,
        /// It runs once the same command has not been queued again for this long; 1s by default.
        pub debounce: Option<Period>,
        /// It stays queued until one of these events, in this session or a later one.
        pub hold_until: OneOrMany<On>,
        /// How often it is tried before it is reported as failed; 3 by default.
        pub attempts: Option<u32>,
        /// The wait before the second attempt, which then doubles; 5s by default.
        pub retry: Option<Period>,
        /// How long one attempt may take; 5 minutes by default.
        pub timeout: Option<Period>,
        /// Whether only its failure is reported.
        pub quiet: bool,
    }
}

pub type Rule = workflow::Checked<Job>;

impl Validate for Job {
    fn usual_events(&self) -> &'static [On] {
        self.when.implied_event().unwrap_or(&[On::Stop])
    }

    fn validate(&self) -> Result<()> {
        ensure!(self.run.is_some(), "a job needs `run`");
        ensure!(
            self.attempts.is_none_or(|count| (1..=20).contains(&count)),
            "`attempts` is from 1 to 20"
        );
        Ok(())
    }
}

fn find<'a>(config: &'a Config, id: &str) -> Option<&'a Job> {
    let jobs = workflow::enabled(&config.job).map(|info| (info, &*config.job[info.index]));
    for (info, job) in jobs {
        if info.id() == id
            || upgrade::old_job_id(info.name, info.namesakes, job.run.as_ref()?) == id
        {
            return Some(job);
        }
    }
    None
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let mut has_work = false;
    for firing in workflow::fired(hook, &hook.config.job, reply) {
        firing.remark(|| "fired: its command is queued".into());
        if !hook.workflow.is_dry() && firing.claim()? {
            reply.acted();
            has_work |= firing.rule.hold_until.is_empty();
            firing.report(add(hook, &firing), reply);
        }
    }
    if hook.workflow.is_dry() {
        return Ok(());
    }
    has_work |= release(hook)?;
    // A worker may have been ended with work left, as by a restart.
    if matches!(hook.event.moment(), Moment::SessionStart | Moment::Prompt) {
        let entries = Queue::of(&hook.project, Lane::Jobs)?.entries()?;
        has_work |= entries.iter().any(|(_, entry)| entry.due_at().is_some());
    }
    if has_work { Queue::of(&hook.project, Lane::Jobs)?.wake() } else { Ok(()) }
}

fn add(hook: &Hook, Firing { rule, info, facts }: &Firing<Job>) -> Result<()> {
    let Some(program) = &rule.run else { return Ok(()) };
    let (queue, id) = (Queue::of(&hook.project, Lane::Jobs)?, info.id());
    let status = if rule.hold_until.is_empty() {
        Status::after(rule.debounce.unwrap_or(DEFAULT_DEBOUNCE).0)
    } else {
        Status::Held
    };
    let runs = if program.uses(Field::Path) {
        facts.paths.iter().map(|path| facts.with(vec![path.clone()])).collect()
    } else {
        vec![facts.clone()]
    };
    for facts in runs {
        let Some(mut command) = program.commands(&facts).pop() else { continue };
        // Equal commands are one entry. `{paths}` gathers the files of all events instead.
        if program.uses(Field::Paths) && !program.uses(Field::Path) {
            let for_any_files = facts.with(vec![hook.project.root.clone()]);
            command = program.commands(&for_any_files).pop().unwrap_or(command);
        }
        let trigger = Trigger::of(&facts, program);
        let task = Task::Job { id: id.clone(), label: info.to_string(), trigger };
        queue.add(&format!("{id} {}", command.digest()), task, status.clone())?;
    }
    Ok(())
}

/// Makes due what was held until this event, and says whether there was any.
fn release(hook: &Hook) -> Result<bool> {
    let is_now = |rule: &Job| rule.hold_until.iter().any(|on| on.is_now(hook));
    let starting = hook.event.moment() == Moment::SessionStart;
    if !starting && !hook.config.job.iter().any(|rule| is_now(rule)) {
        return Ok(false);
    }
    // What no job holds any more goes to the worker too, which runs or reports it.
    let is_free = |id: &str| {
        find(&hook.config, id).map_or(starting, |rule| is_now(rule) || rule.hold_until.is_empty())
    };
    let picks = |entry: &Queued| {
        let is_held_here = entry.status == Status::Held && entry.root == hook.project.root;
        is_held_here && matches!(&entry.task, Task::Job { id, .. } if is_free(id))
    };
    let make_due = |entry| Some(Queued { status: Status::after(Duration::ZERO), ..entry });
    Ok(Queue::of(&hook.project, Lane::Jobs)?.change_all(picks, make_due)? > 0)
}

/// How many attempts a job gets, and the wait before the second.
pub fn patience(config: &Config, id: &str) -> (u32, Duration) {
    let Some(rule) = find(config, id) else { return (1, Duration::ZERO) };
    (rule.attempts.unwrap_or(DEFAULT_ATTEMPTS), rule.retry.unwrap_or(DEFAULT_RETRY).0)
}

/// What the worker does with a queued job. Returns what is to be said of it.
pub fn perform(id: &str, trigger: &Trigger, project: Project, config: Config) -> Result<String> {
    let hook = Hook::new(trigger.event(&project), project, config);
    let rule =
        find(&hook.config, id).context("It was not run: no trusted config has this job now.")?;
    let facts = Facts::about(&hook, trigger.paths.iter().cloned().collect());
    let mut printed = String::new();
    for command in rule.run.iter().flat_map(|program| program.commands(&facts)) {
        let outcome = command.run(&hook.project.root, rule.timeout.unwrap_or(DEFAULT_TIMEOUT).0);
        if let Some(failure) = outcome.failure {
            bail!(failure);
        }
        printed += &outcome.stdout;
    }
    Ok(if rule.quiet { String::new() } else { printed })
}

fn diagnose(project: &Project, config: &Config, hosts: &[Host]) -> Result<Vec<Diagnosis>> {
    let needs =
        reach::Needs { answer: |_, _| true, programs: |job: &Job| job.run.iter().collect() };
    let mut found = reach::diagnose(&config.job, &needs, project, config, hosts);
    for (label, Failure { runs, error }) in Queue::of(project, Lane::Jobs)?.failures()? {
        let (runs, why, program) =
            (text::count(runs, "run"), text::one_line(&error), places::own_command());
        found.push(Diagnosis::Broken(format!(
            "{label} gave up on {runs} (see `{program} inbox`): {why}"
        )));
    }
    for info in workflow::enabled(&config.job) {
        let rule = &config.job[info.index];
        let reports = |host: &Host, on: &On| {
            hookwright_agents::agent(*host)
                .wirings()
                .iter()
                .any(|wiring| wiring.moment == on.moment())
        };
        let never = hosts.iter().filter(|host| {
            !rule.hold_until.is_empty() && !rule.hold_until.iter().any(|on| reports(host, on))
        });
        found.extend(never.map(|host| {
            Diagnosis::Broken(format!("{info} is held until an event that {host} never reports"))
        }));
    }
    Ok(found)
}
