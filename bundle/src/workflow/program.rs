//! A user's command: an argument list, in which payload text stays text.

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use hookwright_base::places;
use hookwright_base::project::Project;
use schemars::JsonSchema;
use serde::Deserialize;

use super::template::{Field, Piece};
use super::{Argv, Facts, Template};
use crate::config::{self, Config, Period};

const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "ksh", "ash"];
/// Programs that take code as an argument, and the letters of the options that bring it.
const INTERPRETERS: &[(&[&str], &[char])] = &[
    (&["python", "fish"], &['c']),
    (&["node", "bun"], &['e', 'p']),
    (&["ruby", "perl", "osascript"], &['e', 'E']),
];

/// A program and its arguments, started in the project's root without a shell. With `{path}` it
/// runs once for each file; an argument that is just `{paths}` becomes all of them.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<Template>")]
#[schemars(with = "Vec<String>")]
pub struct Program {
    pub(super) words: Vec<Template>,
    /// The argument that a shell reads as code.
    pub(super) script: Option<usize>,
}

impl TryFrom<Vec<Template>> for Program {
    type Error = Error;

    fn try_from(words: Vec<Template>) -> Result<Self> {
        let program = words.first().context("a command needs a program")?;
        let is_ours = |field| matches!(field, Field::Root | Field::Hookwright);
        ensure!(program.fields().all(is_ours), "a program's name cannot come from the event");
        let plain: Vec<String> = words.iter().map(|word| word.fill(|_| String::new())).collect();
        for code in
            INTERPRETERS.iter().filter_map(|(names, letters)| code_argument(&plain, names, letters))
        {
            let advice = "a placeholder in a script would become code; pass it as an argument";
            ensure!(words[code].fields().next().is_none(), advice);
        }
        Ok(Self { script: code_argument(&plain, SHELLS, &['c']), words })
    }
}

/// The first operand after an option such as `-c` or `-ec` of one of these programs.
fn code_argument(words: &[String], programs: &[&str], letters: &[char]) -> Option<usize> {
    let is_program = |word: &String| {
        let name = word.rsplit('/').next().unwrap_or_default();
        programs.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
    };
    let takes_code = |word: &str| match word.strip_prefix("--") {
        Some(long) => ["eval", "print", "command"].contains(&long),
        None => word.starts_with('-') && word.contains(letters),
    };
    let first = words.iter().position(is_program)? + 1;
    // A script's own options come after its file name.
    let is_file = |word: &str| !word.starts_with('-') && word.contains(['.', '/']);
    let mut options =
        (first..words.len()).take_while(|at| !is_file(&words[*at]) && words[*at] != "-m");
    let option = options.find(|at| takes_code(&words[*at]))?;
    (option + 1..words.len()).find(|at| !words[*at].starts_with('-'))
}

impl Program {
    pub fn uses(&self, field: Field) -> bool {
        self.words.iter().flat_map(Template::fields).any(|used| used == field)
    }

    pub fn commands(&self, facts: &Facts) -> Vec<Argv> {
        let existing =
            facts.with(facts.paths.iter().filter(|path| path.exists()).cloned().collect());
        if self.uses(Field::Path) {
            let one = |path: &PathBuf| self.command(&facts.with(vec![path.clone()]));
            existing.paths.iter().map(one).collect()
        } else if self.uses(Field::Paths) {
            (!existing.paths.is_empty()).then(|| self.command(&existing)).into_iter().collect()
        } else {
            vec![self.command(facts)]
        }
    }

    /// Runs its commands until one fails, and gives that failure.
    pub fn first_failure(&self, facts: &Facts, timeout: Period) -> Result<Option<String>> {
        for command in self.commands(facts) {
            if let Some(failure) = command.run_for(facts.hook, facts.root(), timeout)?.failure {
                return Ok(Some(failure));
            }
        }
        Ok(None)
    }

