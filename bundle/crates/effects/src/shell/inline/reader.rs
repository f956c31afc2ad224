//! Reads assignments and expressions.

use std::collections::BTreeMap;

use anyhow::Result;

use super::functions::Function;
use super::tokens::{self, Token};
use super::{Facts, Language, Value, calls, unknown};
use crate::shell::Shell;
use crate::shell::text::Text;

/// How many tokens ahead the `for` of a comprehension is looked for.
const COMPREHENSION_LIMIT: usize = 64;
/// Following calls never takes the last of the steps, so it makes no script too long to check.
const STEPS_KEPT: usize = 25_000;
const TOKENS_IN_STEP: usize = 4;
const SLOT_LIMIT: usize = 16;
/// The keyword arguments that stand for a positional one.
const KEYWORD_ARGUMENTS: &[&str] = &["path", "file", "mode", "args"];

pub struct Reader<'a, 'shell> {
    pub shell: &'a mut Shell<'shell>,
    pub language: Language,
    pub tokens: &'a [Token<'a>],
    pub facts: &'a mut Facts,
    /// `None` within a call, since calls are followed one level deep.
    pub functions: Option<&'a BTreeMap<&'a str, Function<'a>>>,
    pub counts_lines: bool,
}

/// A value, and the dotted name that led to it.
pub struct Chain {
    pub name: String,
    pub value: Value,
}

/// Puts `values` in the places of `slot`.
pub fn formatted(template: &Value, slot: &str, values: &[Text]) -> Value {
    let mut text = Text::join(template, "");
    for value in values.iter().take(SLOT_LIMIT) {
        if let Some((before, after)) = text.split_once(slot) {
            text = text.part(before) + value + &text.part(after);
        }
    }
    vec![text]
}

impl Reader<'_, '_> {
    pub fn read_all(&mut self) -> Result<()> {
        if self.counts_lines {
            self.shell.cause.line = 1;
        }
        while !self.tokens.is_empty() {
            self.statement()?;
        }
        Ok(())
    }

    /// Reads a function of the code's own once more, now that a path is known for a parameter.
    pub fn follow_call(&mut self, name: &str, args: &[Value]) -> Result<()> {
        let Some(function) = self.functions.and_then(|functions| functions.get(name)) else {
            return Ok(());
        };
        let is_path = |value: &Text| value.is_known() || value.lists_files();
        if !args.iter().flatten().any(is_path) || self.shell.budget.steps < STEPS_KEPT {
            return Ok(());
        }
        self.shell.spend_steps(function.body.len() / TOKENS_IN_STEP + 1)?;
        let outer = self.facts.variables.clone();
        let parameters = function.parameters.iter().map(ToString::to_string);
        self.facts.variables.extend(parameters.zip(args.iter().cloned()));
        let mut inner = Reader {
            shell: self.shell,
            language: self.language,
            tokens: function.body,
            facts: self.facts,
            functions: None,
            counts_lines: false,
        };
        inner.read_all()?;
        self.facts.variables = outer;
        Ok(())
    }

    fn skip(&mut self, count: usize) {
        let (skipped, rest) = self.tokens.split_at(count.min(self.tokens.len()));
        if self.counts_lines {
            self.shell.cause.line += skipped.iter().map(Token::line_ends).sum::<usize>();
        }
        self.tokens = rest;
    }

    fn eat(&mut self, symbol: char) -> bool {
        let found = self.tokens.first() == Some(&Token::Symbol(symbol));
        self.skip(found.into());
        found
    }

