//! The `command` condition.

use anyhow::{Context, Error, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use hookwright_effects::Invocation;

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
    /// Options that stand before a word are stepped over, as in `git -C web commit`.
    pub fn starts(&self, invocation: &Invocation) -> bool {
        let program = self.words[0].rsplit('/').next().unwrap_or_default();
        if !fits(program, &invocation.program) {
            return false;
        }
        let mut wanted = self.words[1..].iter().peekable();
        let mut may_be_value = false;
        for arg in &invocation.args {
            let is_wanted = wanted.next_if(|glob| fits(glob, arg)).is_some();
            let is_option = arg.starts_with('-');
            if !is_wanted && !is_option && !may_be_value {
                break;
            }
            may_be_value = !is_wanted && is_option && !arg.contains('=');
        }
        wanted.peek().is_none()
    }
}

fn fits(glob: &str, word: &str) -> bool {
    glob == word || glob == "*" || fast_glob::glob_match(glob, word)
}
