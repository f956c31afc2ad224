//! Follows strings through inline Python, JavaScript, Ruby and Perl to the calls that destroy.
//!
//! It is no parser of these languages. It reads expressions and assignments from top to bottom,
//! whatever branch or function they stand in, and steps over all else.

mod calls;
mod clients;
mod imports;
mod models;
mod tokens;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::{HARMLESS, Shell, among};
use crate::{UNKNOWN, names};
use tokens::Token;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Python,
    JavaScript,
    Ruby,
    /// PHP reads much the same.
    Perl,
}

/// How many tokens ahead the `for` of a comprehension is looked for.
const COMPREHENSION_LIMIT: usize = 64;
/// Its tokens take some fifty times as much memory.
const CODE_LIMIT: usize = 2 << 20;
const SLOT_LIMIT: usize = 16;

/// The keyword arguments that stand for a positional one.
const KEYWORD_ARGUMENTS: &str = "path file mode args";

/// A string, or the items of a list.
type Value = Vec<String>;

struct Reader<'a, 'shell> {
    shell: &'a mut Shell<'shell>,
    language: Language,
    tokens: &'a [Token<'a>],
    variables: BTreeMap<String, Value>,
    /// Its SQL goes to a database in memory or in a temp folder.
    has_scratch_database: bool,
    /// It compares names with one such as `.pyc`, so it is taken to pick only those from a folder.
    picks_waste: bool,
    imports: BTreeMap<&'a str, String>,
    uses_aws: bool,
    printed: Value,
}

/// A value, and the dotted name that led to it.
struct Chain {
    name: String,
    value: Value,
}

impl Shell<'_> {
    /// Says whether all that the code prints is the path of a temp folder or file.
    pub(super) fn inline(
        &mut self,
        language: Language,
        code: &str,
        args: &[String],
    ) -> Result<bool> {
        ensure!(code.len() <= CODE_LIMIT, "its script is longer than {} MiB", CODE_LIMIT >> 20);
        let tokens = tokens::of(code, language);
        let before_args = match language {
            Language::Python | Language::JavaScript => &[String::new()][..],
            Language::Ruby | Language::Perl => &[],
        };
        let variables = BTreeMap::from([("argv".to_owned(), [before_args, args].concat())]);
        let has_scratch_database = code.contains(":memory:") || opens_temp_database(&tokens);
        for model in models::emptied(&tokens).filter(|_| !has_scratch_database) {
            self.run_words(&["psql", "-c", &format!("DELETE FROM {model}")], None)?;
        }
        let mut reader = Reader {
            shell: self,
            language,
            tokens: &tokens,
            variables,
            has_scratch_database,
            picks_waste: picks_waste(&tokens),
            imports: imports::of(&tokens, language),
            uses_aws: code.contains("boto3")
                && !code.contains("moto")
                && !code.contains("localhost"),
            printed: Vec::new(),
        };
        while !reader.tokens.is_empty() {
            reader.statement()?;
        }
        Ok(reader.printed == [HARMLESS.to_string()])
    }
}

fn opens_temp_database(tokens: &[Token]) -> bool {
    tokens.windows(3).any(|window| {
        matches!(window, [Token::Name("connect" | "Database"), Token::Symbol('('), Token::Text(file, _)]
            if names::is_temp_outside_home(file.as_ref()))
    })
}

fn picks_waste(tokens: &[Token]) -> bool {
    tokens.windows(3).any(|window| match window {
        [Token::Name("endswith" | "endsWith"), Token::Symbol('('), Token::Text(end, _)] => {
            names::is_waste(&format!("name{end}"))
        }
        [Token::Symbol('='), Token::Symbol('='), Token::Text(name, _)] => names::is_waste(name),
        _ => false,
    })
}

fn unknown() -> Value {
    vec![UNKNOWN.into()]
}

/// Puts `values` in the places of `slot`.
fn formatted(template: &Value, slot: &str, values: &[String]) -> Value {
    let fill = |text: String, value: &String| text.replacen(slot, value, 1);
    vec![values.iter().take(SLOT_LIMIT).fold(template.concat(), fill)]
}

