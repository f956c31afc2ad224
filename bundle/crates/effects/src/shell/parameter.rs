//! Variables: setting them, and `${name}` with its operators.

use std::sync::Arc;

use anyhow::Result;
use hookwright_base::places;
use rable::{Node, NodeKind};

use super::{HARMLESS, ONE_NAME, Shell, UNSEEN, among, glob, is_known, parse};
use crate::UNKNOWN;

/// Trimming by a pattern tries every length, so a longer value gives an unknown result.
const TRIM_LIMIT: usize = 1024;

impl Shell<'_> {
    pub(super) fn set(&mut self, name: &str, value: String) {
        self.set_all(name, [value].into());
    }

    pub(super) fn set_all(&mut self, name: &str, values: Arc<[String]>) {
        Arc::make_mut(&mut self.scope.variables).insert(name.to_owned(), values);
    }

    pub(super) fn text(&self, name: &str) -> String {
        self.variable(name).first().cloned().unwrap_or_default()
    }

    pub(super) fn variable(&self, name: &str) -> Arc<[String]> {
        if let Some(values) = self.scope.variables.get(name) {
            return Arc::clone(values);
        }
        let value = match name {
            "@" => return [].into(),
            "PWD" => Some(self.scope.cwd.display().to_string()),
            "$" | "!" | "RANDOM" | "PPID" | "BASHPID" => Some(HARMLESS.into()),
            "?" | "#" | "SECONDS" => Some(UNKNOWN.into()),
            "0" | "BASH_SOURCE" => Some("bash".into()),
            "HOME" if !self.is_local() => Some("/home/user".into()),
            "HOME" => places::home().map(|home| home.display().to_string()),
            // Only paths and the user's name are taken, since other values may be secrets.
            _ if self.is_local() && !name.is_empty() => std::env::var(name)
                .ok()
                .filter(|value| value.starts_with('/') || among(name, "USER LOGNAME")),
            _ => None,
        };
        [value.unwrap_or_else(|| UNSEEN.into())].into()
    }

    /// Carries out `export a=1 b` and its like, whose assignments are not split into words.
    pub(super) fn declares(&mut self, words: &[Node]) -> Result<bool> {
        let declarations = "export local declare typeset readonly";
        let Some((_, rest)) =
            words.split_first().filter(|(first, _)| among(source(first), declarations))
        else {
            return Ok(false);
        };
        rest.iter().try_for_each(|word| self.assign(word))?;
        Ok(true)
    }

    pub(super) fn assign(&mut self, word: &Node) -> Result<()> {
        let array = source(word)
            .split_once('=')
            .and_then(|(name, value)| Some((name, value.strip_prefix('(')?.strip_suffix(')')?)));
        let (target, mut values) = match array {
            Some((name, items)) => {
                let items = items.lines().filter(|line| !line.trim_start().starts_with('#'));
                let items = parse::words(&items.collect::<Vec<_>>().join(" "))?;
                (name.to_owned(), self.expand_all(&items)?)
            }
            None => match self.expand_text(word)?.split_once('=') {
                Some((name, value))
                    if value.parse() == Ok(UNKNOWN) && source(word).contains("$(") =>
                {
                    (name.to_owned(), vec![ONE_NAME.into()])
                }
                Some((name, value)) => (name.to_owned(), vec![value.to_owned()]),
                None => return Ok(()),
            },
        };
        let name = target.split(['+', '[']).next().unwrap_or_default();
        if let Some(earlier) = self.scope.variables.get(name).filter(|_| name != target) {
            values = [earlier, &values[..]].concat();
            if array.is_none() && !target.contains('[') {
                values = vec![values.concat()];
            }
            self.spend_text(values.iter().map(|value| value.len() + 32).sum())?;
        }
        self.set_all(name, values.into());
        Ok(())
    }

    pub(super) fn parameter(
        &mut self,
        name: &str,
        operator: Option<&str>,
        operand: &str,
    ) -> Result<Vec<String>> {
        let values = self.subscripted(name);
        let is_unseen = matches!(&values[..], [only] if only.parse() == Ok(UNSEEN));
        let is_empty = values.iter().all(String::is_empty);
        let is_missing = is_unseen || (is_empty && operator.is_some_and(|it| it.starts_with(':')));
        let value = match operator {
            Some("-" | ":-" | "=" | ":=") if is_missing => {
                let default = self.expand_source(operand, false)?;
                if operator.is_some_and(|operator| operator.ends_with('=')) {
                    self.set(name, default.clone());
                }
                default
            }
            Some("?" | ":?") if is_missing => {
                self.set(name, HARMLESS.into());
                HARMLESS.into()
            }
            None if is_unseen && self.scope.exits_on_unset => HARMLESS.into(),
            Some("+" | ":+") if is_missing => String::new(),
            Some("+" | ":+") => self.expand_source(operand, false)?,
            _ if is_unseen => {
                self.unseen.push(name.to_owned());
                UNSEEN.into()
            }
            None | Some("-" | ":-" | "=" | ":=" | "?" | ":?") => return Ok(values),
            Some(operator) => {
                let operand = self.expand_source(operand, true)?;
                let edit = |value: &String| edited(value, operator, &operand);
                return Ok(values
                    .iter()
                    .map(|value| edit(value).unwrap_or_else(|| UNKNOWN.into()))
                    .collect());
            }
        };
        Ok(vec![value])
    }

    fn subscripted(&self, name: &str) -> Vec<String> {
        let item = |name, index: usize| self.variable(name).get(index).cloned();
        let value = match (name.split_once('['), name.parse::<usize>()) {
            (Some((name, "@]" | "*]")), _) => return self.variable(name).to_vec(),
            _ if name == "@" => return self.variable("@").to_vec(),
            _ if name == "*" => Some(self.variable("@").join(" ")),
            (Some((name, index)), _) => match index.trim_end_matches(']').parse() {
                Ok(index) => item(name, index),
                Err(_) => Some(UNKNOWN.into()),
            },
            (_, Ok(position @ 1..)) => item("@", position - 1),
            _ => item(name, 0),
        };
        vec![value.unwrap_or_else(|| UNSEEN.into())]
    }
}

