//! Text, files, command output and git state for the model, by priority within the budget.

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use hookwright_agents::event::Accepts;
use hookwright_agents::reply::Reply;
use hookwright_base::globs;
use hookwright_base::{files, git, text};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Handler, InExplain, Phase};
use crate::config::{Glob, OneOrMany, Period};
use crate::hook::Hook;
use crate::workflow::reach::{self, Needs};
use crate::workflow::{self, Checked, Facts, Firing, On, Program, Template, Validate};

pub const HANDLER: Handler = Handler {
    name: "context",
    about: "Gives the model text, files, command output or git state, by priority within the budget.",
    phase: Phase::Act,
    in_explain: InExplain::ExplainsRules,
    moments: On::MOMENTS,
    enabled: |config| !config.context.is_empty(),
    run,
    diagnose: Some(|project, config, hosts| {
        let needs =
            Needs { answer: ContextRule::is_heard, programs: |rule| rule.run.iter().collect() };
        Ok(reach::diagnose(&config.context, &needs, project, config, hosts))
    }),
    ..Handler::DEFAULTS
};

const FILE_LIMIT: u64 = 16 << 20;
const TIMEOUT: Period = Period::seconds(10);
/// A shorter piece of a file or of output says nothing.
const SHORTEST_CUT: usize = 200;
const NOTICE_LIMIT: usize = 2000;
const STATUS_LINES: usize = 20;

pub type Rule = Checked<ContextRule>;

workflow::rule! {
    "context",
    /// Text for the model. Without `on`, it is given at the event that `when` suggests, or else at `start`.
    #[schemars(rename = "Context")]
    pub struct ContextRule {
        /// What to say. Beside `file`, `run` or `git` it is their heading.
        pub text: Option<Template>,
        /// Files whose text is given. Missing ones are skipped.
        #[serde(alias = "files")]
        pub file: OneOrMany<Glob>,
        /// A command whose output is given.
        pub run: Option<Program>,
        /// How long `run` may take; 10 seconds by default.
        pub timeout: Option<Period>,
        /// Gives the branch, the uncommitted files and the last commits.
        pub git: bool,
        /// A higher one has first claim on the budget.
        pub priority: i32,
        /// Said instead when the whole does not fit. Without it, files and output are cut.
        pub short: Option<Template>,
        /// Who reads it.
        pub to: Audience,
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Audience {
    #[default]
    Model,
    User,
}

impl Validate for ContextRule {
    fn usual_events(&self) -> &'static [On] {
        self.when.implied_event().unwrap_or(&[On::Start])
    }

    fn validate(&self) -> Result<()> {
        ensure!(
            self.text.is_some() || self.has_sources(),
            "context needs `text`, `file`, `run` or `git`"
        );
        Ok(())
    }
}

impl ContextRule {
    fn has_sources(&self) -> bool {
        !self.file.is_empty() || self.run.is_some() || self.git
    }

    fn is_heard(&self, accepts: Accepts) -> bool {
        match self.to {
            Audience::Model => accepts.context,
            Audience::User => accepts.notice,
        }
    }

    fn files(&self, facts: &Facts) -> Result<Vec<PathBuf>> {
        let mut all = Vec::new();
        for glob in self.file.iter() {
            let found = globs::Anchored::new(glob, facts.root()).expand();
            if !["/", "~", ".."].iter().any(|start| glob.as_str().starts_with(start)) {
                for file in &found {
                    globs::ensure_inside(file, facts.root())?;
                }
            }
            all.extend(found.into_iter().filter(|file| !file.is_dir()));
        }
        Ok(all)
    }

    /// Empty if its sources have nothing to say.
    fn gather(&self, facts: &Facts, room: usize) -> Result<String> {
        let mut parts = Vec::new();
        for file in &self.files(facts)? {
            let page = files::read_page(file, FILE_LIMIT)?.filter(|page| !page.trim().is_empty());
            let excerpt = |page: String| hookwright_secrets::excerpt(page.trim(), room + 1);
            parts.extend(page.map(|page| format!("{}:\n{}", facts.shown(file), excerpt(page))));
            if parts.iter().map(String::len).sum::<usize>() > room {
                break;
            }
        }
        for command in self.run.iter().flat_map(|program| program.commands(facts)) {
            let outcome =
                command.run_for(facts.hook, facts.root(), self.timeout.unwrap_or(TIMEOUT))?;
            outcome.failure.map_or(Ok(()), |failure| Err(anyhow!(failure)))?;
            parts.push(hookwright_secrets::excerpt(outcome.stdout.trim(), room + 1));
        }
        if self.git && facts.hook.project.repository.is_some() {
            parts.push(git_state(facts)?);
        }
        parts.retain(|part| !part.is_empty());
        if let Some(heading) = &self.text
            && (!parts.is_empty() || !self.has_sources())
        {
            parts.insert(0, heading.render(facts).trim().to_owned());
        }
        Ok(parts.join("\n"))
    }
}

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let mut firings = workflow::fired(hook, &hook.config.context, reply);
    firings.sort_by_key(|firing| Reverse(firing.rule.priority));
    for firing in firings {
        firing.report(deliver(&firing, reply), reply);
    }
    Ok(())
}

fn deliver(firing: &Firing<ContextRule>, reply: &mut Reply) -> Result<()> {
    let Firing { rule, facts, .. } = firing;
    // A refused prompt never reaches the model, so it must not use up a `once`.
    let is_dropped = reply.verdict().is_some() && facts.hook.event.call().is_none();
    if !rule.is_heard(facts.hook.event.accepts) || (is_dropped && rule.to == Audience::Model) {
        firing.remark(|| "skipped: the agent would not pass it on at this event".into());
        return Ok(());
    }
    let room = if rule.to == Audience::Model { reply.room() } else { NOTICE_LIMIT };
    let whole = rule.gather(facts, room)?;
    let short =
        rule.short.as_ref().map(|short| short.render(facts)).filter(|short| short.len() <= room);
    let said = match short {
        _ if whole.is_empty() => {
            firing.remark(|| "skipped: its sources are empty".into());
            return Ok(());
        }
        _ if whole.len() <= room => whole,
        Some(short) => short,
        None if rule.has_sources() && room >= SHORTEST_CUT => text::cut(&whole, room).into_owned(),
        None => bail!("left out, since `context_budget` has only {room} bytes left for it"),
    };
    if firing.claim()? {
        firing.remark(|| format!("fired: {} given", text::count(said.len(), "byte")));
        match rule.to {
            Audience::Model => reply.add_context(&said),
            Audience::User => reply.add_notice(said),
        };
    }
    Ok(())
}

fn git_state(facts: &Facts) -> Result<String> {
    let status =
        git::output(facts.root(), ["-c", "color.status=false", "status", "--short", "--branch"])?;
    let status = String::from_utf8_lossy(&status);
    let mut lines: Vec<String> = status.lines().take(STATUS_LINES).map(str::to_owned).collect();
    let more = status.lines().count() - lines.len();
    if more > 0 {
        lines.push(format!("and {more} more"));
    }
    // It fails before the first commit.
    let log = git::output(facts.root(), ["log", "-5", "--no-show-signature", "--format=%h %s"])
        .unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    if !log.is_empty() {
        lines.push(format!("Last commits:\n{}", log.trim_end()));
    }
    Ok(hookwright_secrets::scrub(&format!("Git status:\n{}", lines.join("\n"))).into_owned())
}
