//! Rules that need only a command's arguments and input: the built-in families and the user's own.

mod builtin;
mod pattern;
mod sql;
mod stores;
#[cfg(test)]
mod tests;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Settings;
use crate::config::{Config, OneOrMany};
use crate::effects::{Effects, Invocation, UNKNOWN};
use crate::handlers::Diagnosis;
use crate::project::Project;
use crate::reply::Verdict;
use crate::{secrets, text};
use pattern::{Command, CommandPattern};

const QUOTE_LIMIT: usize = 120;

/// A `[[commands.rule]]` entry.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "CommandRule")]
pub struct Rule {
    /// Its name in reasons and exceptions.
    id: String,
    /// The commands to stop, such as `"make|just ... deploy*"`. The rules reference has the syntax.
    command: OneOrMany<CommandPattern>,
    /// Commands that pass although `command` matches them.
    #[serde(default)]
    unless: OneOrMany<CommandPattern>,
    /// `ask` leaves it to the person; `deny` refuses.
    #[serde(default = "ask")]
    verdict: Verdict,
    /// What would be lost, as a sentence.
    reason: String,
    /// What to do instead, as a sentence.
    #[serde(default)]
    instead: String,
    /// Commands that the rule must stop. `doctor` tries them.
    #[serde(default)]
    stops: Vec<String>,
    /// Commands that the rule must let pass. `doctor` tries them.
    #[serde(default)]
    passes: Vec<String>,
}

fn ask() -> Verdict {
    Verdict::Ask
}

/// A `[[commands.exception]]` entry.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "CommandException")]
pub struct Exception {
    /// The ids of rules, or of whole families such as `kubernetes`.
    rule: OneOrMany<String>,
    /// The commands that those rules let pass, written as in a rule. Without it, all of them.
    #[serde(default)]
    command: OneOrMany<CommandPattern>,
}

impl Rule {
    fn stops(&self, command: &Command) -> bool {
        let any = |patterns: &[CommandPattern]| patterns.iter().any(|it| it.matches(command));
        any(&self.command) && !any(&self.unless) && !command.is_rehearsal()
    }

    fn explain(&self, command: &Command) -> String {
        let quoted = text::one_line(&command.to_string()).replace(UNKNOWN, "…");
        let quoted = secrets::excerpt(&quoted, QUOTE_LIMIT);
        let sentences = format!("{} {}", self.reason, self.instead);
        format!("`{quoted}`: {} (rule {})", sentences.trim_end(), self.id)
    }
}

/// The verdict and reason of the strictest rule that the invocation breaks.
pub fn judge(
    invocation: &Invocation,
    effects: &Effects,
    settings: &Settings,
) -> Result<Option<(Verdict, String)>> {
    let typed = Command::of(invocation);
    let statements = stores::statements(invocation, &|name| effects.file_text(invocation, name));
    let statements = statements.iter().filter(|_| !typed.is_rehearsal()).map(|it| it.as_command());
    let mut strictest: Option<(Verdict, String)> = None;
    for command in [typed.clone()].into_iter().chain(typed.script()).chain(statements) {
        for rule in builtin::matching(&command)?.into_iter().chain(&settings.rule) {
            let is_stricter = strictest.as_ref().is_none_or(|(so_far, _)| rule.verdict > *so_far);
            let is_excepted = || {
                is_excepted(settings, invocation, &rule.id)
                    || has_exception(settings, &command, &rule.id)
            };
            if is_stricter && rule.stops(&command) && !is_excepted() {
                strictest = Some((rule.verdict, rule.explain(&command)));
            }
        }
    }
    Ok(strictest)
}

/// Whether the config lets this invocation past the rule `id`.
pub fn is_excepted(settings: &Settings, invocation: &Invocation, id: &str) -> bool {
    let command = Command::of(invocation);
    settings.allow.iter().any(|allowed| command.is_spelled(allowed))
        || has_exception(settings, &command, id)
}

fn has_exception(settings: &Settings, command: &Command, id: &str) -> bool {
    let family = id.split('.').next();
    settings.exception.iter().any(|Exception { rule, command: patterns }| {
        rule.iter().any(|named| named == id || Some(named.as_str()) == family)
            && (patterns.is_empty() || patterns.iter().any(|pattern| pattern.matches(command)))
    })
}

/// Tries the examples of the user's rules.
pub fn diagnose(
    _project: &Project,
    config: &Config,
    _hosts: &[hookwright_schemas::Host],
) -> Result<Vec<Diagnosis>> {
    Ok(config.commands.rule.iter().flat_map(wrong_examples).map(Diagnosis::Broken).collect())
}

fn wrong_examples(rule: &Rule) -> Vec<String> {
    let is_stopped = |example: &str| {
        let mut words = shlex::split(example).unwrap_or_default().into_iter();
        let program = words.next().unwrap_or_default();
        let program = program.rsplit('/').next().unwrap_or_default().to_owned();
        let invocation = Invocation { program, args: words.collect(), ..Default::default() };
        let typed = Command::of(&invocation);
        let statements = stores::statements(&invocation, &|_| None);
        rule.stops(&typed)
            || typed.script().is_some_and(|script| rule.stops(&script))
            || statements.iter().any(|statement| rule.stops(&statement.as_command()))
    };
    let missed = rule.stops.iter().filter(|it| !is_stopped(it)).map(|it| ("does not stop", it));
    let caught = rule.passes.iter().filter(|it| is_stopped(it)).map(|it| ("stops", it));
    let describe = |(fault, example)| format!("rule {} {fault} its example `{example}`", rule.id);
    missed.chain(caught).map(describe).collect()
}