    /// Reads one token at least. A keyword argument counts as an assignment.
    fn statement(&mut self) -> Result<Option<Value>> {
        use Token::{Name, Symbol};
        let (name, length) = match self.tokens {
            [Name(_), Symbol('='), Symbol('=' | '>' | '~'), ..] => {
                return self.expression().map(Some);
            }
            [Name(name), Symbol('='), ..] | [Name(name @ ("cwd" | "chdir")), Symbol(':'), ..] => {
                (name, 2)
            }
            // The folder, its folders and its files, from `os.walk`.
            [
                Name("for"),
                Name(_),
                Symbol(','),
                Name(_),
                Symbol(','),
                Name(name),
                Name("in"),
                ..,
            ] => (name, 7),
            [Name("for"), Name(name), Name("in"), ..]
            | [Name("const" | "let" | "var"), Name(name), Name("of"), ..] => (name, 3),
            [Name("import" | "from" | "def" | "function" | "use"), Name(_), ..] => {
                self.skip(2);
                return Ok(None);
            }
            [Symbol('(' | '[' | '{') | Name(_) | Token::Text(..) | Token::Command(_), ..] => {
                return self.expression().map(Some);
            }
            _ => {
                self.skip(1);
                return Ok(None);
            }
        };
        self.skip(length);
        let value = self.expression()?;
        self.facts.variables.insert((*name).to_owned(), value.clone());
        Ok(KEYWORD_ARGUMENTS.contains(name).then_some(value))
    }

    fn expression(&mut self) -> Result<Value> {
        let mut value = self.chain()?;
        loop {
            let separator = match self.tokens {
                [Token::Symbol('+'), ..] => "",
                [Token::Symbol('.'), ..] if self.language == Language::Perl => "",
                [Token::Symbol('/'), ..] => "/",
                [Token::Symbol('%'), ..] => {
                    self.skip(1);
                    return Ok(formatted(&value, "%s", &self.chain()?));
                }
                [Token::Name("as"), Token::Name(name), ..] => {
                    self.facts.variables.insert((*name).to_owned(), value.clone());
                    return Ok(value);
                }
                _ => return Ok(value),
            };
            self.skip(1);
            let right = self.chain()?;
            // A folder and a name from its listing make the path that the listing stands for.
            if right.iter().any(|item| self.shell.listed(item).is_some()) {
                value = right;
                continue;
            }
            let right = Text::from(separator) + &Text::join(&right, " ");
            self.shell.spend_text(value.iter().map(|left| left.len() + right.len()).sum())?;
            for left in &mut value {
                left.push(&right);
            }
        }
    }

    fn chain(&mut self) -> Result<Value> {
        use Token::{Name, Symbol};
        while matches!(self.tokens, [Name("new" | "await"), Name(_), ..]) {
            self.skip(1);
        }
        self.note_emptied_model();
        let mut chain = self.primary()?;
        loop {
            let (member, length) = match self.tokens {
                [Symbol('.'), Name(member), ..] if self.language != Language::Perl => (member, 2),
                [Symbol(':'), Symbol(':'), Name(member), ..]
                | [Symbol('-'), Symbol('>'), Name(member), ..] => (member, 3),
                [Symbol(open @ ('(' | '[' | '{')), ..] if *open != '{' || chain.name == "ENV" => {
                    let (start, line) = (self.tokens, self.shell.cause.line);
                    let args = self.group()?;
                    let spelled = &start[..start.len() - self.tokens.len()];
                    let last_line = std::mem::replace(&mut self.shell.cause.line, line);
                    chain.value = if *open == '(' {
                        self.call(&chain, &args, spelled)?
                    } else {
                        self.index(&chain, &args)
                    };
                    self.shell.cause.line = last_line;
                    continue;
                }
                [Name(_) | Token::Text(..), ..] if self.takes_bare_arguments(&chain.name) => {
                    let args = self.bare_arguments()?;
                    return self.call(&chain, &args, &[]);
                }
                _ => return Ok(chain.value),
            };
            self.skip(length - 1);
            self.note_emptied_model();
            self.skip(1);
            self.member(&mut chain, member);
        }
    }

    fn primary(&mut self) -> Result<Chain> {
        let (name, value) = match self.tokens.first() {
            Some(Token::Symbol('(' | '[' | '{')) => {
                return Ok(Chain { name: String::new(), value: self.group()?.concat() });
            }
            Some(Token::Symbol(_) | Token::Comment(_)) | None => {
                return Ok(Chain { name: String::new(), value: unknown() });
            }
            Some(Token::Name(name)) => (*name, self.named(name)),
            Some(Token::Text(text, form)) if form.is_template => ("", vec![self.filled_in(text)?]),
            Some(Token::Text(text, _)) => ("", vec![text.clone()]),
            Some(Token::Command(code)) => ("", self.run_code(code)?),
        };
        self.skip(1);
        self.shell.spend_words(&value)?;
        Ok(Chain {
            name: self.facts.imports.get(name).map_or(name, String::as_str).to_owned(),
            value,
        })
    }

