//! Rules that need only a command's arguments and input: the built-in families and the user's own.

mod builtin;
mod pattern;
mod sql;
mod stores;
#[cfg(test)]
mod tests;

use anyhow::Result;
use hookwright_base::text;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Effects, Invocation, UNKNOWN};
use hookwright_base::values::OneOrMany;
use pattern::{Command, CommandPattern};

const QUOTE_LIMIT: usize = 120;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Commands")]
pub struct Settings {
    /// Whether shell commands are checked.
    pub enabled: bool,
    /// Commands that always pass, word for word. A last word of `*` stands for any further words.
    pub allow: Vec<String>,
    /// More commands to stop.
    pub rule: Vec<Rule>,
    /// Where a rule does not apply.
    pub exception: Vec<Exception>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { enabled: true, allow: Vec::new(), rule: Vec::new(), exception: Vec::new() }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema, strum::Display,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Verdict {
    Ask,
    Deny,
}

/// A `[[commands.rule]]` entry.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "CommandRule")]
pub struct Rule {
    /// Its name in reasons and exceptions.
    id: String,
    /// The commands to stop, such as `"make|just ... deploy*"`. The rules reference has the syntax.
    command: OneOrMany<CommandPattern>,
    /// If given, one of these must be part of the same command line, such as the start of a pipe.
    #[serde(default)]
    with: OneOrMany<CommandPattern>,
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
    fn stops(&self, command: &Command, line: &[Invocation]) -> bool {
        let any = |patterns: &[CommandPattern]| patterns.iter().any(|it| it.matches(command));
        let is_named = |other| self.with.iter().any(|it| it.matches(&Command::of(other)));
        any(&self.command)
            && !any(&self.unless)
            && !command.is_rehearsal()
            && (self.with.is_empty() || line.iter().any(is_named))
    }

    fn explain(&self, command: &Command) -> String {
        let quoted = text::one_line(&command.to_string()).replace(UNKNOWN, "…");
        let quoted = hookwright_secrets::excerpt(&quoted, QUOTE_LIMIT);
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
    let statements = stores::statements(invocation, &|name| effects.file_text(invocation, name));
    let mut strictest: Option<(Verdict, String)> = None;
    for command in commands(invocation, &statements) {
        for rule in builtin::matching(&command)?.into_iter().chain(&settings.rule) {
            let is_stricter = strictest.as_ref().is_none_or(|(so_far, _)| rule.verdict > *so_far);
            let is_excepted = || {
                is_excepted(settings, invocation, &rule.id)
                    || has_exception(settings, &command, &rule.id)
            };
            if is_stricter && rule.stops(&command, &effects.invocations) && !is_excepted() {
                strictest = Some((rule.verdict, rule.explain(&command)));
            }
        }
    }
    Ok(strictest)
}

/// What the rules are matched against: the invocation, the script it runs, and its statements.
fn commands<'a>(
    invocation: &'a Invocation,
    statements: &'a [stores::Statement],
) -> impl Iterator<Item = Command<'a>> {
    let typed = Command::of(invocation);
    let statements = if statements.is_empty() || typed.is_rehearsal() { &[] } else { statements };
    typed.script().into_iter().chain([typed]).chain(statements.iter().map(|it| it.as_command()))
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

pub fn wrong_examples(rule: &Rule) -> Vec<String> {
    let is_stopped = |example: &str| {
        let line = example_line(example);
        line.iter().any(|invocation| {
            let statements = stores::statements(invocation, &|_| None);
            commands(invocation, &statements).any(|command| rule.stops(&command, &line))
        })
    };
    let missed = rule.stops.iter().filter(|it| !is_stopped(it)).map(|it| ("does not stop", it));
    let caught = rule.passes.iter().filter(|it| is_stopped(it)).map(|it| ("stops", it));
    let describe = |(fault, example)| format!("rule {} {fault} its example `{example}`", rule.id);
    missed.chain(caught).map(describe).collect()
}

/// Plain commands, parted by a `;` that stands alone. A `$name` is a word that is not known.
fn example_line(example: &str) -> Vec<Invocation> {
    let known = |word: &String| if word.starts_with('$') { UNKNOWN.into() } else { word.clone() };
    let invocation = |words: &[String]| {
        let (program, args) = words.split_first()?;
        let program = program.rsplit('/').next()?.to_owned();
        Some(Invocation {
            program,
            args: args.iter().map(known).collect(),
            cwd: "/".into(),
            ..Default::default()
        })
    };
    shlex::split(example)
        .unwrap_or_default()
        .split(|word| word == ";")
        .filter_map(invocation)
        .collect()
}
