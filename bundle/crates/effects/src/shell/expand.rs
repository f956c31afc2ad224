//! From words as written to the arguments a program gets.

use anyhow::{Context, Result};
use rable::{Node, NodeKind};

use super::{ONE_NAME, Shell, Status, UNSEEN, braces, glob, parse};
use crate::UNKNOWN;

/// A stretch of an expanded word.
pub(super) enum Piece {
    Quoted(String),
    /// Unquoted as written: it may be a pattern.
    Bare(String),
    /// An unquoted expansion's value: it is split, and may be a pattern.
    Value(String),
    /// The gap between two items of an array.
    Gap,
}

impl Piece {
    fn text(&self) -> &str {
        match self {
            Self::Quoted(text) | Self::Bare(text) | Self::Value(text) => text,
            Self::Gap => " ",
        }
    }
}

#[derive(Default)]
struct Field {
    text: String,
    /// The text with every quoted wildcard escaped.
    pattern: String,
    is_pattern: bool,
    quoted: bool,
}

impl Field {
    fn push(&mut self, text: &str, quoted: bool) {
        self.text.push_str(text);
        self.quoted |= quoted;
        if quoted {
            self.pattern.push_str(&glob::escaped(text));
        } else {
            self.pattern.push_str(&text.replace('\\', "\\\\"));
            self.is_pattern |= text.contains(['*', '?', '[', '(']);
        }
    }
}

