//! From words as written to the arguments a program gets.

use anyhow::Result;

use super::syntax::tree::{Expansion, List, Part, Word};
use super::syntax::{is_name, is_name_part};
use super::text::{Text, Unknown};
use super::{Dialect, Shell, Status, braces, state};
use crate::wildcards;

/// A stretch of an expanded word.
enum Piece {
    Quoted(Text),
    /// Unquoted as written: it may be a pattern.
    Bare(Text),
    /// An unquoted expansion's value: it is split, and may be a pattern.
    Split(Text),
    /// The end of one item of an array.
    Break,
}

#[derive(Default)]
struct Field {
    text: Text,
    /// The text with every quoted wildcard escaped.
    pattern: Text,
    is_pattern: bool,
    is_quoted: bool,
}

impl Field {
    fn push_quoted(&mut self, text: &Text) {
        self.text.push(text);
        self.pattern.push(&text.with_known(wildcards::escaped));
        self.is_quoted = true;
    }

    fn push_bare(&mut self, text: &Text) {
        self.text.push(text);
        self.pattern.push(&text.with_known(|known| known.replace('\\', "\\\\")));
        self.is_pattern |=
            text.contains(['*', '?', '(']) || (text.contains(']') && self.text.contains('['));
    }

    fn is_word(&self) -> bool {
        self.is_quoted || !self.text.is_empty()
    }
}

