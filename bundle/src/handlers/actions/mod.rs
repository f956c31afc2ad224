//! Things done at once: format, lint, run, notify, free a port, open a URL.

mod notify;
pub mod open;
mod port;
mod tools;

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use hookwright_agents::event::Moment;
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_toolchain::{Formatter, Job};

use super::{Handler, InExplain, Phase};
use crate::config::Period;
use crate::hook::Hook;
use crate::workflow::reach::{self, Needs};
use crate::workflow::{self, Argv, Checked, Fingerprint, Firing, On, Program, Template, Validate};
use tools::Run;

pub const HANDLER: Handler = Handler {
    name: "actions",
    about: "Formats and lints edited files, runs commands, notifies you, frees a port and opens a URL.",
    phase: Phase::Act,
    in_explain: InExplain::ExplainsRules,
    moments: On::MOMENTS,
    enabled: |config| !config.action.is_empty(),
    run,
    diagnose: Some(|project, config, hosts| {
        let needs =
            Needs::<ActionRule> { answer: |_, _| true, programs: |rule| rule.run.iter().collect() };
        Ok(reach::diagnose(&config.action, &needs, project, config, hosts))
    }),
    ..Handler::DEFAULTS
};

const TIMEOUT: Period = Period::seconds(30);
/// Oxlint fails with these words for a file that its settings leave out.
const NOTHING_TO_LINT: &str = "No files found to lint";

pub type Rule = Checked<ActionRule>;

workflow::rule! {
    "action",
    /// Something to do at once.
    #[schemars(rename = "Action")]
    pub struct ActionRule {
        /// Formats the files with the formatter that the project has configured for them.
        pub format: bool,
        /// The formatter to use, if it is installed, for a file that the project has configured none for.
        pub formatter: Option<Formatter>,
        /// Tells the model the errors that the project's linters find in the files.
pub lint: bool,
/// A command. The model is told if it fails or changes the event's files.
        pub run: Option<Program>,
        /// Starts `run` without waiting for it, as always happens at `end`.
        pub background: bool,
        /// How long a command may take, or `open` waits; 30 seconds by default.
        pub timeout: Option<Period>,
        /// Shows this on the desktop and in the terminal.
        pub notify: Option<Template>,
        /// Ends the process that listens on this port, if it is yours and runs in this project.
        pub free_port: Option<u16>,
        /// Opens this URL in the browser once its server takes connections.
        pub open: Option<open::Url>,
    }
}

impl Validate for ActionRule {
    fn usual_events(&self) -> &'static [On] {
        match self.when.implied_event() {
            _ if self.formats() || self.lint => &[On::Edit],
            Some(implied) => implied,
            None if self.notify.is_some() => &[On::Notification],
            None => &[],
        }
    }

    fn validate(&self) -> Result<()> {
        ensure!(
            !self.deeds().is_empty(),
            "an action needs `format`, `lint`, `run`, `notify`, `free_port` or `open`"
        );
        ensure!(!self.on.is_empty() || !self.usual_events().is_empty(), "this action needs `on`");
        Ok(())
    }
}

impl ActionRule {
    fn formats(&self) -> bool {
        self.format || self.formatter.is_some()
    }

    fn deeds(&self) -> Vec<String> {
        let deeds = [
            self.free_port.map(|port| format!("free port {port}")),
            self.formats().then(|| "format".into()),
            self.lint.then(|| "lint".into()),
            self.run.as_ref().map(|_| "run a command".into()),
            self.notify.as_ref().map(|_| "notify".into()),
            self.open.as_ref().map(|url| format!("open {url}")),
        ];
        deeds.into_iter().flatten().collect()
    }
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    for firing in workflow::fired(hook, &hook.config.action, reply) {
        if reply.verdict() == Some(Verdict::Deny) {
            firing.remark(|| "skipped: the event is refused".into());
        } else if hook.workflow.is_dry() {
            firing.remark(|| rehearsal(&firing));
        } else {
            firing.report(act(&firing, reply), reply);
        }
    }
    Ok(())
}

