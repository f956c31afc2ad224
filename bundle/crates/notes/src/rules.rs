//! Checks a note against the `[[notes.rule]]` entries.

use std::cell::OnceCell;

use anyhow::{Context, Result, anyhow};
use hookwright_base::{files, places, text};
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use crate::note::{self, Note};
use crate::notebook::Notebook;
use crate::settings::Rule;

const SCHEMA_LIMIT: u64 = 1 << 20;
const PROBLEM_LIMIT: usize = 200;

/// Compiles each schema when a note first needs it.
pub struct Rules<'a> {
    book: &'a Notebook<'a>,
    validators: Vec<OnceCell<Result<Validator, String>>>,
}

impl<'a> Rules<'a> {
    pub fn of(book: &'a Notebook<'a>) -> Self {
        Self { book, validators: book.settings().rule.iter().map(|_| OnceCell::new()).collect() }
    }

    fn matching(&self, name: &str) -> impl Iterator<Item = (usize, &'a Rule)> {
        let rules = self.book.settings().rule.iter().enumerate();
        rules.filter(move |(_, rule)| rule.path.is_empty() || self.book.matches(&rule.path, name))
    }

    pub fn wants_headings(&self, name: &str) -> bool {
        self.matching(name).any(|(_, rule)| !rule.headings.is_empty())
    }

    /// An error is a fault of a schema, not of the note.
    pub fn problems(&self, name: &str, note: &Note) -> Result<Vec<String>> {
        if let Some(why) = &note.unreadable {
            return Ok(vec![hookwright_secrets::excerpt(why, PROBLEM_LIMIT)]);
        }
        let mut problems = Vec::new();
        for (index, rule) in self.matching(name) {
            if rule.schema.is_some() && (note.fields.is_some() || !rule.optional) {
                let fields = Value::Object(note.fields.clone().unwrap_or_default());
                problems.extend(
                    self.validator(index)?.iter_errors(&fields).map(|error| describe(&error)),
                );
            }
            let lacks =
                |wanted: &&String| !note.heading(wanted).is_some_and(|heading| heading.has_content);
            let lacking = rule.headings.iter().filter(lacks);
            problems
                .extend(lacking.map(|heading| format!("no text under a heading \"{heading}\"")));
        }
        Ok(problems)
    }

    /// Fails if any schema is unusable.
    pub fn compile_all(&self) -> Result<()> {
        for (index, rule) in self.book.settings().rule.iter().enumerate() {
            if rule.schema.is_some() {
                self.validator(index)?;
            }
        }
        Ok(())
    }

    /// Differs whenever a note's problems might.
    pub fn fingerprint(&self) -> String {
        let rules = &self.book.settings().rule;
        let schemas: Vec<_> = rules.iter().map(|rule| self.schema(rule).ok()).collect();
        format!("{rules:?} {schemas:?}")
    }

    fn validator(&self, index: usize) -> Result<&Validator> {
        let compile = || -> Result<Validator> {
            let mut schema = self.schema(&self.book.settings().rule[index])?;
            note::plain_spaces(&mut schema);
            let options = jsonschema::options().should_validate_formats(true);
            options.build(&schema).map_err(|error| anyhow!("{error}"))
        };
        let compiled =
            self.validators[index].get_or_init(|| compile().map_err(|error| format!("{error:#}")));
        compiled.as_ref().map_err(|why| anyhow!("the schema of notes.rule {}: {why}", index + 1))
    }

    fn schema(&self, rule: &Rule) -> Result<Value> {
        let Some(Value::String(file)) = &rule.schema else {
            return Ok(rule.schema.clone().unwrap_or_default());
        };
        let path = places::expand(file, &self.book.library.project.root);
        let source = files::read_text(&path, SCHEMA_LIMIT)?;
        note::parse_yaml(&source.with_context(|| format!("there is no {file}"))?)
    }
}

fn describe(error: &ValidationError) -> String {
    let field = error.instance_path().to_string();
    let place = field.strip_prefix('/').map(|field| format!(" `{field}`")).unwrap_or_default();
    text::one_line(&hookwright_secrets::excerpt(
        &format!("front matter{place}: {error}"),
        PROBLEM_LIMIT,
    ))
}