impl Shell<'_> {
    /// Expands braces and all else, splits fields and matches file names.
    pub(super) fn expand_words(&mut self, words: &[Word]) -> Result<Vec<Text>> {
        let mut expanded = Vec::with_capacity(words.len());
        for word in words {
            if let Some(alternatives) = braces::alternatives(word) {
                self.spend_steps(alternatives.len() * (4 + word.len() / 8))?;
                expanded.extend(self.nested(|shell| shell.expand_words(&alternatives))?);
                continue;
            }
            for field in fields(self.pieces(word)?) {
                let is_negated = self.dialect == Dialect::Zsh
                    && field.pattern.starts_with('^')
                    && !field.is_quoted;
                let found = if field.is_pattern || is_negated {
                    self.glob(&field.pattern)?
                } else {
                    Vec::new()
                };
                if !found.is_empty() {
                    expanded.extend(found);
                } else if !field.is_quoted && field.text.only() == Some(Unknown::Unset) {
                    expanded.push(Unknown::UnsetWord.into());
                } else {
                    expanded.push(field.text);
                }
            }
        }
        Ok(expanded)
    }

    /// Expands to one string, as the value of an assignment does.
    pub(super) fn expand_text(&mut self, word: &[Part]) -> Result<Text> {
        Ok(Text::join(&self.expand_values(word)?, " "))
    }

    /// The same, but the items of an array stay apart.
    pub(super) fn expand_values(&mut self, word: &[Part]) -> Result<Vec<Text>> {
        let mut values = vec![Text::default()];
        for piece in self.pieces(word)? {
            match (piece, values.last_mut()) {
                (Piece::Quoted(text) | Piece::Bare(text) | Piece::Split(text), Some(value)) => {
                    value.push(&text);
                }
                _ => values.push(Text::default()),
            }
        }
        Ok(values)
    }

    pub(super) fn expand_pattern(&mut self, word: &[Part]) -> Result<Text> {
        let mut field = Field::default();
        for piece in self.pieces(word)? {
            match piece {
                Piece::Quoted(text) => field.push_quoted(&text),
                Piece::Bare(text) | Piece::Split(text) => field.push_bare(&text),
                Piece::Break => field.push_bare(&" ".into()),
            }
        }
        Ok(field.pattern)
    }

    fn pieces(&mut self, word: &[Part]) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for part in word {
            match (part, pieces.last_mut()) {
                (Part::Bare(text), Some(Piece::Bare(earlier))) => earlier.push(text),
                (Part::Bare(text), _) => pieces.push(Piece::Bare(text.clone())),
                (Part::Quoted(text), _) => pieces.push(Piece::Quoted(text.clone())),
                (Part::Expansion { expansion, is_quoted }, _) => {
                    let values = self.nested(|shell| shell.values(expansion, *is_quoted))?;
                    self.spend_words(&values)?;
                    // Zsh neither splits a variable's value nor takes it for a pattern, unless it is told to.
                    let is_whole = self.dialect == Dialect::Zsh
                        && matches!(&**expansion, Expansion::Parameter(parameter) if !parameter.flags.contains('~'));
                    for (index, value) in values.into_iter().enumerate() {
                        if index > 0 {
                            pieces.push(Piece::Break);
                        }
                        let is_kept = *is_quoted || (is_whole && !value.may_be_empty());
                        pieces.push(if is_kept {
                            Piece::Quoted(value)
                        } else {
                            Piece::Split(value)
                        });
                    }
                }
            }
        }
        self.expand_tilde(&mut pieces);
        Ok(pieces)
    }

    fn values(&mut self, expansion: &Expansion, is_quoted: bool) -> Result<Vec<Text>> {
        let value = match expansion {
            Expansion::Parameter(parameter) => return self.parameter(parameter, is_quoted),
            Expansion::Arithmetic(expression) => self.arithmetic(expression)?,
            Expansion::Output(body) => {
                let printed = self.substitute(body)?;
                let text = match self.choices.pick(printed.len()) {
                    Some(index) => printed[index].clone(),
                    None => state::all_lines(&printed),
                };
                text.part(text.trim_end_matches('\n'))
            }
            Expansion::Process(body) => {
                let printed = self.substitute(body)?;
                self.pipe_file(state::all_lines(&printed))
            }
        };
        Ok(vec![value])
    }

    /// Each text that the code in `$(…)` or `<(…)` may print.
    fn substitute(&mut self, body: &List) -> Result<Vec<Text>> {
        let first_read = self.effects.reads.len();
        let (printed, status) = self.capture(|shell| {
            if shell.state.scope.options.exits_on_error && shell.dialect == Dialect::Bash {
                shell.scope_mut().options.exits_on_error = false;
            }
            shell.list(body, None)
        })?;
        self.last_substitution = status;
        self.mark_copied(first_read);
        Ok(if printed.is_empty() { vec![Text::unknown()] } else { printed })
    }

    /// Only a plain number is worked out. Whatever the expression assigns to becomes unknown.
    pub(super) fn arithmetic(&mut self, expression: &[Part]) -> Result<Text> {
        let text = self.expand_text(expression)?;
        self.forget_assigned(&text);
        Ok(if text.trim().parse::<i64>().is_ok() { text.trim().into() } else { Text::unknown() })
    }

    pub(super) fn forget_assigned(&mut self, expression: &str) {
        let operators = ["==", "!=", "<=", ">="]
            .iter()
            .fold(expression.to_owned(), |text, it| text.replace(it, " "));
        if operators.contains('=') || operators.contains("++") || operators.contains("--") {
            for name in
                expression.split(|character| !is_name_part(character)).filter(|name| is_name(name))
            {
                self.set(name, Text::unknown());
            }
        }
    }

    /// Scripts count their arguments with `(($#))` and `(($# > 0))`.
    pub(super) fn arithmetic_test(&mut self, expression: &[Part]) -> Result<Status> {
        let text = self.expand_text(expression)?;
        self.forget_assigned(&text);
        let words: Vec<&str> = text.split_whitespace().collect();
        Ok(match words[..] {
            [number] => super::condition::compare_numbers(number, "!=", "0"),
            [left, operator, right] => super::condition::compare_numbers(left, operator, right),
            _ => Status::Unsure,
        })
    }

    fn expand_tilde(&mut self, pieces: &mut Vec<Piece>) {
        let Some(Piece::Bare(text)) = pieces.first_mut() else { return };
        let assigned = text.split_once('=').filter(|(name, _)| is_name(name));
        let start = assigned.map_or(0, |(name, _)| name.len() + 1);
        let Some(rest) = text[start..].strip_prefix('~') else { return };
        let (user, below) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let home = self.pick_variable("HOME").first().cloned().unwrap_or_default();
        let folder = match user {
            "" => home,
            "+" => self.text("PWD"),
            "-" => self.text("OLDPWD"),
            "root" => "/root".into(),
            _ if home.file_name() == *user => home,
            _ if is_name(user) => format!("/home/{user}").into(),
            _ => return,
        };
        let below = Piece::Bare(text.part(below));
        *text = text.slice(0..start);
        pieces.splice(1..1, [Piece::Quoted(folder), below]);
    }
}

/// Whether a word is nothing but `$(…)`.
pub fn is_output(word: &[Part]) -> bool {
    matches!(word, [Part::Expansion { expansion, .. }] if matches!(**expansion, Expansion::Output(_)))
}

fn fields(pieces: Vec<Piece>) -> Vec<Field> {
    let (mut fields, mut field) = (Vec::new(), Field::default());
    for piece in pieces {
        match piece {
            Piece::Quoted(text) => field.push_quoted(&text),
            Piece::Bare(text) => field.push_bare(&text),
            Piece::Break => fields.push(std::mem::take(&mut field)),
            Piece::Split(text) if text.only() == Some(Unknown::OneName) => {
                field.push_bare(&Text::unknown());
            }
            Piece::Split(text) => {
                for (index, part) in text.split([' ', '\t', '\n']).enumerate() {
                    if index > 0 && field.is_word() {
                        fields.push(std::mem::take(&mut field));
                    }
                    field.push_bare(&text.part(part));
                }
            }
        }
    }
    fields.push(field);
    fields.retain(Field::is_word);
    fields
}