impl Shell<'_> {
    /// Expands braces and all else, splits fields and matches file names.
    pub(super) fn expand_all(&mut self, words: &[Node]) -> Result<Vec<String>> {
        let mut expanded = Vec::with_capacity(words.len());
        for word in words {
            let Some(alternatives) = braces::alternatives(word) else {
                for field in fields(self.pieces(word)?) {
                    let found =
                        if field.is_pattern { self.glob(&field.pattern)? } else { Vec::new() };
                    if found.is_empty() {
                        expanded.push(field.text);
                    } else {
                        expanded.extend(found);
                    }
                }
                continue;
            };
            for alternative in alternatives {
                self.spend_steps(4)?;
                self.spend_text(alternative.len() * 16)?;
                expanded.extend(self.nested(|it| it.expand_all(&parse::words(&alternative)?))?);
            }
        }
        Ok(expanded)
    }

    /// Expands to one string, as the value of an assignment does.
    pub(super) fn expand_text(&mut self, word: &Node) -> Result<String> {
        Ok(self.pieces(word)?.iter().map(Piece::text).collect())
    }

    pub(super) fn expand_pattern(&mut self, word: &Node) -> Result<String> {
        let mut field = Field::default();
        for piece in self.pieces(word)? {
            field.push(piece.text(), matches!(piece, Piece::Quoted(_)));
        }
        Ok(field.pattern)
    }

    /// Expands text that the parser has left whole, such as the default in `${name:-default}`.
    pub(super) fn expand_source(&mut self, source: &str, as_pattern: bool) -> Result<String> {
        if !source.contains(['$', '`', '\'', '"', '\\', '~']) {
            return Ok(source.to_owned());
        }
        let Ok(words) = parse::words(source) else {
            return self.expand_document(source);
        };
        let expand = if as_pattern { Self::expand_pattern } else { Self::expand_text };
        let texts = words.iter().map(|word| self.nested(|shell| expand(shell, word)));
        Ok(texts.collect::<Result<Vec<_>>>()?.join(" "))
    }

    /// Expands the body of an unquoted heredoc, by handing it to the parser in double quotes.
    pub(super) fn expand_document(&mut self, body: &str) -> Result<String> {
        let (mut expanded, mut pending) = (String::new(), DoubleQuoted::default());
        let mut lines = body.split_inclusive('\n').peekable();
        while let Some(line) = lines.next() {
            if pending.source.is_empty() && !line.contains(['$', '`', '\\']) {
                expanded.push_str(line);
            } else if pending.push(line) || lines.peek().is_none() {
                let source = std::mem::take(&mut pending).source;
                let words = parse::words(&format!("\"{source}\""))
                    .context("a heredoc has a substitution in it")?;
                for word in words {
                    expanded.push_str(&self.expand_text(&word)?);
                }
            }
        }
        Ok(expanded)
    }

    fn pieces(&mut self, word: &Node) -> Result<Vec<Piece>> {
        let NodeKind::Word { value, parts, .. } = &word.kind else {
            return Ok(Vec::new());
        };
        let (mut pieces, mut in_quotes) = (Vec::new(), false);
        for part in parts {
            let values = match &part.kind {
                NodeKind::WordLiteral { value } if !is_unparsed_substitution(value) => {
                    unquote(value, &mut in_quotes, &mut pieces);
                    continue;
                }
                NodeKind::BraceExpansion { content } => {
                    unquote(content, &mut in_quotes, &mut pieces);
                    continue;
                }
                NodeKind::AnsiCQuote { decoded: text, .. }
                | NodeKind::LocaleString { inner: text, .. } => {
                    pieces.push(Piece::Quoted(text.clone()));
                    continue;
                }
                _ => self.values(part, value)?,
            };
            self.spend_text(values.iter().map(|value| value.len() + 32).sum())?;
            if in_quotes && values.is_empty() {
                // "$@" with no arguments is no word at all.
                pieces.pop_if(|opening| matches!(opening, Piece::Quoted(text) if text.is_empty()));
            }
            for (index, value) in values.into_iter().enumerate() {
                pieces.extend((index > 0).then_some(Piece::Gap));
                pieces.push(if in_quotes { Piece::Quoted(value) } else { Piece::Value(value) });
            }
        }
        self.expand_tilde(&mut pieces);
        Ok(pieces)
    }

    fn values(&mut self, part: &Node, word: &str) -> Result<Vec<String>> {
        let value = match &part.kind {
            NodeKind::ParamExpansion { param, op, arg } => {
                return self.parameter(param, op.as_deref(), arg.as_deref().unwrap_or_default());
            }
            NodeKind::CommandSubstitution { .. } if let Some(code) = nested_backticks(word) => {
                self.substitute('$', |shell| shell.source(&code, None))?
            }
            NodeKind::CommandSubstitution { command, .. } => {
                self.substitute('$', |shell| shell.walk(command, None))?
            }
            NodeKind::ProcessSubstitution { command, .. } => {
                self.substitute('<', |shell| shell.walk(command, None))?
            }
            NodeKind::WordLiteral { value } => {
                let kind = if value.starts_with('$') { '$' } else { '<' };
                self.substitute(kind, |shell| shell.source(&value[2..value.len() - 1], None))?
            }
            NodeKind::ArithmeticExpansion { .. } => {
                // The tree leaves out any command that the expression runs.
                let inner = word.split_once("$((").and_then(|(_, rest)| rest.rsplit_once("))"));
                self.nested(|shell| shell.expand_document(inner.unwrap_or_default().0))?;
                UNKNOWN.into()
            }
            _ => UNKNOWN.into(),
        };
        Ok(vec![value])
    }

    /// What `$(command)` gives, or `<(command)`: the name of a file with its output.
    fn substitute(
        &mut self,
        kind: char,
        run: impl FnOnce(&mut Self) -> Result<Status>,
    ) -> Result<String> {
        let first_read = self.effects.reads.len();
        let (printed, _) = self.capture(|shell| shell.subshell(run))?;
        self.mark_copied(first_read);
        Ok(if kind == '$' {
            printed.trim_end_matches('\n').into()
        } else {
            self.pipe_file(printed)
        })
    }

    fn expand_tilde(&mut self, pieces: &mut Vec<Piece>) {
        let Some(Piece::Bare(text)) = pieces.first_mut() else { return };
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let assigned = text.split_once('=').filter(|(name, _)| is_name(name));
        let start = assigned.map_or(0, |(name, _)| name.len() + 1);
        let Some(rest) = text[start..].strip_prefix('~') else { return };
        let (user, below) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let home = self.text("HOME");
        let folder = match user {
            "" => home,
            "+" => self.text("PWD"),
            "-" => self.text("OLDPWD"),
            "root" => "/root".into(),
            _ if home.ends_with(&format!("/{user}")) => home,
            _ if is_name(user) => format!("/home/{user}"),
            _ => return,
        };
        let below = Piece::Bare(below.to_owned());
        text.truncate(start);
        pieces.splice(1..1, [Piece::Quoted(folder), below]);
    }
}

