//! Lists, pipelines and simple commands.

use std::rc::Rc;

use anyhow::Result;

use super::tree::{
    Assignment, Command, Form, Joint, List, Pipeline, Simple, Statement, Target, Value, Word, bare,
};
use super::{Parser, is_name, is_name_part};
use crate::shell::Dialect;

const CLOSING_WORDS: &[&str] = &["then", "elif", "else", "fi", "do", "done", "esac", "}"];
/// Their operands are assignments, which are not split into words.
pub const DECLARATIONS: &[&str] = &["export", "local", "declare", "typeset", "readonly"];

impl Parser<'_> {
    pub(super) fn program(&mut self) -> Result<List> {
        let list = self.list()?;
        self.read_documents()?;
        match self.rest().split_whitespace().next() {
            None => Ok(list),
            Some(word) => {
                let word = hookwright_base::text::cut(word, 20);
                Err(self.invalid(format!("`{word}` is out of place")))
            }
        }
    }

    /// Statements, up to whatever cannot start or follow one.
    pub(super) fn list(&mut self) -> Result<List> {
        self.list_before("")
    }

    /// `closing` is one more word that ends the list.
    pub(super) fn list_before(&mut self, closing: &str) -> Result<List> {
        let mut list = Vec::new();
        loop {
            self.skip_lines()?;
            let keyword = self.keyword();
            let is_closed =
                CLOSING_WORDS.contains(&keyword) || (keyword == closing && !closing.is_empty());
            if is_closed || matches!(self.peek(), None | Some(')')) || self.is_at_arm_end() {
                return Ok(list);
            }
            // Zsh takes a `;` with nothing before it.
            if self.eat(";") {
                continue;
            }
            let mut statement = self.statement()?;
            statement.in_background = self.eat_any(&["&!", "&|", "&"]).is_some();
            let goes_on = statement.in_background || matches!(self.peek(), Some(';' | '\n'));
            list.push(statement);
            if !goes_on {
                return Ok(list);
            }
        }
    }

    fn is_at_arm_end(&self) -> bool {
        [";;", ";&", ";|"].iter().any(|end| self.rest().starts_with(end))
    }

    pub(super) fn statement(&mut self) -> Result<Statement> {
        let (first, mut rest) = (self.pipeline()?, Vec::new());
        while let Some(operator) = self.eat_any(&["&&", "||"]) {
            self.skip_lines()?;
            rest.push((if operator == "&&" { Joint::And } else { Joint::Or }, self.pipeline()?));
        }
        Ok(Statement { first, rest, in_background: false })
    }

    fn pipeline(&mut self) -> Result<Pipeline> {
        let mut pipeline = Pipeline { is_negated: false, commands: Vec::new() };
        let start = self.at;
        loop {
            if self.eat_keyword("!") {
                pipeline.is_negated = !pipeline.is_negated;
            } else if !self.eat_time() && !self.eat_coproc() {
                break;
            }
        }
        if self.at > start && matches!(self.peek(), None | Some(';' | '\n')) {
            return Ok(pipeline);
        }
        loop {
            pipeline.commands.push(self.command()?);
            if self.rest().starts_with("||") || self.eat_any(&["|&", "|"]).is_none() {
                return Ok(pipeline);
            }
            self.skip_lines()?;
        }
    }

    /// With other options than `-p`, it is left to be read as the program of that name.
    fn eat_time(&mut self) -> bool {
        let start = self.at;
        if self.eat_keyword("time") {
            self.eat_keyword("-p");
            self.skip_blanks();
            if self.peek() == Some('-') {
                self.at = start;
                return false;
            }
            return true;
        }
        false
    }

    fn eat_coproc(&mut self) -> bool {
        if !self.eat_keyword("coproc") {
            return false;
        }
        self.skip_blanks();
        let after_name = self.rest().trim_start_matches(is_name_part);
        if after_name.trim_start().starts_with(['{', '(']) {
            self.at += self.rest().len() - after_name.len();
        }
        true
    }

    pub(super) fn command(&mut self) -> Result<Command> {
        self.skip_blanks();
        self.count_part()?;
        let (line, mut redirects) = (self.line(), Vec::new());
        let form = self.nested(|parser| match parser.compound()? {
            Some(form) => Ok(form),
            None => parser.simple(&mut redirects),
        })?;
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
        }
        Ok(Command { form, redirects, line })
    }

    fn simple(&mut self, redirects: &mut Vec<super::tree::Redirect>) -> Result<Form> {
        let (mut simple, start) = (Simple::default(), self.at);
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
                continue;
            }
            let program = simple.words.first().map(|word| bare(word).unwrap_or_default());
            if program.is_none_or(|name| DECLARATIONS.contains(&name))
                && let Some(assignment) = self.assignment()?
            {
                simple.assignments.push(assignment);
                continue;
            }
            if self.eat_empty_brackets() {
                let names = simple.words.iter().filter_map(|word| bare(word)).map(str::to_owned);
                return self.function(names.collect());
            }
            if self.dialect == Dialect::Zsh && self.open_groups > 0 && self.keyword() == "}" {
                break;
            }
            match self.word()? {
                Some(word) => simple.words.push(word),
                None => break,
            }
        }
        if self.at == start {
            return Err(self.invalid("a command is missing"));
        }
        Ok(Form::Simple(simple))
    }

    pub(super) fn is_at_empty_brackets(&self) -> bool {
        self.rest()
            .strip_prefix('(')
            .is_some_and(|rest| rest.trim_start_matches(' ').starts_with(')'))
    }

    pub(super) fn eat_empty_brackets(&mut self) -> bool {
        let is_next = self.is_at_empty_brackets();
        if is_next {
            self.at += self.rest().find(')').unwrap_or_default() + 1;
        }
        is_next
    }

    pub(super) fn function(&mut self, names: Vec<String>) -> Result<Form> {
        self.skip_lines()?;
        let body = Rc::new(self.command()?);
        // A function with no name may be followed by its arguments.
        while names.is_empty() && self.keyword() != "}" && self.word()?.is_some() {}
        Ok(Form::Function { names, body })
    }

    fn assignment(&mut self) -> Result<Option<Assignment>> {
        let rest = self.rest();
        let (name, after) = rest.split_at(rest.len() - rest.trim_start_matches(is_name_part).len());
        let subscript = after.strip_prefix('[').and_then(|inner| inner.split_once([']', '\n']));
        let after = subscript.map_or(after, |(_, after)| after);
        let (target, value) = match (after.strip_prefix('='), after.strip_prefix("+=")) {
            _ if !is_name(name) => return Ok(None),
            (Some(value), _) | (_, Some(value)) if subscript.is_some() => (Target::Item, value),
            (Some(value), _) => (Target::Whole, value),
            (_, Some(value)) => (Target::End, value),
            _ => return Ok(None),
        };
        self.at += rest.len() - value.len();
        let value = if self.eat("(") {
            Value::Array(self.bracketed_words()?)
        } else {
            Value::One(self.adjoining_word()?)
        };
        Ok(Some(Assignment { name: name.to_owned(), target, value }))
    }

    /// The words up to a `)`, on any number of lines.
    pub(super) fn bracketed_words(&mut self) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        self.skip_lines()?;
        while let Some(word) = self.word()? {
            words.push(word);
            self.skip_lines()?;
        }
        self.expect(")")?;
        Ok(words)
    }
}
