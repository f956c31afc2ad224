//! Models of programs: what each one runs, prints, reads, writes and destroys.

mod archives;
mod copy;
mod editors;
mod files;
mod find;
pub mod git;
mod interpreters;
mod network;
mod remote;
mod text;
mod wrappers;

use anyhow::Result;

use super::disk::shown;
use super::{Input, Shell, Status, UNSEEN, among, published};
use crate::{Invocation, UNKNOWN};

/// Options that many programs use to name the file they make.
const OUTPUT_OPTIONS: &str =
    "-o --out --output --outfile --out-file --output-file --outdir --out-dir --output-dir";

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub name: &'a str,
    pub args: &'a [String],
    pub input: Input<'a>,
}

impl Call<'_> {
    /// Whether one of the arguments is among the space-separated `words`.
    pub fn mentions(&self, words: &str) -> bool {
        self.args.iter().any(|arg| among(arg, words))
    }
}

/// Says whether it knows the program.
type Family<'a> = fn(&mut Shell<'a>, Call) -> Result<bool>;

impl Shell<'_> {
    fn variables_set(&self) -> Vec<(String, String)> {
        let variables = self.scope.variables.iter();
        variables.map(|(name, values)| (name.clone(), published(&values.join(" ")))).collect()
    }

    /// Runs a program or a builtin, given its name and arguments.
    pub(super) fn run(&mut self, words: &[String], input: Input) -> Result<Status> {
        // As in `$SUDO rm`, an unseen first word may be no word at all.
        let start = words.iter().position(|word| !word.chars().all(|c| c == UNSEEN));
        let Some((program, args)) = start.and_then(|start| words[start..].split_first()) else {
            return Ok(Status::Unsure);
        };
        let call = Call { name: program_name(program), args, input };
        self.spend_text(
            input.map_or(0, str::len) + args.iter().map(|arg| arg.len() + 32).sum::<usize>(),
        )?;
        let wrapper = self.running.replace(self.effects.invocations.len());
        self.effects.invocations.push(Invocation {
            program: published(call.name),
            args: args
                .iter()
                .map(|arg| {
                    published(&arg.replace(&String::from_iter([UNSEEN; 2]), &UNKNOWN.to_string()))
                })
                .collect(),
            cwd: shown(&self.scope.cwd),
            env: if call.name == "git" { self.variables_set() } else { Vec::new() },
            stdin: input.map(published),
            remote: !self.is_local(),
            wrapper,
        });
        let status = self.nested(|shell| shell.dispatch(program, call));
        self.running = wrapper;
        status
    }

    pub(super) fn run_words(&mut self, words: &[&str], input: Input) -> Result<Status> {
        self.run(&words.iter().map(std::string::ToString::to_string).collect::<Vec<_>>(), input)
    }

    fn dispatch(&mut self, program: &str, call: Call) -> Result<Status> {
        if let Some(status) = self.builtin(call)? {
            return Ok(status);
        }
        if program.contains('/') && self.run_script(program, call)? {
            return Ok(Status::Unsure);
        }
        let families: [Family; 8] = [
            Self::text_tool,
            Self::wrapper,
            Self::git,
            Self::file_tool,
            Self::finder,
            Self::interpreter,
            Self::remote_tool,
            Self::network_tool,
        ];
        for family in families {
            if family(self, call)? {
                return Ok(Status::Unsure);
            }
        }
        self.note_products(call.args);
        self.print_line(UNKNOWN);
        Ok(Status::Unsure)
    }

    fn note_products(&mut self, args: &[String]) {
        let spaced = args.windows(2).map(|pair| (pair[0].as_str(), pair[1].as_str()));
        let joined = args.iter().filter_map(|arg| arg.split_once('='));
        for (_, file) in spaced.chain(joined).filter(|(option, _)| among(option, OUTPUT_OPTIONS)) {
            self.effects.products.extend(self.is_local().then(|| shown(&self.path(file))));
        }
    }
}

/// `/usr/bin/rm` is `rm`, and `prisma@latest` is `prisma`.
fn program_name(program: &str) -> &str {
    let name = program.rsplit('/').next().unwrap_or(program);
    name.split_once('@').map_or(name, |(package, _)| package).trim_end_matches(".exe")
}
