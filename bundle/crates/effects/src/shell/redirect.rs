//! Redirections and heredocs.

use anyhow::Result;
use rable::{Node, NodeKind};

use super::{Input, LONG_DOCUMENT, Shell, Status};
use crate::WriteMode;

#[derive(Default)]
struct Streams {
    input: Option<String>,
    /// The files written, and whether each gets the standard output.
    files: Vec<(String, WriteMode, bool)>,
    /// Whether the standard output goes somewhere else than before.
    diverted: bool,
}

impl Shell<'_> {
    pub(super) fn redirected(
        &mut self,
        redirects: &[Node],
        input: Input,
        command: impl FnOnce(&mut Self, Input) -> Result<Status>,
    ) -> Result<Status> {
        if redirects.is_empty() {
            return command(self, input);
        }
        self.copying(|shell| {
            let mut streams = Streams::default();
            redirects.iter().try_for_each(|redirect| shell.open(redirect, &mut streams))?;
            let input = streams.input.as_deref().or(input);
            let (printed, status) = if streams.diverted {
                shell.capture(|shell| command(shell, input))?
            } else {
                (String::new(), command(shell, input)?)
            };
            drop(streams.input);
            for (file, mode, gets_output) in &streams.files {
                shell.write(file, *mode, gets_output.then_some(&printed));
            }
            Ok(status)
        })
    }

    fn open(&mut self, redirect: &Node, streams: &mut Streams) -> Result<()> {
        match &redirect.kind {
            NodeKind::HereDoc { content, quoted, .. } => {
                let body = if content == LONG_DOCUMENT { self.document } else { content };
                streams.input =
                    Some(if *quoted { body.into() } else { self.expand_document(body)? });
            }
            NodeKind::Redirect { op, target, .. } if op == "<<<" => {
                streams.input = Some(self.expand_text(target)? + "\n");
            }
            NodeKind::Redirect { op, target, fd, .. } => {
                for file in self.expand_all(std::slice::from_ref(target))? {
                    self.open_file(op, *fd, file, streams);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn open_file(&mut self, operator: &str, fd: i32, file: String, streams: &mut Streams) {
        let is_output = matches!(fd, -1 | 1);
        let mode = match operator {
            "<" => {
                self.read(&file);
                streams.input = Some(self.content(&file));
                return;
            }
            ">&" if file.parse::<u32>().is_ok() => {
                streams.diverted |= is_output;
                return;
            }
            ">" | ">|" | "&>" | ">&" => WriteMode::Overwrite,
            ">>" | "&>>" => WriteMode::Append,
            "<>" => WriteMode::Edit,
            _ => return,
        };
        streams.diverted |= is_output;
        streams.files.push((file, mode, is_output));
    }
}
