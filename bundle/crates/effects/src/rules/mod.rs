//! Rules that need only a command's arguments and input: the built-in families and the user's own.

mod builtin;
mod pattern;
mod subcommand;
#[cfg(test)]
mod tests;

use hookwright_base::text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::shell::{self, Setting};
use crate::stops::Stop;
use crate::{Cause, Effects, Invocation, Statement, UNKNOWN, stores};
use hookwright_base::values::OneOrMany;
use pattern::{Command, CommandPattern};

const QUOTE_LIMIT: usize = 120;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Commands")]
pub struct Settings {
    /// Whether shell commands and MCP calls are checked.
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
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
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
    /// Whether a command passes if it names a test database or volume, or runs with `RAILS_ENV=test` or its like.
    #[serde(default)]
    spares_tests: bool,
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

/// Something that rules are matched against, and where it comes from.
struct Subject<'a> {
    command: Command<'a>,
    statement: Option<&'a Statement>,
    by: Cause,
    /// What its subcommand says that it does, which counts if no rule knows better.
    readings: Vec<Vec<String>>,
}

impl Rule {
    fn stops(&self, subject: &Subject, effects: &Effects) -> bool {
        let command = &subject.command;
        let has_company =
            || effects.invocations.iter().any(|other| any_matches(&self.with, &Command::of(other)));
        let is_read_as_such = || {
            let mut readings = subject.readings.iter().map(|words| Command::of_reading(words));
            readings.any(|reading| any_matches(&self.command, &reading))
        };
        (any_matches(&self.command, command) || is_read_as_such())
            && !any_matches(&self.unless, command)
            && !command.is_rehearsal()
            && (self.with.is_empty() || has_company())
            && !(self.spares_tests && subject.is_for_tests(effects))
    }

    fn stop(&self, subject: &Subject) -> Stop {
        let quoted = subject
            .statement
            .map_or_else(|| subject.command.to_string(), |statement| statement.shown.clone());
        let quoted = hookwright_secrets::excerpt(
            &text::one_line(&quoted).replace(UNKNOWN, "…"),
            QUOTE_LIMIT,
        );
        let fact = format!("`{quoted}`: {}", self.reason);
        Stop {
            verdict: self.verdict,
            rule: self.id.clone(),
            fact,
            instead: self.instead.clone(),
            by: subject.by,
        }
    }
}

impl Subject<'_> {
    fn is_for_tests(&self, effects: &Effects) -> bool {
        // `DROP DATABASE` says itself which one it means, whatever the client is connected to.
        if let Some(Statement { words, .. }) = self.statement
            && let [verb, kind, rest @ ..] = &words[..]
            && verb.eq_ignore_ascii_case("drop")
            && (kind.eq_ignore_ascii_case("database") || kind.eq_ignore_ascii_case("keyspace"))
        {
            let mut names =
                rest.iter().filter(|word| !matches!(word.to_lowercase().as_str(), "if" | "exists"));
            return names.next().is_some_and(|name| stores::names_test_database(name));
        }
        let Some(index) = self.by.invocation else { return false };
        if self.statement.is_none() && self.command.deletes_only_scratch() {
            return true;
        }
        // A script with a name such as `db:reset` shows in what it runs which database it means.
        let mut runs = effects.invocations[index..]
            .iter()
            .filter(|later| chain(effects, later.cause).any(|(at, _)| at == index));
        runs.any(stores::is_for_tests)
            || chain(effects, self.by).any(|(_, wrapper)| stores::loads_test_settings(wrapper))
    }
}

fn any_matches(patterns: &[CommandPattern], command: &Command) -> bool {
    patterns.iter().any(|pattern| pattern.matches(command))
}

/// For each invocation and statement, the strictest rule that it breaks.
pub fn judge(effects: &Effects, settings: &Settings) -> Vec<Stop> {
    let mut stops: Vec<Stop> = Vec::new();
    for subject in subjects(effects) {
        let mut builtin = builtin::matching(&subject.command);
        for words in &subject.readings {
            builtin.extend(builtin::matching(&Command::of_reading(words)));
        }
        let broken = builtin.iter().chain(&settings.rule).filter(|rule| {
            rule.stops(&subject, effects)
                && !has_exception(settings, &subject.command, &rule.id)
                && !is_excepted(settings, effects, subject.by, &rule.id)
        });
        stops.extend(broken.rev().max_by_key(|rule| rule.verdict).map(|rule| rule.stop(&subject)));
    }
    stops
}

