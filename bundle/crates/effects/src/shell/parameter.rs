//! `${name}` with its flags, subscripts and operators.

use anyhow::Result;
use hookwright_base::files;

use super::syntax::tree::Parameter;
use super::text::{Text, Unknown};
use super::{Dialect, Shell};
use crate::wildcards;

/// Trimming by a pattern tries every length, so a longer value gives an unknown result.
const TRIM_LIMIT: usize = 1024;

impl Shell<'_> {
    /// Several values come out as several words, even in quotes.
    pub(super) fn parameter(
        &mut self,
        parameter: &Parameter,
        is_quoted: bool,
    ) -> Result<Vec<Text>> {
        let Parameter { flags, name, .. } = parameter;
        let subscript =
            parameter.subscript.as_ref().map(|word| self.expand_text(word)).transpose()?;
        let all = match (parameter.inner.is_empty(), name.parse::<usize>()) {
            (false, _) => self.expand_values(&parameter.inner)?,
            (_, Ok(position @ 1..)) => self.argument(position),
            _ if name == "#" => vec![count(&self.pick_variable("@"))],
            _ => self.pick_variable(if name == "*" { "@" } else { name }).to_vec(),
        };
        let is_array = matches!(name.as_str(), "@" | "*")
            || !parameter.inner.is_empty()
            || subscript
                .as_ref()
                .map_or(self.dialect == Dialect::Zsh, |index| index.is_in(&["@", "*"]));
        let values = if is_array { all } else { self.item(all, subscript.as_ref()) };
        if flags.contains(['#', '!', '+', 'P', 'k']) {
            return Ok(vec![if flags == "#" && subscript.is_some() && is_array {
                count(&values)
            } else {
                Text::unknown()
            }]);
        }
        let mut values = self.operated(parameter, values)?;
        if flags.contains(['f', '0']) && !flags.contains(':') {
            return Ok(values.iter().flat_map(Text::items).collect());
        }
        if flags.contains(['=', 's', 'z']) {
            let separator = separator(flags).unwrap_or(" ");
            let pieces = values
                .iter()
                .flat_map(|value| value.split(separator).map(|piece| value.part(piece)));
            return Ok(pieces.collect());
        }
        let stays_apart =
            name == "@" || flags.contains('@') || subscript.is_some_and(|index| index == *"@");
        if is_quoted && !stays_apart {
            values = vec![Text::join(&values, " ")];
        }
        Ok(values)
    }

    fn argument(&mut self, position: usize) -> Vec<Text> {
        let args = self.pick_variable("@");
        match args.get(position - 1) {
            Some(arg) => vec![arg.clone()],
            None if args.iter().any(may_be_many) => vec![Text::unknown()],
            None if self.state.scope.variables.contains_key("@") => Vec::new(),
            None => vec![Unknown::Unset.into()],
        }
    }

    fn item(&self, mut all: Vec<Text>, subscript: Option<&Text>) -> Vec<Text> {
        let Some(subscript) = subscript else {
            all.truncate(1);
            return all;
        };
        let first = usize::from(self.dialect == Dialect::Zsh);
        let index = match subscript.as_str() {
            "-1" => all.len().checked_sub(1),
            number => number.parse::<usize>().ok().and_then(|number| number.checked_sub(first)),
        };
        match index {
            Some(0) => all.first().cloned().into_iter().collect(),
            Some(index) if !all.iter().any(may_be_many) => {
                all.get(index).cloned().into_iter().collect()
            }
            // It may be any of a list of files.
            _ if all.len() == 1 && all[0].lists_files() => all,
            _ => vec![Text::unknown()],
        }
    }

    fn operated(&mut self, parameter: &Parameter, values: Vec<Text>) -> Result<Vec<Text>> {
        let Parameter { name, operator, operand, .. } = parameter;
        let is_unseen = matches!(&values[..], [only] if only.only().is_some_and(Unknown::is_unset));
        let is_empty = values.iter().all(|value| value.is_empty());
        let is_missing = is_unseen || values.is_empty() || (is_empty && operator.starts_with(':'));
        let value = match *operator {
            "-" | ":-" if is_missing => return self.expand_values(operand),
            "=" | ":=" if is_missing => {
                let default = self.expand_text(operand)?;
                self.set(name, default.clone());
                default
            }
            "?" | ":?" if is_missing => {
                self.set(name, Unknown::Harmless.into());
                Unknown::Harmless.into()
            }
            "+" | ":+" if is_missing => return Ok(Vec::new()),
            "+" | ":+" => return self.expand_values(operand),
            "" if is_missing
                && self.state.scope.options.exits_on_unset
                && parameter.subscript.is_none()
                && !matches!(name.as_str(), "@" | "*") =>
            {
                Unknown::Harmless.into()
            }
            _ if is_unseen => {
                self.expanded_unset.push(name.clone());
                Unknown::Unset.into()
            }
            "" | "-" | ":-" | "=" | ":=" | "?" | ":?" => return Ok(values),
            _ => return self.edit_all(parameter, &values),
        };
        Ok(vec![value])
    }

    fn edit_all(&mut self, parameter: &Parameter, values: &[Text]) -> Result<Vec<Text>> {
        let operand = self.expand_pattern(&parameter.operand)?;
        let replacement = self.expand_text(&parameter.replacement)?;
        if let ("@", ":", Ok(first @ 1..)) =
            (parameter.name.as_str(), parameter.operator, operand.parse::<usize>())
        {
            return Ok(values.iter().skip(first - 1).cloned().collect());
        }
        let edit = |value: &Text| match parameter.operator {
            ":" => self.modified(value, &operand),
            operator => edited(value, operator, &operand, &replacement),
        };
        Ok(values.iter().map(|value| edit(value).unwrap_or_else(Text::unknown)).collect())
    }

    /// Zsh's modifiers, such as the `h` of `$file:h`.
    fn modified(&self, value: &Text, modifiers: &str) -> Option<Text> {
        if !value.is_known() {
            return None;
        }
        let mut value = value.to_string();
        for modifier in modifiers.split(':') {
            let path = value.trim_end_matches('/');
            let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
            let ending = name.rsplit_once('.').map(|(_, ending)| ending);
            value = match modifier {
                "h" if folder.is_empty() => "/".into(),
                "h" => folder.into(),
                "t" => name.into(),
                "r" => path[..path.len() - ending.map_or(0, |ending| ending.len() + 1)].into(),
                "e" => ending.unwrap_or_default().into(),
                "a" | "A" | "P" => files::resolve(&self.path(&path.into())).to_str()?.into(),
                "l" => value.to_lowercase(),
                "u" => value.to_uppercase(),
                _ => return None,
            };
        }
        Some(value.into())
    }
}

