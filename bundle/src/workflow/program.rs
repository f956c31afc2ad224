//! A user's command: an argument list, in which payload text stays text.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use subprocess::{Exec, Redirection};

use super::template::{Field, Piece};
use super::{Facts, Template};
use crate::config::{self, Config, Period};
use crate::hook::Hook;
use crate::project::Project;
use crate::{deadline, places, process, secrets, text};

/// For all the commands of one event together. Agents are told to wait 600 s.
const EVENT_LIMIT: Duration = Duration::from_secs(570);
/// Bytes of a failed command's output that are passed on.
const TAIL_LIMIT: usize = 2000;
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "ksh", "ash"];
/// Programs that take code as an argument, and the letters of the options that bring it.
const INTERPRETERS: &[(&[&str], &[char])] = &[
    (&["python", "fish"], &['c']),
    (&["node", "bun"], &['e', 'p']),
    (&["ruby", "perl", "osascript"], &['e', 'E']),
];
const PROJECT_BINS: &[&str] = &["node_modules/.bin", ".venv/bin", "venv/bin"];

/// A program and its arguments, started in the project's root without a shell. With `{path}` it
/// runs once for each file; an argument that is just `{paths}` becomes all of them.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<Template>")]
#[schemars(with = "Vec<String>")]
pub struct Program {
    words: Vec<Template>,
    /// The argument that a shell reads as code.
    script: Option<usize>,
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
        self.words.iter().flat_map(Template::fields).any(|it| it == field)
    }

    pub fn commands(&self, facts: &Facts) -> Vec<Argv> {
        let existing = facts.with(facts.paths.iter().filter(|it| it.exists()).cloned().collect());
        if self.uses(Field::Path) {
            let one = |path: &PathBuf| self.command(&facts.with(vec![path.clone()]));
            existing.paths.iter().map(one).collect()
        } else if self.uses(Field::Paths) {
            (!existing.paths.is_empty()).then(|| self.command(&existing)).into_iter().collect()
        } else {
            vec![self.command(facts)]
        }
    }

    fn command(&self, facts: &Facts) -> Argv {
        let mut argv = Argv::new::<String>([]);
        for (at, word) in self.words.iter().enumerate() {
            if self.script == Some(at) {
                argv.words.push(with_variables(word));
                argv.variables.extend(word.fields().map(|it| (variable(it), it.value(facts))));
            } else if word.0 == [Piece::Field(Field::Paths)] {
                argv.words.extend(facts.paths.iter().map(|it| it.to_string_lossy().into_owned()));
            } else {
                let filled = word.fill(|field| field.value(facts));
                let own_dash =
                    matches!(word.0.first(), Some(Piece::Text(it)) if it.starts_with('-'));
                let is_operand = argv.words.iter().any(|earlier| earlier == "--");
                let looks_like_option = filled.starts_with('-') && !own_dash && !is_operand;
                argv.words.push(if looks_like_option { format!(" {filled}") } else { filled });
            }
        }
        let hook = facts.hook;
        if let Some(found) = find_program(&argv.words[0], &hook.project, &hook.config, &[]) {
            argv.program = Some(found);
        }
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
    name: &str,
    project: &Project,
    config: &Config,
    folders: &[&Path],
) -> Option<PathBuf> {
    if name.contains('/') {
        return Some(places::expand(name, &project.root)).filter(|path| path.is_file());
    }
    let folders = folders.iter().copied().chain([project.root.as_path()]);
    let mut own =
        folders.flat_map(|up| PROJECT_BINS.iter().map(move |bin| up.join(bin).join(name)));
    let own = own.find(|path| path.is_file()).filter(|_| is_trusted(project, config));
    own.or_else(|| which::which(name).ok())
}

fn is_trusted(project: &Project, config: &Config) -> bool {
    let text = config::read_file(&project.root.join(places::PROJECT_FILE)).ok().flatten();
    config::trust::holds(project, &config.policy, text.as_deref())
}

/// A command with its placeholders filled. It can be stored and run later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argv {
    pub words: Vec<String>,
    pub variables: Vec<(String, String)>,
    /// Where the first word was found.
    pub program: Option<PathBuf>,
}

pub struct Outcome {
    pub stdout: String,
    /// The command, what went wrong, and the end of what it printed, with secrets masked.
    pub failure: Option<String>,
    /// False if it could not start, or was ended for its time or output.
    pub finished: bool,
}

impl Argv {
    pub fn new<W: Into<String>>(words: impl IntoIterator<Item = W>) -> Self {
        let words = words.into_iter().map(Into::into).collect();
        Self { words, variables: Vec::new(), program: None }
    }

    pub fn names(&self, file: &Path) -> bool {
        self.words.iter().any(|word| Path::new(word) == file)
    }

    fn program(&self) -> &Path {
        self.program.as_deref().unwrap_or_else(|| Path::new(&self.words[0]))
    }

    /// Runs it for a hook, whose own clock stops meanwhile. It is an error only in a dry run.
    pub fn run_for(&self, hook: &Hook, timeout: Period) -> Result<Outcome> {
        if hook.workflow.is_dry() {
            bail!("it would run `{self}`");
        }
        let (spent, started) = (hook.workflow.time_spent.get(), Instant::now());
        let timeout = timeout.0.min(EVENT_LIMIT.saturating_sub(spent));
        let outcome = deadline::paused(|| self.run(&hook.project.root, timeout));
        hook.workflow.time_spent.set(spent + started.elapsed());
        Ok(outcome)
    }

    pub fn run(&self, folder: &Path, timeout: Duration) -> Outcome {
        let exec = Exec::cmd(self.program()).args(&self.words[1..]).cwd(folder);
        let exec = exec.env_extend(self.variables.clone()).stdin(Redirection::Null);
        let finished = match process::run(exec, timeout) {
            Ok(finished) => finished,
            Err(error) => {
                let failure = Some(format!("`{self}` failed: {}", error.root_cause()));
                return Outcome { stdout: String::new(), failure, finished: false };
            }
        };
        let stdout = String::from_utf8_lossy(&finished.stdout).into_owned();
        let failure = (!finished.status.success()).then(|| {
            let printed = [tail(&stdout), tail(&String::from_utf8_lossy(&finished.stderr))];
            let printed = printed.join("\n");
            let colon = if printed.trim().is_empty() { "" } else { ":\n" };
            format!("`{self}` failed ({}){colon}{}", finished.status, printed.trim())
        });
        Outcome { stdout, failure, finished: true }
    }

    /// Starts it and does not wait.
    pub fn detach(&self, folder: &Path) -> Result<()> {
        let mut command = std::process::Command::new(self.program());
        command.args(&self.words[1..]).envs(self.variables.clone()).current_dir(folder);
        process::detach(&mut command)
    }
}

/// Scrubs more than it keeps, so that the cut cannot leave half a secret.
fn tail(output: &str) -> String {
    let last = |text: &str, bytes| text.ceil_char_boundary(text.len().saturating_sub(bytes));
    let scrubbed = secrets::scrub(output[last(output, 16 * TAIL_LIMIT)..].trim_end());
    let start = last(&scrubbed, TAIL_LIMIT);
    format!("{}{}", if start > 0 { "…" } else { "" }, &scrubbed[start..])
}

impl fmt::Display for Argv {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let line = shlex::try_join(self.words.iter().map(String::as_str)).unwrap_or_default();
        out.write_str(&text::one_line(&secrets::excerpt(&line, 300)))
    }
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
