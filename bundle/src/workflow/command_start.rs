//! The `command` condition.

use anyhow::{Context, Error, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::effects::Invocation;

/// A program and its first arguments, such as "pnpm dev". Each word may be a glob.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", inline)]
pub struct CommandStart {
    pub written: String,
    words: Vec<String>,
}

impl TryFrom<String> for CommandStart {
    type Error = Error;

    fn try_from(written: String) -> Result<Self> {
        let words = shlex::split(&written).with_context(|| format!("`{written}` lacks a quote"))?;
        ensure!(!words.is_empty(), "a command cannot be empty");
        Ok(Self { written, words })
    }
}

impl CommandStart {
    pub fn starts(&self, invocation: &Invocation) -> bool {
        let fits = |glob: &str, word: &str| {
            glob == word || glob == "*" || fast_glob::glob_match(glob, word)
        };
        let (program, args) =
            (self.words[0].rsplit('/').next().unwrap_or_default(), &self.words[1..]);
        fits(program, &invocation.program)
            && args.len() <= invocation.args.len()
            && args.iter().zip(&invocation.args).all(|(glob, word)| fits(glob, word))
    }
}
