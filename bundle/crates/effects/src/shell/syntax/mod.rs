//! Parses bash and zsh into a small tree.
//!
//! One grammar takes both, since a guard must never refuse what the shell accepts and need not
//! refuse all that it does not. No published parser reads zsh, or text with unknown parts.

mod commands;
mod compounds;
mod expansions;
mod redirects;
pub mod tree;
mod words;

use std::fmt;

use anyhow::{Result, ensure};

use super::Dialect;
use super::text::Text;
use redirects::PendingDocument;
use tree::List;

pub use commands::DECLARATIONS;
pub use words::unescaped;

const NESTING_LIMIT: usize = 48;
/// Of words and their parts, each of which takes some hundred bytes.
const PART_LIMIT: usize = 200_000;

/// The error for code that no shell accepts, as against code that is past a limit.
#[derive(Debug)]
pub struct Invalid {
    line: usize,
    problem: String,
}

impl fmt::Display for Invalid {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "it is not valid shell (line {}: {})", self.line + 1, self.problem)
    }
}

impl std::error::Error for Invalid {}

pub fn parse(code: &Text, dialect: Dialect) -> Result<List> {
    let other = if dialect == Dialect::Zsh { Dialect::Bash } else { Dialect::Zsh };
    match Parser::new(code, dialect).program() {
        // The agent may not run the shell that we take it to run.
        Err(error) if error.is::<Invalid>() => Parser::new(code, other).program().or(Err(error)),
        parsed => parsed,
    }
}

struct Parser<'a> {
    code: &'a Text,
    dialect: Dialect,
    at: usize,
    depth: usize,
    parts: usize,
    /// How many `{` groups are open. In zsh a `}` closes one wherever it stands.
    open_groups: usize,
    documents: Vec<PendingDocument>,
    /// The line that the offset `counted` is on.
    line: usize,
    counted: usize,
}

impl<'a> Parser<'a> {
    fn new(code: &'a Text, dialect: Dialect) -> Self {
        Self {
            code,
            dialect,
            at: 0,
            depth: 0,
            parts: 0,
            open_groups: 0,
            documents: Vec::new(),
            line: 0,
            counted: 0,
        }
    }

    /// Parses text that has been cut out of this code, such as what stands between backticks.
    fn apart<'b, T>(
        &mut self,
        code: &'b Text,
        parse: fn(&mut Parser<'b>) -> Result<T>,
    ) -> Result<T> {
        let (depth, parts, line) = (self.depth, self.parts, self.line());
        let mut inner = Parser { depth, parts, line, ..Parser::new(code, self.dialect) };
        let parsed = inner.nested(parse);
        self.parts = inner.parts;
        parsed
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        ensure!(self.depth < NESTING_LIMIT, "it is nested too deeply");
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn count_part(&mut self) -> Result<()> {
        self.parts += 1;
        ensure!(self.parts <= PART_LIMIT, "it has more than {PART_LIMIT} words");
        Ok(())
    }

    fn line(&mut self) -> usize {
        if self.at > self.counted {
            self.line += self.code[self.counted..self.at].matches('\n').count();
            self.counted = self.at;
        }
        self.line
    }

    fn invalid(&mut self, problem: impl Into<String>) -> anyhow::Error {
        Invalid { line: self.line(), problem: problem.into() }.into()
    }

    fn rest(&self) -> &'a str {
        &self.code.as_str()[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text);
        if is_next {
            self.at += text.len();
        }
        is_next
    }

    fn eat_any(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|choice| self.eat(choice))
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.invalid(format!("`{text}` is missing"))) }
    }

    fn take(&mut self, length: usize) -> Text {
        self.at += length;
        self.code.slice(self.at - length..self.at)
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> Text {
        let rest = self.rest();
        self.take(rest.find(|character| !wanted(character)).unwrap_or(rest.len()))
    }

    /// Skips blanks, joined lines and a comment, but not the end of the line.
    fn skip_blanks(&mut self) {
        while self.eat_any(&[" ", "\t", "\r", "\\\n", "\\\r\n"]).is_some() {}
        if self.peek() == Some('#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    fn skip_lines(&mut self) -> Result<()> {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_documents()?;
            self.skip_blanks();
        }
        Ok(())
    }

    /// The text up to the next blank or operator, if it is short enough to be a reserved word.
    fn keyword(&self) -> &'a str {
        let rest = self.rest();
        let mut start = rest.char_indices().take(10);
        match start.find(|(_, character)| ends_word(*character)) {
            Some((end, _)) => &rest[..end],
            None if rest.len() < 10 => rest,
            None => "",
        }
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.keyword() == keyword && self.eat(keyword)
    }

    fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        if self.eat_keyword(keyword) {
            Ok(())
        } else {
            Err(self.invalid(format!("`{keyword}` is missing")))
        }
    }
}

fn ends_word(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')')
}

pub fn is_name_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_name_part)
}