fn rehearsal(firing: &Firing<ActionRule>) -> String {
    let runs = tool_runs(firing).into_iter().chain(own_runs(firing));
    let lines: String = runs.map(|run| format!("\n{}", run.command)).collect();
    format!("fired: it would {}{lines}", firing.rule.deeds().join(", "))
}

/// The runs of the project's own tools that the rule asks for.
fn tool_runs(Firing { rule, facts, .. }: &Firing<ActionRule>) -> Vec<Run> {
    let mut runs = Vec::new();
    if rule.formats() {
        runs.extend(tools::runs_on(facts.hook, &facts.paths, Job::Format, rule.formatter));
    }
    if rule.lint {
        runs.extend(tools::runs_on(facts.hook, &facts.paths, Job::Lint, None));
    }
    runs
}

fn own_runs(Firing { rule, facts, .. }: &Firing<ActionRule>) -> Vec<Run> {
    let commands = rule.run.iter().flat_map(|program| program.commands(facts));
    commands.map(|command| Run { command, folder: facts.root().to_owned() }).collect()
}

fn act(firing: &Firing<ActionRule>, reply: &mut Reply) -> Result<()> {
    let Firing { rule, facts, .. } = firing;
    if !firing.claim()? {
        return Ok(());
    }
    if let Some(port) = rule.free_port
        && let Some(news) = port::free(port, facts.root())?
    {
        tell(&news, reply);
    }
    for run in tool_runs(firing) {
        if run.command.program.is_some() {
            run_command(firing, &run, reply)?;
        } else {
            let name = run.command.name().display();
            reply.failed(&anyhow!("this project uses {name}, which is not installed"));
        }
    }
    for run in own_runs(firing) {
        run_command(firing, &run, reply)?;
    }
    if let Some(message) = &rule.notify {
        notify::send(facts.hook, &message.render(facts), reply)?;
    }
    if let Some(url) = &rule.open {
        open::when_ready(url, rule.timeout.unwrap_or(TIMEOUT))?;
        reply.acted();
    }
    Ok(())
}

fn run_command(
    Firing { rule, facts, info }: &Firing<ActionRule>,
    Run { command, folder }: &Run,
    reply: &mut Reply,
) -> Result<()> {
    reply.acted();
    // Agents give a session's end a second or two.
    if rule.background || facts.hook.event.moment() == Moment::SessionEnd {
        return command.detach(folder);
    }
    let before = fingerprints(&facts.paths, command);
    let outcome = command.run_for(facts.hook, folder, rule.timeout.unwrap_or(TIMEOUT))?;
    let changed = before.into_iter().filter(|(path, fingerprint)| !fingerprint.still_fits(path));
    let changed: Vec<PathBuf> = changed.map(|(path, _)| path).collect();
    if !changed.is_empty() {
        let (files, program) = (facts.listed(&changed), command.name().display());
        let news = format!("{files} changed on disk: {program} reformatted or rewrote it.");
        tell(&format!("{news} Read it again before you edit it."), reply);
        crate::services::checkpoints::add_to_turn(facts.hook, changed)?;
    }
    if let Some(failure) = outcome.failure
        && !failure.contains(NOTHING_TO_LINT)
    {
        // A linter's complaint is the command at work, not a fault of the rule.
        let news = format!("{info}: {failure}");
        if !(outcome.finished && tell(&news, reply)) {
            reply.failed(&anyhow!(news));
        }
    }
    Ok(())
}

/// Of the files that the command names or, if it names none, of all.
fn fingerprints(files: &[PathBuf], command: &Argv) -> Vec<(PathBuf, Fingerprint)> {
    let names_some = files.iter().any(|file| command.mentions(file));
    let watched = files.iter().filter(|file| !names_some || command.mentions(file));
    watched.filter_map(|file| Some((file.clone(), Fingerprint::of(file)?))).collect()
}

/// Tells the model or, at an event that takes no context, the person.
fn tell(news: &str, reply: &mut Reply) -> bool {
    reply.add_context(news) || reply.add_notice(news)
}
