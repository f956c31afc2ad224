//! Models of programs: what each one runs, prints, reads, writes and destroys.

mod archives;
mod clients;
mod copy;
mod editors;
mod files;
mod find;
pub mod git;
mod interpreters;
mod mercurial;
mod network;
mod outputs;
mod remote;
mod text;
mod wrappers;

use anyhow::Result;

pub use interpreters::SHELLS;

use super::disk::Entry;
use super::state::Outcome;
use super::text::Text;
use super::{Input, Shell, Status};
use crate::Invocation;

/// These fail only on a machine in trouble.
const RELIABLE: &[&str] = &[
    "echo", "printf", "print", "mkdir", "mktemp", "touch", "rm", "chmod", "tee", "ln", "pwd",
    "dirname", "basename", "sleep", "date",
];
const RELIABLE_GIT: &[&str] = &["init", "add", "stash", "config"];

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub name: &'a str,
    pub args: &'a [Text],
    pub input: Input<'a>,
}

impl Call<'_> {
    /// Whether one of the arguments is among `words`.
    pub fn mentions(&self, words: &[&str]) -> bool {
        self.args.iter().any(|arg| arg.is_in(words))
    }
}

/// Says whether it knows the program.
type Family<'a> = fn(&mut Shell<'a>, Call) -> Result<bool>;

impl Shell<'_> {
    /// Runs a program or a builtin, given its name and arguments.
    pub(super) fn run(&mut self, words: &[Text], input: Input) -> Result<Outcome> {
        // As in `$SUDO rm`, a first word that is not set may be no word at all.
        let start = words.iter().position(|word| !word.may_be_empty());
        let Some((program, args)) = start.and_then(|start| words[start..].split_first()) else {
            return Ok(self.finish(Status::Unsure));
        };
        let call = Call { name: program_name(program), args, input };
        self.spend_words(args)?;
        self.spend_text(input.map_or(0, |input| input.len()))?;
        let (outer, env) = (self.cause, self.environment());
        self.spend_text(env.iter().map(|(name, value)| name.len() + value.len()).sum())?;
        self.cause.invocation = Some(self.effects.invocations.len());
        self.effects.invocations.push(Invocation {
            program: call.name.to_owned(),
            args: args.iter().map(Text::to_string).collect(),
            env,
            cwd: self.cwd().path.to_path_buf(),
            stdin: input.map(Text::to_string),
            remote: !self.is_local(),
            is_file: program.contains('/') && !crate::names::is_system(program.as_str().as_ref()),
            is_opaque: false,
            wrapper: outer.invocation,
            cause: self.cause,
        });
        let outcome = self.nested(|shell| shell.dispatch(program, call));
        self.cause = outer;
        outcome
    }

    /// Runs a program as another program does: whatever it is, it cannot change this shell.
    pub(super) fn spawn(&mut self, words: &[Text], input: Input) -> Result<Status> {
        self.subshell(|shell| shell.run(words, input))
    }

    fn dispatch(&mut self, program: &Text, call: Call) -> Result<Outcome> {
        if program.contains('/') && self.run_file(program, call)? {
            return Ok(self.finish(Status::Unsure));
        }
        if !program.starts_with("./")
            && let Some(outcome) = self.builtin(call)?
        {
            return Ok(outcome);
        }
        if let Some(outcome) = self.precommand(call)? {
            return Ok(outcome);
        }
        let status = if self.is_reliable(call) { Status::Expected } else { Status::Unsure };
        self.note_statements(call);
        let families: [Family; 10] = [
            Self::text_tool,
            Self::run_recipes,
            Self::wrapper,
            Self::git,
            |shell, call| Ok(shell.mercurial(call)),
            Self::file_tool,
            Self::finder,
            Self::interpreter,
            Self::remote_tool,
            Self::network_tool,
        ];
        for family in families {
            if family(self, call)? {
                return Ok(self.finish(status));
            }
        }
        if let Some(index) = self.cause.invocation {
            self.effects.invocations[index].is_opaque = true;
        }
        self.note_outputs(call);
        self.print_unknown();
        Ok(self.finish(status))
    }

    fn is_reliable(&self, call: Call) -> bool {
        let operands: Vec<&Text> = call.args.iter().filter(|arg| !arg.starts_with('-')).collect();
        let all_exist =
            |files: &[&Text]| files.iter().all(|file| self.entry_at(file) != Entry::Missing);
        match call.name {
            "cat" => operands.is_empty(),
            "cp" | "mv" => operands.split_last().is_some_and(|(_, sources)| all_exist(sources)),
            "git" => {
                operands.first().is_some_and(|verb| verb.is_in(RELIABLE_GIT)) && operands.len() <= 2
            }
            name => RELIABLE.contains(&name),
        }
    }
}

/// `/usr/bin/rm` and zsh's `=rm` are `rm`, and `prisma@latest` is `prisma`.
fn program_name(program: &str) -> &str {
    let name = program.rsplit('/').next().unwrap_or(program).trim_start_matches('=');
    name.split_once('@').map_or(name, |(package, _)| package).trim_end_matches(".exe")
}