impl Reader<'_, '_> {
    fn skip(&mut self, count: usize) {
        self.tokens = self.tokens.get(count..).unwrap_or_default();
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
            [Name(name), Symbol('='), ..] => (name, 2),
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
            [Name("for"), Name(name), Name("in"), ..] => (name, 3),
            [Name("const" | "let" | "var"), Name(name), Name("of"), ..] => (name, 3),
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
        self.variables.insert(name.to_string(), value.clone());
        Ok(among(name, KEYWORD_ARGUMENTS).then_some(value))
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
                    let values = self.chain()?;
                    return Ok(formatted(&value, "%s", &values));
                }
                [Token::Name("as"), Token::Name(name), ..] => {
                    self.variables.insert(name.to_string(), value.clone());
                    return Ok(value);
                }
                _ => return Ok(value),
            };
            self.skip(1);
            let right = self.chain()?.join(" ");
            self.shell.spend_text(value.iter().map(|left| left.len() + right.len()).sum())?;
            for left in &mut value {
                left.extend([separator, &right]);
            }
        }
    }

    fn chain(&mut self) -> Result<Value> {
        use Token::{Name, Symbol};
        let mut chain = self.primary()?;
        loop {
            let (member, length) = match self.tokens {
                [Symbol('.'), Name(member), ..] if self.language != Language::Perl => (member, 2),
                [Symbol(':'), Symbol(':'), Name(member), ..]
                | [Symbol('-'), Symbol('>'), Name(member), ..] => (member, 3),
                [Symbol(open @ ('(' | '[' | '{')), ..] if *open != '{' || chain.name == "ENV" => {
                    let args = self.group()?;
                    chain.value = if *open == '(' {
                        self.call(&chain, &args)?
                    } else {
                        self.index(&chain, &args)
                    };
                    continue;
                }
                [Name(_) | Token::Text(..), ..] if self.takes_bare_arguments(&chain.name) => {
                    let args = self.bare_arguments()?;
                    return self.call(&chain, &args);
                }
                _ => return Ok(chain.value),
            };
            self.skip(length);
            self.member(&mut chain, member);
        }
    }

    fn primary(&mut self) -> Result<Chain> {
        let (name, value) = match self.tokens.first() {
            Some(Token::Symbol('(' | '[' | '{')) => {
                return Ok(Chain { name: String::new(), value: self.group()?.concat() });
            }
            Some(Token::Symbol(_)) | None => {
                return Ok(Chain { name: String::new(), value: unknown() });
            }
            Some(Token::Name(name)) => (*name, self.named(name)),
            Some(Token::Text(text, false)) => ("", vec![text.clone()]),
            Some(Token::Text(text, true)) => ("", vec![self.filled_in(text)?]),
            Some(Token::Command(code)) => ("", self.run_code(code)?),
        };
        self.skip(1);
        self.shell.spend_text(value.iter().map(|item| item.len() + 32).sum())?;
        Ok(Chain { name: self.imports.get(name).map_or(name, String::as_str).to_owned(), value })
    }

    fn named(&self, name: &str) -> Value {
        match self.variables.get(if name == "ARGV" { "argv" } else { name }) {
            Some(value) => value.clone(),
            None if name == "__dirname" => vec![".".into()],
            None if name.parse::<usize>().is_ok() => vec![name.to_owned()],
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
        let (start, mut depth) = (self.tokens, 0);
        let is_for = |token: &Token| {
            depth += i32::from(matches!(token, Token::Symbol('(' | '[' | '{')))
                - i32::from(matches!(token, Token::Symbol(')' | ']' | '}')));
            depth < 0 || (depth == 0 && *token == Token::Name("for"))
        };
        let end = start.iter().take(COMPREHENSION_LIMIT).position(is_for);
        if let Some(at) = end.filter(|at| *at > 0 && start[*at] == Token::Name("for")) {
            self.shell.spend_steps(1)?;
            self.skip(at);
            self.statement()?;
            self.tokens = start;
        }
        Ok(())
    }

    fn takes_bare_arguments(&self, name: &str) -> bool {
        let function = name.rsplit('.').next().unwrap_or(name);
        matches!(self.language, Language::Ruby | Language::Perl)
            && among(function, calls::TAKING_BARE_ARGUMENTS)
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

    /// Fills in `{x}`, `${x}`, `#{x}` and Perl's `$ENV{x}`, where x is a variable or the home folder.
    fn filled_in(&mut self, template: &str) -> Result<String> {
        let opening = match self.language {
            Language::Python => "{",
            Language::JavaScript => "${",
            Language::Ruby => "#{",
            Language::Perl => "$ENV{",
        };
        let mut parts = template.split(opening);
        let mut text = parts.next().unwrap_or_default().to_owned();
        for (inner, after) in parts.map(|part| part.split_once('}').unwrap_or(("", part))) {
            let is_home =
                inner.to_lowercase().contains("home") && !self.variables.contains_key(inner);
            let value = if is_home { self.shell.text("HOME") } else { self.named(inner).join(" ") };
            self.shell.spend_text(value.len())?;
            text.extend([&value, after]);
        }
        for (name, value) in self.variables.iter().rev().filter(|_| self.language == Language::Perl)
        {
            self.shell.spend_text(text.len())?;
            text = text.replacen(&format!("${name}"), &value.join(" "), SLOT_LIMIT);
        }
        Ok(text)
    }
}