/// The `,` of zsh's flag `s:,:`, in which any character may stand for the colons.
fn separator(flags: &str) -> Option<&str> {
    let (_, quoted) = flags.split_once('s')?;
    quoted.split(quoted.chars().next()?).nth(1).filter(|separator| !separator.is_empty())
}

fn may_be_many(value: &Text) -> bool {
    value.only().is_some_and(|unknown| !matches!(unknown, Unknown::OneName | Unknown::Unset))
}

fn count(values: &[Text]) -> Text {
    if values.iter().any(may_be_many) { Text::unknown() } else { values.len().to_string().into() }
}

fn edited(value: &Text, operator: &str, operand: &Text, replacement: &Text) -> Option<Text> {
    if operator == "%" && operand == "/" {
        return Some(value.part(value.strip_suffix('/').unwrap_or(value)));
    }
    if value.len().max(replacement.len()) > TRIM_LIMIT || !value.is_known() || !operand.is_known() {
        return None;
    }
    let cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let mut without_head = cuts.clone().filter(|(head, _)| wildcards::matches(operand, head));
    let mut without_tail = cuts.filter(|(_, tail)| wildcards::matches(operand, tail));
    let whole = (value.as_str(), value.as_str());
    Some(match operator {
        "#" => without_head.next().unwrap_or(whole).1.into(),
        "##" => without_head.next_back().unwrap_or(whole).1.into(),
        "%" => without_tail.next_back().unwrap_or(whole).0.into(),
        "%%" => without_tail.next().unwrap_or(whole).0.into(),
        "/#" => {
            without_head.next_back().map_or(value.clone(), |(_, rest)| replacement.clone() + rest)
        }
        "/%" => {
            without_tail.next().map_or(value.clone(), |(rest, _)| Text::from(rest) + replacement)
        }
        "/" | "//" => {
            let from = wildcards::literal(operand).filter(|from| !from.is_empty())?;
            match value.split_once(&from) {
                Some((before, after)) if operator == "/" => {
                    Text::from(before) + replacement + after
                }
                _ => value.replaced(&from, replacement),
            }
        }
        "^^" => value.to_uppercase().into(),
        ",," => value.to_lowercase().into(),
        _ => return None,
    })
}
