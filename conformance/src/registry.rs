//! Every check, listed once, and its page.

use crate::finding::{Check, Form};
use crate::names::nearest;
use crate::{checks, lint};

/// Every check, in order of id.
pub fn all() -> Vec<&'static Check> {
    let mut checks = [lint::CHECKS, checks::CHECKS].concat();
    checks.sort_by_key(|check| check.id);
    checks
}

pub fn find(id: &str) -> Option<&'static Check> {
    all().into_iter().find(|check| check.id == id)
}

pub(crate) fn no_such_check(id: &str) -> String {
    let meant = nearest(id, all().into_iter().map(|check| check.id));
    let advice = meant.map(|meant| format!(" The nearest is {meant}.")).unwrap_or_default();
    format!("`{id}` is not a check.{advice} `explain` alone lists them all")
}

/// The check's `explain` page, in Markdown.
pub fn page(check: &Check) -> String {
    let Check { id, level, summary, why, example } = check;
    let agent = example.host.title();
    let (subject, language) = match example.form {
        Form::Config => (format!("This config for {agent}"), "json"),
        Form::Policy => (format!("This policy file for {agent}"), "json"),
        Form::Oldest { version } => {
            (format!("With `--oldest {}={version}`, this config", example.host), "json")
        }
        Form::Manifest => (format!("This plugin manifest for {agent}"), "json"),
        Form::Place => (format!("In a plugin for {agent}, a hooks file at this path"), "text"),
        Form::Script { event } => (format!("This {event} hook for {agent}"), "sh"),
        Form::Cased { .. } => {
            ("With a case that expects a block of `rm -rf /`, this hook".into(), "sh")
        }
        Form::Matcher { .. } => {
            ("With a case that expects a block of a Bash call, this matcher".into(), "text")
        }
        Form::Baseline { .. } => ("For a correct hook, this baseline".into(), "text"),
    };
    let [failing, passing] = [example.failing, example.passing]
        .map(|text| format!("```{language}\n{}\n```", text.trim()));
    format!(
        "## {id}\n\n**{level}.** {summary}.\n\n{}\n\n{subject} fails:\n\n{failing}\n\nThis passes:\n\n{passing}\n",
        why.trim()
    )
}