fn source(word: &Node) -> &str {
    if let NodeKind::Word { value, .. } = &word.kind { value } else { "" }
}

fn edited(value: &str, operator: &str, operand: &str) -> Option<String> {
    if operator == "%" && operand == "/" {
        return Some(value.strip_suffix('/').unwrap_or(value).to_owned());
    }
    (value.len() <= TRIM_LIMIT && is_known(value) && is_known(operand)).then_some(())?;
    let cuts =
        || (0..=value.len()).filter(|at| value.is_char_boundary(*at)).map(|at| value.split_at(at));
    let mut heads =
        cuts().filter(|(head, _)| glob::matches_text(operand, head)).map(|(_, rest)| rest);
    let mut tails =
        cuts().filter(|(_, tail)| glob::matches_text(operand, tail)).map(|(rest, _)| rest);
    let (from, to) = operand.split_once('/').unwrap_or((operand, ""));
    let is_plain = !from.is_empty() && to.len() <= TRIM_LIMIT && glob::escaped(operand) == operand;
    Some(match operator {
        "#" => heads.next().unwrap_or(value).to_owned(),
        "##" => heads.next_back().unwrap_or(value).to_owned(),
        "%" => tails.next_back().unwrap_or(value).to_owned(),
        "%%" => tails.next().unwrap_or(value).to_owned(),
        "/" if is_plain => value.replacen(from, to, 1),
        "//" if is_plain => value.replace(from, to),
        "^^" => value.to_uppercase(),
        ",," => value.to_lowercase(),
        _ => return None,
    })
}
