//! The commands that change the shell itself.

use std::sync::Arc;

use anyhow::Result;

use super::args::Args;
use super::disk::Entry;
use super::programs::Call;
use super::{HARMLESS, Input, Jump, Shell, Status, UNSEEN, is_known};
use crate::UNKNOWN;

impl Shell<'_> {
    /// `None` if the call is to no builtin.
    pub(super) fn builtin(&mut self, call: Call) -> Result<Option<Status>> {
        match call.name {
            "cd" | "pushd" | "popd" => return Ok(Some(self.change_folder(call))),
            "test" | "[" => return Ok(Some(self.test(call.args))),
            "false" => return Ok(Some(Status::Failure)),
            "true" | ":" => return Ok(Some(Status::Success)),
            "eval" => return self.source(&call.args.join(" "), call.input).map(Some),
            "exit" => self.jump = Some(Jump::Exit),
            "return" => self.jump = Some(Jump::Return),
            "break" => self.jump = Some(Jump::Break),
            "continue" => self.jump = Some(Jump::Continue),
            "set" => self.set_options(call.args),
            "shopt" => {
                self.scope.globs_match_dots |= call.mentions("dotglob") && call.mentions("-s");
            }
            "unset" => call.args.iter().for_each(|name| self.set(name, UNSEEN.into())),
            "shift" => {
                let count = call.args.first().and_then(|count| count.parse().ok()).unwrap_or(1);
                let rest = self.variable("@").get(count..).unwrap_or_default().into();
                self.set_all("@", rest);
            }
            "read" | "mapfile" | "readarray" => self.read_into(call),
            "trap" => self.traps.extend(call.args.iter().find(|arg| *arg != "--").cloned()),
            "source" | "." => self.source_file(call)?,
            _ => return Ok(None),
        }
        Ok(Some(Status::Unsure))
    }

    /// Runs a whole shell's code, and then the traps that it has set.
    pub(super) fn script(&mut self, code: &str, input: Input) -> Result<Status> {
        self.with_traps(|shell| shell.source(code, input))
    }

    pub(super) fn with_traps<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.traps.len();
        let result = work(self)?;
        for trap in self.traps.split_off(outer) {
            self.jump = None;
            self.source(&trap, None)?;
        }
        Ok(result)
    }

    fn change_folder(&mut self, call: Call) -> Status {
        let operand = Args::parse(call.args, "").operands.first().copied();
        let target = match (call.name, operand) {
            ("popd", _) | ("pushd", None) => {
                Arc::make_mut(&mut self.scope.pushed).pop().unwrap_or_else(|| self.path("."))
            }
            (_, Some("-")) => self.path(&self.text("OLDPWD")),
            (_, Some(folder)) if folder != String::from_iter([UNSEEN; 2]) => self.path(folder),
            _ => self.path(&self.text("HOME")),
        };
        let name = target.to_string_lossy();
        // Where a program has printed the folder or was told to make it, it is taken to be there.
        let exists = !self.is_local()
            || !(is_known(&name) || name.contains(HARMLESS))
            || self.entry(&target) == Entry::Folder
            || operand.is_some_and(|folder| self.was_just_named(|arg| arg == folder));
        let from = std::mem::replace(&mut self.scope.cwd, target);
        self.set("OLDPWD", from.display().to_string());
        if call.name == "pushd" {
            Arc::make_mut(&mut self.scope.pushed).push(from.clone());
        }
        if exists {
            return Status::Success;
        }
        self.scope.cwd_on_failure.get_or_insert(from);
        Status::Unsure
    }

    fn set_options(&mut self, words: &[String]) {
        let (options, rest) = Args::leading(words, "o");
        let on =
            |letter, name| options.has(letter) || options.values("o").any(|option| option == name);
        self.scope.exits_on_error |= on("e", "errexit");
        self.scope.exits_on_unset |= on("u", "nounset");
        match rest.first() {
            Some(off) if off.starts_with('+') => {
                self.scope.exits_on_error &= !off.contains('e');
                self.scope.exits_on_unset &= !off.contains('u');
            }
            Some(_) => self.set_all("@", rest.into()),
            None => {}
        }
    }

    fn read_into(&mut self, call: Call) {
        let unknown = UNKNOWN.to_string();
        let mut lines = call.input.unwrap_or(&unknown).split(['\n', '\0']);
        if call.name != "read" {
            let name = call.args.last().map_or("MAPFILE", String::as_str);
            let lines = lines.filter(|line| !line.is_empty()).map(str::to_owned);
            self.set_all(name, lines.collect());
            return;
        }
        let mut names = Args::parse(call.args, "a d i n N p t u").operands;
        names.extend(names.is_empty().then_some("REPLY"));
        let line = lines.next().unwrap_or_default().trim();
        let mut fields = line.splitn(names.len(), [' ', '\t']);
        for name in names {
            self.set(
                name,
                fields.next().map_or_else(|| unknown.clone(), |field| field.trim().into()),
            );
        }
    }

    fn source_file(&mut self, call: Call) -> Result<()> {
        let Some(code) = call.args.first().and_then(|file| self.own_script(file)) else {
            return Ok(());
        };
        self.source(&code, call.input)?;
        self.jump.take_if(|jump| *jump == Jump::Return);
        Ok(())
    }
}