    pub fn named(&self, name: &str) -> Value {
        let name = match name {
            "ARGV" => "argv",
            "__dir__" | "__DIR__" => "__dirname",
            "__FILE__" | "__filename" => "__file__",
            _ => name,
        };
        match self.facts.variables.get(name) {
            Some(value) => value.clone(),
            None if name.parse::<usize>().is_ok() => vec![name.into()],
            None => unknown(),
        }
    }

    /// The values between brackets.
    fn group(&mut self) -> Result<Vec<Value>> {
        self.shell.descend()?;
        self.skip(1);
        self.bind_comprehension()?;
        let mut values = Vec::new();
        while !self.tokens.is_empty() && !self.eat(')') && !self.eat(']') && !self.eat('}') {
            values.extend(self.statement()?);
        }
        self.shell.ascend();
        Ok(values)
    }

    /// In `[f(x) for x in items]`, x is used before it is bound.
    fn bind_comprehension(&mut self) -> Result<()> {
        let (start, line, mut depth) = (self.tokens, self.shell.cause.line, 0);
        let end = start.iter().take(COMPREHENSION_LIMIT).position(|token| {
            depth += i32::from(matches!(token, Token::Symbol('(' | '[' | '{')))
                - i32::from(matches!(token, Token::Symbol(')' | ']' | '}')));
            depth < 0 || (depth == 0 && *token == Token::Name("for"))
        });
        if let Some(at) = end.filter(|at| *at > 0 && start[*at] == Token::Name("for")) {
            self.shell.spend_steps(1)?;
            self.skip(at);
            self.statement()?;
            (self.tokens, self.shell.cause.line) = (start, line);
        }
        Ok(())
    }

    fn takes_bare_arguments(&self, name: &str) -> bool {
        let function = name.rsplit('.').next().unwrap_or(name);
        matches!(self.language, Language::Ruby | Language::Perl)
            && calls::TAKING_BARE_ARGUMENTS.contains(&function)
    }

    fn bare_arguments(&mut self) -> Result<Vec<Value>> {
        self.shell.descend()?;
        let mut values = vec![self.expression()?];
        while self.eat(',') {
            values.push(self.expression()?);
        }
        self.shell.ascend();
        Ok(values)
    }

    /// Fills in `{x}`, `${x}`, `#{x}` and Perl's `$ENV{x}` and `$x`.
    fn filled_in(&mut self, template: &Text) -> Result<Text> {
        let opening = match self.language {
            Language::Python => "{",
            Language::JavaScript => "${",
            Language::Ruby => "#{",
            Language::Perl => "$ENV{",
        };
        let mut parts = template.split(opening);
        let mut text = template.part(parts.next().unwrap_or_default());
        for (inner, after) in parts.map(|part| part.split_once('}').unwrap_or(("", part))) {
            let value = match self.language {
                Language::Perl => self.shell.text(inner.trim_matches(['\'', '"'])),
                _ => self.inner_expression(&template.part(inner))?,
            };
            self.shell.spend_text(value.len())?;
            text = text + &value + &template.part(after);
        }
        if self.language == Language::Perl {
            for (name, value) in self.facts.variables.iter().rev() {
                let value = Text::join(value, " ");
                self.shell.spend_text(text.len() + text.matches('$').count() * value.len())?;
                text = text.replaced(&format!("${name}"), &value);
            }
        }
        Ok(text)
    }

    fn inner_expression(&mut self, code: &Text) -> Result<Text> {
        let tokens = tokens::of(code, self.language);
        self.shell.descend()?;
        let mut inner = Reader {
            shell: self.shell,
            language: self.language,
            tokens: &tokens,
            facts: self.facts,
            functions: None,
            counts_lines: false,
        };
        let value = inner.expression()?;
        self.shell.ascend();
        Ok(Text::join(&value, " "))
    }
}
