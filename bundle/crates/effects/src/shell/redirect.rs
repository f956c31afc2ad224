//! Redirections and heredocs.

use std::rc::Rc;

use anyhow::Result;

use super::state::{Cwd, Outcome, all_lines};
use super::syntax::tree::Redirect;
use super::text::Text;
use super::{Input, Shell, Status};
use crate::WriteMode;

#[derive(Default)]
pub struct Streams {
    input: Option<Text>,
    /// The file that is read.
    source: Option<Text>,
    targets: Vec<Target>,
    /// Whether the standard output goes somewhere else than before.
    is_diverted: bool,
}

struct Target {
    file: Text,
    mode: WriteMode,
    gets_output: bool,
}

impl Shell<'_> {
    /// Expands the redirections of a command.
    pub(super) fn open(&mut self, redirects: &[Redirect]) -> Result<Streams> {
        let mut streams = Streams::default();
        for redirect in redirects {
            match redirect {
                Redirect::Document(body) => {
                    streams.input = Some(self.expand_text(body.get().map_or(&[], Vec::as_slice))?);
                }
                Redirect::File { operator: "<<<", target, .. } => {
                    streams.input = Some(self.expand_text(target)? + "\n");
                }
                Redirect::File { descriptor, operator, target } => {
                    for file in self.expand_words(std::slice::from_ref(target))? {
                        streams.add(operator, matches!(descriptor, None | Some(1)), file);
                    }
                }
            }
        }
        Ok(streams)
    }

    pub(super) fn redirected(
        &mut self,
        streams: &Streams,
        input: Input,
        command: impl FnOnce(&mut Self, Input) -> Result<Outcome>,
    ) -> Result<Outcome> {
        if streams.source.is_none() && streams.targets.is_empty() && !streams.is_diverted {
            return command(self, streams.input.as_ref().or(input));
        }
        self.copying(|shell| {
            let from_file = streams.source.as_ref().map(|file| {
                shell.read(file);
                shell.content(file)
            });
            let input = streams.input.as_ref().or(from_file.as_ref()).or(input);
            if streams.keeps_nothing() && !shell.is_captured() {
                return command(shell, input);
            }
            let cwd = shell.cwd().clone();
            let outer = streams.is_diverted.then(|| shell.start_capture());
            let outcome = command(shell, input)?;
            let mut outcome = shell.close(streams, &cwd, outcome);
            if let Some(outer) = outer {
                shell.change_states(&mut outcome, |shell| shell.state.output = Rc::clone(&outer));
            }
            Ok(outcome)
        })
    }

    /// Records the writes, once, in the folder that the command started in.
    fn close(&mut self, streams: &Streams, cwd: &Cwd, outcome: Outcome) -> Outcome {
        if streams.keeps_nothing() {
            return outcome;
        }
        let status = outcome.status();
        let after = outcome.any();
        let has_ended = after.is_some();
        if let Some(state) = after {
            self.state = state;
        }
        let printed = all_lines(&self.state.output);
        let scope = Rc::clone(&self.state.scope);
        self.move_to(cwd.clone());
        for Target { file, mode, gets_output } in &streams.targets {
            self.write(file, *mode, (*gets_output && has_ended).then_some(&printed));
        }
        self.state.scope = scope;
        match status {
            _ if !has_ended => Outcome::default(),
            // The file may be one that cannot be opened.
            Status::Success => self.finish(Status::Expected),
            _ => self.finish(status),
        }
    }
}

impl Streams {
    fn add(&mut self, operator: &str, is_output: bool, file: Text) {
        let mode = match operator.trim_end_matches(['!', '|']) {
            "<" => {
                (self.input, self.source) = (None, Some(file));
                return;
            }
            ">&" if file == *"-" || file.parse::<u32>().is_ok() => {
                self.is_diverted |= is_output;
                return;
            }
            ">" | "&>" | ">&" => WriteMode::Overwrite,
            ">>" | "&>>" | ">>&" => WriteMode::Append,
            "<>" => WriteMode::Edit,
            _ => return,
        };
        self.is_diverted |= is_output;
        self.targets.push(Target { file, mode, gets_output: is_output });
    }

    fn keeps_nothing(&self) -> bool {
        self.targets.iter().all(|target| target.file == *"/dev/null")
    }
}
