//! `test`, `[` and `[[`.

use anyhow::Result;

use super::disk::Entry;
use super::syntax::tree::{Word, bare};
use super::text::{Text, Unknown};
use super::{Shell, Status};
use crate::wildcards;

/// Brackets within brackets, past which a test may go either way.
const NESTING_LIMIT: usize = 8;

impl Shell<'_> {
    pub(super) fn test(&mut self, args: &[Text]) -> Status {
        let mut words = args.strip_suffix(&["]".into()]).unwrap_or(args).to_vec();
        for at in 1..words.len() {
            if words[at - 1].is_in(&["=", "==", "!="]) {
                words[at] = words[at].with_known(wildcards::escaped);
            }
        }
        self.decide(&words)
    }

    pub(super) fn bracket_test(&mut self, words: &[Word]) -> Result<Status> {
        self.expanded_unset.clear();
        let (mut expanded, mut is_pattern) = (Vec::new(), false);
        for word in words {
            expanded.push(if is_pattern {
                self.expand_pattern(word)?
            } else {
                self.expand_text(word)?
            });
            is_pattern = matches!(bare(word), Some("=" | "==" | "!="));
        }
        Ok(self.decide(&expanded))
    }

    fn decide(&mut self, words: &[Text]) -> Status {
        let status = self.condition(words, 0);
        // A command that tests a variable has thought of its being empty.
        for name in std::mem::take(&mut self.expanded_unset) {
            self.set(&name, Unknown::Harmless.into());
        }
        status
    }

    fn condition(&self, words: &[Text], depth: usize) -> Status {
        let mut any = Status::Failure;
        for choice in split_outside_brackets(words, &["||", "-o"]) {
            let terms = split_outside_brackets(choice, &["&&", "-a"]);
            let all =
                terms.into_iter().map(|term| self.term(term, depth)).fold(Status::Success, both);
            any = both(any.negated(), all.negated()).negated();
        }
        any
    }

    fn term(&self, words: &[Text], depth: usize) -> Status {
        match words {
            _ if depth > NESTING_LIMIT => Status::Unsure,
            [] => Status::Failure,
            [text] => self.unary("-n", text),
            [not, rest @ ..] if not == "!" => self.term(rest, depth + 1).negated(),
            [open, inner @ .., close] if open == "(" && close == ")" => {
                self.condition(inner, depth + 1)
            }
            [operator, operand] => self.unary(operator, operand),
            [left, operator, right] => compare(left, operator, right),
            _ => Status::Unsure,
        }
    }

    /// A missing file decides nothing, since an earlier program may have made it.
    fn unary(&self, operator: &str, operand: &Text) -> Status {
        match operator {
            _ if !operand.is_known() => Status::Unsure,
            "-n" => Status::of(!operand.is_empty()),
            "-z" => Status::of(operand.is_empty()),
            "-e" | "-f" | "-d" if operand.is_empty() => Status::Failure,
            "-e" | "-f" | "-d" => match self.entry(&self.path(operand)) {
                Entry::File => Status::of(operator != "-d"),
                Entry::Folder => Status::of(operator != "-f"),
                Entry::Missing => Status::Unsure,
            },
            _ => Status::Unsure,
        }
    }
}

fn split_outside_brackets<'a>(words: &'a [Text], operators: &[&str]) -> Vec<&'a [Text]> {
    // In `[ -a file ]` and `[ "$1" = -o ]` these words are no operators.
    if words.len() <= 2 || (words.len() == 3 && words[1].is_in(&["=", "==", "!="])) {
        return vec![words];
    }
    let mut depth = 0;
    let pieces = words.split(|word| {
        depth += i32::from(word == "(") - i32::from(word == ")");
        depth == 0 && word.is_in(operators)
    });
    pieces.collect()
}

fn compare(text: &Text, operator: &str, pattern: &Text) -> Status {
    match operator {
        _ if !text.is_known() || !pattern.is_known() => Status::Unsure,
        "=" | "==" => Status::of(wildcards::matches(pattern, text)),
        "!=" => Status::of(!wildcards::matches(pattern, text)),
        _ if operator.starts_with('-') => compare_numbers(text, operator, pattern),
        _ => Status::Unsure,
    }
}

pub fn compare_numbers(left: &str, operator: &str, right: &str) -> Status {
    let (Ok(left), Ok(right)) = (left.parse::<i64>(), right.parse::<i64>()) else {
        return Status::Unsure;
    };
    Status::of(match operator {
        "-eq" | "==" => left == right,
        "-ne" | "!=" => left != right,
        "-lt" | "<" => left < right,
        "-le" | "<=" => left <= right,
        "-gt" | ">" => left > right,
        "-ge" | ">=" => left >= right,
        _ => return Status::Unsure,
    })
}

fn both(left: Status, right: Status) -> Status {
    match (left, right) {
        (Status::Failure, _) | (_, Status::Failure) => Status::Failure,
        (Status::Success, Status::Success) => Status::Success,
        _ => Status::Unsure,
    }
}
