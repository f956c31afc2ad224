//! Follows strings through Python, JavaScript, Ruby and Perl to the calls that destroy.
//!
//! It is no parser of these languages. It reads expressions and assignments from top to bottom,
//! whatever branch or function they stand in, and steps over all else.

mod calls;
mod clients;
mod filters;
mod functions;
mod imports;
mod models;
mod paths;
mod reader;
mod tokens;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::text::{Text, Unknown};
use super::{Shell, Status};
use clients::Clients;
use reader::Reader;

/// Its tokens take some fifty times as much memory.
const CODE_LIMIT: usize = 2 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Python,
    JavaScript,
    Ruby,
    /// PHP reads much the same.
    Perl,
}

#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub language: Language,
    pub text: &'a Text,
    pub args: &'a [Text],
    pub file: Option<&'a Text>,
}

/// A string, or the items of a list.
type Value = Vec<Text>;

/// What has been learnt of the code so far.
#[derive(Default)]
struct Facts {
    variables: BTreeMap<String, Value>,
    /// Each local name with its usual one, such as `wipe` with `shutil.rmtree`.
    imports: BTreeMap<String, String>,
    clients: Clients,
    /// It picks names such as `*.pyc`, so it is taken to want only those from a folder.
    picks_waste: bool,
    /// A test runs commands and deletes files in folders of its own, but may reach a real database.
    is_test: bool,
    has_stand_ins: bool,
    printed: Value,
}

impl Language {
    pub fn of_file(name: &str) -> Option<Self> {
        match name.rsplit_once('.')?.1 {
            "py" => Some(Self::Python),
            "js" | "mjs" | "cjs" | "ts" | "mts" | "cts" => Some(Self::JavaScript),
            "rb" => Some(Self::Ruby),
            "pl" | "php" => Some(Self::Perl),
            _ => None,
        }
    }
}

impl<'a> Code<'a> {
    pub fn of(language: Language, text: &'a Text, args: &'a [Text]) -> Self {
        Self { language, text, args, file: None }
    }
}

impl Shell<'_> {
    /// Says whether all that the code prints is the path of a temp folder or file.
    pub(super) fn inline(&mut self, Code { language, text, args, file }: Code) -> Result<bool> {
        ensure!(text.len() <= CODE_LIMIT, "its script is longer than {} MiB", CODE_LIMIT >> 20);
        let tokens = tokens::of(text, language);
        let functions = functions::of(&tokens, language);
        let mut facts = Facts {
            imports: imports::of(&tokens, language),
            clients: Clients::of(&tokens),
            picks_waste: filters::picks_waste(&tokens),
            is_test: file.is_some_and(|file| filters::is_test(&file.file_name())),
            has_stand_ins: filters::has_stand_ins(&tokens),
            ..Facts::default()
        };
        let path = file.map(|file| Text::from(self.path(file).as_path()));
        let before_args = match (language, file) {
            (Language::JavaScript, Some(_)) => 2,
            (Language::Python | Language::JavaScript, _) => 1,
            (Language::Ruby | Language::Perl, _) => 0,
        };
        facts.variables.insert("argv".into(), [&vec![Text::default(); before_args], args].concat());
        facts
            .variables
            .insert("__dirname".into(), vec![path.clone().map_or(".".into(), |path| path + "/..")]);
        facts.variables.extend(path.map(|path| ("__file__".to_owned(), vec![path])));
        let outer = (self.in_code_file, self.cause.line);
        self.in_code_file |= file.is_some();
        let result = self.subshell(|shell| {
            let counts_lines = file.is_some() && shell.counts_lines;
            let functions = Some(&functions);
            let mut reader = Reader {
                shell,
                language,
                tokens: &tokens,
                facts: &mut facts,
                functions,
                counts_lines,
            };
            reader.read_all()?;
            Ok(shell.finish(Status::Unsure))
        });
        (self.in_code_file, self.cause.line) = outer;
        self.effects.statements.extend(facts.clients.into_statements());
        result?;
        Ok(facts.printed == harmless())
    }
}

fn unknown() -> Value {
    vec![Text::unknown()]
}

fn harmless() -> Value {
    vec![Unknown::Harmless.into()]
}