fn subjects(effects: &Effects) -> Vec<Subject<'_>> {
    let mut subjects = Vec::new();
    for invocation in &effects.invocations {
        let typed = Command::of(invocation);
        let commands = typed.script().into_iter().chain([typed]);
        subjects.extend(commands.map(|command| Subject {
            readings: readings(invocation, &command),
            command,
            statement: None,
            by: invocation.cause,
        }));
    }
    for statement in &effects.statements {
        let client = statement.by.invocation.map(|index| Command::of(&effects.invocations[index]));
        if !client.is_some_and(|client| client.is_rehearsal()) {
            let command =
                Command { program: statement.language.into(), args: &statement.words, cwd: None };
            let (by, readings) = (statement.by, Vec::new());
            subjects.push(Subject { command, statement: Some(statement), by, readings });
        }
    }
    subjects
}

fn readings(invocation: &Invocation, command: &Command) -> Vec<Vec<String>> {
    let readings =
        if invocation.is_opaque { subcommand::readings(command.args) } else { Vec::new() };
    let is_settled = || {
        command.deletes_only_scratch()
            || stores::is_for_tests(invocation)
            || !builtin::matching(command).is_empty()
    };
    if readings.is_empty() || is_settled() { Vec::new() } else { readings }
}

/// The invocation that causes something, and then each that wraps it, with their indexes.
fn chain(effects: &Effects, cause: Cause) -> impl Iterator<Item = (usize, &Invocation)> {
    let indexes =
        std::iter::successors(cause.invocation, |index| effects.invocations[*index].wrapper);
    indexes.map(|index| (index, &effects.invocations[index]))
}

/// Whether the config lets an invocation, or one that wraps it, past the rule `id`.
pub fn is_excepted(settings: &Settings, effects: &Effects, cause: Cause, id: &str) -> bool {
    has_exception(settings, &Command::of(&Invocation::default()), id)
        || chain(effects, cause).map(|(_, invocation)| Command::of(invocation)).any(|command| {
            settings.allow.iter().any(|allowed| command.is_spelled(allowed))
                || has_exception(settings, &command, id)
        })
}

fn has_exception(settings: &Settings, command: &Command, id: &str) -> bool {
    let family = id.split('.').next();
    settings.exception.iter().any(|Exception { rule, command: patterns }| {
        rule.iter().any(|named| named == id || Some(named.as_str()) == family)
            && (patterns.is_empty() || any_matches(patterns, command))
    })
}

/// A sentence for each example of the rule that it judges wrongly.
pub fn wrong_examples(rule: &Rule) -> Vec<String> {
    let mut faults = Vec::new();
    for (examples, must_stop, fault) in
        [(&rule.stops, true, "does not stop"), (&rule.passes, false, "stops")]
    {
        for example in examples {
            let effects = example_effects(example);
            if subjects(&effects).iter().any(|subject| rule.stops(subject, &effects)) != must_stop {
                faults.push(format!("rule {} {fault} its example `{example}`", rule.id));
            }
        }
    }
    faults
}

/// An example runs in the root folder. One that starts with `mcp__` is a tool's name and its input.
fn example_effects(example: &str) -> Effects {
    let (mut effects, setting) = (Effects::default(), Setting::at("/".as_ref()));
    let (name, input) = example.split_once(' ').unwrap_or((example, "{}"));
    match name.strip_prefix("mcp__").and_then(|name| name.split_once("__")) {
        Some((server, tool)) => crate::mcp::evaluate(
            server,
            tool,
            &serde_json::from_str(input).unwrap_or_default(),
            setting,
            &mut effects,
        ),
        None => shell::evaluate(example, setting, &mut effects),
    }
    effects
}