    fn command(&self, facts: &Facts) -> Argv {
        let mut argv = Argv::default();
        for (at, word) in self.words.iter().enumerate() {
            if self.script == Some(at) {
                argv.words.push(with_variables(word).into());
                argv.variables
                    .extend(word.fields().map(|field| (variable(field), field.value(facts))));
            } else if word.0 == [Piece::Field(Field::Paths)] {
                argv.words.extend(facts.paths.iter().map(Into::into));
            } else {
                let filled = word.fill(|field| field.value(facts));
                let own_dash =
                    matches!(word.0.first(), Some(Piece::Text(text)) if text.starts_with('-'));
                let is_operand = argv.words.iter().any(|earlier| earlier == "--");
                let has_dash = filled.as_encoded_bytes().starts_with(b"-");
                let padding = if has_dash && !own_dash && !is_operand { " " } else { "" };
                argv.words.push([padding.into(), filled].into_iter().collect());
            }
        }
        let hook = facts.hook;
        argv.program = find_program(argv.name(), &hook.project, &hook.config, &[]);
        argv
    }

    /// The program's name, unless it holds a placeholder.
    pub fn name(&self) -> Option<&str> {
        match &self.words[0].0[..] {
            [Piece::Text(name)] => Some(name),
            _ => None,
        }
    }
}

fn variable(field: Field) -> String {
    format!("HOOKWRIGHT_{}", field.to_string().to_uppercase())
}

/// A shell script with a quoted variable for each placeholder, so that no value is read as code.
fn with_variables(script: &Template) -> String {
    let (mut code, mut quote, mut escaped) = (String::new(), None, false);
    for piece in &script.0 {
        match piece {
            Piece::Text(text) => {
                for c in text.chars().inspect(|c| code.push(*c)) {
                    quote = match (quote, c) {
                        (None, '\'' | '"') if !escaped => Some(c),
                        (Some(open), _) if open == c && !escaped => None,
                        _ => quote,
                    };
                    escaped = c == '\\' && !escaped && quote != Some('\'');
                }
            }
            Piece::Field(field) => {
                let open = quote.map(String::from).unwrap_or_default();
                code.push_str(&format!("{open}\"${{{}}}\"{open}", variable(*field)));
            }
        }
    }
    code
}

/// Looks in the project's own tool folders, from each of `folders` up to the root, and then on PATH.
/// Those folders count only in a trusted project, since a clone can ship any program in them.
pub fn find_program(
    name: impl AsRef<Path>,
    project: &Project,
    config: &Config,
    folders: &[&Path],
) -> Option<PathBuf> {
    let name = name.as_ref();
    if name.as_os_str().as_encoded_bytes().contains(&b'/') {
        return Some(places::expand(name, &project.root)).filter(|path| path.is_file());
    }
    let folders: Vec<&Path> = folders.iter().copied().chain([project.root.as_path()]).collect();
    match hookwright_toolchain::own_program(name, &folders) {
        Some(own) if is_trusted(project, config) => Some(own),
        _ => which::which(name).ok(),
    }
}

fn is_trusted(project: &Project, config: &Config) -> bool {
    let text = config::read_file(&project.root.join(places::PROJECT_FILE)).ok().flatten();
    config::trust::holds(project, &config.policy, text.as_deref())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_is_refused_only_where_an_interpreter_would_read_it_as_code() {
        for (line, is_accepted) in [
            ("node -c {path}", true),
            ("ruby -c {path}", true),
            ("python3 lint.py -c {path}", true),
            ("python3 -m ruff -c {path}", true),
            ("perl -pi -e s/a/b/ {path}", true),
            ("env python3.13 -uc print({text})", false),
            ("/usr/bin/node --eval {text}", false),
        ] {
            let words = line.split(' ').map(|word| word.to_owned().try_into().unwrap());
            assert_eq!(Program::try_from(words.collect::<Vec<_>>()).is_ok(), is_accepted, "{line}");
        }
    }
}