/// Heredoc text, escaped to mean the same between double quotes.
#[derive(Default)]
struct DoubleQuoted {
    source: String,
    open_brackets: usize,
    in_backticks: bool,
    /// The open quote within a substitution.
    quote: Option<char>,
}

impl DoubleQuoted {
    /// Whether every substitution so far is closed.
    fn push(&mut self, line: &str) -> bool {
        let mut previous = ' ';
        for character in line.chars() {
            let is_text = self.open_brackets == 0 && !self.in_backticks;
            match character {
                '"' if is_text => {
                    self.source.push_str(if previous == '\\' { "\\\\" } else { "\\" });
                }
                _ if previous == '\\' => {}
                _ if self.quote.is_some() => {
                    self.quote = self.quote.filter(|open| *open != character);
                }
                '"' | '\'' if self.open_brackets > 0 => self.quote = Some(character),
                '`' => self.in_backticks = !self.in_backticks,
                '(' | '{' if previous == '$' || self.open_brackets > 0 => self.open_brackets += 1,
                ')' | '}' => self.open_brackets = self.open_brackets.saturating_sub(1),
                _ => {}
            }
            self.source.push(character);
            previous = if previous == '\\' { ' ' } else { character };
        }
        self.open_brackets == 0 && !self.in_backticks
    }
}

/// The parser leaves a substitution as text from the third level on.
fn is_unparsed_substitution(literal: &str) -> bool {
    ["$(", "<(", ">("].iter().any(|opening| literal.starts_with(opening)) && literal.ends_with(')')
}

/// The code between backticks, if it holds escaped ones, which the parser leaves escaped.
fn nested_backticks(word: &str) -> Option<String> {
    let (before, rest) = word.split_once('`')?;
    let code = rest.rsplit_once('`')?.0;
    let is_nested = code.contains("\\`") && !before.ends_with('\\') && !before.contains("$(");
    is_nested.then(|| code.replace("\\`", "`"))
}

fn unquote(mut source: &str, in_quotes: &mut bool, pieces: &mut Vec<Piece>) {
    loop {
        let special = source.find(|c| c == '"' || c == '\\' || (c == '\'' && !*in_quotes));
        let (plain, rest) = source.split_at(special.unwrap_or(source.len()));
        if !plain.is_empty() {
            pieces.push(if *in_quotes { Piece::Quoted } else { Piece::Bare }(plain.to_owned()));
        }
        let mut after = rest.chars();
        let quoted = match after.next() {
            None => return,
            Some('"') => {
                *in_quotes = !*in_quotes;
                in_quotes.then(String::new)
            }
            Some('\'') => {
                let (inside, later) =
                    after.as_str().split_once('\'').unwrap_or((after.as_str(), ""));
                after = later.chars();
                Some(inside.to_owned())
            }
            Some(_) => match after.next() {
                Some('\n') | None => None,
                Some(kept) if *in_quotes && !"$`\"\\".contains(kept) => Some(format!("\\{kept}")),
                Some(escaped) => Some(escaped.into()),
            },
        };
        pieces.extend(quoted.map(Piece::Quoted));
        source = after.as_str();
    }
}

fn fields(pieces: Vec<Piece>) -> Vec<Field> {
    let (mut fields, mut field) = (Vec::new(), Field::default());
    for piece in pieces {
        match piece {
            Piece::Quoted(text) => field.push(&text, true),
            Piece::Bare(text) => field.push(&text, false),
            Piece::Gap => fields.push(std::mem::take(&mut field)),
            Piece::Value(text) => {
                let text = if text.parse() == Ok(ONE_NAME) { UNKNOWN.into() } else { text };
                for (index, part) in text.split([' ', '\t', '\n']).enumerate() {
                    if index > 0 && (field.quoted || !field.text.is_empty()) {
                        fields.push(std::mem::take(&mut field));
                    }
                    field.push(part, false);
                }
            }
        }
    }
    fields.push(field);
    fields.retain(|field| field.quoted || !field.text.is_empty());
    for field in &mut fields {
        // Doubled, the mark tells `cd` that the word itself may be missing.
        if !field.quoted && field.text.parse() == Ok(UNSEEN) {
            field.text.push(UNSEEN);
        }
    }
    fields
}
